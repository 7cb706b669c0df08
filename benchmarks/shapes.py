"""Modules and projects of other shapes and sizes than the usual ones."""

import os
import random
import statistics

from benchmarks.building import edits_under_watch, module_rows
from benchmarks.measuring import (
    CLANG,
    LLC,
    PTXBUILD,
    WORKLOADS,
    Row,
    many_files,
    ops_text,
    repeated,
    time_ninja,
)

HEADER = '; ptxbuild: arch=sm_80\ntarget triple = "nvptx64-nvidia-cuda"\n'
SINE = """\
  %angle = load volatile float, ptr null
  %sine = call float @__nv_sinf(float %angle)
  store volatile float %sine, ptr null
"""


def _kernel(index, body):
    return f"define ptx_kernel void @k{index}(ptr %p, i32 %i) {{\n{body}  ret void\n}}\n"


def line_directives(project):
    project.run(*CLANG, "-gline-directives-only", WORKLOADS / "ops.cu")
    text = (project.root / "ops.ll").read_text()
    yield from module_rows(project, "`ops.ll` with line directives", text)


def libdevice_calls(project):
    text = ops_text().replace("  ret void\n", SINE + "  ret void\n")
    text += "declare float @__nv_sinf(float)\n"
    yield from module_rows(project, "`ops.ll` with libdevice calls", text)


def huge_module(project):
    yield from module_rows(project, "`ops.ll` ten times over", repeated(ops_text(), 10), repeat=1)


def tiny_functions(project):
    kernels = (_kernel(index, f"  store i32 {index}, ptr %p\n") for index in range(5000))
    yield from module_rows(project, "5,000 kernels of one store", HEADER + "".join(kernels))


def large_table(project):
    values = ", ".join(f"i32 {value}" for value in random.Random(0).choices(range(10**5), k=10**6))
    lookup = (
        "  %q = getelementptr i32, ptr addrspace(1) @table, i32 %i\n"
        "  %v = load i32, ptr addrspace(1) %q\n  store i32 %v, ptr %p\n"
    )
    text = f"{HEADER}@table = addrspace(1) constant [1000000 x i32] [{values}], align 4\n"
    text += "".join(_kernel(index, lookup) for index in range(20))
    yield from module_rows(project, "20 kernels that read a 4 MB table", text, repeat=3)


def one_small_file(project):
    many_files(project, count=1)
    path = "group0/kernel0.ll"
    llc = "`llc-22`", project.time(*LLC, path, repeat=15)
    command = (PTXBUILD, "compile", path, "-o", os.devnull)
    cold = project.time(*command, repeat=9, before=project.make_cold)
    yield Row("One small file, `compile`, cold", cold, *llc)
    yield Row("One small file, `compile`, cached", project.time(*command, repeat=9), *llc)


def huge_project(project):
    many_files(project, count=10_000)
    peer = "`ninja` with `llc-22`", time_ninja(project, repeat=1)
    yield Row("10,000 files, cold", project.time(PTXBUILD, "build", repeat=1), *peer)
    warm = project.time(PTXBUILD, "build", repeat=3, before=lambda: project.remove("build"))
    yield Row("10,000 files, outputs deleted, cache warm", warm, *peer)
    unchanged = project.time(PTXBUILD, "build")
    yield Row("10,000 files, nothing changed", unchanged, "`ninja`", project.time("ninja"))
    path = "group0/kernel0.ll"
    saves = edits_under_watch(project, path, (project.root / path).read_text())
    llc = project.time(*LLC, path, repeat=15)
    yield Row("10,000 files, one edited, `watch`", statistics.median(saves), "`llc-22`", llc)


BENCHMARKS = (
    line_directives,
    libdevice_calls,
    huge_module,
    tiny_functions,
    large_table,
    one_small_file,
    huge_project,
)
