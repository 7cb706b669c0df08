"""A function's control-flow graph, as data and as text for Graphviz."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ptxbuild.core.artifacts.formats import AssemblyFormat
from ptxbuild.core.artifacts.views.blocks import find_blocks
from ptxbuild.core.artifacts.views.loops import Loops
from ptxbuild.core.artifacts.views.view import Edge, Graph, Line, Node, Section
from ptxbuild.core.base.source import Lines

_LONGEST_LINE = 100
# Graphviz reads entities and backslashes in a label.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
_OPENING = (
    "digraph cfg {",
    '  graph [fontname="monospace"];',
    '  node [shape=box, fontname="monospace"];',
    '  edge [fontname="monospace"];',
)


def flow_graph(function: str, title: str, lines: Sequence[Line], form: AssemblyFormat) -> Graph:
    texts = [line.text for line in lines]
    code = [" ".join(each.split()) for each in form.only_code("\n".join(texts)).split("\n")]
    blocks = find_blocks(texts, form)
    loops, nodes, seen = Loops(blocks), [], Counter[str]()
    for index, block in enumerate(blocks):
        seen[block.name] += 1
        name = block.name if seen[block.name] == 1 else f"{block.name} #{seen[block.name]}"
        shown = (n for n in block.lines if code[n].strip("{} ") and code[n][0] != ".")
        own = [Line(code[n], lines[n].source) for n in shown if not code[n].endswith(":")]
        nodes.append(Node(name, own, len(loops.around(index)), loops.is_header(index)))
    edges = [
        Edge(index, successor, condition, (index, successor) in loops.back_edges)
        for index, block in enumerate(blocks)
        for successor, condition in block.successors.items()
    ]
    return Graph(function, title, nodes, edges)


def graphviz_sections(graphs: Sequence[Graph], source: Lines | None) -> list[Section]:
    """One drawing with a cluster for each graph. The lines of `source` go between the code."""
    clusters = (Section(each.function, list(_cluster(each, source))) for each in graphs)
    return [Section(None, list(map(Line, _OPENING))), *clusters, Section(None, [Line("}")])]


def _cluster(graph: Graph, source: Lines | None) -> Iterator[Line]:
    yield Line(f'  subgraph "cluster_{_escaped(graph.function)}" {{')
    yield Line(f'    label="{_escaped(graph.title)}";')
    ids = [f'"{_escaped(f"{graph.function}:{node.name}")}"' for node in graph.nodes]
    for node_id, node in zip(ids, graph.nodes, strict=True):
        yield from _node(node_id, node, source)
    for edge in graph.edges:
        attributes = [f'label="{_escaped(edge.condition)}"'] if edge.condition else []
        attributes += ["style=dashed"] if edge.leads_back else []
        listed = f" [{', '.join(attributes)}]" if attributes else ""
        last = graph.nodes[edge.start].lines[-1:]
        text = f"    {ids[edge.start]} -> {ids[edge.end]}{listed};"
        yield Line(text, last[0].source if last else None)
    yield Line("  }")


def _node(node_id: str, node: Node, source: Lines | None) -> Iterator[Line]:
    """Its label is a sum of strings, so that each instruction has a line of its own."""
    role = "loop header" if node.is_loop_header else "in a loop"
    heading = node.name + (f"  ({role}, depth {node.loop_depth})" if node.loop_depth else "")
    style = "penwidth=2, " if node.is_loop_header else ""
    first = next((line.source for line in node.lines if line.source is not None), None)
    yield Line(f'    {node_id} [{style}label="{_escaped(heading)}\\l"', first)
    shown = None
    for text, number in node.lines:
        if source and number is not None and number != shown:
            quoted = f"{number + 1} | {source[number].strip()}"
            yield Line(f'      + "{_escaped(quoted[:_LONGEST_LINE])}\\l"', shown := number)
        yield Line(f'      + "    {_escaped(text[:_LONGEST_LINE])}\\l"', number)
    yield Line("    ];")


def _escaped(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text).translate(_ESCAPES)
