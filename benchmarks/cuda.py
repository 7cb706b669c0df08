"""CUDA sources against Ninja with nvcc and ccache, and ptxas after an edit."""

import itertools
import shutil
from pathlib import Path

from benchmarks.measuring import CORES, PTXBUILD, Row, edited, ops_text
from ptxbuild.core.config import toolkit

EXAMPLE = Path(__file__).parents[1] / "examples" / "cuda"
COUNT = 50
FLAGS = "-ptx -arch=sm_80 -Iinclude -DBLOCK_SIZE=256"


def cuda_files(project):
    shutil.copytree(EXAMPLE / "include", project.root / "include")
    for number in range(COUNT):
        text = (EXAMPLE / "dot.cu").read_text().replace(" dot(", f" dot{number}(")
        (project.root / f"k{number}.cu").write_text(text)
    (project.root / "ptxbuild.toml").write_text(
        'arch = ["sm_80"]\ncuda = { include = ["include"], define = { BLOCK_SIZE = 256 } }\n'
    )
    nvcc = toolkit.nvcc_path()
    ninja = time_ninja(project, f"{nvcc} {FLAGS} -MD -MF $out.d $in -o $out", repeat=1)
    cold = project.time(PTXBUILD, "build", repeat=1, before=project.make_cold)
    yield Row(f"{COUNT} `.cu` files, cold", cold, "`ninja` with `nvcc`", ninja)

    # Without `-c`, ccache takes the command for a link and does not cache it.
    project.environment["CCACHE_DIR"] = str(project.root.with_name("ccache"))
    project.environment["CCACHE_SLOPPINESS"] = "include_file_mtime,include_file_ctime"
    command = f"ccache {nvcc} {FLAGS} -c -MD -MF $out.d $in -o $out"
    time_ninja(project, command, repeat=1)
    ccache = time_ninja(project, command, repeat=3)
    warm = project.time(PTXBUILD, "build", before=lambda: project.remove("build"))
    work = f"{COUNT} `.cu` files, outputs deleted, cache warm"
    yield Row(work, warm, "`ninja` with `ccache nvcc`", ccache)


def time_ninja(project, command, repeat):
    builds = "".join(f"build peer/k{number}.ptx: ptx k{number}.cu\n" for number in range(COUNT))
    rule = f"rule ptx\n  command = {command}\n  depfile = $out.d\n  deps = gcc\n"
    (project.root / "build.ninja").write_text(rule + builds)
    return project.time("ninja", f"-j{CORES}", repeat=repeat, before=lambda: project.remove("peer"))


def resources(project):
    source, text, numbers = project.root / "ops.ll", ops_text(), itertools.count()
    source.write_text(text)
    project.run(PTXBUILD, "build")
    command = toolkit.ptxas_path(), "-arch=sm_80", "build/ptx/sm_80/ops.ptx", "-o", "whole"
    whole = project.time(*command, repeat=1)
    cold = project.run(PTXBUILD, "stats")
    yield Row("`stats` on `ops.ll`, built before", cold, "`ptxas`", whole)
    again = project.time(
        PTXBUILD, "stats", before=lambda: source.write_text(edited(text, next(numbers)))
    )
    yield Row("`stats` on `ops.ll`, one kernel edited", again, "`ptxas`", whole)


BENCHMARKS = (cuda_files, resources)
