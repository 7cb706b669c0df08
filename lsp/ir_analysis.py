"""What LLVM, the rules and ptxas say about one version of an IR document."""

from collections.abc import Mapping

from ptxbuild.core.compiler.assembly import assembly_name
from ptxbuild.core.compiler.checks import full_check, quick_check
from ptxbuild.core.compiler.preview import (
    FunctionCode,
    PlacedCode,
    Preview,
    function_code,
    make_preview,
)
from ptxbuild.core.compiler.ptxas import inspect_ptxas
from ptxbuild.core.compiler.stages import Compilation
from ptxbuild.core.diagnostics import Diagnostic, SourceError
from ptxbuild.core.edits import Span
from ptxbuild.core.inputs import Inputs
from ptxbuild.core.options import Options
from ptxbuild.core.targets.resolve import NotForGpuError
from ptxbuild.core.targets.target import Target
from ptxbuild.lsp.analysis import Analysis


class IrAnalysis(Analysis):
    _compilation: Compilation | None = None  # None also for a text that is not for a GPU.

    @property
    def has_raised_version(self) -> bool:
        compilation, generated = self._compilation, self.generated
        if compilation is None or generated is None or self._outdated.is_set():
            return False
        return generated.target != compilation.prepare(compilation.targets[0])[0]

    async def quick_diagnostics(self) -> list[Diagnostic]:
        refusal = await super().quick_diagnostics()
        if (compilation := self._compilation) is None:
            return refusal
        return await self._once("quick", (), lambda: _quick_check(compilation))

    async def code(self, span: Span, lane: str = "code") -> Mapping[str, PlacedCode]:
        await self.targets()
        if (compilation := self._compilation) is None:
            return {}

        def list_code() -> dict[str, FunctionCode]:
            try:
                found = function_code(compilation, span)
            except SourceError:
                return {}
            self._code.update(found)
            return found

        return await self._wait(self._start(lane, list_code))

    async def preview(self, arch: str | None) -> Preview | None:
        await self.targets()
        found = await self._once("preview", arch, lambda: self._preview(arch))
        if found and arch is None:
            self.generated = found.generated
        return found

    def _read(self, inputs: Inputs) -> tuple[Target, ...]:
        earlier = self._history.compilation
        try:
            compilation = Compilation(self.text.source, inputs, self._engine.runner, earlier)
        except NotForGpuError:
            return ()
        self._history.compilation = self._compilation = compilation
        return compilation.targets

    def _check(self, inputs: Inputs) -> list[Diagnostic]:
        if (compilation := self._compilation) is None:
            return []
        try:
            found = full_check(compilation, inspect_ptxas(self.environment.ptxas))
        except SourceError as error:
            return list(error.diagnostics)
        first = compilation.targets[0]
        self.generated = compilation.generated.get(first)
        kernels = {each.kernel: each for each in found.kernels if each.arch == first.arch}
        functions = compilation.module.outline.definitions if kernels else ()
        named = ((each.name, assembly_name(each, first.vendor)) for each in functions)
        self.usage = {name: kernels[kernel] for name, kernel in named if kernel in kernels}
        return self._diagnostics(found)

    def _preview(self, arch: str | None) -> Preview | None:
        own = self._compilation
        inputs, compilation = self.environment.inputs, own
        try:
            if inputs and arch and not (own and arch in (each.arch for each in own.targets)):
                settings = inputs.settings._replace(command_line=Options(arch=(arch,)))
                inputs = inputs._replace(settings=settings)
                compilation = Compilation(self.text.source, inputs, self._engine.runner, own)
            for target in compilation.targets if compilation else ():
                if compilation and arch in (None, target.arch):
                    return make_preview(compilation, target, self.text.lines)
        except SourceError:
            pass
        return None


def _quick_check(compilation: Compilation) -> list[Diagnostic]:
    try:
        return quick_check(compilation)
    except SourceError as error:
        return list(error.diagnostics)
