"""`check` and `explain`, against Ninja with `llc`, and `llvm-as`."""

import os
import statistics
import subprocess
import sys

from benchmarks.measuring import LLC, PTXBUILD, Row, many_files, ops_text, time_ninja

CHECK = (PTXBUILD, "check", "--no-ptxas")
# In a new process, from the first import to the Markdown.
LOOKUP = """
import time
start = time.perf_counter()
from ptxbuild.core.reference.lookup import lookup
lookup({name!r}).markdown()
print(time.perf_counter() - start)
"""
LOOKED_UP = ("llvm.nvvm.shfl.sync.bfly.i32", "ld.global.nc.L2::128B.v4.f32")


def check(project):
    many_files(project)
    peer = "`ninja` with `llc-22`", time_ninja(project)
    cold = project.time(*CHECK, before=project.make_cold)
    yield Row("1,000 files, `check --no-ptxas`, cold", cold, *peer)
    yield Row("1,000 files, `check --no-ptxas`, warm", project.time(*CHECK), *peer)


def check_large_module(project):
    (project.root / "ops.ll").write_text(ops_text())
    cold = project.time(*CHECK, before=project.make_cold)
    yield Row("`ops.ll`, `check --no-ptxas`, cold", cold, "`llc-22`", project.time(*LLC, "ops.ll"))


def reference(project):
    (project.root / "ops.ll").write_text(ops_text())
    peer = "`llvm-as-22` on `ops.ll`", project.time("llvm-as-22", "ops.ll", "-o", os.devnull)
    for name in LOOKED_UP:
        command = [sys.executable, "-P", "-c", LOOKUP.format(name=name)]
        seconds = statistics.median(float(subprocess.check_output(command)) for _ in range(15))
        yield Row(f"First lookup of `{name}`", seconds, *peer)


BENCHMARKS = check, check_large_module, reference
