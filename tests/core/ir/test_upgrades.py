import random
import struct

import pytest

from ptxbuild.core.ir.module import Module
from support.compiling import TRIPLE, artifact, assemble


def upgraded(text):
    return Module(text).outline.text


def body(text):
    return f"define void @f(i32* %p, i32 %n) {{\n  {text}\n  ret void\n}}\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("%v = load volatile i32* %p", "%v = load volatile i32, i32* %p"),
        ("%v = load void (i32, i8)** null", "%v = load void (i32, i8)*, void (i32, i8)** null"),
        ("%v = load\n  i32* %p", "%v = load\n  i32, i32* %p"),
        (
            "%q = getelementptr inbounds { i32, i8 } addrspace(1)* null, i32 0, i32 1",
            "%q = getelementptr inbounds { i32, i8 }, { i32, i8 } addrspace(1)* null, i32 0, i32 1",
        ),
        (
            "%q = getelementptr <2 x i8*> undef, <2 x i32> undef",
            "%q = getelementptr i8, <2 x i8*> undef, <2 x i32> undef",
        ),
        ("call void (i32, ...)* undef(i32 1, i8 2)", "call void (i32, ...) undef(i32 1, i8 2)"),
        (
            "%v = call i32 (i32)* undef(i32 1)\n  store i32 %v, i32* %p",
            "%v = call i32 (i32) undef(i32 1)\n  store i32 %v, i32* %p",
        ),
        (
            "call i32 (i32)* undef(i32 1)\n  store i32 %1, i32* %p",
            "call i32 (i32) undef(i32 1)\n  store i32 %1, i32* %p",
        ),
        ("call void undef(i32* byval align 4 %p)", "call void undef(i32* byval(i32) align 4 %p)"),
        (
            "%v = atomicrmw add ptr %p, i32 1 singlethread monotonic",
            '%v = atomicrmw add ptr %p, i32 1 syncscope("singlethread") monotonic',
        ),
        ("store float f0x3FB8AA3B, ptr %p", "store float 0x3FF7154760000000, ptr %p"),
        (
            "store <2 x half> <half f0x3C01, half -inf>, ptr %p",
            "store <2 x half> <half 0xH3C01, half 0xHFC00>, ptr %p",
        ),
        ("%v = fadd bfloat f0x3F81, +qnan", "%v = fadd bfloat 0xR3F81, 0xR7FC0"),
        ("store float 1.000000e-01, ptr %p", "store float 0x3FB99999A0000000, ptr %p"),
    ],
)
def test_rewrites(workspace, old, new):
    assert upgraded(body(old)) == body(new)
    assert upgraded(body(new)) == body(new)
    artifact(workspace, body(old))


@pytest.mark.parametrize(
    "text",
    [
        body("; %v = load i32* %p"),
        '@s = constant [21 x i8] c"load i32* %p f0x3C00\\00"',
        "declare void ()* @get()\n" + body("%g = call void ()* @get()"),
        body("%metadata = add i32 %n, 1\n  %f0x12345678 = fadd double 1.000000e-01, 1.0"),
        "declare void @llvm.dbg.value(metadata, metadata, metadata)",
        "declare ptr @get(i32)\n" + body("%g = call void (i32)* @get(i32 1)"),
        body("%g = call i32 (i32)* undef(i32 1)\n  %v = call i32 %g(i32 2)"),
        body("call i32 (i32)* undef(i32 1)\n  %v = call i32 %1(i32 2)"),
        body("call void (i32)* undef(i32 1)\n  call void %1(i32 2)"),
        body("call i32 (i32)* undef(i32 1)"),
        body("%r = fadd double bitcast (<2 x float> undef to double), 1.000000e-01"),
        body(
            "%r = fadd double extractelement (<2 x double> undef, i32 bitcast (float 0.0 to i32)),"
            " 1.000000e-01"
        ),
        "%0 = type double\n" + body("store float 1.0, ptr %p\n  store %00 1.000000e-01, ptr %p"),
        "declare void @denormal_fpenv(i32)\n" + body("call void @denormal_fpenv(i32 1)"),
        "declare i32 @my.llvm.nvvm.ldg.i(ptr)\n" + body("call i32 @my.llvm.nvvm.ldg.i(ptr %p)"),
        body("%v = fadd float 1.0, 1.0\n  br label %f0x3FB8AA3B\nf0x3FB8AA3B:"),
        *(
            "%real = type double\n%wide = type %real\n%single = type float\n" + body(each)
            for each in (
                "%w = fpext float 1.0 to %real\n  %r = fmul %real %w, 1.100000e+00",
                'store { float, %wide } { float 1.0, %"wide" 1.100000e+00 }, ptr %p',
                "%r = fmul double %single, 1.100000e+00",
                "%r = fmul %real bitcast (<2 x float> undef to %real), 1.100000e+00",
            )
        ),
    ],
)
def test_current_ir_is_left_alone(text):
    assert upgraded(text) == text


