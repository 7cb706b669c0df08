"""One version of a source in LLVM IR."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

from ptxbuild.core.artifacts.artifact import Artifact, FunctionCode, SourceMap
from ptxbuild.core.artifacts.results import Build, Work
from ptxbuild.core.base.diagnostics import Diagnostic, in_order
from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.source import Lines
from ptxbuild.core.config.inputs import Source
from ptxbuild.core.languages.compilation import Compilation, Frontend
from ptxbuild.core.languages.ir.bitcode import read_ir
from ptxbuild.core.languages.ir.codegen import Generated
from ptxbuild.core.languages.ir.reconciling import reconcile
from ptxbuild.core.languages.ir.run_lines import read_run_line
from ptxbuild.core.languages.ir.steps import Steps
from ptxbuild.core.languages.ir.stored_files import store_file
from ptxbuild.core.rules.catalog import severity_of
from ptxbuild.core.targets.target import Target

if TYPE_CHECKING:
    from ptxbuild.core.artifacts.views.view import Section, ViewKind
    from ptxbuild.core.artifacts.written import Written


class IrCompilation(Compilation):
    """IR as the workspace uses it. What a build does not need is imported late, to save time."""

    def __init__(self, source: Source, frontend: Frontend, previous: Compilation | None) -> None:
        text = read_ir(source.content, frontend.runner)
        earlier = previous.steps if isinstance(previous, IrCompilation) else None
        self.steps: Steps = Steps(text, source.inputs, frontend.runner, earlier)
        self._generated: dict[str, Generated] = {}  # By architecture.
        super().__init__(source, frontend, self.steps.directives, self.steps.targets)

    def quick_check(self) -> list[Diagnostic]:
        """Syntax, verifier and rules. After an edit, it looks only at what changed."""
        found = (self.steps.validated(each, self.steps.findings(each)) for each in self.targets)
        return in_order(chain(self._unheeded_options, *found))

    def build(self) -> Build:
        build = super().build()
        build = build._replace(diagnostics=in_order([*build.diagnostics, *self._unheeded_options]))
        if not build.diagnostics:  # A stored file could not repeat a warning.
            store_file(self.source, self._generated, self._frontend.runner.cache)
        return build

    def functions(self, span: Span) -> Mapping[str, FunctionCode]:
        from ptxbuild.core.languages.ir.function_code import listed_functions

        return listed_functions(self.steps, self._settled(self.targets[0]), span)

    def back_end_ir(self, target: Target) -> "list[Section]":
        from ptxbuild.core.languages.ir.back_end_view import back_end_sections

        settled = self._settled(target)
        return back_end_sections(self.steps, settled, self.steps.module.for_llvm(settled).text)

    def excerpt(
        self, target: Target, lines: Lines, line: int, kind: "ViewKind | None" = None
    ) -> Compilation | None:
        from ptxbuild.core.artifacts.views.view import ViewKind
        from ptxbuild.core.languages.ir.excerpt_compilation import ExcerptCompilation
        from ptxbuild.core.languages.ir.excerpts import cut_excerpt

        if kind is ViewKind.SASS:  # ptxas fits calls and constants to the whole module.
            return None
        module, (prepared, linked) = self.steps.module, self.steps.linked(target)
        function = module.function_at(lines.offset(line, 0)) if line >= 0 else None
        if not (function and (excerpt := cut_excerpt(module.outline, function, linked, prepared))):
            return None
        return ExcerptCompilation(self.source, self._frontend, self.steps, target, excerpt)

    @property
    def work(self) -> Work:
        compiled = (function for each in self._generated.values() for function in each.compiled)
        return Work(tuple(dict.fromkeys(function.name[1:] for function in compiled)))

    @property
    def has_changed_target(self) -> bool:
        first = self.targets[0]
        return first in self.artifacts and self._settled(first) != self.steps.linked(first)[0]

    def written(self) -> "Written":
        from ptxbuild.core.languages.ir.written import WrittenIr

        return WrittenIr(self.source, self.steps)

    def _generate(self, target: Target) -> Artifact:
        steps = self.steps
        generated = self._generated[target.arch] = steps.code(target)

        def source_map() -> SourceMap:
            from ptxbuild.core.languages.ir.source_map import IrSourceMap

            return IrSourceMap(steps, generated.text, generated.target)

        return Artifact(generated.text, generated.target, source_map)

    def _diagnostics(self, target: Target, errors: Sequence[Diagnostic]) -> list[Diagnostic]:
        found = reconcile(self.steps.findings(target), errors, self.steps.module.written)
        return [*self._unheeded_options, *found]

    @cached_property
    def _unheeded_options(self) -> list[Diagnostic]:
        """The options of the RUN line by which llc's code may differ from ours."""
        text, rule = self.steps.module.written.text, "unsupported-run-option"
        spans = read_run_line(self.steps.module.written).others
        if not spans or (severity := severity_of(rule, self.source.settings.rules)) is None:
            return []
        message = "`{}` cannot be passed on to LLVM, so the code may differ from llc's"
        found = (Diagnostic(rule, message.format(text[slice(*at)]), at, severity) for at in spans)
        return self.directives.unignored(found)

    def _prepare_source_map(self, target: Target) -> object:
        from ptxbuild.core.languages.ir.listings import Lister

        functions = [each for each in self.steps.module.outline.definitions if each.body_start]
        return Lister(self.steps, self._settled(target)).listings(functions)

    def _settled(self, target: Target) -> Target:
        """The target with its PTX version. Only generating settles that for certain."""
        artifact = self.artifacts.get(target)
        return artifact.target if artifact else self.steps.linked(target)[0]
