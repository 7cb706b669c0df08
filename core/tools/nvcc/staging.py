"""A scratch folder from which nvcc preprocesses a source as if in place.

nvcc pastes its arguments, and the folder that it runs in, into shell commands. So it sees only
names of our making. A project's paths reach the host compiler in a file of arguments, and its
defines in a header.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from ptxbuild.core.base import source
from ptxbuild.core.base.diagnostics import Diagnostic, SourceError
from ptxbuild.core.base.edits import Edit, Rewrite
from ptxbuild.core.base.paths import upwards_from
from ptxbuild.core.config.cuda_settings import CudaSettings
from ptxbuild.core.cpp.lexing import has_computed_include, quoted_includes
from ptxbuild.core.ptx.locations import quoted
from ptxbuild.core.tools.nvcc.overlay import Overlay
from ptxbuild.core.tools.nvcc.paths import Roots
from ptxbuild.core.tools.preprocessor_logs import files_read, folders_searched

_BESIDE = ".ptxbuild-beside"  # A link to the source's own folder, or to its mirror.
_MIRROR = ".ptxbuild-mirror"
_OVERLAY = ".ptxbuild-overlay"
_DEFINES = ".ptxbuild-defines.h"
_ARGUMENTS = ".ptxbuild-arguments"
_DEPENDENCIES = ".ptxbuild-dependencies"


def plain_name(path: str) -> str:
    """A source's name, made safe for a shell. nvcc builds the names of file-local symbols on it."""
    stem, _ = os.path.splitext(os.path.basename(path))
    return re.sub(r"[^A-Za-z0-9]", "_", stem[:100]) + ".cu"


class ScratchFolder:
    """The scratch folder for one source. `path` leads from the project root to that."""

    def __init__(self, folder: str, path: str, roots: Roots, overlay: Overlay) -> None:
        self.folder = os.path.realpath(folder)
        self._path = path
        self._roots = roots
        self._overlay = overlay
        self._top = os.path.join(self.folder, _OVERLAY) if overlay.texts else ""
        self._home = os.path.join(os.path.dirname(path), "")
        self._name = plain_name(path)

    def fill(self, text: str, settings: CudaSettings) -> list[str]:
        """Writes the source and its settings, and gives the arguments that make nvcc use them."""
        if self._top:
            self._overlay.write(self._top)
        home = self._staged(self._home)
        if has_computed_include(text):  # Such a name cannot be routed, so it must be found as is.
            home = _mirror(home, self.folder, without=self._name)
            self._name = f"{_BESIDE}/{self._name}"
        else:
            text = Rewrite(text, self._routes(text)).text
        os.symlink(home, os.path.join(self.folder, _BESIDE))
        self._write(self._name, f'#line 1 "{quoted(self._path)}"\n{text}')
        self._write(_DEFINES, settings.defines_header)
        arguments = self._host_arguments(settings)
        self._write(_ARGUMENTS, "\n".join(re.sub(r"(?s)(\W)", r"\\\1", each) for each in arguments))
        return ["--compiler-options", f"@{_ARGUMENTS}", self._name]

    def portable(self, path: str) -> str:
        """The file behind a path that one of nvcc's programs gave."""
        path = path.removeprefix(self.folder + "/").removeprefix("./").removeprefix(_OVERLAY)
        if path == self._name:
            return self._path
        if path.startswith(_BESIDE + "/"):
            return self._home + path.removeprefix(_BESIDE + "/")
        return self._roots.portable(path)

    def headers_read(self) -> list[str]:
        """Their portable paths. Raises SourceError if one was read in place of its unsaved text."""
        rule = os.fsdecode(source.read_bytes(os.path.join(self.folder, _DEPENDENCIES)))
        paths = files_read(rule)[1:]
        if unsaved := dict(self._overlay.texts):
            real = (os.path.realpath(os.path.join(self.folder, path)) for path in paths)
            for name in (os.path.basename(path) for path in real if path in unsaved):
                message = (
                    f"nvcc finds `{name}` by a path that its unsaved text cannot take; save it"
                )
                raise SourceError(Diagnostic("nvcc-error", message))
        return sorted(set(map(self.portable, paths)) - {_DEFINES})

    def folders_searched(self, log: str) -> list[str]:
        """The include folders, also those passed over for now as missing or repeated."""
        folders = folders_searched(log)
        return sorted({self.portable(os.path.join(each, "")) or "./" for each in folders})

    def _staged(self, portable: str) -> str:
        """Where the preprocessor finds a file or folder, with any unsaved texts in place."""
        return self._top + self._roots.absolute(portable)

    def _routes(self, text: str) -> Iterator[Edit]:
        """Edits that send each name in quotes to the source's real folder, or past it."""
        for name, span in quoted_includes(text):
            if not os.path.isabs(name):
                is_beside = os.path.isfile(self._staged(self._home + name))
                yield Edit(*span, f'"{_BESIDE}/{name}"' if is_beside else f"<{name}>")
            elif self._top:
                yield Edit(*span, f'"{_OVERLAY}{name}"')

    def _host_arguments(self, settings: CudaSettings) -> Iterator[str]:
        yield from ("-v", "-MD", "-MF", _DEPENDENCIES, "-include", _DEFINES)
        yield from settings.preprocessor_arguments(self._staged)
        # A folder that is named twice would lose its place among the project's.
        own = {os.path.realpath(self._roots.absolute(each)) for each in settings.folders}
        yield from (f"-idirafter{each}" for _, each in self._roots.wheel_folders if each not in own)
        # `__FILE__` is what it would be for nvcc run in the project root.
        for top in ("", self._top, _OVERLAY) if self._top else ("",):
            yield from [f"-fmacro-prefix-map={top}="] if top else ()
            for folder, prefix in reversed(self._roots.prefixes):  # The last that fits counts.
                yield f"-fmacro-prefix-map={top}{folder}={prefix}"
        yield f"-fmacro-prefix-map={_BESIDE}/={self._home.replace('=', '_')}"

    def _write(self, name: str, text: str) -> None:
        with open(os.path.join(self.folder, name), "xb") as file:  # Never through a link.
            file.write(source.encode(text))


def _mirror(folder: str, top: str, without: str) -> str:
    """A new folder below `top`, from which relative paths lead where they do from `folder`."""
    real = os.path.realpath(folder)
    for level in reversed(list(upwards_from(real))):
        os.mkdir(top := os.path.join(top, _MIRROR))
        with suppress(FileNotFoundError, PermissionError):
            for name in set(os.listdir(level)) - {_MIRROR, without if level == real else ""}:
                os.symlink(os.path.join(level, name), os.path.join(top, name))
    return top
