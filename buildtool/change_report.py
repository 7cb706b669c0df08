"""The kernels that differ from a revision, as a table for a terminal, as Markdown and as JSON."""

import json
import sys
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from ptxbuild.buildtool.terminal import counted, printable, shown_path, styled
from ptxbuild.core.artifacts.changes import Change, Kernel, Pair
from ptxbuild.core.artifacts.names import NAME_WIDTH, display_names
from ptxbuild.core.editing.markdown import code_span

_FIGURES = ("registers", "spills", "shared", "instructions", "occupancy")
_MOST_MARKDOWN_ROWS = 200  # GitHub refuses a comment of more than 65,536 characters.


class _Row(NamedTuple):
    path: str
    name: str
    arch: str
    change: str
    figures: list[str]


def as_json(pairs: Sequence[Pair]) -> str:
    records = [
        {
            "path": shown_path(pair.latest.path),
            "arch": pair.latest.arch,
            "kernel": pair.latest.symbol,
            "change": pair.change,
            "before": pair.before and _record(pair.before),
            "after": pair.after and _record(pair.after),
        }
        for pair in pairs
    ]
    return json.dumps(records, indent=2) + "\n"


def as_table(pairs: Sequence[Pair], revision: str, uncompared: Sequence[str]) -> str:
    rows, headings = _rows(pairs, "->"), ("arch", "change", *_FIGURES, "kernel")
    cells = [(row.arch, row.change, *row.figures, printable(row.name)) for row in rows]
    widths = [max(map(len, column)) for column in zip(headings, *cells, strict=True)]

    def line(texts: Sequence[str]) -> str:
        columns = zip(texts, widths, headings, strict=True)
        padded = (t.rjust(n) if heading in _FIGURES else t.ljust(n) for t, n, heading in columns)
        return "  " + "  ".join(padded).rstrip()

    lines = [styled(line(headings), "dim", sys.stdout)] if rows else []
    for path, own in groupby(zip(rows, cells, strict=True), key=lambda each: each[0].path):
        lines += [styled(path, "bold", sys.stdout), *(line(texts) for _, texts in own)]
    lines.append(_summary(pairs, printable(revision), uncompared))
    return "\n".join(lines) + "\n"


def as_markdown(pairs: Sequence[Pair], revision: str, uncompared: Sequence[str]) -> str:
    rows = _rows(pairs, "→")
    lines = [f"**{_summary(pairs, code_span(printable(revision)), uncompared)}**"]
    if rows:
        lines += ["", f"| source | kernel | arch | change | {' | '.join(_FIGURES)} |"]
        lines.append("| --- " * 4 + "| ---: " * len(_FIGURES) + "|")
    for path, name, *rest, figures in rows[:_MOST_MARKDOWN_ROWS]:
        quoted = (code_span(printable(each)).replace("|", "\\|") for each in (path, name))
        lines.append(f"| {' | '.join([*quoted, *rest, *figures])} |")
    if left := len(rows[_MOST_MARKDOWN_ROWS:]):
        lines += ["", f"And {left:,} more."]
    if uncompared:
        paths = (code_span(printable(shown_path(each))) for each in uncompared)
        lines += ["", *(f"- Not compared: {each}" for each in paths)]
    return "\n".join(lines) + "\n"


def _summary(pairs: Sequence[Pair], revision: str, uncompared: Sequence[str]) -> str:
    counts = Counter(pair.change for pair in pairs)
    listed = ", ".join(f"{counts[each]:,} {each}" for each in Change if counts[each])
    gap = f"; {counted(len(uncompared), 'source')} could not be compared" if uncompared else ""
    if not pairs:
        return f"No kernel{' that compiles' * bool(uncompared)} differs from {revision}{gap}"
    verb = "differs" if len(pairs) == 1 else "differ"
    return f"{counted(len(pairs), 'kernel')} {verb} from {revision}: {listed}{gap}"


def _record(kernel: Kernel) -> dict[str, object]:
    usage = kernel.usage
    return {
        "path": shown_path(kernel.path),
        "registers": usage and usage.registers,
        "spill_bytes": usage and usage.spill_bytes,
        "stack_bytes": usage and usage.stack_bytes,
        "shared_bytes": usage and usage.shared_bytes,
        "instructions": kernel.instruction_count,
        "occupancy": round(usage.occupancy.fraction, 4) if usage and usage.occupancy else None,
        "is_lower_bound": bool(usage and usage.is_lower_bound),
    }


def _rows(pairs: Sequence[Pair], arrow: str) -> list[_Row]:
    names = display_names((pair.latest.symbol for pair in pairs), NAME_WIDTH)
    rows = []
    for pair in pairs:
        sides = [_figures(each) for each in (pair.before, pair.after) if each]
        figures = [f" {arrow} ".join(dict.fromkeys(each)) for each in zip(*sides, strict=True)]
        path, name = shown_path(pair.latest.path), names[pair.latest.symbol]
        rows.append(_Row(path, name, pair.latest.arch, str(pair.change), figures))
    return rows


def _figures(kernel: Kernel) -> list[str]:
    instructions = f"{kernel.instruction_count:,}"
    if (usage := kernel.usage) is None:
        return ["-", "-", "-", instructions, "-"]
    more = "+" if usage.is_lower_bound else ""
    sizes = (f"{n:,}{more}" for n in (usage.registers, usage.spill_bytes, usage.shared_bytes))
    return [*sizes, instructions, f"{usage.occupancy.fraction:.0%}" if usage.occupancy else "-"]
