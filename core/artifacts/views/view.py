"""A view of generated code, as plain data."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from ptxbuild.core.targets.target import Target


class ViewKind(StrEnum):
    PTX = "ptx"  # Assembly, for AMD.
    SASS = "sass"
    IR = "ir"  # What the back end receives.
    CFG = "cfg"


class ViewError(Exception):
    """A view cannot be had, though the source compiles. The message says why."""


class UnknownFunctionError(ViewError):
    """The artifact has no function by a name that was asked for."""


class Line(NamedTuple):
    text: str
    source: int | None = None  # The line of the source behind it, from 0.


class Section(NamedTuple):
    """The lines of one function, or those between two."""

    function: str | None  # Its symbol in the artifact.
    lines: Sequence[Line]


class Node(NamedTuple):
    """A basic block."""

    name: str  # No other in its graph has it.
    lines: Sequence[Line]
    loop_depth: int
    is_loop_header: bool


class Edge(NamedTuple):
    """A way from one node to another. Without those that lead back, a graph has no cycle."""

    start: int  # An index into the nodes, as is `end`.
    end: int
    condition: str  # As the branch has it. Empty where there is none.
    leads_back: bool


class Graph(NamedTuple):
    """The control flow of one function. The first node is its entry."""

    function: str  # Its symbol.
    title: str  # Its readable name.
    nodes: Sequence[Node]
    edges: Sequence[Edge]


class View(NamedTuple):
    """One kind of view of one artifact, for all its functions or for some."""

    kind: ViewKind
    target: Target
    comment: str  # What starts a comment in its notation.
    sections: Sequence[Section]
    graphs: Sequence[Graph] = ()  # What the text of a `cfg` view describes.

    @property
    def lines(self) -> list[Line]:
        return [line for section in self.sections for line in section.lines]

    @property
    def text(self) -> str:
        return "".join(f"{line.text}\n" for line in self.lines)

    def without_sources(self) -> "View":
        sections = [Section(name, [Line(e.text) for e in lines]) for name, lines in self.sections]
        return self._replace(sections=sections)
