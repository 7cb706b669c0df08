"""The kernels that differ from a revision, as a table for a terminal, as Markdown and as JSON."""

import json
from collections import Counter
from collections.abc import Sequence

from ptxbuild.buildtool.tables import Row, figure_cells, table
from ptxbuild.buildtool.terminal import counted, printable, shown_path
from ptxbuild.core.artifacts.kernel_pairs import Change, KernelVersion, Pair
from ptxbuild.core.artifacts.names import NAME_WIDTH, display_names
from ptxbuild.core.base.paths import relative_path
from ptxbuild.core.editing.markdown import code_span

_FIGURES = ("registers", "spills", "shared", "instructions", "occupancy")
_MAX_MARKDOWN_ROWS = 200  # GitHub refuses a comment of more than 65,536 characters.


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
    rows = [row._replace(path=shown_path(row.path)) for row in _rows(pairs, "->")]
    lines = table(("arch", "change", *_FIGURES, "kernel"), rows)
    return "\n".join([*lines, _summary(pairs, printable(revision), uncompared)]) + "\n"


def as_markdown(pairs: Sequence[Pair], revision: str, uncompared: Sequence[str], top: str) -> str:
    """The report for a pull request, whose readers know paths from the repository's `top`."""

    def source(path: str) -> str:
        return code_span(printable(relative_path(path, top)))

    lines = [f"**{_summary(pairs, code_span(printable(revision)), uncompared)}**"]
    if rows := _rows(pairs, "→"):
        lines += ["", f"| source | kernel | arch | change | {' | '.join(_FIGURES)} |"]
        lines.append("| --- " * 4 + "| ---: " * len(_FIGURES) + "|")
    for path, cells, _ in rows[:_MAX_MARKDOWN_ROWS]:
        texts = [source(path), code_span(printable(cells["kernel"]))]
        texts += (cells[each] for each in ("arch", "change", *_FIGURES))
        lines.append("| " + " | ".join(each.replace("|", "\\|") for each in texts) + " |")
    if left := len(rows[_MAX_MARKDOWN_ROWS:]):
        lines += ["", f"And {left:,} more."]
    if uncompared:
        lines += ["", *(f"- Not compared: {source(each)}" for each in uncompared)]
    return "\n".join(lines) + "\n"


def _summary(pairs: Sequence[Pair], revision: str, uncompared: Sequence[str]) -> str:
    counts = Counter(pair.change for pair in pairs)
    listed = ", ".join(f"{counts[each]:,} {each}" for each in Change if counts[each])
    gap = f"; {counted(len(uncompared), 'source')} could not be compared" if uncompared else ""
    if not pairs:
        return f"No kernel{' that compiles' if uncompared else ''} differs from {revision}{gap}"
    verb = "differs" if len(pairs) == 1 else "differ"
    return f"{counted(len(pairs), 'kernel')} {verb} from {revision}: {listed}{gap}"


def _record(kernel: KernelVersion) -> dict[str, object]:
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


def _rows(pairs: Sequence[Pair], arrow: str) -> list[Row]:
    latest = [pair.latest for pair in pairs]
    names = {  # A library may give one kernel another symbol on each GPU.
        arch: display_names((each.symbol for each in latest if each.arch == arch), NAME_WIDTH)
        for arch in {each.arch for each in latest}
    }
    rows = []
    for pair in pairs:
        sides = [_figures(each) for each in (pair.before, pair.after) if each]
        cells = {
            heading: f" {arrow} ".join(dict.fromkeys(side.get(heading, "-") for side in sides))
            for heading in _FIGURES
        }
        cells.update(kernel=names[pair.latest.arch][pair.latest.symbol], arch=pair.latest.arch)
        rows.append(Row(pair.latest.path, cells | {"change": str(pair.change)}))
    return rows


def _figures(kernel: KernelVersion) -> dict[str, str]:
    if kernel.usage:
        return figure_cells(kernel.usage)
    return {"instructions": f"{kernel.instruction_count:,}"}
