"""A module of 100 kernels for AMD, as clang writes it: `watch` and the preview, against `llc`."""

import os
import re
import statistics

from benchmarks.building import edits_under_watch
from benchmarks.measuring import PTXBUILD, WORKLOADS, Row
from benchmarks.serving import IrClient

CLANG = "clang-22 -x hip --offload-device-only --offload-arch=gfx90a -nogpuinc -nogpulib -O3 -w"
LLC = ["llc-22", "-mcpu=gfx90a", "-o", os.devnull]
BUILTINS = {
    r"__nvvm_read_ptx_sreg_tid": "__builtin_amdgcn_workitem_id",
    r"__nvvm_read_ptx_sreg_ctaid": "__builtin_amdgcn_workgroup_id",
    r"__nvvm_read_ptx_sreg_ntid": "__builtin_amdgcn_workgroup_size",
    r"width\(\) \* __nvvm_read_ptx_sreg_nctaid": "__builtin_amdgcn_grid_size",
    r"__syncthreads": "__builtin_amdgcn_s_barrier",
}


def amd_module(project):
    text, name = _ops_for_amd(project), "`ops.ll` for gfx90a"
    llc = "`llc-22`", project.time(*LLC, "ops.ll", repeat=3)
    cold = project.time(PTXBUILD, "build", repeat=3, before=project.make_cold)
    yield Row(f"{name}, cold", cold, *llc)
    watched = statistics.median(edits_under_watch(project, "ops.ll", text))
    yield Row(f"{name}, one kernel edited, `watch`", watched, *llc)
    with IrClient(project, text) as client:
        client.time_opening()
        client.request("ptxbuild/preview")
        whole, part = client.time_previews(), client.time_previews(line=client.edited_line)
    yield Row(f"{name}, an edit to its kernel's preview", part, *llc)
    yield Row(f"{name}, an edit to the whole preview", whole, *llc)


def _ops_for_amd(project):
    source = (WORKLOADS / "ops.cu").read_text()
    for pattern, builtin in BUILTINS.items():
        source = re.sub(pattern, builtin, source)
    (project.root / "ops.txt").write_text(source)  # A name that `build` passes over.
    project.run(*CLANG.split(), "-S", "-emit-llvm", "ops.txt", "-o", "ops.ll")
    return (project.root / "ops.ll").read_text()


BENCHMARKS = (amd_module,)
