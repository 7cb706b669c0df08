"""The language server, timed from the client's side, against `llvm-as` and `llc`."""

import os
import random
import re
import statistics
import time

from benchmarks.client import Client
from benchmarks.measuring import CLANG, LLC, WORKLOADS, Row, middle_return, ops_text, repeated

VISIBLE_LINES = 60


def server(project):
    yield from _rows(project, "`ops.ll`", ops_text(), repeat=5)


def server_on_huge_module(project):
    yield from _rows(project, "`ops.ll` ten times over", repeated(ops_text(), 10), repeat=1)


def optimized_module(project):
    project.run(*CLANG, "-Xclang", "-disable-llvm-passes", WORKLOADS / "ops.cu")
    (project.root / "ptxbuild.toml").write_text("optimize-ir = true\n")
    peer = project.time("sh", "-c", f"opt-22 -O2 ops.ll | {' '.join(LLC)}", repeat=3)
    yield _at_cursor(project, "`ops.ll` unoptimised, with `optimize-ir`", "`opt`, `llc`", peer)


def debug_module(project):
    project.run(*CLANG, "-g", "--cuda-noopt-device-debug", WORKLOADS / "ops.cu")
    peer = project.time(*LLC, "ops.ll", repeat=3)
    yield _at_cursor(project, "`ops.ll` with full debug information", "`llc-22`", peer)


BENCHMARKS = server, server_on_huge_module, optimized_module, debug_module


def _at_cursor(project, name, *peer):
    with IrClient(project, (project.root / "ops.ll").read_text()) as client:
        client.time_opening()
        client.request("ptxbuild/preview")
        seconds = client.time_previews(line=client.edited_line)
    return Row(f"{name}, an edit to its kernel's preview", seconds, *peer)


def _rows(project, name, text, repeat):
    (project.root / "ops.ll").write_text(text)
    as_peer = "`llvm-as-22`", project.time("llvm-as-22", "ops.ll", "-o", os.devnull)
    llc_peer = "`llc-22`", project.time(*LLC, "ops.ll", repeat=repeat)

    openings, waits = [], {"hover": [], "definition": [], "completion": []}
    for _ in range(repeat):
        project.make_cold()
        with IrClient(project, text) as client:
            openings.append(client.time_opening())
            client.time_requests_while_compiling(waits)
    yield Row(f"{name}, opening to the visible hints, cold", statistics.median(openings), *llc_peer)
    for feature, seconds in waits.items():
        slow = statistics.quantiles(seconds, n=20)[-1]
        yield Row(f"{name}, {feature} while compiling, 95th percentile", slow, *as_peer)

    with IrClient(project, text) as client:
        client.time_opening()
        client.request("ptxbuild/preview")
        diagnostics = [client.time_diagnostics() for _ in range(15)]
        whole, part = client.time_previews(), client.time_previews(line=client.edited_line)
        client.request("ptxbuild/preview", view="ptx")
        amid = client.time_previews(line=client.edited_line, view="ptx", keepOthers=True)
    yield Row(f"{name}, an edit to its diagnostics", statistics.median(diagnostics), *as_peer)
    yield Row(f"{name}, an edit to its kernel's preview", part, *llc_peer)
    yield Row(f"{name}, an edit to the whole preview", whole, *llc_peer)
    yield Row(f"{name}, an edit to the side view, with `keepOthers`", amid, *llc_peer)


class IrClient(Client):
    """An editor with `ops.ll` open."""

    def __init__(self, project, text):
        super().__init__(project, "ops.ll")
        self._text = text
        self._version = 0
        self.edited_line = text.count("\n", 0, middle_return(text))

    def time_opening(self):
        item = {"uri": self._uri, "languageId": "llvm", "version": 0, "text": self._text}
        visible = _lines(self.edited_line - VISIBLE_LINES, self.edited_line)
        start = time.perf_counter()
        self._notify("textDocument/didOpen", textDocument=item)
        assert self.request("textDocument/inlayHint", range=visible)
        return time.perf_counter() - start

    def time_requests_while_compiling(self, waits):
        """At values all over the file, for as long as the first preview takes."""
        lines = self._text.split("\n")
        uses = [
            number for number, line in enumerate(lines) if re.match(r"  %.* = add .*, %\d+$", line)
        ]
        chance = random.Random(len(waits["hover"]))
        compiling = self._send("ptxbuild/preview", textDocument={"uri": self._uri})
        while compiling not in self._answered:
            for feature, seconds in waits.items():
                line = chance.choice(uses)
                position = {"line": line, "character": lines[line].rindex("%") + 1}
                time.sleep(0.01)
                start = time.perf_counter()
                assert self.request(f"textDocument/{feature}", position=position)
                seconds.append(time.perf_counter() - start)

    def time_diagnostics(self):
        start = self._edit()
        while self._receive().get("params", {}).get("version") != self._version:
            pass
        return time.perf_counter() - start

    def time_previews(self, **params):
        return statistics.median(self._time_preview(params) for _ in range(15))

    def _time_preview(self, params):
        start = self._edit()
        preview = self.request("ptxbuild/preview", **params)
        elapsed = time.perf_counter() - start
        assert not preview["stale"]
        stored = 1_000_000 + self._version
        assert str(stored) in preview["text"] or hex(stored) in preview["text"]  # AMD's is hex.
        return elapsed

    def _edit(self):
        """Adds or changes a line in one kernel, at the pace of typing. Returns when it was sent."""
        time.sleep(0.15)
        replaced = _lines(self.edited_line, self.edited_line + bool(self._version))
        self._version += 1
        line = f"  store volatile i32 {1_000_000 + self._version}, ptr addrspace(1) null\n"
        start = time.perf_counter()
        self._notify(
            "textDocument/didChange",
            textDocument={"uri": self._uri, "version": self._version},
            contentChanges=[{"range": replaced, "text": line}],
        )
        return start


def _lines(start, end):
    return {"start": {"line": start, "character": 0}, "end": {"line": end, "character": 0}}
