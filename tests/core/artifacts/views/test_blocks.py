import graphlib
import lzma
import re
import subprocess
from pathlib import Path

import pytest

from ptxbuild.core.artifacts.formats import AMDGCN, PTX
from ptxbuild.core.artifacts.symbols import SymbolTable
from ptxbuild.core.artifacts.views.graphs import flow_graph
from ptxbuild.core.artifacts.views.marks import with_blocks_marked
from ptxbuild.core.artifacts.views.view import Line

OPS = Path(__file__).parents[4] / "benchmarks/workloads/ops.ll.xz"


def lines_of(text):
    return list(map(Line, text.split("\n")))


def edges(text, form=PTX):
    graph = flow_graph("f", "f", lines_of(text), form)
    forward = graphlib.TopologicalSorter()
    for edge in (each for each in graph.edges if not each.leads_back):
        forward.add(edge.end, edge.start)
    forward.prepare()  # It refuses a cycle.
    return {f"{graph.nodes[each.start].name}>{graph.nodes[each.end].name}" for each in graph.edges}


def test_loops_are_marked_as_llc_marks_them(program):
    command = [program("llc-22"), "-mcpu=sm_80", "-o", "-"]
    ptx = subprocess.check_output(command, input=lzma.decompress(OPS.read_bytes())).decode()

    def notes(text):
        """What each label's comments say. Children come in an order of LLVM's own."""
        found = re.findall(r"(?m)^(\$L__BB\w+):(.*(?:\n {40}//.*)*)", text)
        return {label: sorted(said.split("\n")) for label, said in found}

    table, compared = SymbolTable(ptx, PTX), 0
    for name in table.functions:
        theirs = table.text_of(name)
        bare = re.sub(r"(?m)^(?:// %bb| {40}//).*\n|(?<=:) +//.*", "", theirs)
        ours = "\n".join(line.text for line in with_blocks_marked(lines_of(bare), PTX))
        assert notes(ours) == notes(theirs)
        compared += theirs.count("Child Loop")
    assert compared > 50


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("@p bra A;\nbra.uni B;\nA:\nret;\nB:\nret;", "%bb.0>A %bb.0>B"),
        ("@!p ret;\nmov a, b; // bra A;\n/* bra A;\n*/ @p bra A;\nexit;\nA: ret;", "%bb.0>A %bb.0>%bb.1"),
        ("T: .branchtargets\nA,\nB;\nbrx.idx i, T;\nA:\nmov a, b;\nB:\nret;", "%bb.0>A %bb.0>B A>B"),
        ("{\nW:\n@p bra W;\n}\n{\nW:\n@p bra W;\n}\nret;", "W>W W>W_#2 W_#2>W_#2 W_#2>%bb.2"),
        ("@p bra B;\nA:\nmov a, b;\nB:\n@p bra A;\nret;", "%bb.0>A %bb.0>B A>B B>A B>%bb.3"),
        ("bra nowhere;\nret;\nA:\nbra A;", "A>A"),
    ],
    ids=["two ways", "comments", "table", "scopes", "irreducible", "unreachable"],
)  # fmt: skip
def test_edges(code, expected):
    assert edges(f".entry f()\n{{\n{code}\n}}") == {e.replace("_", " ") for e in expected.split()}


def test_amd_keeps_llvms_own_names():
    code = (
        "f:\n; %bb.0:\n\ts_cbranch_scc1 .LBB0_3\n; %bb.7:\n\ts_nop 0\n"
        ".LBB0_2:\n\ts_cbranch_execnz .LBB0_2\n.LBB0_3:\n\ts_endpgm"
    )
    expected = "%bb.0>.LBB0_3 %bb.0>%bb.7 %bb.7>.LBB0_2 .LBB0_2>.LBB0_2 .LBB0_2>.LBB0_3"
    assert edges(code, AMDGCN) == set(expected.split())
    assert with_blocks_marked(lines_of(code), AMDGCN) == lines_of(code)
