"""A kernel's SASS after an edit, and `diff` with a warm cache, against the plain tools."""

import shutil
import statistics
import time
from pathlib import Path

from benchmarks.measuring import LLC, PTXBUILD, Row, edited, ops_text
from benchmarks.serving import IrClient
from ptxbuild.core.config import toolkit

EXAMPLE = Path(__file__).parents[1] / "examples" / "cuda"
COUNT = 20


def sass(project):
    (project.root / "ops.ll").write_text(text := ops_text())
    project.run(*LLC[:-1], "ops.ptx", "ops.ll")
    whole = project.time(*assembling("ops.ptx"), repeat=1)
    whole += project.time(toolkit.nvdisasm_path(), "-c", "-lrm", "count", "cubin", repeat=1)
    with SassClient(project, text) as client:
        client.time_opening()
        again = statistics.median(client.time_edits(7))
    yield Row("`ops.ll`, an edit to its kernel's SASS", again, "`ptxas` and `nvdisasm`", whole)


class SassClient(IrClient):
    def time_edits(self, count):
        """It asks as the plugins do: for the edited kernel amid the others, and then for all."""
        for _ in range(count):
            before = self.request("ptxbuild/preview", view="sass")
            start = self._edit()
            after = self.request(
                "ptxbuild/preview", view="sass", line=self.edited_line, keepOthers=True
            )
            yield time.perf_counter() - start
            assert not after["stale"]
            assert after["text"] != before["text"]


def diff_ir(project):
    source, both = project.root / "ops.ll", 0
    for text in (ops_text(), edited(ops_text(), 1)):
        source.write_text(text)
        both += project.run(*LLC[:-1], "ops.ptx", "ops.ll") + project.run(*assembling("ops.ptx"))
        (project.root / "ops.ptx").unlink()
        commit(project, "ops.ll")
    work = "`diff` on `ops.ll`, one kernel edited, cache warm"
    yield Row(work, warm_diff(project), "`llc` and `ptxas` on both", both)


def diff_cuda(project):
    shutil.copytree(EXAMPLE / "include", project.root / "include")
    (project.root / "ptxbuild.toml").write_text(
        'arch = ["sm_80"]\ncuda = { include = ["include"], define = { BLOCK_SIZE = 256 } }\n'
    )
    nvcc = toolkit.nvcc_path(), "-cubin", "-arch=sm_80", "-Iinclude", "-DBLOCK_SIZE=256"
    text, both = (EXAMPLE / "dot.cu").read_text(), 0
    for last_name in ("old", "new"):
        for number, name in enumerate([*range(COUNT - 1), last_name]):
            (project.root / f"k{number}.cu").write_text(text.replace(" dot(", f" dot_{name}("))
            both += project.run(*nvcc, f"k{number}.cu", "-o", "cubin")
        commit(project, "include", "ptxbuild.toml", "*.cu")
    work = f"`diff` on {COUNT} `.cu` files, one edited, cache warm"
    yield Row(work, warm_diff(project), "`nvcc -cubin` on both", both)


def assembling(ptx):
    return toolkit.ptxas_path(), "-arch=sm_80", ptx, "-o", "cubin"


def commit(project, *paths):
    project.run("git", "add", *paths)
    project.run("git", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m", "A")


def warm_diff(project):
    project.run(PTXBUILD, "diff", "HEAD~")
    return project.time(PTXBUILD, "diff", "HEAD~")


BENCHMARKS = (sass, diff_ir, diff_cuda)
