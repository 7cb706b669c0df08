"""`ptxbuild stats`: shows what each kernel uses of a GPU."""

import json
import sys
from argparse import Namespace
from contextlib import closing
from itertools import groupby

from ptxbuild.buildtool.batch import Batch
from ptxbuild.buildtool.exits import Exit, UsageError
from ptxbuild.buildtool.inspecting import check_request, mention_omissions
from ptxbuild.buildtool.report import print_diagnostics
from ptxbuild.buildtool.request import read_request
from ptxbuild.buildtool.status import Status
from ptxbuild.buildtool.tables import Row, figure_cells, table
from ptxbuild.buildtool.terminal import shown_path, write
from ptxbuild.core.artifacts.names import NAME_WIDTH, display_names
from ptxbuild.core.artifacts.omissions import Gap
from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.targets import nvptx
from ptxbuild.core.targets.usage import Usage
from ptxbuild.core.workspace import find_ptxas

_FIGURES = ("instructions", "registers", "spills", "stack", "shared", "constant", "occupancy")
_HEADINGS = ("arch", *_FIGURES, "block", "limited by", "kernel")
_AMD_REGISTERS = ("scalar_registers", "vector_registers", "accumulator_registers")

_Kernel = tuple[str, Usage]  # With its source.


def run(arguments: Namespace) -> int:
    if (arguments.block_size or 0) > nvptx.MAX_THREADS:
        raise UsageError(f"a block has at most {nvptx.MAX_THREADS} threads")
    request, status = read_request(arguments)._replace(follows_threads=False), Status()
    with closing(Batch(request)) as batch:
        results = check_request(request, find_ptxas(), batch, status)
    results.sort(key=lambda each: each.task.path)
    rows = [
        (shown_path(result.task.path), usage.launched_with(arguments.block_size))
        for result in results
        for usage in result.outcome.kernels
    ]
    write(_json(rows) if arguments.output_format == "json" else _table(rows), sys.stdout)

    for result in (each for each in results if each.outcome.is_for_gpu):
        errors = [each for each in result.outcome.diagnostics if each.severity is Severity.ERROR]
        status.failed += len(errors)
        print_diagnostics(result.source, errors)
    omissions = [(each.task, omission) for each in results for omission in each.outcome.omissions]
    omissions = [each for each in omissions if each[1].gap is not Gap.AMD_ASSEMBLY]
    mention_omissions(omissions)
    is_incomplete = status.failed or any(each.gap.leaves_no_figures for _, each in omissions)
    return Exit.FAILURE if is_incomplete else Exit.SUCCESS


def _json(rows: list[_Kernel]) -> str:
    def record(path: str, usage: Usage) -> dict[str, object]:
        occupancy, step = usage.occupancy, usage.next_step
        fields = usage._asdict()
        amd = fields.pop("amd")
        return {
            "path": path,
            **fields,
            **{kind: getattr(amd, kind) for kind in _AMD_REGISTERS if amd},
            "occupancy": occupancy and round(occupancy.fraction, 4),
            "block_size": occupancy and occupancy.block_size,
            "limited_by": occupancy and occupancy.limited_by,
            "next_step": step and str(step),
        }

    return json.dumps([record(*row) for row in rows], indent=2) + "\n"


def _table(kernels: list[_Kernel]) -> str:
    rows = []
    for (path, _), own in groupby(kernels, key=lambda each: (each[0], each[1].arch)):
        usages = [usage for _, usage in own]
        names = display_names((each.kernel for each in usages), NAME_WIDTH)
        for each in usages:
            cells = {"arch": each.arch, "kernel": names[each.kernel], **figure_cells(each)}
            rows.append(Row(path, cells, _remark(each)))
    return "".join(f"{line}\n" for line in table(_HEADINGS, rows)) or "No kernels to show\n"


def _remark(usage: Usage) -> str:
    parts = [usage.registers_by_kind] if usage.amd else []
    if usage.dynamic_shared_bytes is None:
        parts.append("uses dynamic shared memory of unknown size; state it with `dynamic-shared`")
    elif usage.dynamic_shared_bytes:
        parts.append(f"{usage.dynamic_shared_bytes:,} bytes of shared memory are dynamic")
    return "; ".join([*parts, str(step)] if (step := usage.next_step) else parts)