def test_float_literals_keep_their_bits(workspace):
    rng = random.Random(0)
    patterns = [
        0,
        1,
        0x80000000,
        0x7F800000,
        0x7FC00001,
        *(rng.getrandbits(32) for _ in range(100)),
    ]
    decimals = [f"{rng.uniform(1, 10) * 10 ** rng.randint(-44, 37):.6e}" for _ in range(100)]
    literals = [*(f"f0x{bits:08X}" for bits in patterns), *decimals]
    text = f"@v = addrspace(1) global [{len(literals)} x float] [float {', float '.join(literals)}]"
    wanted = struct.pack(f"<{len(patterns)}I{len(decimals)}f", *patterns, *map(float, decimals))
    listed = artifact(workspace, text).partition("= {")[2].partition("}")[0]
    assert bytes(map(int, listed.split(","))) == wanted


PAIR = "{ i32, i1 }"
MODULES = {
    "ldg.global.nc": """
declare i32 @llvm.nvvm.ldg.i.global.i32.p1i32(i32 addrspace(1)*)
define i32 @f(i32 addrspace(1)* %p) {
  %v = call i32 @llvm.nvvm.ldg.i.global.i32.p1i32(i32 addrspace(1)* %p), !align !0
  ret i32 %v
}
define ptx_kernel void @k() { ret void }
!0 = metadata !{i32 4}""",
    "ldu.global.b32": """
declare float @llvm.nvvm.ldu.f.global.f32(float addrspace(1)*)
define float @f(float addrspace(1)* %p) {
  %v = call float @llvm.nvvm.ldu.f.global.f32(float addrspace(1)* %p), !align !0
  ret float %v
}
!0 = metadata !{i32 4}""",
    "%tid.x": """
declare i32 @llvm.ptx.read.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
define i32 @f() {
  %v = call i32 @llvm.ptx.read.tid.x()
  ret i32 %v
}""",
    "shfl.sync.down.b32": f"""
declare {PAIR} @"llvm.nvvm.shfl.sync.i32"(i32, i32, i32, i32, i32)
define {PAIR} @f(i32) {{
  %2 = call {PAIR} @"llvm.nvvm.shfl.sync.i32"(i32 -1, i32 2, i32 %0, i32 1, i32 31)
  ret {PAIR} %2
}}""",
    "vote.sync.ballot.b32": f"""
declare {PAIR} @llvm.nvvm.vote.sync(i32, i32, i1)
define {PAIR} @f(i32 %mode, i1 %p) {{
  %v = call {PAIR} @llvm.nvvm.vote.sync(i32 -1, i32 %mode, i1 %p)
  ret {PAIR} %v
}}""",
    "cas.b32": """
define i32 @f(i32* %p) {
  %old = cmpxchg i32* %p, i32 0, i32 1 acq_rel
  ret i32 %old
}""",
    ".alias": "@other = alias weak void ()* @f\ndefine void @f() {\n  ret void\n}".replace(
        "weak", "internal"
    ),
    "add.rn.ftz.f32": """
define float @f(float %x) denormal_fpenv(float: preservesign) {
  %y = fadd float %x, %x
  ret float %y
}""",
    "mul.rn.ftz.f32": """
define float @f(float %x) #0 {
  %y = fmul float %x, %x
  ret float %y
}
attributes #0 = { "nvptx-f32ftz"="true" }""",
    "0f3F8CCCCD": """
%single = type float
define %single @f(double %d, %single %x) {
  %y = fmul %single %x, 1.100000e+00
  ret %single %y
}""",
    "st.param.b32": """
declare void @llvm.dbg.declare(metadata, metadata)
define i32 @f(i32 %x) {
  %slot = alloca i32
  call void @llvm.dbg.declare(metadata !{i32* %slot}, metadata !2), !dbg !3
  ret i32 %x, !dbg !3
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = metadata !{i32 786449, metadata !2, i32 4, metadata !"clang"} ; [ DW_TAG_compile_unit ]
!1 = metadata !{i32 2, metadata !"Debug Info Version", i32 1}
!2 = metadata !{metadata !"k.cu", metadata !"/src"}
!3 = metadata !{i32 3, i32 0, metadata !2, null}""",
}


@pytest.mark.parametrize("expected", MODULES)
def test_old_and_foreign_modules_build(workspace, ptxas, tmp_path, expected):
    ptx = artifact(workspace, TRIPLE + MODULES[expected])
    assert expected.replace("ldg.", "ld.") in ptx
    assemble(ptxas, ptx, tmp_path)


def test_old_amd_features_still_flush_denormals(workspace):
    text = 'define amdgpu_kernel void @k() "target-features"="-fp32-denormals" {\n  ret void\n}'
    assert "float_denorm_mode_32 0" in artifact(workspace, text, arch="gfx900")
    assert upgraded(upgraded(text)) == upgraded(text)
