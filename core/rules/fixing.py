"""Chooses the fixes that can be applied together and unasked."""

from bisect import bisect_left, insort
from collections.abc import Iterable

from ptxbuild.core.base.diagnostics import Diagnostic
from ptxbuild.core.base.edits import Edit


def safe_edits(diagnostics: Iterable[Diagnostic]) -> list[Edit]:
    """The edits of the fixes that keep the meaning.

    A fix goes in whole or not at all. One that would overlap another is left for next time.
    """
    chosen: list[Edit] = []
    for diagnostic in diagnostics:
        fix = next((fix for fix in diagnostic.fixes if fix.keeps_meaning), None)
        places = [(edit, bisect_left(chosen, edit)) for edit in (fix.edits if fix else ())]
        new = [(edit, place) for edit, place in places if edit not in chosen[place : place + 1]]
        if not any(
            _overlap(edit, other) for edit, at in new for other in chosen[max(at - 1, 0) : at + 1]
        ):
            for edit, _ in new:
                insort(chosen, edit)
    return chosen


def _overlap(one: Edit, other: Edit) -> bool:
    return one.start < other.end and other.start < one.end
