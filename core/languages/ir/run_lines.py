"""The `; RUN: llc` line with which a test of LLVM's says how it is compiled."""

import re
from typing import NamedTuple

from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.outline import Outline

# The command may go on after a backslash, and ends at a pipe or at the next command.
_RUN_LINE = re.compile(r"RUN:[ \t]*(?:not )?llc\b((?:\\\n[^\n]*?RUN:|(?!&&)[^\n|;])*)")
_OPTION = re.compile(
    r"(?<!\S)--?(?:(?P<known>march|mtriple|mcpu|mattr|O)[= ]?"
    r"""(?P<quote>["']?)(?P<value>[\w+,.:-]*)(?P=quote)(?!\S)"""
    r"|(?P<other>[a-zA-Z][\w-]*)\S*)"
)
# These shape no code: they check it, report on it, or say where and in which form it goes.
_HARMLESS = re.compile(
    r"o|filetype|asm-verbose|show-mc-\S+|verify-\S+|debug(?:-only|-pass)?|stats|time-passes"
    r"|print-\S+|pass-remarks\S*|opaque-pointers"
)
_ALREADY_SO = re.compile(r"--?(?:global|fast)-isel=(?:0|false)")
_OPT_LEVELS = ("0", "1", "2", "3")


class RunLine(NamedTuple):
    """The options of the first such line. Empty or None stands for one that is not given."""

    triple: str = ""
    march: str = ""
    cpu: str = ""
    features: str = ""
    opt_level: int | None = None
    triple_span: Span | None = None
    others: tuple[Span, ...] = ()  # Options that may change llc's code, and that we cannot pass on.


@fact
def read_run_line(outline: Outline) -> RunLine:
    text = outline.text if outline.holds("RUN:") else ""
    commented = (
        each
        for each in _RUN_LINE.finditer(text)
        if text[text.rfind("\n", 0, each.start()) + 1 : each.start()].lstrip().startswith(";")
    )
    if (run := next(commented, None)) is None:
        return RunLine()
    values, spans, others = {}, {}, []
    features: list[str] = []
    for option in _OPTION.finditer(text, *run.span(1)):
        name = option["known"]
        if name == "mattr":  # These add up.
            features += filter(None, [option["value"]])
        elif name and (name != "O" or option["value"] in _OPT_LEVELS):
            values[name], spans[name] = option["value"], Span(*option.span())
        elif not (_HARMLESS.fullmatch(option["other"] or "") or _ALREADY_SO.fullmatch(option[0])):
            others.append(Span(*option.span()))
    triple, march, cpu = (values.get(name, "") for name in ("mtriple", "march", "mcpu"))
    triple = triple and "-".join(part or "unknown" for part in triple.split("-"))  # As llc does.
    level = int(values["O"]) if "O" in values else None
    span = spans.get("mtriple")
    return RunLine(triple, march, cpu, ",".join(features), level, span, tuple(others))
