"""What the editor shows of ptxas's figures, and of checks that were left out."""

import shutil

from support.cuda import PTX_HEADER, ptx_kernel
from support.projects import kernel

MANY_VALUES = """\
extern "C" __global__ void k(volatile float *x) {
  float a[64];
  for (int i = 0; i < 64; i++) a[i] = x[i];
  for (int i = 0; i < 64; i++) x[i] = a[i];
}
"""


def lens_with_figures(editor, buffer):
    editor.until(lambda: "registers" in buffer.ask("codeLens")[0]["command"]["title"])
    return buffer.ask("codeLens")[0]["command"]["title"]


def test_a_lens_follows_nvccs_options_for_ptxas(new_editor, nvcc):
    editor = new_editor(environment={"NVCC_APPEND_FLAGS": "-Xptxas -maxrregcount=32"})
    assert "(32 registers, " in lens_with_figures(editor, editor.open(MANY_VALUES, "k.cu", "cuda"))


def test_a_lens_marks_a_lower_bound(editor, ptxas):
    text = kernel().replace("ret void", "call void @f()\n  ret void") + "declare void @f()\n"
    assert "registers before linking" in lens_with_figures(editor, editor.open(text))


def test_ptx_is_marked_as_not_checked_until_there_is_a_ptxas(new_editor, ptxas, tmp_path):
    editor = new_editor(environment={"PTXBUILD_CUDA_HOME": str(tmp_path / "cuda")})
    buffer = editor.open(PTX_HEADER + ptx_kernel(), "k.ptx", "ptx")
    (found,) = buffer.settle_on("not-checked")
    assert "none was found" in found["message"]
    (tmp_path / "cuda/bin").mkdir(parents=True)
    shutil.copy(ptxas, tmp_path / "cuda/bin")
    buffer.replace("mov.u32", "mov.u33")
    buffer.settle_on("ptxas-error")
