"""Generated code, with the way back to its source."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

from ptxbuild.core.base.diagnostics import Place, Spot
from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.source import Lines
from ptxbuild.core.targets.target import Target


class SourceMap(Protocol):
    """Leads from an artifact to its source. Each language has its own way."""

    def lines(self, source: Lines, only: Collection[int] | None = None) -> list[int | None]:
        """For each line of the artifact, the line of the source behind it. Both count from 0.

        To save time, it may leave out the lines that are not among `only`.
        """

    def places(self, spots: Sequence[Spot]) -> Iterable[Place]:
        """Where a diagnostic about each spot should point."""


class Artifact(NamedTuple):
    """The PTX or assembly of one source for one target."""

    text: str
    target: Target
    source_map: Callable[[], SourceMap]  # Lazy, since it may take a second run of the compiler.


class Preview(NamedTuple):
    """An artifact with the source's line behind each of its own."""

    artifact: Artifact
    lines: list[int | None]  # As `SourceMap.lines` gives them.


class FunctionCode(Protocol):
    """The code of one function, placed in its source."""

    @property
    def symbol(self) -> str:
        """What the artifact calls it."""

    @property
    def name_span(self) -> Span: ...

    @property
    def instruction_count(self) -> int: ...

    def within(self, span: Span) -> Iterator[tuple[int, list[str]]]:
        """The start of each statement in `span` that has code, and the lines of that code."""


def size_of(function: FunctionCode) -> str:
    count = function.instruction_count
    return f"{count:,} instruction{'s' * (count != 1)}"
