"""The examples for Ninja and CMake, run by the real programs."""

import os
import re
import subprocess

import pytest

from ptxbuild.core.artifacts.fatbins import archs_in
from support.cuda import copy_examples
from support.projects import PTXBUILD

HEADER = "cuda/include/block_sum.cuh"


@pytest.fixture
def run(project, program, nvcc, monkeypatch):
    copy_examples(project)
    monkeypatch.setenv("PATH", os.path.dirname(PTXBUILD), prepend=os.pathsep)

    def run(folder, name, *arguments):
        command = [program(name), *arguments]
        return subprocess.check_output(command, cwd=project.root / folder, text=True)

    return run


def edit_header(project):
    project.write(HEADER, (project.root / HEADER).read_text().replace("xor_sync", "down_sync"))


def test_ninja(project, run):
    assert run("ninja", "ninja").count("PTX build/") == 2
    assert "no work to do" in run("ninja", "ninja")
    edit_header(project)
    assert run("ninja", "ninja") == "[1/1] PTX build/dot.ptx\n"
    assert "shfl.sync.down" in (project.root / "ninja/build/dot.ptx").read_text()


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_cmake(project, run, generator):
    def built():
        said = run("cmake", "cmake", "--build", "build")
        return sorted(re.findall(r"(?m)^built .*/(\S+) \[", said))

    run("cmake", "cmake", "-B", "build", "-G", generator)
    assert built() == ["dot.cu", "saxpy.ll"]
    assert built() == []
    edit_header(project)
    assert built() == ["dot.cu"]
    ptx = (project.root / "cmake/build/kernels/sm_80/__/cuda/dot.ptx").read_text()
    assert all(text in ptx for text in (".target sm_80", ".maxntid 128", "shfl.sync.down"))


def test_make_goes_on_when_a_header_is_deleted(project, run):
    rule = "k.ptx: k.cu\n\tptxbuild compile $< -o $@ --depfile $@.d\n-include k.ptx.d\n"
    project.write("make/Makefile", rule)
    header = project.write("make/my $header #1.h", "")
    project.write("make/k.cu", f'#include "{header.name}"')
    run("make", "make")
    assert "up to date" in run("make", "make")
    header.unlink()
    project.write("make/k.cu", "")
    assert "ptxbuild compile" in run("make", "make")


def cmake_project(project, body, languages="NONE"):
    heading = (project.root / "cmake/CMakeLists.txt").read_text().partition("ptxbuild_add")[0]
    project.write("own/CMakeLists.txt", heading.replace("NONE", languages) + body)


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_cmake_takes_expressions_and_usage_requirements(project, run, generator):
    project.write("own/one/a.h", "#define A 1")
    project.write("own/two two/b.h", "#define B 20")
    project.write("own/deep/c.h", "#define C 300")
    body = "consteval int sum() { return A + B + C + D + E + F + (G); }\n"
    includes = "".join(f"#include <{name}.h>\n" for name in "abc")
    project.write(
        "own/k.cu", f"{includes}__device__ {body}__global__ void k(int *p) {{ *p = sum(); }}"
    )
    cmake_project(
        project,
        """
        add_library(deep INTERFACE)
        target_include_directories(deep INTERFACE $<BUILD_INTERFACE:${CMAKE_SOURCE_DIR}/deep>)
        target_compile_definitions(deep INTERFACE D=${D} $<$<COMPILE_LANGUAGE:C>:A=error>)
        target_compile_features(deep INTERFACE cxx_std_20)
        add_library(near INTERFACE)
        target_link_libraries(near INTERFACE deep)
        ptxbuild_add_kernels(kernels SOURCES k.cu USE near
          INCLUDE_DIRECTORIES "$<1:one;two two>" $<0:none>
          DEFINITIONS $<1:E=50000;F=600000> "G=2>3" $<0:A=error>
          OPTIONS $<0:--nonsense> "$<1:-j;1>")
        """,
    )
    for value, total in ((4000, 654321), (7000, 657321)):
        archs = "-DCMAKE_CUDA_ARCHITECTURES=80-real;80-virtual;90a"
        run("own", "cmake", "-B", "build", "-G", generator, archs, f"-DD={value}")
        assert run("own", "cmake", "--build", "build").count("Building kernels") == 1
        for arch in ("sm_80", "sm_90a"):
            ptx = (project.root / f"own/build/kernels/{arch}/k.ptx").read_text()
            assert f".target {arch}" in ptx
            assert f", {total};" in ptx
    run("own", "cmake", "build")
    assert "Building kernels" not in run("own", "cmake", "--build", "build")


def test_cmake_gives_what_a_target_asks_of_cuda(project, run, nvcc):
    project.write("own/k.cu", "__global__ void k(int *p) { *p = VALUE + __cplusplus; }")
    cmake_project(
        project,
        """
        add_library(library INTERFACE)
        target_compile_definitions(library INTERFACE VALUE=$<IF:$<COMPILE_LANGUAGE:CUDA>,7,9>)
        ptxbuild_add_kernels(kernels SOURCES k.cu USE library ARCHS default)
        """,
        languages="CXX CUDA",
    )
    libraries = os.path.join(os.path.dirname(nvcc), "..", "lib")
    cuda = {"COMPILER": nvcc, "FLAGS": f"-L{libraries}", "STANDARD": 14, "ARCHITECTURES": 80}
    run("own", "cmake", "-B", "build", *(f"-DCMAKE_CUDA_{key}={cuda[key]}" for key in cuda))
    run("own", "cmake", "--build", "build")
    assert ", 201409;" in (project.root / "own/build/kernels/default/k.ptx").read_text()


def test_cmake_keeps_an_escaped_semicolon_in_a_definition(project, run):
    project.write("own/k.cu", "__global__ void k(int *p) { *p = 1000 * A[1] + B[1]; }")
    cmake_project(
        project,
        r"""
        add_library(library INTERFACE)
        target_compile_definitions(library INTERFACE "A=\"a\;b\"")
        ptxbuild_add_kernels(kernels SOURCES k.cu USE library DEFINITIONS "B=\"c\;d\"")
        """,
    )
    run("own", "cmake", "-B", "build")
    run("own", "cmake", "--build", "build")
    assert ", 59059;" in (project.root / "own/build/kernels/default/k.ptx").read_text()


def test_cmake_makes_one_fat_binary_for_all_major_architectures(project, run):
    cmake_project(project, "ptxbuild_add_kernels(kernels SOURCES ../saxpy.ll FATBIN)")
    run("own", "cmake", "-B", "build", "-DCMAKE_CUDA_ARCHITECTURES=all-major")
    run("own", "cmake", "--build", "build")
    archs = archs_in((project.root / "own/build/kernels/fatbin/__/saxpy.fatbin").read_bytes())
    assert {"sm_75", "sm_80", "sm_90", "sm_120"} <= archs
    assert "sm_86" not in archs


@pytest.mark.parametrize(
    ("archs", "cause"), [("native", "needs a GPU"), ("$<1:80>", "expressions")]
)
def test_cmake_refuses_architectures_that_it_cannot_know(project, run, capfd, archs, cause):
    cmake_project(project, f"ptxbuild_add_kernels(kernels SOURCES ../saxpy.ll ARCHS {archs})")
    with pytest.raises(subprocess.CalledProcessError):
        run("own", "cmake", "-B", "build")
    assert cause in " ".join(capfd.readouterr().err.split())
