import re
import subprocess

import pytest

from support.projects import kernel

CUDA = """#include <cstdio>
__device__ __noinline__ float twice(float x) { return x + x * x; }
template <typename T> __global__ void sum(T *p, int n) {
  T total = 0;
#pragma unroll 1
  for (int i = threadIdx.x; i < n; i += 32)
    total += p[i];
  p[0] = total;
}
template __global__ void sum<float>(float *, int);
template __global__ void sum<int>(int *, int);
__global__ void caller(float *p) { *p = twice(*p); printf("\\"&lt;"); }
"""
FOLDABLE = """target triple = "nvptx64-nvidia-cuda"
define internal i32 @triple(i32 %x) {
  %y = mul i32 %x, 3
  ret i32 %y
}
define ptx_kernel void @k(ptr %p, i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %v = load i32, ptr %slot
  %t = call i32 @triple(i32 %v)
  store i32 %t, ptr %p
  ret void
}
"""
BY_HAND = """.version 8.0
.target sm_80
.address_size 64
.visible .entry k(.param .u64 p) { .reg .b32 i; .reg .b64 a; .reg .pred more;
  ld.param.u64 a, [p]; mov.u32 i, %tid.x;
again: st.volatile.global.u32 [a], i;
  add.u32 i, i, 1; setp.lt.u32 more, i, 99; @more bra again;
  ret; }
"""


def show(project, *arguments, **options):
    return project.run("show", *arguments, **options).stdout


def quote_above(text, code):
    """The number of the source's line that the first such code stands under."""
    return int(re.findall(r"(?m)^(?://|;) (\d+) \| ", text[: re.search(code, text).start()])[-1])


def test_ptx_has_source_lines_and_loops_and_still_assembles(project, nvcc, ptxas):
    project.write("k.cu", CUDA)
    text = show(project, "k.cu")
    assert "// 7 | total += p[i];\n        ld.global" in text
    assert text.count("=>This Inner Loop Header: Depth=1") == 2
    shown = project.write("shown.ptx", text)
    subprocess.run([ptxas, shown, "-o", project.root / "cubin"], check=True)


@pytest.mark.parametrize(
    ("name", "symbols"),
    [
        ("sum<int>", ["_Z3sumIiEvPT_i"]),
        ("_Z3sumIfEvPT_i", ["_Z3sumIfEvPT_i"]),
        ("sum", ["_Z3sumIfEvPT_i", "_Z3sumIiEvPT_i"]),
        ("caller(float*)", ["_Z5twicef", "_Z6callerPf"]),
    ],
)
def test_a_kernel_is_named_by_symbol_or_readably(project, nvcc, program, name, symbols):
    program("c++filt")
    project.write("k.cu", CUDA)
    text = show(project, "k.cu", "--kernel", name)
    assert sorted(re.findall(r"(?m)^\.(?:visible|func).* (\w+)\($", text)) == symbols


def test_sass_has_source_lines_and_live_registers(project, nvcc, nvdisasm):
    project.write("k.cu", CUDA)
    text = show(project, "k.cu", "--view=sass", "--kernel=_Z3sumIfEvPT_i", "--arch=sm_120")
    assert (quote_above(text, "FADD"), quote_above(text, "STG")) == (7, 8)
    assert re.search(r"FADD .* // +[3-9] live", text)
    assert "caller" not in text
    callee = show(project, "k.cu", "--view=sass", "--kernel=_Z5twicef", "--arch=sm_120")
    assert quote_above(callee, "FFMA") == 2


def test_sass_is_made_with_the_projects_options_for_ptxas(project, nvcc, nvdisasm):
    project.write("k.cu", "__global__ void k(float *p) { p[0] = p[9]; }")
    project.write("ptxbuild.toml", 'arch = ["sm_80"]\ncuda.ptxas-options = ["-dlcm=cg"]')
    assert "LDG.E.STRONG.GPU" in show(project, "k.cu", "--view=sass")


def test_ir_shows_what_the_optimiser_made_and_from_which_line(project):
    project.write("k.ll", FOLDABLE)
    assert "alloca i32, align 4" in show(project, "k.ll", "--view=ir")
    text = show(project, "k.ll", "--view=ir", "--optimize-ir", "--kernel=k")
    assert "alloca" not in text
    assert (quote_above(text, r"\n  %\S+ = mul"), quote_above(text, r"\n  store")) == (3, 11)


def test_ptx_by_hand_in_any_layout(project, nvdisasm):
    project.write("k.ptx", BY_HAND)
    text = show(project, "k.ptx")
    assert re.search(r"again: st.* // =>This Inner Loop Header", text)
    assert " | " not in text
    assert '"k:again" -> "k:again" [label="more", style=dashed];' in show(
        project, "k.ptx", "--view=cfg"
    )
    assert quote_above(show(project, "k.ptx", "--view=sass"), "STG") == 6


def test_users_text_stays_text_in_the_graph_and_the_terminal(project):
    project.write("k.ll", kernel().replace("%p\n", '%p ; "]; x -> y \\N &lt; \x1b[2J \\\n'))
    graph = show(project, "k.ll", "--view=cfg")
    assert r'; \"]; x -> y \\N &amp;lt;  [2J \\\l"' in graph
    assert "\x1b" not in graph + show(project, "k.ll")


def test_two_architectures_are_compared(project, nvdisasm):
    project.write("k.ll", kernel())
    both = "k.ll", "--arch=sm_80", "--arch=sm_90"
    assert show(project, *both, "--kernel=k") == "No difference between sm_80 and sm_90\n"
    text = show(project, *both, "--view=sass")
    assert text.startswith("--- sm_80\n+++ sm_90\n@@ ")
    assert re.search(r"(?m)^\+.* LDC", text)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("k.ll --kernel=kernl", 2, "no kernel or function named `kernl`; did you mean `kernel`?"),
        ("k.ll --arch=sm_80 --arch=sm_86 --arch=sm_90", 2, "one --arch, or two"),
        ("k.ll --arch=gfx90a", 2, "cannot be built for gfx90a"),
        (". ", 2, "takes one source"),
        ("broken.ll", 1, "broken.ll:3:"),
        ("amd.ll --view=sass", 1, "SASS is NVIDIA's"),
        ("k.ptx --view=ir", 1, "generated code already"),
    ],
)
def test_what_cannot_be_shown(project, arguments, status, message):
    project.write("k.ll", kernel(name="kernel"))
    project.write("broken.ll", kernel().replace("store", "stor"))
    project.write("amd.ll", "; ptxbuild: arch=gfx90a\ndefine amdgpu_kernel void @k() { ret void }")
    project.write("k.ptx", BY_HAND)
    assert message in project.run("show", *arguments.split(), status=status).stderr


def test_without_a_tool_it_says_which(project, nvcc, monkeypatch):
    project.write("k.cu", "__global__ void k() {}")
    assert "no option to print its IR" in project.run("show", "k.cu", "--view=ir", status=1).stderr
    project.write("k.ll", kernel())
    monkeypatch.setenv("PTXBUILD_CUDA_HOME", "")
    assert "SASS needs ptxas" in project.run("show", "k.ll", "--view=sass", status=1).stderr
    assert re.search("nvdisasm +not found", project.run("doctor").stdout)
