"""Views of some functions, which an editor shows ahead of the whole."""

from collections.abc import Mapping, Sequence

from ptxbuild.core.artifacts.artifact import Preview
from ptxbuild.core.artifacts.formats import format_of
from ptxbuild.core.artifacts.symbols import SymbolTable
from ptxbuild.core.artifacts.views.view import Graph, Line, Section, View

Moves = Mapping[int, int]  # Where lines of a source's earlier version are now.


def functions_at(preview: Preview, line: int) -> list[str]:
    """The functions with code from a line, or else the closest around it. Empty if that is all."""
    table = SymbolTable(preview.artifact.text, format_of(preview.artifact.target))
    origins = {}
    for name in table.functions:
        rows = table.lines_of(name)
        origins[name] = {e for e in set(preview.lines[rows.start : rows.stop]) if e is not None}
    found = [name for name, own in origins.items() if line in own]
    if not found:
        around = (name for name, own in origins.items() if own and min(own) < line < max(own))
        found = sorted(around, key=lambda name: max(origins[name]) - min(origins[name]))[:1]
    return found if len(table.reached_from(found) & origins.keys()) < len(origins) else []


def amid_others(part: View, earlier: View, moves: Moves) -> View:
    """An earlier view with the functions of `part` as they are now. New ones come last."""
    fresh = {each.function: each for each in part.sections if each.function}
    sections = [
        _padded_like(fresh.pop(each.function), each)
        if each.function in fresh
        else Section(each.function, _moved(each.lines, moves))
        for each in earlier.sections
    ]
    graphs = {each.function: _moved_graph(each, moves) for each in earlier.graphs}
    graphs |= {each.function: each for each in part.graphs}
    return part._replace(sections=[*sections, *fresh.values()], graphs=list(graphs.values()))


def _padded_like(section: Section, model: Section) -> Section:
    """Only a view of some functions may end each with a blank line."""
    has_extra = model.lines[-1].text and not section.lines[-1].text
    return section._replace(lines=section.lines[:-1]) if has_extra else section


def _moved(lines: Sequence[Line], moves: Moves) -> list[Line]:
    return [
        line
        if line.source is None or (now := moves.get(line.source)) == line.source
        else Line(line.text, now)
        for line in lines
    ]


def _moved_graph(graph: Graph, moves: Moves) -> Graph:
    return graph._replace(nodes=[e._replace(lines=_moved(e.lines, moves)) for e in graph.nodes])
