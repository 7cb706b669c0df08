"""One version of a CUDA source, on its way to PTX."""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING

from ptxbuild.core.artifacts.artifact import Artifact, FunctionCode
from ptxbuild.core.artifacts.results import Build, Check, Headers, Work
from ptxbuild.core.base.diagnostics import Diagnostic, Severity, SourceError, refuse_nul_bytes
from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.paths import relative_path
from ptxbuild.core.config.directives import Directives, chosen_archs, read_directives
from ptxbuild.core.config.inputs import Source, TextFile
from ptxbuild.core.cpp.includes import IncludeGraph, Reach, is_saved
from ptxbuild.core.languages.compilation import Compilation, Draft, Frontend, Part
from ptxbuild.core.languages.cpp.headers import Search
from ptxbuild.core.languages.cpp.reach import include_folders, source_reach
from ptxbuild.core.languages.cpp.shown_files import ShownFiles
from ptxbuild.core.languages.cuda.edits.kept import Kept
from ptxbuild.core.languages.cuda.runs import Runs, with_line_info
from ptxbuild.core.languages.cuda.tracing import SourceMaps
from ptxbuild.core.ptx.locations import with_files_renamed
from ptxbuild.core.rules.catalog import severity_of
from ptxbuild.core.runtime.once import OnceEach
from ptxbuild.core.targets import nvptx
from ptxbuild.core.targets.target import Target, Vendor
from ptxbuild.core.tools.nvcc.nvcc import Job
from ptxbuild.core.tools.nvcc.overlay import Overlay
from ptxbuild.core.tools.nvcc.paths import Roots, is_in_project
from ptxbuild.core.tools.ptxas import Ptxas, PtxCode

if TYPE_CHECKING:
    from ptxbuild.core.artifacts.written import Written
    from ptxbuild.core.languages.cuda.edits.focus import Focus
    from ptxbuild.core.languages.cuda.source_map import CudaSourceMap


