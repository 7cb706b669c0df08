"""Hover on what a kernel does, which needs its code."""

import pytest

CUDA = """\
__global__ void flip(float *out) {
  __shared__ float tile[64];
  tile[threadIdx.x] = out[0];
  __syncthreads();
  int back = 63 - threadIdx.x;
  out[blockIdx.x] = tile[back];
}
"""


def hover_with(editor, buffer, place, words):
    """Hover does not wait long for the compiler, so the first answer may lack them."""
    editor.until(lambda: words in (buffer.hover(place) or ""))
    return buffer.hover(place)


@pytest.mark.parametrize(
    ("place", "words"),
    [
        ("%‸c = load", "its trail ends at `%q`, which is loaded from memory"),
        ("%‸a = load", "**Not merged with `%b`:** one load of both needs `align 8`"),
        ("%b = lo‸ad", "**Not merged with `%a`:**"),
        ("%b‸uf = alloca", "**On the stack:** `%slot` indexes it with a variable"),
        ("fm‸ul", "needs the flag `contract` on `%m` and `%sum`"),
        ("fa‸dd", "**No `fma`:**"),
    ],
)
def test_why_code_is_slow(editor, shared, place, words):
    buffer = editor.open((shared / "faults/ir/why.ll").read_text())
    assert words in hover_with(editor, buffer, place, words)


def test_nothing_is_explained_once_it_is_mended(editor, shared):
    text = (shared / "faults/ir/why.ll").read_text().replace("%p, align 4", "%p, align 8")
    buffer = editor.open(text.replace("fmul", "fmul contract").replace("fadd", "fadd contract"))
    assert "No `fma`" not in hover_with(editor, buffer, "fa‸dd", "fma.rn")
    assert "Not merged" not in hover_with(editor, buffer, "%‸a = load", "On sm_80")


@pytest.mark.usefixtures("nvcc")
def test_accesses_in_cuda(editor):
    buffer = editor.open(CUDA, "flip.cu", "cuda")
    load, store = hover_with(editor, buffer, "ti‸le[back]", "ld.shared").split("\n\n")
    assert "shared memory (`tile`). The address **can differ between threads**" in load
    assert "global memory. The address is **the same for all threads**" in store
    assert buffer.hover("int ba‸ck") is None


def test_an_access_in_ptx(editor):
    text = ".version 8.0\n.target sm_80\n.global .u32 n;\n.entry k() {\n st.global.u32 [n], 0;\n}\n"
    buffer = editor.open(text, "k.ptx", "ptx")
    said = hover_with(editor, buffer, "s‸t.global", "reaches global memory (`n`)")
    assert said.startswith("### `st.global.u32`")
