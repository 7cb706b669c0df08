"""Some kernels of a CUDA source as they are now, beside the others as they were."""

from collections.abc import Iterator, Sequence

from ptxbuild.core.artifacts.artifact import FunctionCode
from ptxbuild.core.artifacts.results import Check
from ptxbuild.core.base.diagnostics import WHOLE_FILE, Diagnostic, Related, Severity, in_order
from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.line_changes import LineChanges
from ptxbuild.core.base.source import Lines
from ptxbuild.core.languages.compilation import Compilation
from ptxbuild.core.languages.cpp.instantiations import PlacedFunction, shown_functions
from ptxbuild.core.languages.cuda.edits.kept import Examined, Kept
from ptxbuild.core.tools.ptxas import Ptxas


class CudaPart:
    """A compilation that has only some kernels, and what is kept of the rest.

    `extent` has the lines of the source for which it speaks. What it shows is kept in turn.
    """

    def __init__(
        self,
        compilation: Compilation,
        fresh: Sequence[PlacedFunction],
        extent: Sequence[Span],
        lines: Lines,
        kept: Kept,
    ) -> None:
        self.compilation, self._fresh, self._extent = compilation, fresh, extent
        self._lines, self._kept = lines, kept

    def check(self, ptxas: Ptxas | None) -> Check:
        fresh, (old_lines, old) = self.compilation.check(ptxas), self._kept.examined
        # To the compiler, what only the other kernels use looks unused.
        own = [e for e in fresh.diagnostics if self._speaks_for(e) or e.severity is Severity.ERROR]
        moved = _moved_diagnostics(old.diagnostics, LineChanges(old_lines, self._lines))
        others = (each for each in moved if not self._speaks_for(each))
        figures = {each.kernel: each for each in (*old.kernels, *fresh.kernels)}
        check = fresh._replace(diagnostics=in_order([*others, *own]), kernels=[*figures.values()])
        self._kept.examined = Examined(self._lines, check)
        return check

    def functions(self) -> Sequence[FunctionCode]:
        return [each for each in self._functions() if each.line is not None]

    def shown_functions(self, chosen: Sequence[str]) -> Sequence[FunctionCode]:
        fresh = [each.symbol for each in self._fresh]
        return shown_functions(
            self._functions(), [*(e for e in chosen if e in fresh), *fresh, *chosen]
        )

    def _functions(self) -> Sequence[PlacedFunction]:
        """Its own, and then the others on their new lines."""
        old_lines, old = self._kept.listed
        changes, symbols = LineChanges(old_lines, self._lines), {e.symbol for e in self._fresh}
        moved = filter(None, (_moved(each, changes) for each in old if each.symbol not in symbols))
        functions = [*self._fresh, *(each for each in moved if not self._covers(each.name_span))]
        self._kept.keep_functions(self._lines, functions)
        return functions

    def _speaks_for(self, diagnostic: Diagnostic) -> bool:
        return not diagnostic.path and self._covers(diagnostic.span)

    def _covers(self, span: Span) -> bool:
        return span != WHOLE_FILE and any(e.start <= span.start < e.end for e in self._extent)


def _moved(function: PlacedFunction, changes: LineChanges) -> PlacedFunction | None:
    starts = ((changes.offset(start), code) for start, code in function.by_line_start.items())
    function = function._replace(by_line_start={at: code for at, code in starts if at is not None})
    if function.line is None:
        return function
    span = changes.span(function.name_span)
    return span and function._replace(name_span=span, line=changes.moves[function.line])


def _moved_diagnostics(found: Sequence[Diagnostic], changes: LineChanges) -> Iterator[Diagnostic]:
    for each in found:
        if not each.is_lasting:
            continue
        related = tuple(filter(None, (_moved_place(other, changes) for other in each.related)))
        if each.path or each.span == WHOLE_FILE:
            yield each._replace(related=related)
        elif span := changes.span(each.span):
            yield each._replace(span=span, fixes=(), related=related)


def _moved_place(related: Related, changes: LineChanges) -> Related | None:
    span = related.span if related.path else changes.span(related.span)
    return span and related._replace(span=span)
