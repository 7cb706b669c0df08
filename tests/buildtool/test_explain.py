import sys
from argparse import Namespace

from ptxbuild.buildtool.commands import explain
from ptxbuild.core.reference.lookup import lookup

NAME = "llvm.nvvm.shfl.sync.bfly.i32"


def test_a_pipe_gets_markdown(capsys):
    assert explain.run(Namespace(name=NAME)) == 0
    assert capsys.readouterr().out == lookup(NAME).markdown()


def test_a_terminal_gets_it_rendered(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert explain.run(Namespace(name=NAME)) == 0
    shown = capsys.readouterr().out
    assert "butterfly" in shown
    assert "```" not in shown


def test_a_partial_name_lists_near_matches(capsys):
    assert explain.run(Namespace(name="llvm.nvvm.shfl.sync.bfly")) == 1
    output = capsys.readouterr()
    assert f"  {NAME}\n" in output.out
    assert "no rule or entry named `llvm.nvvm.shfl.sync.bfly`" in output.err


def test_an_opcode_of_sass(project):
    page = project.run("explain", "LDG.E.128.CONSTANT").stdout
    assert "`.128`: 128 bits" in page
    assert "`ld.global`" in page
    assert "once for the whole warp" in project.run("explain", "UIMAD.WIDE").stdout
    assert "LDGSTS" in project.run("explain", "ldgst", status=1).stdout
