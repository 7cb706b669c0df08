"""Cubins, figures and manifests against nvcc's own cubins, and nvlink's figures."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from ptxbuild.core.artifacts.elf import sections
from support.cubins import logged_figures, parameter_places

pytestmark = pytest.mark.usefixtures("nvcc")

HUNGRY = """\
float hungry(float *x, int n) {
  float a[48], sum = 0;
  for (int i = 0; i < 48; i++) a[i] = x[i * n + threadIdx.x];
#pragma unroll 1
  for (int k = 0; k < n; k++)
#pragma unroll
    for (int i = 0; i < 48; i++) a[i] = a[i] * a[(i + 7) % 48] + k;
  for (int i = 0; i < 48; i++) sum += a[i];
  return sum;
}
"""
CALLER = 'extern "C" __global__ void k(float *x, int n) { *x = hungry(x, n); }\n'
ASSORTED = f"""\
__device__ {HUNGRY}{CALLER}
__constant__ char small; __constant__ double wide[4];
struct __align__(64) Aligned {{ float a[16]; }};
extern "C" __global__ void second(float *x, Aligned v, int n) {{ *x = v.a[3] * x[n] + small + wide[n]; }}
"""
SHARING = """\
__shared__ float tile[100];
extern "C" __global__ void sharing(float *x) { tile[threadIdx.x] = *x; __syncthreads(); *x = tile[9]; }
"""
STACKS = """\
#define FRAME(n) volatile int a[8]; a[n & 7] = n
__device__ __noinline__ int deep(int n) { FRAME(n); return n < 2 ? n : deep(n - 1) + a[1]; }
__device__ __noinline__ int leaf(int n) { FRAME(n); return a[1]; }
extern "C" __global__ void recursing(int *p) { *p = deep(*p); }
extern "C" __global__ void calling(int *p) { *p = leaf(*p); }
extern "C" __global__ void allocating(int *p) { *p = ((volatile int *)alloca(*p))[p[1]]; }
"""
SAMPLES = "cuda-samples/Samples"
FEW = ["candle/fill.cu", f"{SAMPLES}/0_Introduction/simpleTemplates/simpleTemplates.cu"]


def stats(project, *arguments):
    rows = json.loads(project.run("stats", "--output-format=json", *arguments).stdout)
    return {each["kernel"]: each for each in rows}


def assert_like_nvcc(project, nvcc, name, arch, flags):
    """Returns whether the cubins are the same byte for byte, and not only in their code."""
    theirs = project.root / "theirs.cubin"
    command = [nvcc, "-cubin", f"-arch={arch}", *flags, name, "-o", theirs]
    run = {"cwd": project.root, "capture_output": True, "text": True, "check": True}
    logged = logged_figures(subprocess.run([*command, "-Xptxas=-v"], **run).stderr)
    subprocess.run(command, **run)
    project.build("--cubin", f"--arch={arch}", name)
    ours = project.artifact(name.removesuffix(".cu"), arch).with_suffix(".cubin")

    def code(path):
        listed = sections(path.read_bytes()).items()
        return sorted(data for name, data in listed if name.startswith((".text", ".nv.constant")))

    assert code(ours) == code(theirs)
    (artifact,) = (each for each in project.manifest(arch)["artifacts"] if each["source"] == name)
    assert parameter_places(theirs) == {
        kernel["name"]: [(each["offset"], each["size"]) for each in kernel["parameters"]]
        for kernel in artifact["kernels"]
    }
    found = stats(project, f"--arch={arch}", name)
    constant_bytes = len(sections(theirs.read_bytes()).get(".nv.constant3", b""))
    assert found.keys() == logged.keys()
    for kernel, figures in logged.items():
        assert found[kernel] == found[kernel] | figures | {"constant_bytes": constant_bytes}
    return ours.read_bytes() == theirs.read_bytes()


def test_each_source_of_options_reaches_ptxas(project, nvcc, monkeypatch, tmp_path):
    """One project and cache serve all the steps, so the keys are tested too."""
    project.write("k.cu", ASSORTED)
    listed = tmp_path / "options.txt"
    steps = [
        ("", [], {}, ""),
        ("fmad = false", ["--fmad=false"], {}, ""),
        ("max-registers = 32", ["-maxrregcount=32"], {}, ""),
        ("ptxas-options = ['-O1', '-dlcm=cg']", ["-Xptxas=-O1,-dlcm=cg"], {}, ""),
        ("", [], {"NVCC_PREPEND_FLAGS": "-Xptxas -O1,-dlcm=cg"}, ""),
        ("", [], {"PTXAS_FLAGS": "--maxrregcount=40"}, ""),
        ("", [], {"NVCC_APPEND_FLAGS": f"-Xptxas -optf={listed}"}, "-maxrregcount=48"),
        ("", [], {"NVCC_APPEND_FLAGS": f"-Xptxas -optf={listed}"}, "-maxrregcount=56"),
    ]
    for settings, flags, variables, in_file in steps:
        project.write("ptxbuild.toml", f"[cuda]\n{settings}")
        listed.write_text(in_file)
        with monkeypatch.context() as environment:
            for name, value in variables.items():
                environment.setenv(name, value)
            assert assert_like_nvcc(project, nvcc, "k.cu", "sm_90", flags) or in_file


def test_line_information_reaches_the_cubin(project, nvcc):
    project.write("k.cu", ASSORTED)
    project.write("ptxbuild.toml", "cuda = { line-info = true, fast-math = true }")
    assert_like_nvcc(project, nvcc, "k.cu", "sm_80", ["-lineinfo", "--use_fast_math"])
    cubin = project.artifact("k", "sm_80").with_suffix(".cubin")
    assert ".nv_debug_line_sass" in sections(cubin.read_bytes())


def test_a_register_cap_can_break_a_budget(project, monkeypatch):
    project.write("k.cu", f"__device__ {HUNGRY}{CALLER}")
    project.write("ptxbuild.toml", "budget.spill-bytes = 0")
    assert project.check() == []
    monkeypatch.setenv("NVCC_APPEND_FLAGS", "-maxrregcount=32")
    assert [each["rule"] for each in project.check(status=1)] == ["over-budget"]


def linked_registers(project, nvcc, arch):
    cubins = sorted((project.root / "build/ptx" / arch).glob("*.cubin"))
    command = [Path(nvcc).with_name("nvlink"), "-v", f"-arch={arch}", *cubins, "-o", "linked"]
    log = subprocess.run(command, cwd=project.root, capture_output=True, text=True, check=True)
    return int(re.search(r"for 'k':\n.* used (\d+) registers", log.stderr)[1])


@pytest.mark.parametrize("arch", ["sm_80", "sm_90", "sm_120"])
def test_relocatable_kernels_have_the_figures_that_linking_gives(project, nvcc, arch):
    project.write("app.cu", f"__device__ float hungry(float *, int);\n{CALLER}{SHARING}")
    project.write("lib.cu", f"__device__ {HUNGRY}")
    project.write("ptxbuild.toml", f"arch = ['{arch}']\ncuda.relocatable = true")
    project.build("--cubin")
    found = stats(project)
    assert found["k"]["registers"] == linked_registers(project, nvcc, arch) > 48
    assert (found["k"]["shared_bytes"], found["sharing"]["shared_bytes"]) == (0, 400)
    assert not found["k"]["is_lower_bound"]


def test_a_budget_counts_the_functions_of_other_files_or_says_that_it_cannot(project, monkeypatch):
    monkeypatch.setenv("NVCC_APPEND_FLAGS", "-maxrregcount=32")
    project.write("app.cu", f"__device__ float hungry(float *, int);\n{CALLER}")
    project.write("lib.cu", f"__device__ {HUNGRY}")
    project.write("ptxbuild.toml", "cuda.relocatable = true\nbudget.spill-bytes = 0")
    assert [(e["path"], e["rule"]) for e in project.check(status=1)] == [("app.cu", "over-budget")]

    (found,) = project.check("app.cu")
    assert re.search("a budget may be broken unseen: none .* defines `.*hungry", found["message"])
    alone = stats(project, "app.cu")["k"]
    assert (alone["is_lower_bound"], alone["occupancy"]) == (True, None)
    assert f" {alone['registers']}+ " in project.run("stats", "app.cu").stdout
    project.write("twin.cu", f"__device__ {HUNGRY}")
    assert "more than one" in project.run("stats").stderr


@pytest.mark.parametrize("settings", ["", "cuda.relocatable = true"])
def test_a_stack_without_a_bound_passes_no_budget_unsaid(project, settings):
    project.write("k.cu", STACKS)
    project.write("ptxbuild.toml", f"{settings}\nbudget.stack-bytes = 4096")
    found = stats(project)
    unbounded = {name for name, each in found.items() if each["is_stack_lower_bound"]}
    assert unbounded == {"recursing", "allocating"}
    assert found["recursing"]["occupancy"]
    (hint,) = project.check()
    assert re.search("may be broken unseen: .* no bound on the stack", hint["message"])


def test_cubins_of_ir_link(project, nvcc):
    caller = "define ptx_kernel void @k() {\n  call void @f()\n  ret void\n}\n"
    project.write("app.ll", f"declare void @f()\n{caller}")
    project.write("lib.ll", "define void @f() {\n  ret void\n}\n")
    project.build("--cubin")
    found = stats(project)["k"]
    assert found["is_lower_bound"]
    assert found["registers"] <= linked_registers(project, nvcc, "sm_75")


@pytest.mark.parametrize("path", FEW)
def test_real_sources(project, nvcc, shared, path):
    assert_corpus_file_like_nvcc(project, nvcc, shared, path)


if os.environ.get("PTXBUILD_TEST_WHOLE_CORPUS"):  # It needs `nvidia-cuda-profiler-api`.

    def test_whole_corpus(project, nvcc, shared):
        paths = sorted(str(p.relative_to(shared / "corpus")) for p in shared.glob("corpus/**/*.cu"))
        assert set(FEW) < set(paths)
        for path in paths:
            assert_corpus_file_like_nvcc(project, nvcc, shared, path)
            shutil.rmtree(project.root)


def assert_corpus_file_like_nvcc(project, nvcc, shared, path):
    corpus, _, name = path.partition("/")
    shutil.copytree(
        shared / "corpus" / corpus, project.root, dirs_exist_ok=True, copy_function=shutil.copyfile
    )
    is_relocatable = "cdp" in name  # It launches kernels from a kernel.
    project.write(
        "ptxbuild.toml",
        "[cuda]\nstd = 'c++17'\nrelaxed-constexpr = true\ninclude = ['Common']\n"
        f"relocatable = {json.dumps(is_relocatable)}",
    )
    flags = ["-std=c++17", "--expt-relaxed-constexpr", "-ICommon", *["-rdc=true"] * is_relocatable]
    assert_like_nvcc(project, nvcc, name, "sm_80", flags)
