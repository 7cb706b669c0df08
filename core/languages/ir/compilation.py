"""One version of a source in LLVM IR."""

from collections.abc import Mapping, Sequence

from ptxbuild.core.artifacts.artifact import Artifact, FunctionCode, SourceMap
from ptxbuild.core.artifacts.results import Build, Work
from ptxbuild.core.base.diagnostics import Diagnostic, in_order
from ptxbuild.core.base.edits import Span
from ptxbuild.core.config.inputs import Source
from ptxbuild.core.languages.compilation import Compilation, Frontend
from ptxbuild.core.languages.ir.bitcode import read_ir
from ptxbuild.core.languages.ir.codegen import Generated
from ptxbuild.core.languages.ir.reconciling import reconcile
from ptxbuild.core.languages.ir.stages import Stages
from ptxbuild.core.languages.ir.stored_files import store_file
from ptxbuild.core.targets.target import Target


class IrCompilation(Compilation):
    """IR as the workspace uses it. What a build does not need is imported late, to save time."""

    def __init__(self, source: Source, frontend: Frontend, previous: Compilation | None) -> None:
        text = read_ir(source.content, frontend.runner)
        earlier = previous.stages if isinstance(previous, IrCompilation) else None
        self.stages: Stages = Stages(text, source.inputs, frontend.runner, earlier)
        self._generated: dict[str, Generated] = {}  # By architecture.
        super().__init__(source, frontend, self.stages.directives, self.stages.targets)

    def quick_check(self) -> list[Diagnostic]:
        """Syntax, verifier and rules. After an edit, it looks only at what changed."""
        found = (self.stages.validated(each, self.stages.findings(each)) for each in self.targets)
        return in_order(diagnostic for each in found for diagnostic in each)

    def build(self) -> Build:
        build = super().build()
        if not build.diagnostics:
            store_file(self.source, self._generated, self._frontend.runner.cache)
        return build

    def functions(self, span: Span) -> Mapping[str, FunctionCode]:
        from ptxbuild.core.languages.ir.function_code import listed_functions

        return listed_functions(self.stages, self._settled(self.targets[0]), span)

    @property
    def work(self) -> Work:
        compiled = (function for each in self._generated.values() for function in each.compiled)
        return Work(tuple(dict.fromkeys(function.name[1:] for function in compiled)))

    @property
    def has_changed_target(self) -> bool:
        first = self.targets[0]
        return first in self.artifacts and self._settled(first) != self.stages.linked(first)[0]

    def _generate(self, target: Target) -> Artifact:
        stages = self.stages
        generated = self._generated[target.arch] = stages.code(target)

        def source_map() -> SourceMap:
            from ptxbuild.core.languages.ir.source_map import IrSourceMap

            return IrSourceMap(stages, generated)

        return Artifact(generated.text, generated.target, source_map)

    def _diagnostics(self, target: Target, errors: Sequence[Diagnostic]) -> list[Diagnostic]:
        return reconcile(self.stages.findings(target), errors, self.stages.module.written)

    def _prepare_source_map(self, target: Target) -> object:
        from ptxbuild.core.languages.ir.listings import Lister

        functions = [each for each in self.stages.module.outline.definitions if each.body_start]
        return Lister(self.stages, self._settled(target)).listings(functions)

    def _settled(self, target: Target) -> Target:
        """The target with its PTX version. Only generating settles that for certain."""
        artifact = self.artifacts.get(target)
        return artifact.target if artifact else self.stages.linked(target)[0]
