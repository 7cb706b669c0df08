"""The rules on inline assembly, in CUDA and in IR."""

import pytest

from support.compiling import check_text, line_of
from support.examining import read_file

CUDA = r"""// ptxbuild: arch=sm_90
#include "own.cuh"
#include "third_party/theirs.cuh"
#define TICK(x) asm("mov.u64 %0, %%globaltimer;" : "=l"(x)) // asm-not-volatile
#define OP "add.s32"
__device__ void unused(int x) { asm("sub.s32 %0, %1, %1;" : "=r"(x) : "r"(x), "r"(x)); }
__global__ void k(int *p, long long *q, int n) {
  __shared__ int tile[64];
  int x = p[0], y;
  TICK(q[0]);
  asm volatile("mov.u32 %0, %%clock;" : "=r"(p[1]));
  asm("mov.u32 %0, %%laneid;" : "=r"(p[2]));
  asm(OP " %0, %1, %1;" : "=r"(p[3]) : "r"(x), "r"(n));
  asm volatile("" : "+r"(x) : "r"(n));
  asm("neg.s32 %0, %2;" : "=r"(y), "+r"(n) : "r"(x));
  asm("abs.s32 %0, %2;" : "=r"(p[4]), "=r"(p[5]) : "r"(y)); // asm-unused-operand
  asm volatile("cp.async.wait_group 1;");
  __syncthreads();
  tile[n] = x;
  asm volatile("fence.proxy.async;" ::); // asm-missing-clobber
  __syncthreads();
  asm volatile("cp.async.wait_group %0;" ::"n"(0)); // asm-missing-clobber
  p[6] = tile[x];
  asm("mul.lo.s32 %0, %1, %1; xor.b32 %0, %0, %1;" : "=r"(p[7]) : "r"(n));
#pragma unroll 1
  for (int i = 0; i < n; i++)
    asm(R"(mul.lo.s32 %0, %1, %1; add.s32 %0, %0, %1;)" : "=r"(x) : "r"(x)); // asm-missing-early-clobber
  p[8] = x + own() + theirs();
#if 0
  asm volatile("griddepcontrol.wait;");
#endif
}
"""
HEADER = '__device__ int {}() {{ int t; asm("mov.u32 %0, %%{};" : "=r"(t)); return t; }}\n'


def test_cuda_and_its_own_headers(workspace, tmp_path, nvcc):
    (tmp_path / "third_party").mkdir()
    (tmp_path / "third_party/theirs.cuh").write_text(HEADER.format("theirs", "pm0"))
    (tmp_path / "own.cuh").write_text(HEADER.format("own", "clock_hi"))
    found = read_file(workspace, tmp_path / "k.cu", CUDA).check(None).diagnostics
    found = [each for each in found if each.rule.startswith("asm-")]
    lines = enumerate(CUDA.split("\n"), 1)
    assert [(line_of(CUDA, each.span.start), each.rule) for each in found if not each.path] == [
        (number, line.rpartition("// ")[2]) for number, line in lines if "// asm-" in line
    ]
    assert [each.path for each in found if each.path] == [str(tmp_path / "own.cuh")]


@pytest.mark.parametrize(
    ("template", "constraints", "rule"),
    [
        (r"v_mul_f32 $0, $1, $1\0Av_add_f32 $0, $0, $2", "=v,v,v", "asm-missing-early-clobber"),
        (r"v_mul_f32 $0, $1, $2\0Av_add_f32 $0, $0, $0", "=v,v,v", None),
        (r"v_mul_f32 $0, $1, $1\0Av_add_f32 $0, $2, $0", "=v,v,s", None),
        (r"v_mul_f32 $0, $0, $0\0Av_add_f32 $0, $0, $2", "=v,0,v", None),
        (r"v_mul_f32 $0, $1, $1 ; $2", "=v,v,v", None),
        (r"v_mul_f32 ${0}, $2, $2", "=v,v,v", "asm-unused-operand"),
    ],
)
def test_amd(workspace, template, constraints, rule):
    text = f"""define amdgpu_kernel void @k(ptr %p, float %a, float %b) {{
      %y = call float asm "{template}", "{constraints}"(float %a, float %b)
      store float %y, ptr %p
      ret void
    }}"""
    assert check_text(workspace, text, arch="gfx90a") == [(2, "warning", rule)] * bool(rule)


def test_a_comment_silences_them(workspace):
    text = """define i32 @f() {
      %a = call i32 asm "mov.u32 $0, %clock;", "=r"() ; ptxbuild: ignore[asm-not-volatile]
      ret i32 %a
    }"""
    assert check_text(workspace, text) == []
