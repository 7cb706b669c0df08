"""Clocks, workloads and rows, shared by the benchmarks."""

import lzma
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

WORKLOADS = Path(__file__).parent / "workloads"
PTXBUILD = str(Path(sys.executable).with_name("ptxbuild"))
LLC = ["llc-22", "-mcpu=sm_80", "-mattr=+ptx80", "-o", os.devnull]
CLANG = shlex.split(
    "clang++-22 -x cuda --cuda-device-only -nocudainc -nocudalib --cuda-gpu-arch=sm_80"
    " --cuda-feature=+ptx80 -O3 -w -S -emit-llvm -o ops.ll"
)
CORES = len(os.sched_getaffinity(0))


class Row(NamedTuple):
    work: str
    seconds: float
    peer: str
    peer_seconds: float

    def __str__(self):
        ratio = _compared(self.peer_seconds / self.seconds)
        return (
            f"| {self.work} | {self.seconds * 1000:,.1f} ms | {self.peer}"
            f" | {self.peer_seconds * 1000:,.1f} ms | {ratio} |"
        )


def _compared(times):
    return f"{times:.1f}x faster" if times >= 1 else f"{1 / times:.2f}x as long"


class Project:
    """A project folder, in a git repository as real ones are, with a cache of its own."""

    def __init__(self, folder):
        self.root = folder / "project"
        self.cache = folder / "cache"
        self.root.mkdir(parents=True)
        self.environment = os.environ | {"PTXBUILD_CACHE_DIR": str(self.cache)}
        self.run("git", "init", "-q")
        (self.root / ".gitignore").write_text("build/\nllc-out/\n")

    def run(self, *command):
        """Returns the seconds that it took."""
        start = time.perf_counter()
        subprocess.run(
            command, cwd=self.root, env=self.environment, stdout=subprocess.DEVNULL, check=True
        )
        return time.perf_counter() - start

    def time(self, *command, repeat=5, before=lambda: None):
        def once():
            before()
            return self.run(*command)

        return statistics.median(once() for _ in range(repeat))

    def remove(self, *names):
        for name in names:
            shutil.rmtree(self.root / name, ignore_errors=True)

    def make_cold(self):
        self.remove("build", self.cache)


def ops_text():
    return lzma.decompress((WORKLOADS / "ops.ll.xz").read_bytes()).decode()


def edited(text, number):
    """The text with one kernel in its middle changed, differently for each number."""
    end = middle_return(text)
    return f"{text[:end]}  store volatile i32 {number}, ptr addrspace(1) null\n{text[end:]}"


def middle_return(text):
    """Where the first kernel past the middle ends, or else the last."""
    return min(text.rindex("  ret void"), text.find("  ret void", len(text) // 2) % len(text))


def many_files(project, count=1000):
    project.run(sys.executable, WORKLOADS / "many.py", ".", f"--count={count}")
    (project.root / "ptxbuild.toml").write_text('arch = ["sm_80"]\n')


def time_ninja(project, repeat=3):
    return project.time(
        "ninja", f"-j{CORES}", repeat=repeat, before=lambda: project.remove("llc-out")
    )


def repeated(text, times):
    """A module with each function and variable that many times, under new names."""
    start, end = text.index("\n@"), text.index("\nattributes #")
    declarations = re.findall(r"(?m)^declare .*\n", text)
    body = re.sub(r"(?m)^declare .*\n", "", text[start:end])
    copies = (re.sub(r"@(?!llvm\.)([\w.$]+)", rf"@\1_{n}", body) for n in range(times))
    return "".join([text[:start], *copies, *declarations, text[end:]])
