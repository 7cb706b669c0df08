"""What the commands make of code for AMD's GPUs."""

import json
import sqlite3
import subprocess
from contextlib import closing

import pytest

from ptxbuild.core.config import rocm
from support.projects import kernel

HEADER = '; ptxbuild: arch=gfx90a\ntarget triple = "amdgcn-amd-amdhsa"\n'


def module(call, declarations="", attributes=""):
    """A kernel with the call on line 5."""
    return (
        f"{HEADER}define amdgpu_kernel void @k(ptr addrspace(1) %p, float %x) {attributes} {{\n"
        f"  %t = call i32 @llvm.amdgcn.workitem.id.x()\n  %y = call {call}\n"
        f"  store {call.split()[0]} %y, ptr addrspace(1) %p\n  ret void\n}}\n{declarations}\n"
    )


GOOD = module('i32 asm "v_mov_b32 $0, 1", "=v"()')
BAD = GOOD.replace("v_mov", "v_mvo")
INDIRECT = module("i32 %f()").replace("float %x", "ptr %f")
SINE = module("float @__ocml_sin_f32(float %x)", "declare hidden float @__ocml_sin_f32(float)")
TILED = f"""{HEADER}@lds = internal addrspace(3) global [16384 x float] poison
define amdgpu_kernel void @k(ptr addrspace(1) %x) "amdgpu-flat-work-group-size"="64,64" {{
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %s = getelementptr float, ptr addrspace(3) @lds, i32 %t
  %v = load volatile float, ptr addrspace(3) %s
  store float %v, ptr addrspace(1) %x
  ret void
}}
"""


@pytest.fixture
def assembler():
    return rocm.assembler_path() or pytest.skip("needs llvm-mc")


@pytest.fixture
def linker(assembler):
    return rocm.linker_path() or pytest.skip("needs ld.lld")


def findings(project, text, *options, status=1):
    project.write("k.ll", text)
    result = project.run("check", "--output-format", "json", *options, status=status)
    return [(each["line"], each["rule"], each["message"]) for each in json.loads(result.stdout)]


def figures(project, text, *options):
    project.write("k.ll", text)
    (row,) = json.loads(project.run("stats", "--output-format", "json", *options).stdout)
    return row


def test_bad_inline_assembly_is_an_error_on_its_line(project, assembler):
    ((line, rule, message),) = findings(project, BAD)
    assert (line, rule) == (5, "assembler-error")
    assert "v_mov_b32" in message
    assert findings(project, GOOD, status=0) == []


def test_an_error_keeps_its_line_below_functions_that_were_assembled_before(project, assembler):
    other = "define i32 @f(i32 %a) {\n  %b = udiv i32 7, %a\n  ret i32 %b\n}\n"
    good, bad = (each.replace(HEADER, HEADER + other) for each in (GOOD, BAD))
    assert findings(project, good, status=0) == []
    assert [each[:2] for each in findings(project, bad)] == [(9, "assembler-error")]


@pytest.mark.parametrize(
    ("arch", "features"), [("gfx90a", "+xnack"), ("gfx1100", "+wavefrontsize64"), ("gfx1250", "")]
)
def test_the_assembler_follows_the_functions_own_features(project, assembler, arch, features):
    attributes = f'"target-cpu"="{arch}" "target-features"="{features}"'
    text = module("i64 @llvm.amdgcn.ballot.i64(i1 true)", attributes=attributes)
    assert findings(project, text, "--arch", arch, status=0) == []


@pytest.mark.parametrize("name", ["k.ll", "k.amdgcn"])
def test_without_an_assembler_the_check_says_so(project, assembler, monkeypatch, name):
    project.write("k.ll", BAD)
    assembly = project.run("compile", "k.ll").stdout
    project.write("k.amdgcn", assembly.replace(";;#ASM", "; "))
    with monkeypatch.context() as changed:
        changed.setenv("PTXBUILD_LLVM_BIN", "")
        result = project.run("check", name)
    assert "nothing found; 1 only in part" in result.stdout
    assert f"llvm-mc did not check {name}" in result.stderr
    assert findings(project, BAD, name)[0][1] == "assembler-error"


