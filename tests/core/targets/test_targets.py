import re
import subprocess

import pytest

from ptxbuild.core.config.inputs import gather_inputs
from ptxbuild.core.config.options import Options
from ptxbuild.core.config.project import FileSettings
from ptxbuild.core.languages.ir.steps import Steps
from ptxbuild.core.targets import amdgpu, nvptx
from ptxbuild.core.targets.target import Target
from ptxbuild.core.tools.llvm.jobs import Extract, Generate
from support.compiling import (
    TRIPLE,
    artifact,
    assemble,
    check_text,
    code_lines,
    compile_text,
    ptx_version,
)

EMPTY = "define void @f() {\n  ret void\n}\n"
AMD_KERNEL = "define amdgpu_kernel void @k(ptr addrspace(1) %p) #0 {\n  store i32 1, ptr addrspace(1) %p\n  ret void\n}\n"
RUN = "; RUN: llc < %s -march=nvptx -mcpu=sm_35 -mattr=+ptx60 | FileCheck %s\n"
OWN = 'attributes #0 = { "target-cpu"="sm_86" "target-features"="+ptx75,+sm_86" }\n'
COMMENT = "; ptxbuild: arch=sm_90a\n"


def test_the_tables_are_llvms(program, warm_pool):
    def listed(march):
        command = [program("llc-22"), f"-march={march}", "-mcpu=help"]
        return subprocess.run(command, input="", capture_output=True, text=True).stderr

    assert set(re.findall(r"(?m)^  (sm_\w+)", listed("nvptx64"))) == set(nvptx.ARCHITECTURES)
    assert set(map(int, re.findall(r"(?m)^  ptx(\d+)", listed("nvptx64")))) == set(
        nvptx.PTX_VERSIONS
    )
    chips = set(re.findall(r"(?m)^  (\S+) +- Select the", listed("amdgcn"))) - {
        "generic",
        "generic-hsa",
    }
    assert chips == {*amdgpu.ARCHITECTURES, *amdgpu.CHIP_NAMES}
    for arch, oldest in nvptx.ARCHITECTURES.items():
        assert (
            ptx_version(warm_pool.run(Generate("", Target(nvptx.DEFAULT_TRIPLE, arch)))) == oldest
        )


@pytest.mark.parametrize(
    "target",
    [
        Target("nvptx", "sm_80"),
        Target("nvptx64", "sm_80"),
        Target("nvptx64", "sm_80", short_pointers=True),
        Target(amdgpu.KERNEL_TRIPLE, "gfx90a"),
    ],
)
def test_the_data_layouts_are_llvms(warm_pool, target):
    assert f'"{target.data_layout}"' in warm_pool.run(Extract((), frozenset(), target))


def test_every_architecture_builds(workspace):
    for triple in ("nvptx-nvidia-cuda", nvptx.DEFAULT_TRIPLE):
        built = compile_text(
            workspace, EMPTY, triple=triple, arch=list(nvptx.ARCHITECTURES)
        ).artifacts
        assert [arch for arch, ptx in built.items() if f".target {arch}\n" in ptx] == list(
            nvptx.ARCHITECTURES
        )
    built = compile_text(workspace, AMD_KERNEL, arch=list(amdgpu.ARCHITECTURES)).artifacts
    assert [arch for arch, text in built.items() if f"--{arch}" in text] == list(
        amdgpu.ARCHITECTURES
    )


@pytest.mark.parametrize(
    ("text", "settings", "command_line", "wanted"),
    [
        ("", None, None, "nvptx64-nvidia-cuda sm_75 63"),
        ('target triple = "amdgpu9.42-amd-amdhsa"\n', None, None, "amdgcn-amd-amdhsa gfx942 0"),
        (RUN, None, None, "nvptx-nvidia-cuda sm_35 60"),
        (RUN + TRIPLE + OWN, None, None, "nvptx64-nvidia-cuda sm_86 75"),
        ("; RUN: llc -mtriple=amdgcn -mcpu=gfx1100\n", None, None, "amdgcn gfx1100 0"),
        ("; RUN: llc -mtriple nvptx\n" + TRIPLE, None, None, "nvptx sm_75 63"),
        (OWN, "sm_80", None, "nvptx64-nvidia-cuda sm_80 75"),
        (COMMENT + OWN, "sm_80", None, "nvptx64-nvidia-cuda sm_90a 80"),
        (COMMENT + OWN, "sm_80", "sm_120", "nvptx64-nvidia-cuda sm_120 87"),
        (
            "; ptxbuild: arch = sm_80, ptx-version=8.2\n",
            None,
            "gfx90a",
            "amdgcn-amd-amdhsa gfx90a 0",
        ),
        (
            TRIPLE + "; ptxbuild: arch = sm_80, ptx-version=8.2\n",
            None,
            "gfx90a",
            "nvptx64-nvidia-cuda sm_80 82",
        ),
        ('@s = constant [9 x i8] c"; ptxbuild: x"\n', None, None, "nvptx64-nvidia-cuda sm_75 63"),
        (
            "; RUN: llc -march=amdgcn -mcpu=tonga < %s\n",
            "sm_80",
            None,
            "amdgcn-amd-amdhsa gfx802 0",
        ),
        (
            "define amdgpu_ps void @s() {\n  ret void\n}\n",
            "gfx1100",
            None,
            "amdgcn-amd-amdpal gfx1100 0",
        ),
    ],
)
def test_the_first_place_to_choose_wins(text, settings, command_line, wanted, runner):
    settings, command_line = (Options(arch and (arch,)) for arch in (settings, command_line))
    given = gather_inputs(FileSettings(settings, command_line=command_line))
    steps = Steps(text + EMPTY, given, runner)
    target, _ = steps.linked(*steps.targets)
    assert f"{target.triple} {target.arch} {target.ptx_version}" == wanted


