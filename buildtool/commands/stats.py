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
from ptxbuild.buildtool.terminal import printable, shown_path, styled, write
from ptxbuild.core.artifacts.names import display_names
from ptxbuild.core.artifacts.omissions import Gap
from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.targets import nvptx
from ptxbuild.core.targets.usage import Usage
from ptxbuild.core.workspace import find_ptxas

_FIGURES = (
    "instructions",
    "registers",
    "spills",
    "stack",
    "shared",
    "constant",
    "occupancy",
    "block",
)
_HEADINGS = ("arch", *_FIGURES, "limited by", "kernel")
_AMD_REGISTERS = ("scalar_registers", "vector_registers", "accumulator_registers")
_NAME_WIDTH = 64

_Row = tuple[str, Usage]


def run(arguments: Namespace) -> int:
    if (arguments.block_size or 0) > nvptx.MAX_THREADS:
        raise UsageError(f"a block has at most {nvptx.MAX_THREADS} threads")
    request, status = read_request(arguments), Status()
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
    omissions = [each for each in omissions if each[1].gap is not Gap.INLINE_ASSEMBLY]
    mention_omissions(omissions)
    is_incomplete = status.failed or any(each.gap.leaves_no_figures for _, each in omissions)
    return Exit.FAILURE if is_incomplete else Exit.SUCCESS


def _json(rows: list[_Row]) -> str:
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


def _table(rows: list[_Row]) -> str:
    cells = []
    for _, own in groupby(rows, key=lambda row: row[0]):
        kernels = [usage for _, usage in own]
        names = display_names((each.kernel for each in kernels), _NAME_WIDTH)
        cells += [(*_cells(each), printable(names[each.kernel])) for each in kernels]
    widths = [max(map(len, column)) for column in zip(_HEADINGS, *cells, strict=True)]

    def line(texts: tuple[str, ...]) -> str:
        columns = zip(texts, widths, _HEADINGS, strict=True)
        padded = (t.rjust(n) if heading in _FIGURES else t.ljust(n) for t, n, heading in columns)
        return "  " + "  ".join(padded).rstrip()

    lines = [styled(line(_HEADINGS), "dim", sys.stdout)]
    for index, (path, usage) in enumerate(rows):
        if index == 0 or path != rows[index - 1][0]:
            lines.append(styled(path, "bold", sys.stdout))
        lines.append(line(cells[index]))
        if remark := _remark(usage):
            lines.append(styled(f"    {remark}", "dim", sys.stdout))
    return "\n".join(lines) + "\n" if rows else "No kernels to show\n"


def _remark(usage: Usage) -> str:
    parts = [usage.registers_by_kind] if usage.amd else []
    if usage.dynamic_shared_bytes is None:
        parts.append("uses dynamic shared memory of unknown size; state it with `dynamic-shared`")
    elif usage.dynamic_shared_bytes:
        parts.append(f"{usage.dynamic_shared_bytes:,} bytes of shared memory are dynamic")
    return "; ".join([*parts, str(step)] if (step := usage.next_step) else parts)


def _cells(usage: Usage) -> list[str]:
    def figure(number: int, may_be_more: bool = False) -> str:
        return f"{number:,}{'+' * (usage.is_lower_bound or may_be_more)}"

    is_open = usage.dynamic_shared_bytes is None
    cells = [
        usage.arch,
        f"{usage.instructions:,}",
        figure(usage.registers),
        figure(usage.spill_bytes),
        figure(usage.stack_bytes, usage.is_stack_lower_bound),
        figure(usage.shared_bytes + (usage.dynamic_shared_bytes or 0), is_open),
        f"{usage.constant_bytes:,}",
    ]
    if not (occupancy := usage.occupancy):
        return [*cells, "-", "-", "-"]
    block_size = str(occupancy.block_size or "-")
    share = f"{'<=' * is_open}{occupancy.fraction:.0%}"
    return [*cells, share, block_size, occupancy.limited_by or "-"]
