"""For AMD too, an edit compiles little, and its artifact is what `llc` writes."""

import os
import random
import subprocess

import pytest

from ptxbuild.core.registry import IR
from support.compiling import artifact, compile_text, ir_source, whole_artifact
from support.random_amd_modules import TRIPLE, RandomAmdModule

ARCHS = ("gfx90a", "gfx1100", "gfx942:xnack-", "gfx1250")


@pytest.fixture
def llc(program):
    def run(text, arch="gfx90a", *options):
        processor, *modes = arch.split(":")
        features = [f"-mattr={mode[-1]}{mode[:-1]}" for mode in modes]
        command = [program("llc-22"), f"-mcpu={processor}", *features, *options]
        return subprocess.run(command, input=text, capture_output=True, text=True).stdout

    return run


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_AMD_SEEDS", "5"))))
def test_random_edits_equal_llc(workspace, llc, seed):
    module, compilation = RandomAmdModule(random.Random(seed), dead_calls=seed % 7 == 4), None
    arch, level = ARCHS[seed % len(ARCHS)], 0 if seed % 5 == 3 else 2
    partial_builds = 0
    for _ in range(10):
        module.edit()
        text = module.text()
        compilation = workspace.read(ir_source(text, arch=arch, opt_level=level), IR, compilation)
        assert compilation.generate(*compilation.targets).text == llc(text, arch, f"-O{level}")
        partial_builds += len(compilation.work.functions) < len(module.functions)
    assert partial_builds or seed >= len(ARCHS)


def test_random_edits_with_the_device_libraries(workspace, runner, device_libraries):
    module = RandomAmdModule(random.Random(0), library=True)
    for _ in range(6):
        module.edit()
        edited = artifact(workspace, module.text(), arch="gfx90a")
        assert edited == whole_artifact(runner, module.text(), edited, arch="gfx90a")
    assert "__ocml_sin_f32:" in edited or "__ocml_exp_f32:" in edited
    kernel = "define amdgpu_kernel void @added() {\n  ret void\n}\n"
    work = compile_text(workspace, module.text() + kernel, arch="gfx90a").work
    assert len(work.functions) < len(module.functions)


def kernel(name, *statements):
    return f"define amdgpu_kernel void @{name}() {{\n" + "\n".join(statements) + "\nret void\n}\n"


def store(value, address="addrspace(1) null"):
    return f"store volatile i32 {value}, ptr {address}"


MODULE = (
    f"""{TRIPLE}
@own = internal addrspace(3) global [8 x i32] poison
@tile = internal addrspace(3) global [16 x i32] poison
define internal void @helper() norecurse noinline {{\n{store(1)}\nret void\n}}
define internal void @tiler() norecurse noinline {{\n{store(2, "addrspace(3) @tile")}\nret void\n}}
"""
    + kernel("first", "call void @helper()", store(3))
    + kernel("second", "call void @helper()", store(4))
    + kernel("left", store(5, "addrspace(3) @own"))
    + kernel("right", store(6, "addrspace(3) @own"))
    + kernel("tiled", "call void @tiler()", store(7))
)


@pytest.mark.parametrize(
    ("old", "new", "recompiled"),
    [
        ("i32 1,", "i32 9,", {"helper", "first", "second"}),
        ("i32 3,", "i32 9,", {"first"}),
        ("i32 5,", "i32 9,", {"left"}),
        ("i32 7,", "i32 9,", {"tiled", "tiler"}),
        (store(4), f"{store(4)} ; why", set()),
    ],
)
def test_an_edit_compiles_only_what_it_can_affect(workspace, llc, old, new, recompiled):
    assert artifact(workspace, MODULE, arch="gfx90a") == llc(MODULE)
    outcome = compile_text(workspace, MODULE.replace(old, new), arch="gfx90a")
    assert set(outcome.work.functions) == recompiled
    assert outcome.artifacts["gfx90a"] == llc(MODULE.replace(old, new))


FAR = 'call void asm sideeffect ".space 140000", ""()'
JUMP = f"%v = load volatile i1, ptr addrspace(1) null\nbr i1 %v, label %a, label %b\na:\n{FAR}\nbr label %b\nb:"
AWKWARD = {
    "long branches": kernel("a", JUMP) + kernel("b", JUMP),
    "indirect call": kernel("a", "%f = load ptr, ptr null", "call void %f()"),
    "undefined callee": "declare void @f()\n" + kernel("a", "call void @f()"),
    "recursion": "define void @f() {\ncall void @f()\nret void\n}\n"
    + kernel("a", "call void @f()"),
    "inlined": f"define internal void @f() alwaysinline {{\n{store(9)}\nret void\n}}\n"
    + kernel("a", "call void @f()"),
    "pure callee": kernel("a", "%v = call i32 @f()", store("%v"))
    + kernel("b")
    + "define i32 @f() memory(none) nounwind willreturn {\nret i32 1\n}\n",
    "unused": "define internal void @f() {\nret void\n}\n",
    "call of another type": kernel("a", "call void @helper(i32 1)"),
    "one mode": kernel("a").replace("()", '() "target-features"="+xnack"'),
    "kept": kernel("a")
    + '@llvm.used = appending global [1 x ptr] [ptr @a], section "llvm.metadata"',
    "OpenCL": "!opencl.ocl.version = !{!0}\n!0 = !{i32 2, i32 0}\n",
    "odd name": kernel('"a b"'),
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_modules_equal_llc(workspace, llc, kind):
    for text in (MODULE + AWKWARD[kind], MODULE.replace("i32 1,", "i32 9,") + AWKWARD[kind]):
        mended = llc(text).replace(".amdhsa_kernel a b", '.amdhsa_kernel "a b"')
        assert artifact(workspace, text, arch="gfx90a") == mended


@pytest.mark.parametrize("arch", ["gfx906", "gfx90a", "gfx1201"])
def test_the_end_of_the_code_is_padded_as_llc_pads_it(workspace, llc, arch):
    kernels = f"{TRIPLE}\n{kernel('a', store(1))}{kernel('b')}"
    empty = kernels.replace(store(1), "").replace("ret void", "unreachable")
    only_assembly = empty.replace("unreachable", 'call void asm "s_endpgm", ""()\nunreachable')
    apart = empty + kernel("c").replace("()", '() section ".text.c"')
    for text in (kernels, kernels.replace("amdgpu_kernel", "cc 91"), empty, only_assembly, apart):
        assert artifact(workspace, text, arch=arch) == llc(text, arch)


def test_a_target_id_reaches_functions_that_name_their_features(workspace, llc):
    text = MODULE.replace("() {", "() #0 {").replace("noinline", "#0")
    text += 'attributes #0 = { "target-cpu"="gfx90a" "target-features"="+dpp" }\n'
    ours = artifact(workspace, text, arch="gfx90a:xnack+:sramecc-")
    assert "amdgcn-amd-amdhsa--gfx90a:sramecc-:xnack+" in ours
    assert ours == llc(text, "gfx90a:xnack+:sramecc-")
