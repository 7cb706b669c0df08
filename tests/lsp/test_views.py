"""The side view's kinds, their parts, comparisons, and the reasons for having no code."""

from difflib import ndiff

import pytest

from support.kernels import SCALE, many_kernels
from support.repositories import commit_all

TWO = """\
define ptx_kernel void @sum(ptr addrspace(1) %out, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr addrspace(1) %out
  %next = add i32 %i, 37
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define ptx_kernel void @flip(ptr addrspace(1) %out, i32 %bits) {
  %flipped = xor i32 %bits, 255
  store i32 %flipped, ptr addrspace(1) %out
  ret void
}
"""
CUDA = """\
#include "mask.cuh"
extern "C" __global__ void first(int *p) {
  *p = *p ^ MASK;
}
extern "C" __global__ void second(int *p) {
  *p = *p | 99;
}
"""


@pytest.fixture
def editor(running_editor, tmp_path):
    editor = running_editor("neovim")
    editor.move_to(tmp_path)
    yield editor
    editor.close_buffers()


def line_of(preview, code):
    pairs = zip(preview["text"].splitlines(), preview["lines"], strict=True)
    return next(line for text, line in pairs if code in text)


def symbols(preview):
    return [each["symbol"] for each in preview["functions"]]


def changes(buffer, view, **before):
    sides = [buffer.preview(view=view, before=before, side=side) for side in ("before", "after")]
    assert [each["reason"] for each in sides] == [None, None]
    rows = ndiff(*(each["text"].splitlines() for each in sides))
    return [" ".join(row.split()) for row in rows if row[0] in "+-"]


@pytest.mark.parametrize(
    ("view", "code"),
    [("ptx", "xor.b32"), ("sass", "0xff,"), ("ir", "xor"), ("cfg", "xor"), ("blocks", "xor")],
)
def test_each_view_is_mapped_and_an_edited_kernel_comes_first(editor, ptxas, view, code):
    buffer = editor.open(TWO)
    whole = buffer.preview(view=view)
    assert (symbols(whole), whole["stale"], line_of(whole, code)) == (["sum", "flip"], False, 14)

    buffer.replace("  %next = add i32 %i, 37", "\n  %next = add i32 %i, 41")
    amid = buffer.preview(view=view, line=7, keepOthers=True)
    alone = buffer.preview(view=view, line=7)
    assert (symbols(alone), alone["partial"]) == (["sum"], True)
    assert amid["text"] != whole["text"]
    assert line_of(amid, code) == 15
    quotes = {"text": amid["text"]} if view == "cfg" else {}  # They have the lines' old numbers.
    assert amid == buffer.preview(view=view) | {"partial": True} | quotes
    assert "partial" not in buffer.preview(view=view, line=7)


@pytest.mark.parametrize("setting", ["", "; ptxbuild: optimize-ir=true\n"])
def test_a_large_modules_kernel_comes_first_and_as_it_is_in_the_whole(editor, setting):
    buffer = editor.open(TWO + many_kernels(250) + setting)
    buffer.preview(view="ptx")
    buffer.replace("  %flipped = xor i32 %bits, 255", "\n  %flipped = xor i32 %bits, 254")
    alone, amid = buffer.preview(line=15), buffer.preview(view="ptx", line=15, keepOthers=True)
    assert (alone["partial"], alone["text"].count(".entry"), line_of(alone, "254")) == (True, 1, 15)
    assert amid == buffer.preview(view="ptx") | {"partial": True}


def test_code_with_bytes_that_are_not_utf_8_is_still_sent(editor):
    buffer = editor.open(
        TWO.replace("  ret void", '  call void asm sideeffect "// caf\\E9", ""()\n  ret void')
    )
    assert buffer.preview()["text"].count("// caf\udce9") == 2


def test_loops_show_in_the_ptx_the_graph_and_its_text(editor):
    buffer = editor.open(TWO)
    assert "Loop Header" in buffer.preview(view="ptx")["text"]
    graph = buffer.preview(view="cfg")["graphs"][0]
    (back,) = (each for each in graph["edges"] if each["leadsBack"])
    loop = graph["nodes"][back["end"]]
    assert (loop["isLoopHeader"], 5 in loop["lines"]) == (True, True)
    assert f"│   ↑ {loop['name']}  if %p1\n" in buffer.preview(view="blocks")["text"]


def test_sass_has_live_registers_and_hover_and_no_view_has_diagnostics(editor, ptxas):
    buffer = editor.open(TWO)
    text = buffer.preview(view="sass")["text"]
    assert " live\n" in text
    sass = editor.open(text, "ptxbuild-preview:/k.ll.sass", "nvsass")
    assert "global" in sass.hover("ST‸G")
    ir = editor.open(buffer.preview(view="ir")["text"] + "oops", "ptxbuild-preview:/k.ll", "llvm")
    assert "xor" in ir.hover("x‸or")
    assert not [each for each in editor.published if each["uri"] in (sass.uri, ir.uri)]


