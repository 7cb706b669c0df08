"""Compares two views line by line. Comments and renumbering are no difference."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from enum import StrEnum
from itertools import groupby
from typing import NamedTuple

from ptxbuild.core.artifacts.sameness import NUMBERED, comparable_lines, stem, without_file_names
from ptxbuild.core.artifacts.views.block_text import LOOP_RAIL
from ptxbuild.core.artifacts.views.view import Line, Section, View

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


def side_by_side(before: View, after: View) -> tuple[View, View]:
    """Both views as bare code, for a plain diff: the earlier takes the numbers of the later."""
    old, new = _by_function(before), _by_function(after)
    names = {**_symbols(before), **_symbols(after)}
    left, right = [], []
    for key in sorted({**new, **old}, key=bool):  # What lies between functions comes first.
        name, earlier, later = names.get(key), old.get(key, []), new.get(key, [])
        kept, renaming = _pairs(earlier, later)
        twins = {a: _bare(later[b]).text for a, b in kept}
        renamed = [
            Line(twins.get(number) or renaming.applied(_bare(code).text), code.line.source)
            for number, code in enumerate(earlier)
        ]
        heading = [Line(""), Line(f"{after.comment} {key}")] if name else []
        left += [Section(name, [*heading, *renamed])] if earlier else []
        right += [Section(name, [*heading, *map(_bare, later)])] if later else []
    return before._replace(sections=left, graphs=()), after._replace(sections=right, graphs=())


def _bare(code: _Code) -> Line:
    text, blanks = code.line.text, f" \t{LOOP_RAIL}"
    margin = text[: len(text) - len(text.lstrip(blanks))]
    return Line(margin.expandtabs(4) + code.comparable.lstrip(blanks), code.line.source)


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
    (kept, _), old_end, new_end = _pairs(old, new), 0, 0
    for a, b in [*kept, (len(old), len(new))]:
        yield from (Row(Sign.REMOVED, each.line) for each in old[old_end:a])
        yield from (Row(Sign.ADDED, each.line) for each in new[new_end:b])
        yield from (Row(Sign.KEPT, each.line) for each in new[b : b + 1])
        old_end, new_end = a + 1, b + 1


def _pairs(old: Sequence[_Code], new: Sequence[_Code]) -> tuple[list[tuple[int, int]], "_Renaming"]:
    """The lines that are the same in both versions but for their numbers."""
    renaming = _Renaming()
    if [each.comparable for each in old] == [each.comparable for each in new]:
        return [(number, number) for number in range(len(old))], renaming
    is_large = len(old) * len(new) > _MOST_PAIRS
    blocks = SequenceMatcher(None, _shapes(old), _shapes(new), is_large).get_matching_blocks()
    pairs = ((a + step, b + step) for a, b, size in blocks for step in range(size))
    kept = [(a, b) for a, b in pairs if renaming.allows(old[a].comparable, new[b].comparable)]
    return kept, renaming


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

    def applied(self, old: str) -> str:
        """A line with the later numbers. One that now stands for something else ends in `_old`."""

        def renamed(name: re.Match[str]) -> str:
            return self._forward.get(name[0]) or name[0] + "_old" * (name[0] in self._backward)

        return NUMBERED.sub(renamed, old)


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
