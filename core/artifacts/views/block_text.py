"""A control-flow graph as text for people, where nothing can draw it."""

from collections.abc import Iterator

from ptxbuild.core.artifacts.views.view import Graph, Line, Section, View

LOOP_RAIL = "│ "


def as_block_text(view: View) -> View:
    """A `cfg` view with each block's code and exits. A rail runs beside each loop."""
    sections = [Section(each.function, list(_lines(each))) for each in view.graphs]
    return view._replace(sections=sections, graphs=())


def _lines(graph: Graph) -> Iterator[Line]:
    entries: list[list[str]] = [[] for _ in graph.nodes]
    exits: list[list[str]] = [[] for _ in graph.nodes]
    for edge in graph.edges:
        entries[edge.end].append(graph.nodes[edge.start].name)
        otherwise = "  otherwise" if exits[edge.start] else ""
        condition = f"  if {edge.condition.lstrip('@')}" if edge.condition else otherwise
        arrow = "↑" if edge.leads_back else "→"
        exits[edge.start].append(f"{arrow} {graph.nodes[edge.end].name}{condition}")

    yield Line(f"// {graph.title}")
    depth = 0
    for node, sources, ways in zip(graph.nodes, entries, exits, strict=True):
        yield Line((LOOP_RAIL * min(depth, node.loop_depth - node.is_loop_header)).rstrip())
        depth = node.loop_depth
        rail = LOOP_RAIL * depth
        notes = ["loop header"] if node.is_loop_header else []
        notes += [f"from {', '.join(sources)}"] if sources else []
        origins = [line.source for line in node.lines if line.source is not None]
        first, last = (origins[0], origins[-1]) if origins else (None, None)
        yield Line(f"{rail}{node.name}:{'  // ' if notes else ''}{'; '.join(notes)}", first)
        yield from (Line(f"{rail}    {text}", source) for text, source in node.lines)
        yield from (Line(f"{rail}  {way}", last) for way in ways)
    yield Line("")
