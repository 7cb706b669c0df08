"""One version of a source in HIP or OpenCL C."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

from ptxbuild.core.artifacts.artifact import Artifact, FunctionCode, SourceMap
from ptxbuild.core.artifacts.results import Build, Check, Headers, Work
from ptxbuild.core.base.diagnostics import Diagnostic, SourceError, refuse_nul_bytes
from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.paths import relative_path
from ptxbuild.core.config.directives import read_directives
from ptxbuild.core.config.inputs import Source
from ptxbuild.core.cpp.includes import IncludeGraph, Reach, is_saved
from ptxbuild.core.languages.clang.lowering import Lowering
from ptxbuild.core.languages.clang.targets import resolve_targets
from ptxbuild.core.languages.compilation import Compilation
from ptxbuild.core.languages.cpp.instantiations import PlacedFunction, shown_functions
from ptxbuild.core.languages.cpp.reach import include_folders, source_reach
from ptxbuild.core.rules.catalog import severity_of
from ptxbuild.core.targets.target import Target
from ptxbuild.core.tools.clang.clang import Job
from ptxbuild.core.tools.clang.dialects import ClangUnavailableError
from ptxbuild.core.tools.ptxas import Ptxas, PtxCode

if TYPE_CHECKING:
    from ptxbuild.core.artifacts.views.view import Section
    from ptxbuild.core.artifacts.written import Written
    from ptxbuild.core.languages.clang.frontend import ClangFrontend


class ClangCompilation(Compilation):
    """A compilation of IR for each target, with all results led back to the source's lines."""

    SPEEDS_NEXT_VERSION = True

    def __init__(
        self, source: Source, frontend: "ClangFrontend", previous: Compilation | None
    ) -> None:
        refuse_nul_bytes(source.text)
        directives = read_directives(source.text, "//")
        targets = resolve_targets(frontend.dialect, directives, source.settings)
        super().__init__(source, frontend, directives, targets)
        self._functions: list[PlacedFunction] | None = None
        self._texts = source.open_texts if source.open_files else {}
        self._lowerings: dict[Target, Lowering] = {t: self._lowering(t, frontend) for t in targets}
        for target, earlier in previous._lowerings.items() if type(previous) is type(self) else ():
            if target in self._lowerings:
                self._lowerings[target].last_module = earlier.last_module

    def recall(self) -> Build | None:
        """The build, if this machine's cache has all of it."""
        return self._stored_build(Lowering.recall)

    def download(self) -> Build | None:
        """The build, if the shared cache has its code. It runs clang. Raises SourceError."""
        return self._stored_build(Lowering.download)

    def _stored_build(self, fetch: Callable[[Lowering], Build | None]) -> Build | None:
        artifacts: dict[str, str] = {}
        for lowering in self._lowerings.values():
            if (build := fetch(lowering)) is None:
                return None
            artifacts |= build.artifacts
        return Build(artifacts=artifacts, headers=self.headers)

    def build(self) -> Build:
        build = super().build()
        for target in self.artifacts:
            self._lowerings[target].module().build()  # That stores the code, for `recall`.
        return build

    def examine(self, target: Target, ptxas: Ptxas | None, others: Sequence[PtxCode]) -> Check:
        """Where a rule objects to both the code and the IR, the first has the plainer words."""
        lowering = self._lowerings[target]
        check = super().examine(target, ptxas, others)
        said = {(each.rule, each.span, each.path) for each in check.diagnostics}
        in_ir = (e for e in lowering.findings() if (e.rule, e.span, e.path) not in said)
        found = (*check.diagnostics, *in_ir)
        kept = [each for each in found if not lowering.files.is_ignored_in_place(each)]
        return check._replace(diagnostics=kept)

    def functions(self, span: Span) -> Mapping[str, FunctionCode]:
        return {each.symbol: each for each in self._placed_functions() if each.line is not None}

    def shown_functions(
        self, functions: Mapping[str, FunctionCode], chosen: Sequence[str]
    ) -> Sequence[FunctionCode]:
        return shown_functions(self._placed_functions(), chosen)

    def back_end_ir(self, target: Target) -> "list[Section]":
        lowering = self._lowerings[target]
        module, line_of = lowering.module(), lowering.origins().shown_line
        return [
            section._replace(lines=[e._replace(source=line_of(e.source)) for e in section.lines])
            for section in module.back_end_ir(module.targets[0])
        ]

    def written(self) -> "Written":
        from ptxbuild.core.languages.clang.written import WrittenForClang

        irs = [self._lowerings[each].module().steps.module.written for each in list(self.artifacts)]
        return WrittenForClang(self.source, self.directives, self.headers.own, irs)

    def include_line(self, path: str) -> Span | None:
        source, graph = self.source, IncludeGraph(self._texts)
        lines = graph.lines_to(source.path, source.text, include_folders(source.settings))
        return lines.get(os.path.realpath(path))

    @property
    def header_places(self) -> list[str]:
        return self._reach.places

    @property
    def work(self) -> Work:
        modules = (self._lowerings[each].module() for each in self.artifacts)
        functions = tuple(dict.fromkeys(name for each in modules for name in each.work.functions))
        is_fresh = any(each.is_fresh for each in self._lowerings.values())
        return Work(functions, "clang" if is_fresh and not functions else None)

    @property
    def headers(self) -> Headers:
        read, own, names = zip(*(each.headers for each in self._lowerings.values()), strict=True)
        return Headers(
            tuple(dict.fromkeys(chain(*read))),
            tuple(dict.fromkeys(chain(*own))),
            frozenset(chain(*names)),
        )

    def _generate(self, target: Target) -> Artifact:
        lowering = self._lowerings[target]
        module = lowering.module()
        try:
            artifact = module.generate(module.targets[0])
        except SourceError as error:
            raise SourceError(*map(lowering.origins().diagnostic, error.diagnostics)) from None

        def source_map() -> SourceMap:
            from ptxbuild.core.languages.clang.source_map import ClangSourceMap

            return ClangSourceMap(artifact.source_map(), lowering.origins())

        return artifact._replace(source_map=source_map)

    def _diagnostics(self, target: Target, errors: Sequence[Diagnostic]) -> Sequence[Diagnostic]:
        severity = severity_of("clang-warning", self.source.settings.rules)
        return [*self._lowerings[target].warnings(severity), *errors] if severity else errors

    def _prepare_source_map(self, target: Target) -> object:
        return self._lowerings[target].translation(has_lines=True)

    def _placed_functions(self) -> list[PlacedFunction]:
        from ptxbuild.core.languages.clang.source_map import placed_functions

        if self._functions is None:
            lowering = self._lowerings[self.targets[0]]
            self._frontend.runner.in_parallel(lowering.translation, [False, True])
            module = lowering.module()
            in_ir = module.functions(Span(0, len(module.source.text)))
            self._functions = placed_functions(in_ir.values(), lowering.origins())
        return self._functions

    @cached_property
    def _reach(self) -> Reach:
        source = self.source
        return source_reach(IncludeGraph(self._texts), source.path, source.settings, source.text)

    @cached_property
    def _unsaved(self) -> tuple[tuple[str, str], ...]:
        """The editor's unsaved texts of the headers, by each path that may lead to them."""
        own = os.path.realpath(self.source.path)
        reached = self._reach.found if self._texts else {}
        texts = {p: t for p, t in self._texts.items() if p != own and not is_saved(p, t)}
        by_place = {
            os.path.normpath(at): texts[real] for at, real in reached.items() if real in texts
        }
        return tuple((texts | by_place).items())

    def _lowering(self, target: Target, frontend: "ClangFrontend") -> Lowering:
        source, settings = self.source, self.source.settings
        try:
            translator = frontend.translator(settings.root, target.vendor)
        except ClangUnavailableError as error:
            raise SourceError(Diagnostic("clang-error", str(error))) from None
        path = relative_path(source.path, settings.root)
        job = Job(path, source.text, target, settings.cuda, self._unsaved)
        return Lowering(source, job, translator, frontend.ir)
