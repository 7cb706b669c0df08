"""LLVM 3.5's own tests, the workloads and the examples, against llc and ptxas."""

import lzma
import random
import re
import subprocess
from pathlib import Path

import pytest

from benchmarks.workloads import many
from support.compiling import (
    artifact,
    assemble,
    check_text,
    code_lines,
    compile_text,
    llc_output,
    repaired,
)

CHECKOUT = Path(__file__).parents[4]
WORKLOADS = sorted((CHECKOUT / "benchmarks/workloads").glob("*.ll.xz"))


def unpacked(path):
    return lzma.decompress(path.read_bytes()).decode()


@pytest.fixture
def corpus(shared):
    paths = sorted((shared / "corpus/llvm-3.5").glob("*.ll"))
    assert len(paths) == 87
    return {path.name: path.read_text() for path in paths}


def test_the_corpus_builds_as_it_says_and_assembles(workspace, corpus, ptxas, tmp_path):
    assert [name for name, text in corpus.items() if compile_text(workspace, text).failed] == []
    for text in corpus.values():
        ptx = artifact(workspace, text, triple="nvptx64-nvidia-cuda", arch="sm_75")
        assemble(ptxas, ptx, tmp_path)


@pytest.mark.parametrize(("triple", "bits"), [("nvptx", 32), ("nvptx64", 64)])
def test_all_eight_casts(workspace, corpus, triple, bits):
    ptx = artifact(workspace, corpus["addrspacecast.ll"], triple=triple, opt_level=0)
    spaces = ("global", "shared", "const", "local")
    wanted = {f"cvta.{way}{space}.u{bits}" for way in ("", "to.") for space in spaces}
    assert set(re.findall(r"cvta\S+", ptx)) == wanted


def test_fixing_the_corpus_gives_files_that_llc_takes(workspace, corpus, program, tmp_path, runner):
    for name, text in corpus.items():
        data = repaired(workspace, text)
        assert repaired(workspace, data) == data, name
        assert re.findall(";.*", data.decode()) == re.findall(";.*", text), name
        (tmp_path / name).write_bytes(data)
        ptx = artifact(workspace, text, triple="nvptx64-nvidia-cuda", arch="sm_75")
        theirs = llc_output(program("llc-22"), tmp_path / name, ptx, "-mtriple=nvptx64-nvidia-cuda")
        assert "llvm." not in "".join(code_lines(theirs)), name


@pytest.mark.parametrize("path", WORKLOADS, ids=lambda path: path.stem)
def test_workloads_assemble_without_complaint(workspace, ptxas, path):
    arch = next(iter(re.findall(r"sm_\w+", path.name)), "sm_80")
    found = check_text(workspace, unpacked(path), ptxas, arch=arch)
    assert [each for each in found if each[1] != "hint"] == []
    ptx = artifact(workspace, unpacked(path), arch=arch)
    assert f".target {arch}\n" in ptx
    assert ("\t.loc\t" in ptx) == ("triton" in path.name)


def test_ops_and_small_kernels_equal_llc(workspace, program, tmp_path):
    rng = random.Random(0)
    for text in (unpacked(WORKLOADS[0]), *(many.kernel(f"k{index}", rng) for index in range(20))):
        (tmp_path / "module.ll").write_text(text)
        ours = artifact(workspace, text, arch="sm_80")
        theirs = llc_output(program("llc-22"), tmp_path / "module.ll", ours)
        assert code_lines(ours) == code_lines(theirs)


@pytest.mark.parametrize("path", sorted(CHECKOUT.glob("examples/*.ll")), ids=lambda path: path.name)
def test_examples_are_clean(workspace, ptxas, path):
    assert check_text(workspace, path.read_text(), ptxas, arch=["sm_75", "sm_90"]) == []


CUDA = "-x cuda --cuda-device-only -nocudainc -nocudalib --cuda-gpu-arch=sm_80"
OPENCL = "-x cl -cl-std=CL1.2 -target nvptx64-nvidia-cuda -march=sm_80"
HIP = "-x hip --cuda-device-only -nogpuinc -nogpulib --offload-arch=gfx90a"
CUDA_SOURCE = """
#define DEVICE __attribute__((device))
#ifdef __HIP__
DEVICE int vprintf(const char *, const char *) { return 0; } // AMD's driver has none.
#else
extern "C" DEVICE int vprintf(const char *, const char *);
#endif
__attribute__((constant)) float weights[4] = {1, 2, 3, 4};
struct Shape { DEVICE virtual float area(float x) { return x * weights[1]; } };
template <class T> __attribute__((global)) void scale(T *data, int n) {
  __attribute__((shared)) T tile[64];
  Shape shape, *volatile chosen = &shape;
  tile[n] = chosen->area(data[n]);
  data[0] = tile[63 - n] + vprintf("done", 0);
}
template __attribute__((global)) void scale<float>(float *, int);
template __attribute__((global)) void scale<int>(int *, int);
"""
OPENCL_SOURCE = """
kernel void copy(global float *data, local float *tile) {
  tile[get_local_id(0)] = data[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[0] = tile[1];
}
"""


@pytest.mark.parametrize("level", ["-O0", "-O3", "-O0 -g"])
@pytest.mark.parametrize("language", [CUDA, OPENCL, HIP], ids=["CUDA", "OpenCL", "HIP"])
def test_what_clang_emits_raises_no_alarm(workspace, program, ptxas, language, level):
    command = [program("clang-22"), *language.split(), *level.split(), "-w", "-S", "-emit-llvm"]
    source = OPENCL_SOURCE if language == OPENCL else CUDA_SOURCE
    text = subprocess.check_output([*command, "-", "-o", "-"], input=source, text=True)
    assert [each for each in check_text(workspace, text, ptxas) if each[1] != "hint"] == []
