"""After an edit of CUDA, the kernels at the cursor come ahead of the others."""

import re

import pytest

from support.projects import Project

pytestmark = pytest.mark.usefixtures("nvcc")

TEXT = """\
__device__ int masked(int x) {
  return x & 77;
}
extern "C" __global__ void first(int *p) {
  *p = masked(*p);
}
extern "C" __global__ void second(int *p) {
  *p = *p ^ 88;
}
extern "C" __global__ void third(int *p) {
  int unused;
  *p = *p | 99;
}
"""


def opened(editor, text=TEXT):
    buffer = editor.open(text, "k.cu", "cuda")
    buffer.settle_on("nvcc-warning")
    buffer.hints()
    return buffer


def kernels(preview):
    return re.findall(r"\.entry (\w+)", preview["text"])


def line_of(preview, code):
    pairs = zip(preview["text"].splitlines(), preview["lines"], strict=True)
    return next(line for text, line in pairs if code in text)


def test_a_preview_with_a_line_has_its_kernels_and_one_without_has_all(new_editor):
    buffer = opened(editor := new_editor())
    buffer.replace("77", "55")
    part = buffer.preview(line=1)
    assert (kernels(part), part["partial"], part["stale"]) == (["first"], True, False)
    assert line_of(part, ", 55;") == 1
    assert ".loc" not in part["text"]

    whole = buffer.preview()
    editor.write("k.cu", buffer.text)
    (project := Project(editor.root)).build()
    assert (whole["text"], "partial" in whole) == (project.artifact().read_text(), False)
    assert buffer.preview(line=1) == whole


def test_a_part_outlasts_an_error_as_a_stale_answer(new_editor):
    buffer = new_editor().open(TEXT, "k.cu", "cuda")
    part = buffer.preview(line=7, arch="sm_90")
    assert (kernels(part), part["arch"]) == (["second"], "sm_90")
    buffer.replace("88", "88 oops")
    assert buffer.preview(line=7, arch="sm_90") == part | {"stale": True}


def test_the_other_kernels_keep_what_they_had_on_their_new_lines(new_editor):
    buffer = opened(editor := new_editor("visual-studio-code-pulling"))
    editor.refreshes.clear()
    buffer.replace("*p = *p ^ 88;", "int spare;\n  *p = *p ^ 66;")
    warned = [buffer.text_in(each["range"]) for each in buffer.diagnostics()]
    assert warned == ["spare", "unused"]
    hints, lenses = buffer.hints(), buffer.ask("codeLens")
    assert hints["*p = *p ^ 66;"].endswith("(4)")
    assert hints["*p = *p | 99;"].endswith("(4)")
    assert sorted(buffer.text_in(each["range"]) for each in lenses) == ["first", "second", "third"]
    assert all("registers" in each["command"]["title"] for each in lenses)

    editor.until(lambda: "workspace/inlayHint/refresh" in editor.refreshes)
    assert buffer.hints() == hints


def test_a_blank_line_moves_the_whole_preview(new_editor):
    buffer = opened(new_editor())
    before = buffer.preview()
    buffer.replace("  *p = *p ^", "\n\n  *p = *p ^")
    after = buffer.preview()
    assert after["text"] == before["text"]
    assert [line_of(after, f", {number};") for number in (77, 88, 99)] == [1, 9, 13]


def test_a_kernel_beside_a_vast_library_is_compiled_without_it(new_editor):
    editor = new_editor()
    padding = "".join(f"typedef int {'filler' * 40}{number};\n" for number in range(9000))
    editor.write("vast/library.h", f"{padding}__device__ int from_library() {{ return 44; }}\n")
    buffer = editor.open(f'#include "vast/library.h"\n{TEXT}', "k.cu", "cuda")
    assert line_of(buffer.preview(line=8), ", 88;") == 8
    buffer.replace("88", "from_library()")
    assert line_of(buffer.preview(line=8), ", 44;") == 8


def test_an_edit_of_a_header_shows_a_kernel_of_its_includer_first(new_editor):
    editor = new_editor()
    function, kernels_text = TEXT.split("extern", 1)
    editor.write("k.cu", f'#include "masks.cuh"\nextern{kernels_text}')
    editor.write("masks.cuh", function)
    header = editor.open(function, "masks.cuh", "cuda")
    assert kernels(header.preview()) == ["first", "second", "third"]
    header.replace("77", "55")
    part = header.preview(line=1)
    assert (kernels(part), line_of(part, ", 55;")) == (["first"], 1)
    assert kernels(header.preview()) == ["first", "second", "third"]


def test_an_error_stays_while_another_kernel_is_edited(new_editor):
    editor = new_editor("visual-studio-code")
    buffer = editor.open(TEXT.replace("88", "oops").replace("int unused;", ""), "k.cu", "cuda")
    buffer.settle_on("nvcc-error")
    buffer.replace("x & 77;", "x & 55;\n")
    assert [buffer.text_in(each["range"]) for each in buffer.diagnostics()] == ["oops"]
