"""What the examination of an artifact needs to know of a source and its headers."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property

from ptxbuild.core.artifacts.written import Written
from ptxbuild.core.base.diagnostics import SourceError
from ptxbuild.core.base.inline_assembly import InlineAssembly
from ptxbuild.core.base.paths import upwards_from
from ptxbuild.core.base.source import saved_text
from ptxbuild.core.config.directives import Directives, read_directives
from ptxbuild.core.config.inputs import Source
from ptxbuild.core.config.launch_comments import LaunchComments
from ptxbuild.core.cpp.inline_assembly import read_statements
from ptxbuild.core.cpp.launches.macros import SourceTexts
from ptxbuild.core.cpp.launches.matching import launches_by_kernel
from ptxbuild.core.cpp.launches.sites import launch_sites
from ptxbuild.core.targets.launch import Launch
from ptxbuild.core.tools.demangling import demangled

_LIBRARY_FOLDER = re.compile(
    r"(?i)(?:third|3rd)[-_]?party|extern(?:als?)?|vendor|_?deps|submodules|site-packages"
    r"|cutlass|cute|cub|thrust|cccl|libcudacxx"
)


class WrittenCpp(Written):
    """A source with the project's own headers, as an editor may have them unsaved."""

    def __init__(self, source: Source, directives: Directives, headers: Sequence[str]) -> None:
        super().__init__(source, directives)
        self._headers = headers

    def launch_comments(self) -> Mapping[str, LaunchComments]:
        found = {self.unit: LaunchComments()}
        for path, text in self._texts.items():
            with suppress(SourceError):  # It is reported when that file is checked itself.
                found[path] = read_directives(text, "//").launches
        return found

    def launches_in_code(self, kernels: Sequence[str]) -> Mapping[str, Sequence[Launch]]:
        if not kernels or not any(re.search("<< ?<", text) for text in self._texts.values()):
            return {}
        files = {path or self.source.path: text for path, text in self._texts.items()}
        libraries = [saved_text(e) for e in self._headers if os.path.normpath(e) not in files]
        predefined = self.source.settings.cuda.defines_header
        texts = SourceTexts(self.unit or self.source.path, files, predefined, libraries)
        sites = launch_sites(texts)
        return launches_by_kernel(dict(zip(kernels, demangled(kernels), strict=True)), sites)

    def inline_assembly(self) -> Iterator[tuple[str, InlineAssembly]]:
        return ((path, e) for path, text in self._texts.items() for e in read_statements(text))

    @cached_property
    def _texts(self) -> dict[str, str]:
        source, is_library = self.source, cache(self._is_library)
        texts = {"": source.text} | dict(filter(None, [source.includer]))
        unsaved, own = source.open_texts, os.path.realpath(source.path)
        for path in map(os.path.normpath, self._headers):
            if not is_library(os.path.dirname(path)) and (real := os.path.realpath(path)) != own:
                texts.setdefault(path, unsaved[real] if real in unsaved else saved_text(path))
        return texts

    def _is_library(self, folder: str) -> bool:
        """Whether its headers are others' work. The folders around the source itself are not."""
        settings = self.source.settings
        system = {
            os.path.normpath(os.path.join(settings.root, f)) for f in settings.cuda.system_include
        }
        around_source = set(upwards_from(os.path.dirname(self.source.path)))
        apart = [each for each in upwards_from(folder) if each not in around_source]
        return settings.root not in upwards_from(folder) or any(
            each in system
            or _LIBRARY_FOLDER.fullmatch(os.path.basename(each))
            or os.path.exists(os.path.join(each, ".git"))
            for each in apart
        )
