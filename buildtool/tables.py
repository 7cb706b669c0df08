"""The tables of kernels that `stats` and `diff` print."""

import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from ptxbuild.buildtool.terminal import is_interactive, printable, styled
from ptxbuild.core.targets.usage import Usage

_WORDS = ("arch", "change", "limited by", "kernel")  # The other columns hold numbers.
_SHORT_HEADINGS = {"instructions": "instr", "registers": "regs", "occupancy": "occup"}


class Row(NamedTuple):
    path: str
    cells: Mapping[str, str]  # By heading.
    remark: str = ""


def figure_cells(usage: Usage) -> dict[str, str]:
    """A kernel's figures by their headings, without those that are not known."""

    def figure(number: int, may_be_more: bool = False) -> str:
        return f"{number:,}+" if usage.is_lower_bound or may_be_more else f"{number:,}"

    is_open = usage.dynamic_shared_bytes is None
    cells = {
        "instructions": f"{usage.instructions:,}",
        "registers": figure(usage.registers),
        "spills": figure(usage.spill_bytes),
        "stack": figure(usage.stack_bytes, usage.is_stack_lower_bound),
        "shared": figure(usage.shared_bytes + (usage.dynamic_shared_bytes or 0), is_open),
        "constant": f"{usage.constant_bytes:,}",
    }
    if occupancy := usage.occupancy:
        cells["occupancy"] = f"{'<=' if is_open else ''}{occupancy.fraction:.0%}"
        cells["block"] = str(occupancy.block_size or "-")
        cells["limited by"] = occupancy.limited_by or "-"
    return cells


def table(headings: Sequence[str], rows: Sequence[Row]) -> Iterator[str]:
    """The lines of a table, with each path above its rows. No rows give no lines.

    On a narrow terminal, headings are shortened, and then the last cell goes above its row.
    """
    room = shutil.get_terminal_size().columns if is_interactive(sys.stdout) else sys.maxsize
    titles = {each: each for each in headings}
    if _total(_widths(titles, rows)) > room:
        titles = {each: _SHORT_HEADINGS.get(each, each) for each in headings}
    widths = _widths(titles, rows)
    if is_stacked := _total(widths) > room:
        widths.popitem()

    def line(cells: Mapping[str, str]) -> str:
        padded = (f"{cells.get(h, '-'):{'<' if h in _WORDS else '>'}{widths[h]}}" for h in widths)
        return printable("  " + "  ".join(padded).rstrip())

    if rows:
        yield styled(line(titles), "dim", sys.stdout)
    for path, own in groupby(rows, key=lambda row: row.path):
        yield styled(path, "bold", sys.stdout)
        for row in own:
            if is_stacked:
                yield styled(f"  {row.cells[headings[-1]]}", "cyan", sys.stdout)
            yield line(row.cells)
            if row.remark:
                yield styled(f"    {row.remark}", "dim", sys.stdout)


def _widths(titles: Mapping[str, str], rows: Sequence[Row]) -> dict[str, int]:
    return {
        heading: max(map(len, [title, *(row.cells.get(heading, "-") for row in rows)]))
        for heading, title in titles.items()
    }


def _total(widths: Mapping[str, int]) -> int:
    return sum(2 + each for each in widths.values())
