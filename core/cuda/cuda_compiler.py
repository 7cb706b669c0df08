"""Takes whole CUDA files through nvcc."""

from collections.abc import Sequence

from ptxbuild.core import source
from ptxbuild.core.compiler.outcome import Outcome
from ptxbuild.core.compiler.ptxas import Ptxas, PtxasOptions, PtxCode
from ptxbuild.core.compiler.runner import Runner
from ptxbuild.core.cuda.compilation import CudaCompilation
from ptxbuild.core.cuda.nvcc import Nvcc, NvccUnavailableError, inspect_nvcc
from ptxbuild.core.cuda.translations import Translator
from ptxbuild.core.diagnostics import Diagnostic, SourceError
from ptxbuild.core.inputs import Inputs
from ptxbuild.core.project import FileSettings


class CudaCompiler:
    """Sources of one build share a look at their headers, so make a new one for each build."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._translators: dict[str, Translator] = {}
        self._ptxas_options: dict[tuple[str, ...], PtxasOptions] = {}

    def read(self, path: str, text: str, inputs: Inputs) -> CudaCompilation:
        """Raises SourceError."""
        root = inputs.settings.root
        if root not in self._translators:
            self._translators[root] = Translator(_require_nvcc(), root, self._runner)
        return CudaCompilation(path, text, inputs.settings, self._translators[root])

    def ptxas_options(self, arch: str, settings: FileSettings) -> PtxasOptions:
        """Raises SourceError."""
        from ptxbuild.core.cuda.ptxas_options import ask_for_ptxas_options  # Not for a plain build.

        flags = settings.cuda.flags
        if (key := (arch, *flags)) not in self._ptxas_options:
            nvcc = _require_nvcc().path
            self._ptxas_options[key] = ask_for_ptxas_options(nvcc, arch, flags, self._runner.pool)
        return self._ptxas_options[key]

    def cached(self, path: str, data: bytes, inputs: Inputs) -> Outcome | None:
        try:
            return self.read(path, source.decode(data), inputs).recall()
        except SourceError:
            return None

    def compile(self, path: str, data: bytes, inputs: Inputs) -> Outcome:
        try:
            return self.read(path, source.decode(data), inputs).build()
        except SourceError as error:
            return Outcome({}, error.diagnostics)

    def check(
        self,
        path: str,
        data: bytes,
        inputs: Inputs,
        ptxas: Ptxas | None,
        others: Sequence[PtxCode] = (),
    ) -> Outcome:
        from ptxbuild.core.cuda.checks import check_cuda  # A build has no use for all that.
        from ptxbuild.core.resources.examination import Examiner

        try:
            compilation = self.read(path, source.decode(data), inputs)
        except SourceError as error:
            return Outcome({}, error.diagnostics)
        examiner = Examiner(inputs.settings, ptxas, self._runner, others)
        return check_cuda(compilation, self.ptxas_options, examiner).outcome


def _require_nvcc() -> Nvcc:
    try:
        return inspect_nvcc()
    except NvccUnavailableError as error:
        raise SourceError(Diagnostic("nvcc-error", str(error))) from None
