"""A view as an editor is sent it. After an edit, only some of its functions need be new."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

from ptxbuild.core.artifacts.views.view import Graph, Line, Section, View

Moves = Mapping[int, int]  # Where lines of a source's earlier version are now.


class Passage(NamedTuple):
    """A section of a view, as one text."""

    function: str | None
    text: str
    sources: Sequence[int | None]  # For each line of the text.

    @classmethod
    def of(cls, section: Section) -> Self:
        text = "".join([f"{line.text}\n" for line in section.lines])
        return cls(section.function, text, [line.source for line in section.lines])

    def moved(self, moves: Moves) -> Self:
        return self._replace(sources=list(map(moves.get, self.sources)))  # type: ignore[arg-type]

    def padded_like(self, model: Self) -> Self:
        """Only a view of some functions may end each with a blank line."""
        if self.text.endswith("\n\n") and not model.text.endswith("\n\n"):
            return self._replace(text=self.text[:-1], sources=self.sources[:-1])
        return self


class Page(NamedTuple):
    """The passages of a view, and its graphs if it has any."""

    arch: str
    passages: Sequence[Passage]
    graphs: Sequence[Graph]

    @classmethod
    def of(cls, view: View) -> Self:
        return cls(view.target.arch, list(map(Passage.of, view.sections)), view.graphs)

    def amid(self, earlier: Self, moves: Moves) -> Self:
        """An earlier page with this one's functions in place of its own. New ones come last."""
        fresh = {each.function: each for each in self.passages if each.function}
        passages = [
            fresh.pop(each.function).padded_like(each)
            if each.function in fresh
            else each.moved(moves)
            for each in earlier.passages
        ]
        graphs = {each.function: _moved_graph(each, moves) for each in earlier.graphs}
        graphs |= {each.function: each for each in self.graphs}
        return self._replace(passages=[*passages, *fresh.values()], graphs=list(graphs.values()))


def _moved_graph(graph: Graph, moves: Moves) -> Graph:
    return graph._replace(nodes=[e._replace(lines=_moved(e.lines, moves)) for e in graph.nodes])


def _moved(lines: Sequence[Line], moves: Moves) -> list[Line]:
    return [
        line
        if line.source is None or (now := moves.get(line.source)) == line.source
        else Line(line.text, now)
        for line in lines
    ]
