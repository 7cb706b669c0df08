"""Edits of CUDA sources in the preview, under `watch` and with `build`, against `nvcc -ptx`."""

import itertools
import os
import pty
import shutil
import signal
import statistics
import struct
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.client import Client
from benchmarks.measuring import PTXBUILD, Row
from ptxbuild.core.config import toolkit

SHARED = Path(__file__).parents[2] / "shared"
CANDLE, GEMM = SHARED / "corpus/candle", SHARED / "faults/cuda/demangle/gemm.cu"
FLAGS = "-ptx", "-arch=sm_80", "-std=c++17", "--expt-relaxed-constexpr"
SETTINGS = 'arch = ["sm_80"]\ncuda = { std = "c++17", relaxed-constexpr = true }\n'
SMALL = """\
extern "C" __global__ void scale(float *x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = x[i] * 2.f;
}
"""
REPEAT = 5
PAUSE = 0.5  # Seconds between edits. The whole compile that follows each has begun by then.


class Edit(NamedTuple):
    """A change of the first `old` after `after`. In `new`, `{}` stands for a number."""

    title: str
    after: str
    old: str
    new: str

    @property
    def changes_code(self):
        return "{}" in self.new

    def start(self, text):
        return text.index(self.old, text.index(self.after))

    def line(self, text):
        return text.count("\n", 0, self.start(text))

    def applied(self, text, count):
        """The text after that many such edits."""
        new = self.new.format(_number(count)) if self.changes_code else self.new * count + self.old
        return text[: self.start(text)] + text[self.start(text) :].replace(self.old, new, 1)


KERNEL = "void dequantize_mul_mat_vec_q4_k("
BLANK_LINE = Edit("a comment and a blank line", KERNEL, "    const int row", "// Rows.\n\n")
QUANTIZED = (
    BLANK_LINE,
    Edit("a kernel's body", KERNEL, "row > nrows", "row > nrows + {}"),
    Edit("a device function", "float vec_dot_q4_0_q8_1_impl(", "0x0F0F0F0F", "{}"),
)
MACRO_LINE = Edit("one kernel's macro line", "bmul_f32,", "x * y", "x * y + {}")
SCALE = Edit("a small kernel", "void scale(", "i < n", "i < n + {}")


def quantized_edits(project):
    if not CANDLE.is_dir():
        yield f"`quantized.cu` is left out: it needs {CANDLE}."
        return
    yield from _rows(project, "quantized.cu", _from_candle(project, "quantized.cu"), QUANTIZED)


def binary_edits(project):
    if not CANDLE.is_dir():
        yield f"`binary.cu` is left out: it needs {CANDLE}."
        return
    yield from _rows(project, "binary.cu", _from_candle(project, "binary.cu"), [MACRO_LINE])


def gemm_edits(project):
    layout = "cutlass_library/source/include"
    folders = [Path(each, layout) for each in toolkit.package_folders()]
    if not GEMM.exists() or not (found := [each for each in folders if each.is_dir()]):
        yield f"`gemm.cu` is left out: it needs {GEMM}, and nvidia-cutlass on PYTHONPATH."
        return
    yield from _rows(project, "gemm.cu", GEMM.read_text(), [SCALE], f"-I{found[0]}")


def small_edits(project):
    yield from _rows(project, "scale.cu", SMALL, [SCALE], repeat=4 * REPEAT)


BENCHMARKS = quantized_edits, binary_edits, gemm_edits, small_edits


def _from_candle(project, name):
    for header in CANDLE.glob("*.cuh"):
        shutil.copyfile(header, project.root / header.name)
    return (CANDLE / name).read_text()


def _number(count):
    """What an edit puts into the code, such that the PTX has it as it is."""
    return 7_654_321 + count


def _rows(project, name, text, edits, *flags, repeat=REPEAT):
    source = project.root / name
    source.write_text(text)
    (project.root / "ptxbuild.toml").write_text(SETTINGS)
    command = toolkit.nvcc_path(), *FLAGS, *flags, "-w", name, "-o", os.devnull
    is_slow = (seconds := project.run(*command)) > 5
    peer = "`nvcc -ptx`", seconds if is_slow else project.time(*command, repeat=repeat)

    def row(edit, way, time_one, first):
        times = [time_one(edit, text, count) for count in range(first, first + repeat)]
        return Row(f"`{name}`, {edit.title}, {way}", statistics.median(times), *peer)

    def time_build(edit, text, count):
        source.write_text(edit.applied(text, count))
        return project.run(PTXBUILD, "build")

    project.run(PTXBUILD, "build")
    yield from (row(edit, "`build`", time_build, 1) for edit in edits if not edit.changes_code)
    source.write_text(text)
    with _watching(project, source) as time_save:
        yield from (row(edit, "`watch`", time_save, 1 + repeat) for edit in edits)
    source.write_text(text)
    with _Editor(project, name, text) as editor:
        yield from (row(edit, "preview", editor.time_preview, 1 + 2 * repeat) for edit in edits)


@contextmanager
def _watching(project, source):
    """Gives the way to time a save. Only in VS Code does `watch` report one without effect."""
    ours, theirs = pty.openpty()
    environment = project.environment | {"TERM_PROGRAM": "vscode"}
    artifact = (project.root / "build/ptx/sm_80" / source.name).with_suffix(".ptx")

    def wait_for(text):
        while text not in output.readline():
            pass

    def time_save(edit, text, count):
        time.sleep(PAUSE)
        data, start = edit.applied(text, count).encode(), time.perf_counter()
        source.write_bytes(data)
        wait_for(b"Rebuilding " + bytes(source))
        wait_for(b"built" if edit.changes_code else b"Watching")
        elapsed = time.perf_counter() - start
        assert not edit.changes_code or _has_edit(artifact.read_text(), count)
        return elapsed

    with (
        open(ours, "rb") as output,
        subprocess.Popen(
            [PTXBUILD, "watch"], cwd=project.root, env=environment, stdout=theirs
        ) as watcher,
    ):
        os.close(theirs)
        try:
            wait_for(b"Watching")
            yield time_save
        finally:
            watcher.send_signal(signal.SIGINT)


def _has_edit(ptx, count):
    number = _number(count)
    as_float = struct.pack(">f", number).hex().upper()
    return str(number) in ptx or as_float in ptx


class _Editor(Client):
    """It has one source open, and has been given all that the server works out for that."""

    def __init__(self, project, name, text):
        super().__init__(project, name)
        self._versions = itertools.count(1)
        item = {"uri": self._uri, "languageId": "cuda", "version": 0, "text": text}
        self._notify("textDocument/didOpen", textDocument=item)
        self.request("ptxbuild/preview")
        while "registers" not in self.request("textDocument/codeLens")[0]["command"]["title"]:
            time.sleep(PAUSE)

    def time_preview(self, edit, text, count):
        time.sleep(PAUSE)
        document = {"uri": self._uri, "version": next(self._versions)}
        change, start = {"text": edit.applied(text, count)}, time.perf_counter()
        self._notify("textDocument/didChange", textDocument=document, contentChanges=[change])
        preview = self.request("ptxbuild/preview", line=edit.line(text))
        elapsed = time.perf_counter() - start
        assert not preview["stale"]
        assert not edit.changes_code or _has_edit(preview["text"], count)
        return elapsed
