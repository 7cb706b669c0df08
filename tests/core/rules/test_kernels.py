"""The rules on what threads do, on kernels that are wrong and on kernels that only look so."""

import re
from pathlib import Path

import pytest

from ptxbuild.core.tools.ptxas import find_ptxas
from support.compiling import check_text, line_of, marked_lines
from support.examining import read_file

KERNELS = sorted(Path(__file__).with_name("kernels").iterdir())
MARK = re.compile(r"// ([a-z]+(?:-[a-z]+)+)$", re.MULTILINE)


def objections(workspace, path, text):
    """Each warning or error as its rule and severity, with its line and the related ones."""
    found = read_file(workspace, path, text).check(find_ptxas()).diagnostics
    return [
        (each.rule, each.severity, {line_of(text, e.span.start) for e in (each, *each.related)})
        for each in found
        if each.severity != "hint"
    ]


@pytest.mark.parametrize("path", KERNELS, ids=lambda path: path.stem)
def test_marked_lines_and_no_others(workspace, nvcc, tmp_path, path):
    text = path.read_text()
    marks = {(each[1], line_of(text, each.start())) for each in MARK.finditer(text)}
    found = objections(workspace, tmp_path / path.name, text)
    places = [{(rule, line) for line in lines} for rule, _, lines in found]
    assert [each for each in places if not each & marks] == []
    assert marks - set().union(*places) == set()


def test_mistakes_from_public_reports(workspace, nvcc, shared, tmp_path):
    folder = shared / "kernel-mistakes"
    rows = [line.split("\t") for line in (folder / "expected.tsv").read_text().splitlines()]
    for name, severity in (row for row in rows if row[1] in ("warning", "error")):
        text, twin = (folder / name).read_text(), name.replace(".", ".ok.")
        found = objections(workspace, tmp_path / name, text)
        assert [(level, set(marked_lines(text)) <= lines) for _, level, lines in found] == [
            (severity, True)
        ], name
        assert objections(workspace, tmp_path / twin, (folder / twin).read_text()) == [], twin
    assorted = objections(workspace, tmp_path / "a.cu", (folder / "assorted.cu").read_text())
    assert [max(lines) for _, _, lines in assorted] == [3, 9, 13, 14, 18]


UNOPTIMISED = """\
define ptx_kernel void @halves(ptr %out) {
  %slot = alloca i32
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  store i32 %thread, ptr %slot
  %again = load i32, ptr %slot
  %low = icmp ult i32 {}, 16
  br i1 %low, label %work, label %join
work:
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  br label %join
join:
  store i32 %thread, ptr %out
  ret void
}
"""


@pytest.mark.parametrize("index", ["%again", "%thread"])
def test_a_barrier_in_ir_is_reported_once_whichever_reading_finds_it(workspace, index):
    text = UNOPTIMISED.replace("{}", index)
    assert check_text(workspace, text) == [(9, "warning", "divergent-barrier")]