@pytest.mark.parametrize("arch", ["gfx90a", "gfx1250"])
@pytest.mark.parametrize("visibility", ["hidden", ""])
def test_an_undefined_function_and_a_misspelt_attribute(project, arch, visibility):
    declaration = f"declare {visibility} float @f(float)"
    text = module("float @f(float %x)", declaration, '"amdgpu-flat-workgroup-size"="64,64"')
    misspelt, undefined = findings(project, text, "--arch", arch)
    assert misspelt[:2] == (3, "unknown-amdgpu-attribute")
    assert "amdgpu-flat-work-group-size" in misspelt[2]
    assert undefined[:2] == (5, "undefined-symbol")


def test_a_library_may_call_what_it_does_not_define(project):
    text = module("float @f(float %x)", "declare hidden float @f(float)")
    assert findings(project, text.replace("amdgpu_kernel", ""), status=0) == []


@pytest.mark.parametrize("text", [GOOD, INDIRECT], ids=["alone", "beside a call"])
def test_a_variable_that_the_host_defines_is_no_error(project, text):
    text = text.replace("addrspace(1) %p\n", "addrspace(1) @v\n")
    assert findings(project, text + "@v = external addrspace(1) global i32\n", status=0) == []


@pytest.mark.parametrize(
    ("call", "needs"),
    [
        ("i32 @llvm.amdgcn.permlane64.i32(i32 %t)", "needs gfx1100 or newer"),
        ("i32 @llvm.amdgcn.prng.b32(i32 %t)", "needs gfx950, gfx1250 or gfx1251"),
    ],
)
def test_an_intrinsic_of_another_gpu_is_blamed(project, call, needs):
    ((line, _, message),) = findings(project, module(call))
    assert line == 5
    assert needs in message
    assert findings(project, module(call), "--arch", "gfx1250", status=0) == []


@pytest.mark.parametrize("arch", ["gfx803", "gfx90a", "gfx1100"])
def test_the_device_libraries_are_linked(project, device_libraries, arch):
    assert findings(project, SINE, "--arch", arch, status=0) == []
    project.run("compile", "k.ll", "--arch", arch, "-o", "k.s", "--depfile", "k.d")
    assert "\n__ocml_sin_f32:" in (project.root / "k.s").read_text()
    assert "ocml.bc" in (project.root / "k.d").read_text()


def test_a_library_of_the_users_may_call_the_device_libraries(project, device_libraries):
    project.write(
        "lib.ll",
        "declare float @__ocml_exp_f32(float)\ndefine float @f(float %x) {\n"
        "  %y = call float @__ocml_exp_f32(float %x)\n  ret float %y\n}\n",
    )
    text = module("float @f(float %x)", "declare float @f(float)")
    project.write("ptxbuild.toml", 'link = ["lib.ll"]')
    assert findings(project, text, "k.ll", status=0) == []


def test_missing_device_libraries_are_named(project, monkeypatch):
    monkeypatch.setenv("HIP_DEVICE_LIB_PATH", "")
    ((line, _, message),) = findings(project, SINE)
    assert line == 5
    assert "rocm-device-libs" in message


def test_target_ids_have_their_own_folders(project):
    project.write("k.ll", GOOD)
    project.run("build", "--arch", "gfx90a:xnack+,gfx90a:xnack-")
    for target_id in ("gfx90a:xnack+", "gfx90a:xnack-"):
        folder = target_id.replace(":", "_")
        assert f'--{target_id}"' in (project.root / f"build/ptx/{folder}/k.s").read_text()
        assert project.manifest(folder)["arch"] == target_id
    refusal = project.run("build", "--arch", "gfx1100:xnack+", status=2)
    assert "gfx1100 takes nothing after its name" in refusal.stderr


def test_a_folder_with_a_colon_lasts_until_its_artifacts_are_made_again(project, linker):
    project.write("k.ll", GOOD)
    project.build("--arch=gfx90a:xnack+", "--cubin")
    out = project.root / "build/ptx"
    (out / "gfx90a_xnack+").rename(out / "gfx90a:xnack+")
    with closing(sqlite3.connect(out / ".ptxbuild.sqlite")) as record, record:
        renamed = "CAST(replace(path, '_', ':') AS BLOB)"
        record.execute(f"UPDATE artifacts SET path = {renamed}, made_from = 'earlier'")
    project.build()
    assert project.artifacts() == ["gfx90a/k.s", "gfx90a:xnack+/k.hsaco", "gfx90a:xnack+/k.s"]
    project.build("--arch=gfx90a:xnack+")
    assert sorted(each.name for each in out.glob("gfx*")) == ["gfx90a", "gfx90a_xnack+"]


