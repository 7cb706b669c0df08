"""The way in for HIP and OpenCL C."""

from functools import cache
from typing import ClassVar

from ptxbuild.core.artifacts.results import Build
from ptxbuild.core.base.diagnostics import SourceError
from ptxbuild.core.config.inputs import Source
from ptxbuild.core.config.project import FileSettings
from ptxbuild.core.cpp.includes import IncludeGraph
from ptxbuild.core.languages.clang.compilation import ClangCompilation
from ptxbuild.core.languages.clang.translations import Translator
from ptxbuild.core.languages.compilation import Compilation, Frontend
from ptxbuild.core.languages.cpp.reach import source_reach
from ptxbuild.core.languages.ir.frontend import IrFrontend
from ptxbuild.core.targets.target import Vendor
from ptxbuild.core.tools.clang.clang import inspect_clang
from ptxbuild.core.tools.clang.dialects import ClangUnavailableError, Dialect
from ptxbuild.core.tools.ptxas import PtxasOptions
from ptxbuild.core.tools.runner import Runner


class ClangFrontend(Frontend):
    """Reads the sources of one dialect. It takes each header to be as it was when first seen."""

    dialect: ClassVar[Dialect]

    def __init__(self, runner: Runner) -> None:
        super().__init__(runner)
        self.ir = IrFrontend(runner)
        self.translator = cache(self._make_translator)
        self._clang = cache(inspect_clang)

    def read(self, source: Source, previous: Compilation | None = None) -> ClangCompilation:
        return ClangCompilation(source, self, previous)

    def obstacle(self) -> str | None:
        reasons = []
        for vendor in self.dialect.vendors:
            try:
                self._clang(self.dialect, vendor)
                return None
            except ClangUnavailableError as error:
                reasons.append(str(error))
        return ". ".join(dict.fromkeys(reasons))

    def recall(self, source: Source) -> Build | None:
        try:
            return self.read(source).recall()
        except SourceError:
            return None

    def download(self, source: Source) -> Build | None:
        try:
            return self.read(source).download() if self.runner.cache.shared.is_readable else None
        except SourceError:
            return None

    def ptxas_options(self, ptx: str, arch: str, settings: FileSettings) -> PtxasOptions:
        return self.ir.ptxas_options(ptx, arch, settings)

    def header_places(self, path: str, text: str, settings: FileSettings) -> list[str]:
        return source_reach(IncludeGraph(), path, settings, text).places

    def _make_translator(self, root: str, vendor: Vendor) -> Translator:
        """Raises ClangUnavailableError."""
        return Translator(self._clang(self.dialect, vendor), root, self.runner)


class HipFrontend(ClangFrontend):
    dialect = Dialect.HIP


class OpenClFrontend(ClangFrontend):
    dialect = Dialect.OPENCL
