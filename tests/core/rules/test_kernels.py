"""The rules on what threads do, on kernels that are wrong and on kernels that only look so."""

import re
from pathlib import Path

import pytest

from ptxbuild.core.artifacts.omissions import Gap
from ptxbuild.core.tools.ptxas import find_ptxas
from support.compiling import check_text, line_of, marked_lines
from support.examining import read_file

KERNELS = sorted(Path(__file__).with_name("kernels").iterdir())
MARK = re.compile(r"// ([a-z]+(?:-[a-z]+)+)$", re.MULTILINE)


def objections(workspace, path, text):
    """Each warning or error as its rule and severity, with its line and the related ones."""
    check = read_file(workspace, path, text).check(find_ptxas())
    assert Gap.THREADS not in {each.gap for each in check.omissions}
    found = check.diagnostics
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


FRAMED = """\
@tile = internal addrspace(3) global [64 x i32] undef

define internal void @advance(ptr %pair) noinline optnone {
  %second = getelementptr i32, ptr %pair, i32 1
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  store i32 %thread, ptr %second
  ret void
}

define ptx_kernel void @reverse(ptr %out) noinline optnone { ; ptxbuild: block=64
  %slot = alloca i32
  %pair = alloca [2 x i32]
  %second = getelementptr i32, ptr %pair, i32 1
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  store i32 %thread, ptr %slot
  %other = sub i32 63, %thread
  store i32 %other, ptr %second
  CALL
  %index = load i32, ptr %slot
  %own = getelementptr i32, ptr addrspace(3) @tile, i32 %index
  store volatile i32 1, ptr addrspace(3) %own
  %again = load i32, ptr %second
  %theirs = getelementptr i32, ptr addrspace(3) @tile, i32 %again
  %value = load i32, ptr addrspace(3) %theirs
  store i32 %value, ptr %out
  ret void
}
"""


def rules_on(workspace, path, text):
    return [rule for rule, _, _ in objections(workspace, path, text)]


@pytest.mark.parametrize(
    ("call", "rules"), [("", ["shared-memory-race"]), ("call void @advance(ptr %pair)", [])]
)
def test_variables_in_a_frame_are_followed_until_a_pointer_changes_them(
    workspace, tmp_path, call, rules
):
    assert rules_on(workspace, tmp_path / "a.ll", FRAMED.replace("CALL", call)) == rules


def test_an_empty_array_is_too_small_for_any_block(workspace):
    text = """\
@none = internal addrspace(3) global [0 x float] undef
define ptx_kernel void @fill() {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr float, ptr addrspace(3) @none, i32 %thread
  store float 1.0, ptr addrspace(3) %own
  ret void
}
"""
    assert check_text(workspace, text) == [(5, "warning", "out-of-bounds")]


HAND_WRITTEN = """\
.version 8.0
.target sm_80
.address_size 64
.visible .entry kernel(.param .u64 out, .param .u32 index) .reqntid 64 {
  .shared .align 4 .b32 tile[64];
  .reg .b32 %thread, %value, %other, %index;
  .reg .b64 %out, %address;
  .reg .pred %low, %high;
  ld.param.u64 %out, [out];
  ld.param.u32 %index, [index];
  mov.u32 %thread, %tid.x;
  and.b32 %value, %thread, 1;
  BODY
  st.global.u32 [%out], %value;
}
"""
CASES = "cases: .branchtargets a, b; brx.idx {}, cases; a: bar.sync 0; b:"
INDEXED = (
    "mov.u64 %address, tile; {} mad.wide.u32 %address, %index, 4, %address; st.u8 [%address], 1;"
)


@pytest.mark.parametrize(
    ("body", "rules"),
    [
        (CASES.format("%value"), ["divergent-barrier"]),
        ("mov.u32 %other, 0;" + CASES.format("%other"), []),
        ("setp.lt.u32 %low|%high, %thread, 32; @%high bar.sync 0;", ["divergent-barrier"]),
        ("ld.shared.u32 %value, [tile+4*64];", ["out-of-bounds"]),
        ("ld.shared.u32 %value, [tile+4*62+4];", []),
        ("mov.u32 %value, %other;", ["unset-register"]),
        ("selp.u32 %value, 1, 2, %low;", ["unset-register"]),
        (INDEXED.format(""), ["offset-used-as-pointer"]),
        (INDEXED.format("cvta.shared.u64 %address, %address;"), []),
    ],
)
def test_hand_written_ptx(workspace, tmp_path, body, rules):
    assert rules_on(workspace, tmp_path / "a.ptx", HAND_WRITTEN.replace("BODY", body)) == rules


@pytest.mark.parametrize(
    ("template", "constraints", "is_wrong"),
    [
        ("add.u32 $0, $0, $1; add.u32 $0, $0, $2;", "=r,r,r", True),
        ("add.u32 $0, $0, $1;", "=r,r,0", False),
        ("add.u32 $0, $2, $1; add.u32 $0, $0, $0;", "=r,r,r", False),
    ],
)
def test_assembly_that_reads_its_output(workspace, template, constraints, is_wrong):
    text = f"""\
define i32 @sum(i32 %a, i32 %b) {{
  %sum = call i32 asm "{template}", "{constraints}"(i32 %a, i32 %b)
  ret i32 %sum
}}
"""
    assert check_text(workspace, text) == [(2, "warning", "unset-register")] * is_wrong