class CudaCompilation(Compilation):
    """A CUDA source. Nothing about C++ is quick to know, so all diagnostics come from nvcc."""

    SPEEDS_NEXT_VERSION = True
    _WHY_NO_IR = "nvcc goes from C++ to PTX in one program, with no option to print its IR"

    def __init__(self, source: Source, frontend: Frontend, runs: Runs) -> None:
        self.source = source
        directives = self._read_directives()
        archs = chosen_archs(Vendor.NVIDIA, source.settings, directives) or [nvptx.DEFAULT_ARCH]
        targets = [Target(nvptx.DEFAULT_TRIPLE, arch) for arch in archs]
        super().__init__(source, frontend, directives, targets)
        self._main_file = self._find_main_file()
        self._texts = source.open_texts if source.open_files or source.as_header else {}
        self._files = ShownFiles(source.path, source.text, runs.translator.roots, self._texts)
        self._runs = runs
        self._kept = Kept(self._files.lines)
        self._source_maps = SourceMaps(runs, self._files, self._kept)
        self._parts: OnceEach[tuple[Target, Focus], Part | None] = OnceEach()

    def follow(self, previous: "CudaCompilation") -> None:
        """Takes over what was worked out for an earlier version."""
        if (previous.source.path, previous._main_file.path) == (
            self.source.path,
            self._main_file.path,
        ):
            self._kept.follow(previous._kept)
            self._runs.follow(previous._runs, previous._job(previous.targets[0]))

    def recall(self) -> Build | None:
        """The build, if this machine's cache has all of it."""
        return self.build() if all(map(self._runs.recall, map(self._job, self.targets))) else None

    def draft(self) -> Draft:
        from ptxbuild.core.languages.cuda.edits.drafts import spliced_runs

        jobs = list(map(self._job, self.targets))
        with self._runs.anticipating(jobs[0]):
            if (found := spliced_runs(self._runs, jobs)) is None:
                return Draft(self.build())  # While it can use the head start.
        work = Work(found.kernels) if found.kernels else Work(compiler="nvcc")
        return Draft(self._with(found.runs, self.targets).build()._replace(work=work), self.build)

    def part(self, target: Target, lines: Collection[int]) -> Part | None:
        from ptxbuild.core.languages.cuda.edits.focus import focus_on

        if not lines:
            return None
        job = with_line_info(self._job(target))
        with suppress(SourceError), self._runs.anticipating(job, may_go_bare=True):
            if not self._source_maps.is_at_hand(self._job(target)):
                focus = focus_on(lines, self._runs.expansion(job).unit, self._files)
                return self._parts[target, focus].get(partial(self._part, target, focus))
        return None

    @property
    def edited_lines(self) -> Collection[int]:
        return self._kept.edited_lines(self._files.lines)

    def examine(self, target: Target, ptxas: Ptxas | None, others: Sequence[PtxCode]) -> Check:
        check = super().examine(target, ptxas, others)
        shown = [each for each in check.diagnostics if not self._files.is_ignored_in_place(each)]
        check = check._replace(diagnostics=self._relevant(shown, target))
        if target == self.targets[0]:
            self._kept.keep_check(self._files.lines, check, has_code=target in self.artifacts)
        return check

    def functions(self, span: Span) -> Mapping[str, FunctionCode]:
        functions = self._first_source_map().functions
        self._kept.keep_functions(self._files.lines, functions)
        return {each.symbol: each for each in functions if each.line is not None}

    def shown_functions(
        self, functions: Mapping[str, FunctionCode], chosen: Sequence[str]
    ) -> Sequence[FunctionCode]:
        from ptxbuild.core.languages.cpp.instantiations import shown_functions

        return shown_functions(self._first_source_map().functions, chosen)

    def written(self) -> "Written":
        from ptxbuild.core.languages.cpp.written import WrittenCpp

        return WrittenCpp(self.source, self.directives, self.headers.own)

    def include_line(self, path: str) -> Span | None:
        return self._include_lines.get(os.path.realpath(path))

    @property
    def header_places(self) -> list[str]:
        return self._reach.places

    @property
    def work(self) -> Work:
        is_fresh = any(each.is_fresh for each in self._runs.finished)
        return Work(compiler="nvcc") if is_fresh else Work()

    @property
    def headers(self) -> Headers:
        finished, roots = self._runs.finished, self._files.roots
        include = self.source.settings.cuda.folders
        read, own, names = _headers(tuple(each.search for each in finished), include, roots)
        # A preprocessor that fails lists no headers, but its errors name some.
        folders = [os.path.dirname(self._main_path), *include]
        messages = (m for each in finished if not each.search.read for m in each.messages)
        named = (roots.absolute(path) for each in messages for path in each.files_at_fault(folders))
        options_files = self._runs.translator.nvcc.options_files
        return Headers(read + options_files, (*own, *options_files, *named), names)

    def _find_main_file(self) -> TextFile:
        """What nvcc is given."""
        return TextFile(self.source.path, self.source.text)

    def _read_directives(self) -> Directives:
        refuse_nul_bytes(text := self.source.text)
        return read_directives(text, "//")

    def _relevant(self, diagnostics: Sequence[Diagnostic], target: Target) -> Sequence[Diagnostic]:
        """Those of a target's diagnostics that are for this file to report."""
        return diagnostics

    @cached_property
    def _main_path(self) -> str:
        return relative_path(self._main_file.path, self.source.settings.root)

    @cached_property
    def _reach(self) -> Reach:
        (path, text), settings = self._main_file, self.source.settings
        return source_reach(IncludeGraph(self._texts), path, settings, text)

    @cached_property
    def _include_lines(self) -> dict[str, Span]:
        source, graph = self.source, IncludeGraph(self._texts)
        return graph.lines_to(source.path, source.text, include_folders(source.settings))

    @cached_property
    def _overlay(self) -> Overlay:
        if not self._texts:
            return Overlay()
        main = os.path.realpath(self._main_file.path)
        texts = tuple(e for e in self._texts.items() if e[0] != main and not is_saved(*e))
        return Overlay(texts, (self._main_file.path, *self._reach.found)) if texts else Overlay()

    def _generate(self, target: Target) -> Artifact:
        job, run = self._job(target), self._runs.result
        if (translation := run(job)).ptx is None:
            from ptxbuild.core.languages.cuda.higher_arch import errors_with_advice

            raise SourceError(*errors_with_advice(job, run, self._files))
        ptx = with_files_renamed(translation.ptx, self._files.roots.absolute)
        artifact = Artifact(ptx, target, partial(self._source_maps.of, job))
        if translation.complaints:
            from ptxbuild.core.artifacts.examination import ptxas_errors
            from ptxbuild.core.languages.cuda.higher_arch import errors_with_advice

            found = list(ptxas_errors(translation.complaints, artifact, Severity.ERROR))
            raise SourceError(*errors_with_advice(job, run, self._files, found))
        return artifact

    def _diagnostics(self, target: Target, errors: Sequence[Diagnostic]) -> Sequence[Diagnostic]:
        if (severity := severity_of("nvcc-warning", self.source.settings.rules)) is None:
            return errors
        try:
            messages = self._runs.result(self._job(target)).messages
        except SourceError:
            return errors
        warnings = (self._files.warning(each, severity) for each in messages if not each.is_error)
        return [*self.directives.unignored(warnings), *errors]

    def _prepare_source_map(self, target: Target) -> None:
        self._source_maps.prepare(self._job(target))

    def _first_source_map(self) -> "CudaSourceMap":
        first = self.targets[0]
        if first not in self.artifacts or self._job(first) not in self._source_maps.made:
            self.preview(first, self._files.lines)  # It runs nvcc twice, side by side.
        return self._source_map(first)

    def _source_map(self, target: Target) -> "CudaSourceMap":
        return self._source_maps.of(self._job(target))

    def _part(self, target: Target, focus: "Focus") -> Part | None:
        from ptxbuild.core.languages.cuda.edits.focus import part_runs
        from ptxbuild.core.languages.cuda.edits.part import CudaPart

        if (runs := part_runs(self._runs, self._job(target), focus.kernels)) is None:
            return None
        part, lines = self._with(runs, [target]), self._files.lines
        kept = self._kept if target == self.targets[0] else Kept(lines)
        return CudaPart(part, part._source_map(target).functions, focus.extent, lines, kept)

    def _with(self, runs: Runs, targets: Sequence[Target]) -> "CudaCompilation":
        """The same source with other results."""
        other = type(self)(self.source, self._frontend, runs)
        other.targets = targets
        return other

    def _job(self, target: Target) -> Job:
        settings = self.source.settings.cuda
        return Job(self._main_path, self._main_file.text, target.arch, settings, self._overlay)


@lru_cache(maxsize=64)
def _headers(searches: tuple[Search, ...], include: tuple[str, ...], roots: Roots) -> Headers:
    read = dict.fromkeys(path for search in searches for path in search.read)
    return Headers(
        tuple(map(roots.absolute, read)),
        tuple(roots.absolute(p) for p in read if is_in_project(p) or p.startswith(include)),
        frozenset().union(*(search.names for search in searches)),
    )
