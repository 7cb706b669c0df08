"""CUDA sources against Ninja with nvcc and ccache, and ptxas after an edit."""

import itertools
import shutil
from pathlib import Path

from benchmarks.measuring import CORES, PTXBUILD, Row, edited, ops_text
from ptxbuild.core.config import toolkit

EXAMPLE = Path(__file__).parents[1] / "examples" / "cuda"
COUNT = 50
FLAGS = "-ptx -arch=sm_80 -Iinclude -DBLOCK_SIZE=256"


def cuda_files(workspace):
    shutil.copytree(EXAMPLE / "include", workspace.root / "include")
    for number in range(COUNT):
        text = (EXAMPLE / "dot.cu").read_text().replace(" dot(", f" dot{number}(")
        (workspace.root / f"k{number}.cu").write_text(text)
    (workspace.root / "ptxbuild.toml").write_text(
        'arch = ["sm_80"]\ncuda = { include = ["include"], define = { BLOCK_SIZE = 256 } }\n'
    )
    nvcc = toolkit.find_nvcc()
    ninja = time_ninja(workspace, f"{nvcc} {FLAGS} -MD -MF $out.d $in -o $out", repeat=1)
    cold = workspace.time(PTXBUILD, "build", repeat=1, before=workspace.make_cold)
    yield Row(f"{COUNT} `.cu` files, cold", cold, "`ninja` with `nvcc`", ninja, 1 / 1.1)

    # Without `-c`, ccache takes the command for a link and does not cache it.
    workspace.environment["CCACHE_DIR"] = str(workspace.root.with_name("ccache"))
    workspace.environment["CCACHE_SLOPPINESS"] = "include_file_mtime,include_file_ctime"
    command = f"ccache {nvcc} {FLAGS} -c -MD -MF $out.d $in -o $out"
    time_ninja(workspace, command, repeat=1)
    ccache = time_ninja(workspace, command, repeat=3)
    warm = workspace.time(PTXBUILD, "build", before=lambda: workspace.remove("build"))
    work = f"{COUNT} `.cu` files, outputs deleted, cache warm"
    yield Row(work, warm, "`ninja` with `ccache nvcc`", ccache, 2)


def time_ninja(workspace, command, repeat):
    builds = "".join(f"build peer/k{number}.ptx: ptx k{number}.cu\n" for number in range(COUNT))
    rule = f"rule ptx\n  command = {command}\n  depfile = $out.d\n  deps = gcc\n"
    (workspace.root / "build.ninja").write_text(rule + builds)
    return workspace.time(
        "ninja", f"-j{CORES}", repeat=repeat, before=lambda: workspace.remove("peer")
    )


def resources(workspace):
    source, text, numbers = workspace.root / "ops.ll", ops_text(), itertools.count()
    source.write_text(text)
    workspace.run(PTXBUILD, "build")
    command = toolkit.find_ptxas(), "-arch=sm_80", "build/ptx/sm_80/ops.ptx", "-o", "whole"
    whole = workspace.time(*command, repeat=1)
    cold = workspace.run(PTXBUILD, "stats")
    yield Row("`stats` on `ops.ll`, built before", cold, "`ptxas`", whole, 1)
    again = workspace.time(
        PTXBUILD, "stats", before=lambda: source.write_text(edited(text, next(numbers)))
    )
    yield Row("`stats` on `ops.ll`, one kernel edited", again, "`ptxas`", whole, 4)


BENCHMARKS = (cuda_files, resources)
