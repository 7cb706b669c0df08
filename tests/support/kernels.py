"""Sources that the tests of the language server share."""

from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
SAXPY = (EXAMPLES / "saxpy.ll").read_text()

SCALE = """\
; ptxbuild: arch=sm_80
target triple = "nvptx64-nvidia-cuda"

%pair = type { i32, i64 }

@tile = internal addrspace(3) global [64 x float] undef, align 4

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()

define float @twice(float %x) {
  %sum = fadd float %x, %x
  ret float %sum
}

define ptx_kernel void @scale(ptr addrspace(1) %out, i32 %n) #0 {
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %inside = icmp slt i32 %tid, %n
  br i1 %inside, label %body, label %done

body:
  %slot = getelementptr [64 x float], ptr addrspace(3) @tile, i32 0, i32 %tid
  %value = load float, ptr addrspace(3) %slot, align 4, !note !0
  %scaled = fmul float %value, 3.0
  store float %scaled, ptr addrspace(1) %out, align 4
  br label %done

done:
  ret void
}

attributes #0 = { "nvvm.maxntid"="256" }

!0 = !{}
"""

GENERIC_GLOBAL = """\
target triple = "nvptx64-nvidia-cuda"

@counter = global i32 0, align 4

define ptx_kernel void @count() {
  store i32 1, ptr @counter, align 4
  ret void
}
"""

BAD_ASSEMBLY = """\
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @wait() {
  call void asm sideeffect "frobnicate.sync 0;", ""()
  ret void
}
"""


def many_kernels(count):
    """Functions for a large module, each with code of its own."""
    return "".join(
        f"define ptx_kernel void @step{n}(ptr addrspace(1) %out, i32 %x) {{\n"
        f"  %scaled = mul i32 %x, {n + 3}\n"
        "  store i32 %scaled, ptr addrspace(1) %out, align 4\n"
        "  ret void\n}\n"
        for n in range(count)
    )


OPENCL_FLIP = """\
#include "mask.h"
__kernel void flip(__global int *words) {
  words[get_local_id(0)] ^= MASK;
}
"""

BROKEN = "define ptx_kernel void @f() {\n  ret i32 %missing\n}\n"
CLUSTER_WAIT = """\
define ptx_kernel void @wait() {
  call void @llvm.nvvm.barrier.cluster.wait()
  ret void
}
declare void @llvm.nvvm.barrier.cluster.wait()
"""

# Some of its lines end in a name that begins another.
TYPED_PTX = """\
.version 7.0
.target sm_80
.address_size 64
.visible .entry fill(.param .u64 out)
{
.reg .b32 %r<12>;
.reg .b64 %rd<2>;
ld.param.u64 %rd1, [out];
again:
mov.u32 %r1, %tid.x;
st.global.u32 [%rd1], %r1
;
ret;
}
"""