def assembly(text):
    return f'call void asm sideeffect "{text}", "l"(ptr %p)'


@pytest.mark.parametrize(
    ("arch", "body", "version"),
    [
        ("sm_80", "%a = alloca i32, i32 %n\nstore volatile ptr %a, ptr %p", 73),
        ("sm_80", "%a = alloca i32, i32 4 ; alloca i32, i32 %n", 70),
        ("sm_80", assembly("{ .reg .b32 t; ld.global.L2::128B.b32 t, [$0]; }"), 74),
        ("sm_90", "%r = atomicrmw xchg ptr %p, i128 1 monotonic, align 16", 84),
        ("sm_90", "%r = call { i32, i1 } @llvm.nvvm.elect.sync(i32 -1)", 80),
        # Not in the table: LLVM refuses the lower versions.
        ("sm_75", "store ptr addrspace(1) @packed, ptr %p", 71),
    ],
)
def test_the_lowest_ptx_version_that_works(workspace, ptxas, tmp_path, arch, body, version):
    text = f"define ptx_kernel void @k(ptr %p, i32 %n) {{\n{body}\nret void\n}}\n"
    if "@packed" in body:
        text += "@v = addrspace(1) global i8 0\n@packed = addrspace(1) global <{ i8, ptr addrspace(1) }> <{ i8 0, ptr addrspace(1) @v }>"
    ptx = artifact(workspace, text, arch=arch)
    assert ptx_version(ptx) == version
    assemble(ptxas, ptx, tmp_path)


def test_unknown_assembly_takes_the_newest_version(workspace):
    text = f"define void @f(ptr %p) {{\n{assembly('frobnicate [$0];')}\nret void\n}}"
    assert ptx_version(artifact(workspace, text)) == 90


def test_short_pointers_do_not_leak_between_modules(workspace):
    text = (
        "define i32 @f(ptr addrspace(3) %p) {\n%v = load i32, ptr addrspace(3) %p\nret i32 %v\n}\n"
    )
    for index, layout in enumerate(["e-p3:32:32", "e", "e-p3:32:32", "e"]):
        ptx = artifact(
            workspace, f'target datalayout = "{layout}"\n{text}'.replace("@f", f"@f{index}")
        )
        assert f".param .b{32 if 'p3' in layout else 64} f{index}_param_0" in ptx


def test_amd_equals_llc_and_the_architecture_overrides_attributes(workspace, program):
    own = 'attributes #0 = { "target-cpu"="gfx900" "target-features"="+wavefrontsize64" }'
    command = [program("llc-22"), "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx1100"]
    theirs = subprocess.check_output(command, input=AMD_KERNEL, text=True)
    ours = artifact(workspace, AMD_KERNEL + own, arch="gfx1100")
    assert code_lines(ours, ";") == code_lines(theirs, ";")


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        (AMD_KERNEL, "invalid-target"),
        (TRIPLE.replace("\n", " ; ptxbuild: arch=gfx90a\n"), "invalid-target"),
        (
            'target datalayout = "e-p:32:32-p1:64:64-p2:64:64" ; ptxbuild: arch=gfx803',
            "old-address-spaces",
        ),
        (
            "declare i8 addrspace(2)* @llvm.amdgcn.dispatch.ptr() ; ptxbuild: arch=gfx803",
            "old-address-spaces",
        ),
    ],
)
def test_refusals(workspace, text, rule):
    assert check_text(workspace, text) == [(1, "error", rule)]
