"""What nvcc and ptxas say about one version of a CUDA document."""

from collections.abc import Mapping

from ptxbuild.core.compiler.codegen import Generated
from ptxbuild.core.compiler.preview import PlacedCode, Preview
from ptxbuild.core.compiler.ptxas import inspect_ptxas
from ptxbuild.core.compiler.recipes import Recipe
from ptxbuild.core.cuda.checks import check_cuda
from ptxbuild.core.cuda.compilation import CudaCompilation
from ptxbuild.core.cuda.cuda_compiler import CudaCompiler
from ptxbuild.core.cuda.preview import CudaView, view_cuda
from ptxbuild.core.diagnostics import Diagnostic, SourceError
from ptxbuild.core.edits import Span
from ptxbuild.core.inputs import Inputs
from ptxbuild.core.resources.examination import Examiner
from ptxbuild.core.resources.ptx_files import stated_target
from ptxbuild.core.targets import nvptx
from ptxbuild.core.targets.target import Target
from ptxbuild.lsp.analysis import Analysis


class CudaAnalysis(Analysis):
    """Nothing about C++ is quick to know, so all its diagnostics come with the full check."""

    _cuda: CudaCompilation | None = None

    async def code(self, span: Span, lane: str = "code") -> Mapping[str, PlacedCode]:
        view = await self._view(None)
        return view.functions if view else {}

    async def preview(self, arch: str | None) -> Preview | None:
        view = await self._view(arch)
        return view and Preview(_as_generated(view.ptx), view.lines)

    def _read(self, inputs: Inputs) -> tuple[Target, ...]:
        compiler = CudaCompiler(self._engine.runner)
        self._cuda = compiler.read(self.environment.path, self.text.source, inputs)
        return tuple(Target(nvptx.DEFAULT_TRIPLE, arch) for arch in self._cuda.archs)

    def _check(self, inputs: Inputs) -> list[Diagnostic]:
        if (cuda := self._cuda) is None:
            return []
        self.environment.follow(cuda.header_places())
        runner = self._engine.runner
        examiner = Examiner(inputs.settings, inspect_ptxas(self.environment.ptxas), runner)
        found = check_cuda(cuda, CudaCompiler(runner).ptxas_options, examiner)
        self.usage = {each.kernel: each for each in reversed(found.kernels)}
        built, elsewhere = cuda.build(), (each.path for each in found.diagnostics)
        if ptx := built.artifacts.get(cuda.archs[0]):
            self.generated = _as_generated(ptx)
        self.environment.follow([*built.headers.own, *filter(None, elsewhere)])
        return self._diagnostics(found)

    async def _view(self, asked: str | None) -> CudaView | None:
        await self.targets()
        if (cuda := self._cuda) is None:
            return None
        if (arch := asked or cuda.archs[0]) not in nvptx.ARCHITECTURES:
            return None

        def view() -> CudaView | None:
            try:
                return view_cuda(cuda, arch, self._engine.runner)
            except SourceError:
                return None

        return await self._once("preview", arch, view)


def _as_generated(ptx: str) -> Generated:
    """nvcc's PTX has no recipe in the cache, and no functions of IR behind it."""
    return Generated(ptx, stated_target(ptx), Recipe(""), ())
