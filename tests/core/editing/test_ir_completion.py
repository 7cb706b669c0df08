"""What completion offers in each context."""

import pytest

from ptxbuild.core.editing.answers import Products
from ptxbuild.core.editing.ir.intrinsic_offers import offers
from ptxbuild.core.targets.target import Target
from ptxbuild.core.tools.llvm.jobs import Verify
from support.editing import read

NVIDIA = Target("nvptx64-nvidia-cuda", "sm_80")
AMD = Target("amdgcn-amd-amdhsa", "gfx90a")
DIAMOND = """
    %pair = type { i32, i32 }
    @table = global i32 0
    define void @f(i1 %c) #0 {
    entry:
      %first = add i32 1, 2
      br i1 %c, label %left, label %join
    left:
      %only_left = add i32 1, 2
      br label %join
    join:
      %near = add i32 1, 2
      LINE
      %later = add i32 1, 2
      ret void
    }
    attributes #0 = { nounwind }
    !3 = !{}
"""


def offered(snippet, target=NVIDIA):
    reading, offset = read(snippet)
    return [item.text for item in reading.completions(offset, Products(target)).items]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("%x = add i32 %‸", ["%near", "%first", "%c", "%pair"]),
        ("%x = phi i32 [ %o‸", ["%only_left"]),
        ("%x = phi i32 [ 1, %‸", ["%entry", "%left", "%join"]),
        ("br label ‸", ["%entry", "%left", "%join"]),
        ("%x = getel‸", ["getelementptr"]),
        ("%x = alloca %‸", ["%pair"]),
        ("%x = icmp sl‸", ["slt", "sle", "false"]),
        ("%x = load dou‸", ["double"]),
        ("%x = load i32, ptr @‸", ["@table", "@f"]),
        ("%x = load i32, ptr addrspace(1‸", ["1", "101"]),
        ("call void @f(i1 0) #‸", ["#0"]),
        ("ret void, !note !‸", ["!3"]),
        ('fence syncscope("b‸', ["block"]),
        ("%ne‸", []),
        ("%x = add i32 1, %near‸", []),
        ("%x = zext i8 1 to i1‸", []),
        ("br label %le‸", ["%left"]),
        ("br label %et‸", []),
        ("ret void, !note !1‸", []),
        ("; %x = add i32 %‸", []),
    ],
)
def test_in_a_body(line, expected):
    found = offered(DIAMOND.replace("LINE", line))
    assert found[: len(expected) or None] == expected[: len(found) or None]
    assert set(expected[:2]) <= set(found)


def test_a_block_that_nothing_leads_to_yet_sees_what_is_above_it():
    text = "define void @f() {\n  %a = add i32 1, 2\n  ret void\nnew:\n  %b = add i32 %‸"
    assert offered(text) == ["%a"]


@pytest.mark.parametrize(
    ("snippet", "target", "first"),
    [
        ('!0 = !{ptr @f, !"maxn‸', NVIDIA, "maxnreg"),
        ('attributes #0 = { "nvvm.req‸" }', NVIDIA, "nvvm.reqntid"),
        ('attributes #0 = { "flat‸" }', AMD, "amdgpu-flat-work-group-size"),
        ("define ‸", NVIDIA, "ptx_kernel"),
        ("define ‸", AMD, "amdgpu_kernel"),
        ('target triple = "‸"', None, "nvptx64-nvidia-cuda"),
        ('target triple = "am‸', None, "amdgcn-amd-amdhsa"),
        ("define void @f() {\n  call i32 @tid‸", NVIDIA, "@llvm.nvvm.read.ptx.sreg.tid.x"),
        ("define void @f() {\n  call i32 @ctaid‸", NVIDIA, "@llvm.nvvm.read.ptx.sreg.ctaid.x"),
        ("define void @f() {\n  call i32 @blockDim.y‸", NVIDIA, "@llvm.nvvm.read.ptx.sreg.ntid.y"),
        ("define void @f() {\n  call float @sqrt‸", NVIDIA, "@llvm.sqrt.f32"),
        ("define void @f() {\n  call fast double @sqrt‸", AMD, "@llvm.sqrt.f64"),
        ("define void @f() {\n  call float @tgamma‸", NVIDIA, "@__nv_tgammaf"),
        ("define void @f() {\n  call void @__syncthreads‸", AMD, "@llvm.amdgcn.s.barrier"),
        (
            "declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()\ndefine void @f() {\n  call i32 @tid‸",
            NVIDIA,
            "@llvm.nvvm.read.ptx.sreg.tid.x",
        ),
        ("dec‸", None, "declare"),
        ("!nv‸", NVIDIA, "!nvvm.annotations"),
        ("declare float @__nv_sin‸", NVIDIA, "@__nv_sin"),
        ("define void @f() {\n  call i32 @workitem.id‸", AMD, "@llvm.amdgcn.workitem.id.x"),
        ("define void @f() {\n  call float @llvm.fma.‸", None, "@llvm.fma.f32"),
        ("define void @f() {\n  call <2 x half> @llvm.fma.v2f16‸", None, "@llvm.fma.v2f16"),
    ],
)
def test_the_first_offer(snippet, target, first):
    assert offered(snippet, target)[0] == first


def test_the_other_vendors_intrinsics_are_not_offered():
    assert offered("define void @f() {\n  call void @llvm.nvvm.bar‸", AMD) == []


def test_only_amds_intrinsics_that_the_gpu_has_are_offered():
    for arch, is_offered in ("gfx90a", False), ("gfx1100", True):
        assert any(offers("@llvm.amdgcn.permlane64", AMD._replace(arch=arch))) == is_offered


@pytest.mark.parametrize("target", [NVIDIA._replace(arch="sm_100a"), AMD], ids=["NVIDIA", "AMD"])
def test_llvm_takes_every_declaration_on_offer(target, runner):
    lines = [line for _, line in offers("@", target)]
    assert len(lines) > 1000
    assert runner.failure(Verify("\n".join(lines), target)) is None


@pytest.mark.parametrize(
    ("broken", "relative"),
    [("sust.p.1d.i8.trap", "sust.p.1d.i32.trap"), ("fmax.ftz.bf16", "fmax.bf16")],
    ids=["refused by ptxas", "refused by LLVM"],
)
def test_an_intrinsic_that_works_nowhere_is_neither_offered_nor_available(broken, relative):
    def is_offered_and_hover(name):
        reading, offset = read(f"declare void @llvm.nv‸vm.{name}()")
        is_offered = f"@llvm.nvvm.{name}" in dict(offers(f"@llvm.nvvm.{name}", NVIDIA))
        return is_offered, reading.hover(offset, Products(NVIDIA)).markdown.partition("\n")[0]

    assert is_offered_and_hover(broken) == (
        False,
        "**Not available:** it works on no architecture.",
    )
    is_offered, verdict = is_offered_and_hover(relative)
    assert is_offered
    assert verdict.startswith("**Available** on sm_80")
