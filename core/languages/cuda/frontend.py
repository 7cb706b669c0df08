"""The way in for CUDA."""

from ptxbuild.core.artifacts.results import Build
from ptxbuild.core.base.diagnostics import Diagnostic, SourceError
from ptxbuild.core.config.inputs import Source
from ptxbuild.core.config.project import FileSettings
from ptxbuild.core.cpp.includes import IncludeGraph
from ptxbuild.core.languages.compilation import Compilation, Frontend
from ptxbuild.core.languages.cpp.reach import source_reach
from ptxbuild.core.languages.cuda.compilation import CudaCompilation
from ptxbuild.core.languages.cuda.runs import Runs
from ptxbuild.core.languages.cuda.translations import Translator
from ptxbuild.core.runtime.once import Once
from ptxbuild.core.tools.nvcc.nvcc import Nvcc, NvccUnavailableError, inspect_nvcc
from ptxbuild.core.tools.ptxas import PtxasOptions
from ptxbuild.core.tools.runner import Runner


class CudaFrontend(Frontend):
    """Reads CUDA sources. It takes each header to be as it was when first seen."""

    def __init__(self, runner: Runner) -> None:
        super().__init__(runner)
        self._nvcc = Once[Nvcc]()
        self._translators: dict[str, Translator] = {}  # By the project's root.

    def read(self, source: Source, previous: Compilation | None = None) -> CudaCompilation:
        kind = CudaCompilation
        if source.as_header:  # Only editors have these.
            from ptxbuild.core.languages.cuda.header_compilation import HeaderCompilation

            kind = HeaderCompilation
        compilation = kind(source, self, Runs(self._translator(source.settings.root)))
        if isinstance(previous, CudaCompilation):
            compilation.follow(previous)
        return compilation

    def obstacle(self) -> str | None:
        try:
            self._nvcc.get(inspect_nvcc)
        except NvccUnavailableError as error:
            return str(error)
        return None

    def recall(self, source: Source) -> Build | None:
        try:
            return self.read(source).recall()
        except SourceError:
            return None

    def ptxas_options(self, ptx: str, arch: str, settings: FileSettings) -> PtxasOptions:
        from ptxbuild.core.tools.nvcc.ptxas_options import ptxas_options  # Not for a plain build.

        nvcc = self._translator(settings.root).nvcc
        return ptxas_options(nvcc, arch, settings.cuda.flags, self.runner)

    def header_places(self, path: str, text: str, settings: FileSettings) -> list[str]:
        return source_reach(IncludeGraph(), path, settings, text).places

    def _translator(self, root: str) -> Translator:
        try:
            if root not in self._translators:
                nvcc = self._nvcc.get(inspect_nvcc)
                self._translators.setdefault(root, Translator(nvcc, root, self.runner))
        except NvccUnavailableError as error:
            raise SourceError(Diagnostic("nvcc-error", str(error))) from None
        return self._translators[root]