def test_a_cuda_kernels_sass_comes_first_and_outlasts_a_broken_header(editor, nvcc):
    editor.write("mask.cuh", "#define MASK 77\n")
    buffer = editor.open(CUDA, "k.cu", "cuda")
    buffer.preview(view="sass")
    buffer.replace("99", "88")
    amid = buffer.preview(view="sass", line=5, keepOthers=True)
    assert (amid["partial"], line_of(amid, "0x58"), line_of(amid, "0x4d")) == (True, 5, 2)
    whole = buffer.preview(view="sass")
    assert whole["text"] == amid["text"]
    assert "no option to print its IR" in buffer.preview(view="ir")["reason"]

    editor.write("mask.cuh", "#define MASK 77\noops\n")
    editor.until(lambda: buffer.preview(view="sass")["stale"])
    stale = buffer.preview(view="sass")
    assert stale["text"] == whole["text"]
    assert stale["reason"].startswith("in mask.cuh: ")


@pytest.mark.parametrize(
    ("text", "params", "reason"),
    [
        (TWO.replace("xor", "xorr"), {}, "line 15: "),
        ('target triple = "x86_64-linux-gnu"\n', {}, "x86_64"),
        (SCALE, {"arch": "gfx90a"}, "gfx90a"),
        (TWO, {"arch": "sm_999"}, "sm_999"),
        (TWO, {"view": "binary"}, "`binary` is not one of the views"),
        (TWO, {"before": {"revision": "HEAD"}}, "cannot compare with HEAD"),
        (TWO, {"textDocument": {"uri": "file:///gone.ll"}}, "closed or renamed"),
    ],
)
def test_the_reason_for_having_no_code(editor, text, params, reason):
    asked = {"textDocument": {"uri": editor.open(text).uri}, "view": "ptx"} | params
    answer = editor.request("ptxbuild/preview", **asked)
    assert (answer["text"], answer["stale"]) == ("", True)
    assert reason in answer["reason"]


def test_the_reason_names_an_architecture_that_alone_fails(editor):
    call = "%flipped = call i32 @llvm.nvvm.redux.sync.add(i32 %bits, i32 -1)"
    declaration = "declare i32 @llvm.nvvm.redux.sync.add(i32, i32)\n"
    editor.write("ptxbuild.toml", 'arch = ["sm_80"]')
    buffer = editor.open(TWO.replace("%flipped = xor i32 %bits, 255", call) + declaration)
    assert buffer.preview(view="ptx")["reason"] is None
    answer = buffer.preview(view="ptx", before={"arch": "sm_75"})
    assert answer["reason"].startswith("for sm_75, line 15: ")


def test_renumbering_is_no_change_from_head(editor):
    editor.write("k.ll", TWO)
    commit_all(editor.root)
    buffer = editor.open(TWO, "k.ll")
    for view in ("ptx", "ir", "cfg"):
        assert changes(buffer, view, revision="HEAD") == []
    buffer.replace("  %flipped", "  %n = load volatile i32, ptr addrspace(1) %out\n  %flipped")
    buffer.replace("37", "41")
    found = changes(buffer, "ptx", revision="HEAD")
    assert [row.split()[1] for row in found] == ["add.s32", "add.s32", "ld.volatile.global.b32"]
    assert line_of(buffer.preview(view="ptx", before={"revision": "HEAD"}), "xor.b32") == 15


def test_a_header_is_compared_with_head_through_its_includer(editor, nvcc):
    editor.write("k.cu", CUDA)
    editor.write("mask.cuh", "#define MASK 77\n")
    commit_all(editor.root)
    header = editor.open("#define MASK 55\n", "mask.cuh", "cuda")
    assert [row[0] + row[-3:] for row in changes(header, "ptx", revision="HEAD")] == [
        "-77;",
        "+55;",
    ]


def test_sass_of_two_architectures(editor, ptxas):
    assert any("LDC" in row for row in changes(editor.open(TWO), "sass", arch="sm_90"))


def test_a_comparison_follows_a_commit_without_an_edit(editor):
    editor.write("kernel.ll", TWO)
    buffer = editor.open(TWO.replace("255", "4095"))
    assert "no git repository" in buffer.preview(view="ptx", before={"revision": "HEAD"})["reason"]
    commit_all(editor.root)
    assert len(changes(buffer, "ptx", revision="HEAD")) == 2
    editor.write("kernel.ll", buffer.text)
    commit_all(editor.root)
    assert changes(buffer, "ptx", revision="HEAD") == []
