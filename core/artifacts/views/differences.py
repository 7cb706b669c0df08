"""Compares two views line by line. Comments and renumbering are no difference."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from enum import StrEnum
from itertools import groupby
from typing import NamedTuple

from ptxbuild.core.artifacts.sameness import NUMBERED, comparable_lines, stem, without_file_names
from ptxbuild.core.artifacts.views.view import Line, View

_CONTEXT = 3
_MOST_PAIRS = 4_000_000  # Beyond that, the commonest lines cannot start a match.


class Sign(StrEnum):
    KEPT = " "
    REMOVED = "-"
    ADDED = "+"


class Row(NamedTuple):
    """A line of the earlier view if it was removed, and else one of the later."""

    sign: Sign
    line: Line


class Hunk(NamedTuple):
    """Changed lines with a few around them."""

    function: str | None
    before_start: int  # Both count the function's lines of code, from 0.
    after_start: int
    rows: Sequence[Row]


class _Code(NamedTuple):
    line: Line
    comparable: str


def compare(before: View | None, after: View | None) -> list[Hunk]:
    """The differences, function by function. None stands for a view with nothing in it."""
    old, new = _by_function(before), _by_function(after)
    names = {**_symbols(before), **_symbols(after)}
    return [
        hunk
        for key in {**new, **old}
        for hunk in _hunks(names.get(key), list(_rows(old.get(key, []), new.get(key, []))))
    ]


def _symbols(view: View | None) -> dict[str, str]:
    functions = (each.function for each in view.sections) if view else ()
    return {without_file_names(each): each for each in functions if each}


def _by_function(view: View | None) -> dict[str, list[_Code]]:
    grouped: dict[str, list[_Code]] = {}
    if view is None:
        return grouped
    for function, lines in view.sections:
        texts = comparable_lines("\n".join(line.text for line in lines), view.comment)
        code = (_Code(line, text) for line, text in zip(lines, texts, strict=False) if text)
        grouped.setdefault(without_file_names(function or ""), []).extend(code)
    return grouped


def _rows(old: Sequence[_Code], new: Sequence[_Code]) -> Iterator[Row]:
    if [each.comparable for each in old] == [each.comparable for each in new]:
        return
    is_large = len(old) * len(new) > _MOST_PAIRS
    matcher = SequenceMatcher(None, _shapes(old), _shapes(new), autojunk=is_large)
    renaming, old_end, new_end = _Renaming(), 0, 0
    blocks = matcher.get_matching_blocks()
    pairs = ((a + step, b + step) for a, b, size in blocks for step in range(size))
    kept = [(a, b) for a, b in pairs if renaming.allows(old[a].comparable, new[b].comparable)]
    for a, b in [*kept, (len(old), len(new))]:
        yield from (Row(Sign.REMOVED, each.line) for each in old[old_end:a])
        yield from (Row(Sign.ADDED, each.line) for each in new[new_end:b])
        yield from (Row(Sign.KEPT, each.line) for each in new[b : b + 1])
        old_end, new_end = a + 1, b + 1


def _shapes(code: Sequence[_Code]) -> list[str]:
    return [NUMBERED.sub(lambda name: stem(name[0]), each.comparable) for each in code]


class _Renaming:
    """Which number of one version stands for which of the other, as their lines are paired."""

    def __init__(self) -> None:
        self._forward: dict[str, str] = {}
        self._backward: dict[str, str] = {}

    def allows(self, old: str, new: str) -> bool:
        """Whether two lines of one shape fit the pairs before them. If so, they count from now."""
        pairs = list(zip(NUMBERED.findall(old), NUMBERED.findall(new), strict=False))
        if any(self._forward.get(a, b) != b or self._backward.get(b, a) != a for a, b in pairs):
            return False
        self._forward.update(pairs)
        self._backward.update((b, a) for a, b in pairs)
        return True


def _hunks(function: str | None, rows: Sequence[Row]) -> Iterator[Hunk]:
    changed = (number for number, row in enumerate(rows) if row.sign is not Sign.KEPT)
    near = {n for number in changed for n in range(number - _CONTEXT, number + _CONTEXT + 1)}
    before = after = 0
    for is_near, group in groupby(enumerate(rows), key=lambda each: each[0] in near):
        own = [row for _, row in group]
        if is_near:
            yield Hunk(function, before, after, own)
        before += sum(row.sign is not Sign.ADDED for row in own)
        after += sum(row.sign is not Sign.REMOVED for row in own)
