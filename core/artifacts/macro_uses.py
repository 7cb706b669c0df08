"""Merges the hints on kernels that one macro defines, as those of a template's are merged."""

import re
from collections import defaultdict
from collections.abc import Sequence

from ptxbuild.core.base.diagnostics import Diagnostic, Related

# At the start of a line, it is outside any function. nvcc gives all of its code that line.
_USE = re.compile(r"^([A-Z_][A-Z0-9_]*)[ \t]*\(", re.MULTILINE)
_MAX_RELATED = 3


def merged_by_macro(diagnostics: Sequence[Diagnostic], text: str) -> list[Diagnostic]:
    """The diagnostics, with only the costliest hint of a rule on the uses of each macro."""
    kept, by_macro = [], defaultdict[tuple[str, str], list[Diagnostic]](list)
    for each in diagnostics:
        line_start = text.rfind("\n", 0, each.span.start) + 1 if each.cost else 0
        if each.cost and not each.path and (use := _USE.match(text, line_start)):
            by_macro[use[1], each.rule].append(each)
        else:
            kept.append(each)
    for (macro, _), hints in by_macro.items():
        worst, *others = sorted(hints, key=lambda each: -each.cost)
        if others:
            note = f"another of the {len(hints)} uses of `{macro}` that have this"
            related = (*worst.related, *(Related(note, e.span) for e in others[:_MAX_RELATED]))
            worst = worst._replace(message=f"in `{macro}`, {worst.message}", related=related)
        kept.append(worst)
    return kept
