"""The code of single functions, placed in the user's text, for hints, lenses and hover."""

from bisect import bisect_left
from collections.abc import Iterator

from ptxbuild.core.artifacts.formats import format_of
from ptxbuild.core.base.edits import Span
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import instructions
from ptxbuild.core.ir.module import Module
from ptxbuild.core.languages.ir.listings import Lister, Listing
from ptxbuild.core.languages.ir.marks import HEADER
from ptxbuild.core.languages.ir.naming import artifact_name
from ptxbuild.core.languages.ir.steps import Steps
from ptxbuild.core.targets.target import Target


class ListedFunction:
    """A function's listing, placed in the user's text."""

    def __init__(self, module: Module, function: Entity, listing: Listing, target: Target) -> None:
        self.symbol = artifact_name(function, target)
        self._module = module
        self._function = function
        self._listing = listing
        self._form = format_of(target)

    @property
    def name_span(self) -> Span:
        return self._module.name_span(self._function)

    @property
    def instruction_count(self) -> int:
        return self._form.instruction_count("\n".join(self._listing.lines))

    def within(self, span: Span) -> Iterator[tuple[int, list[str]]]:
        """The start of the header and of each instruction in `span` that has code, and the code."""
        by_origin = self._listing.lines_by_origin
        if HEADER in by_origin and span.start <= self.name_span.start < span.end:
            yield self.name_span.start, by_origin[HEADER]
        indices = range(len(instructions(self._function)))
        first, last = (bisect_left(indices, bound, key=self._start) for bound in span)
        for index in indices[first:last]:
            if index in by_origin:
                yield self._start(index), by_origin[index]

    def _start(self, index: int) -> int:
        start = self._module.outline.start(self._function)
        return self._module.rewrite.origin(start + instructions(self._function)[index].start)


def listed_functions(steps: Steps, target: Target, span: Span) -> dict[str, ListedFunction]:
    """Those that reach into `span` and that LLVM takes, by their names in IR."""
    module = steps.module
    spans = ((f, module.written_span(f)) for f in module.outline.definitions if f.body_start)
    functions = [each for each, (start, end) in spans if start <= span.end and span.start <= end]
    listings = Lister(steps, target).listings(functions) if functions else {}
    return {f.name: ListedFunction(module, f, listing, target) for f, listing in listings.items()}