def test_a_kernel_whose_name_needs_quotes_assembles(project, linker):
    assert findings(project, GOOD.replace("@k", '@"sum<int> of a"'), status=0) == []
    project.build("--cubin")
    assert project.artifacts() == ["gfx90a/k.hsaco", "gfx90a/k.s"]
    assert findings(project, GOOD.replace("@k", '@"a\\22b"'))


def test_a_code_object_lasts_as_long_as_its_assembly(project, linker, program):
    project.write("k.ll", GOOD)
    project.run("build", "--cubin")
    hsaco = project.root / "build/ptx/gfx90a/k.hsaco"
    command = [program("llvm-readelf-22"), "--file-header", "--dyn-syms", "--notes", hsaco]
    described = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert all(each in described for each in ("DYN", "gfx90a", "k.kd", "amdhsa.kernels"))
    assert "k.hsaco" in hsaco.with_name("manifest.json").read_text()
    project.run("build")
    assert hsaco.exists()
    project.write("k.ll", BAD)
    assert "k.ll:5:3" in project.run("build", "--cubin", status=1).stderr
    project.run("build")
    assert not hsaco.exists()


def test_without_amds_tools_cubins_are_still_built(project, ptxas, linker, monkeypatch):
    project.write("amd.ll", GOOD)
    project.write("other.ll", GOOD)
    project.write("nvidia.ll", kernel())
    with monkeypatch.context() as changed:
        changed.setenv("PTXBUILD_LLVM_BIN", "")
        assert project.build("--cubin").stderr.count("install `ld.lld`") == 1
        assert "ld.lld" in project.run("compile", "amd.ll", "--cubin", status=2).stderr
        changed.setenv("PTXBUILD_CUDA_HOME", "")
        assert "ld.lld" in project.build("--cubin", status=2).stderr
    out = project.root / "build/ptx"
    assert (out / "gfx90a/amd.s").exists()
    assert (out / "sm_75/nvidia.cubin").exists()
    project.build("--cubin")
    assert (out / "gfx90a/amd.hsaco").exists()


def test_a_stack_without_a_bound_may_break_its_budget_unseen(project):
    project.write("ptxbuild.toml", "[budget]\nstack-bytes = 4096\n")
    grown = (
        "%a = alloca i32, i32 %t, addrspace(5)\n  store volatile i32 1, ptr addrspace(5) %a\n  ret"
    )
    project.write("k.ll", GOOD.replace("  ret", grown))
    assert "a budget may be broken unseen" in project.run("check").stderr


def test_doctor_shows_amds_tools_without_clang(project, assembler, monkeypatch):
    monkeypatch.setenv("PTXBUILD_CLANG", "")
    assert assembler in project.run("doctor").stdout


def test_occupancy_has_its_cause_and_follows_the_launch(project):
    alone = figures(project, TILED)
    assert (alone["occupancy"], alone["limited_by"], alone["shared_bytes"]) == (0.125, "LDS", 65536)
    assert (alone["vector_registers"], alone["accumulator_registers"]) == (2, 0)
    assert alone["scalar_registers"] > 0
    large = figures(project, TILED, "--block-size", "1024")
    assert (large["occupancy"], large["limited_by"]) == (0.5, "LDS")
    launched = figures(project, "; ptxbuild: block=256 dynamic-shared=32K\n" + GOOD)
    assert (launched["occupancy"], launched["limited_by"]) == (0.25, "LDS")


def test_code_is_shown_beside_the_line_that_gave_it(project):
    project.write("k.ll", TILED)
    shown = [line.split()[:2] for line in project.run("show", "k.ll").stdout.splitlines()]
    for opcode, line in ("v_and_b32_e32", "5"), ("s_load_dwordx2", "4"):
        assert shown[[each[:1] for each in shown].index([opcode]) - 1] == [";", line]
