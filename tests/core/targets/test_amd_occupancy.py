"""Our arithmetic of AMD's occupancy, and the target IDs, against LLVM's."""

import re
import subprocess

import pytest

from ptxbuild.core.amdgcn.usage import amd_usage
from ptxbuild.core.targets import amdgpu
from support.compiling import artifact

ARCHS = (
    "gfx600", "gfx803", "gfx908", "gfx90a", "gfx950", "gfx1010", "gfx1030", "gfx1100", "gfx1102",
    "gfx1150", "gfx1151", "gfx11-generic", "gfx1201", "gfx12-generic", "gfx1250",
)  # fmt: skip
DEMANDS = {
    "v40": None, "v70": None, "v100": None, "v130": "vector registers", "v250": "vector registers",
    "s85": None, "s98": None,
}  # fmt: skip


def kernel(name, statement, attributes=""):
    return f"define amdgpu_kernel void @{name}() {attributes} {{\n{statement}\nret void\n}}\n"


@pytest.mark.parametrize("arch", ARCHS)
def test_occupancy_equals_llvms(workspace, arch):
    small = '"amdgpu-flat-work-group-size"="1,64"'
    text = "@lds = internal addrspace(3) global [8192 x i32] poison\n"
    text += "".join(kernel(r, f'call void asm sideeffect "", "~{{{r}}}"()', small) for r in DEMANDS)
    text += kernel("tiled", "store volatile i32 1, ptr addrspace(3) @lds", small)
    text += kernel("capped", "", '"amdgpu-waves-per-eu"="2,2" ' + small)
    assembly = artifact(workspace, text, arch=arch)
    ours = {each.kernel: each.occupancy for each in amd_usage(assembly, arch)}
    theirs = list(map(int, re.findall(r"; Occupancy: (\d+)", assembly)))
    assert [each.warps for each in ours.values()] == theirs
    causes = DEMANDS | {"tiled": "LDS", "capped": "attributes"}
    for name, occupancy in ours.items():
        assert occupancy.limited_by == (causes[name] or occupancy.limited_by)
        assert (occupancy.limited_by == "attributes") == (name == "capped")


def test_target_ids_are_those_that_clang_takes(program):
    for mode, prefixes in amdgpu.MODES.items():
        archs = [f"--offload-arch={each}:{mode}+" for each in amdgpu.ARCHITECTURES]
        having = [
            a
            for a, name in zip(archs, amdgpu.ARCHITECTURES, strict=True)
            if name.startswith(prefixes)
        ]
        command = [
            program("clang-22"),
            "-###",
            "-x",
            "hip",
            "-nogpuinc",
            "-nogpulib",
            "-c",
            "/dev/null",
        ]
        assert (
            "invalid target ID"
            not in subprocess.run([*command, *having], capture_output=True, text=True).stderr
        )
        lacking = next(each for each in reversed(archs) if each not in having)
        assert (
            "invalid target ID"
            in subprocess.run([*command, lacking], capture_output=True, text=True).stderr
        )
