"""One kernel's SASS after an edit, and `diff` with a warm cache, against the plain tools."""

import itertools
import re
import shutil
from pathlib import Path

from benchmarks.measuring import LLC, PTXBUILD, Row, edited, ops_text
from ptxbuild.core.config import toolkit

EXAMPLE = Path(__file__).parents[1] / "examples" / "cuda"
COUNT = 20


def sass(project):
    source, text, numbers = project.root / "ops.ll", ops_text(), itertools.count()
    before_edit = edited(text, "HERE").partition("HERE")[0]
    kernel = re.findall(r"(?m)^define .*?@([\w$]+)\(", before_edit)[-1]
    source.write_text(text)
    project.run(PTXBUILD, "build")
    whole = project.time(*assembling("build/ptx/sm_80/ops.ptx"), repeat=1)
    whole += project.time(toolkit.nvdisasm_path(), "-c", "-lrm", "count", "cubin", repeat=1)
    command = PTXBUILD, "show", "ops.ll", "--view=sass", f"--kernel={kernel}"
    again = project.time(*command, before=lambda: source.write_text(edited(text, next(numbers))))
    yield Row("SASS of the edited kernel of `ops.ll`", again, "`ptxas` and `nvdisasm`", whole)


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
