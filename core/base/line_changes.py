"""Where the lines of a text have gone after edits."""

from difflib import SequenceMatcher
from itertools import count, takewhile
from operator import eq

from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.source import Lines

_MOST_COMPARED = 2000  # Lines between the first change and the last. Beyond, all count as edited.


class LineChanges:
    """The difference between two texts. Lines count from 0."""

    def __init__(self, old: Lines, new: Lines) -> None:
        self._old, self._new = old, new
        before, after = old.text.split("\n"), new.text.split("\n")
        head, tail = common_ends(before, after)
        middles = before[head : len(before) - tail], after[head : len(after) - tail]
        is_short = max(map(len, middles)) <= _MOST_COMPARED
        matches = SequenceMatcher(None, *middles).get_matching_blocks() if is_short else ()
        blocks = [
            (0, 0, head),
            *((head + was, head + now, size) for was, now, size in matches if size),
            (len(before) - tail, len(after) - tail, tail),
        ]
        self._line_count = len(after)
        self.moves: dict[int, int] = {}
        for was, now, size in blocks:
            self.moves.update(zip(range(was, was + size), count(now)))

    @property
    def edited(self) -> set[int]:
        """The lines of the new text that the old one lacks, or that follow lines that it lost."""
        new_lines = set(range(self._line_count)) - set(self.moves.values())
        after_gaps = (now for was, now in self.moves.items() if was and was - 1 not in self.moves)
        return new_lines | {line for line in after_gaps if line - 1 not in new_lines}

    def offset(self, offset: int) -> int | None:
        """Where an offset of the old text is now. None if its line was edited."""
        line, column = self._old.position(offset)
        return self._new.starts[self.moves[line]] + column if line in self.moves else None

    def span(self, span: Span) -> Span | None:
        start, end = map(self.offset, span)
        return None if start is None or end is None else Span(start, end)


def common_ends(first: list[str], second: list[str]) -> tuple[int, int]:
    """How many lines two texts share at their start, and how many more at their end."""
    head = sum(takewhile(bool, map(eq, first, second)))
    return head, sum(takewhile(bool, map(eq, reversed(first[head:]), reversed(second[head:]))))
