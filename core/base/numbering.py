"""The numbers that a compiler counts through a whole module: of labels, call sites and files."""

import re
from collections.abc import Callable, Iterator, Mapping
from enum import IntEnum
from typing import NamedTuple


class Counter(IntEnum):
    CALL_SITE = 0
    TEMPORARY = 1
    FUNCTION_BEGIN = 2
    FUNCTION_END = 3
    LONG_BRANCH = 4
    FUNCTION = 5
    FILE = 6


class Number(NamedTuple):
    counter: Counter
    value: int


class Numbering:
    """Where one notation has such numbers."""

    def __init__(self, pattern: re.Pattern[str], counter_after: Mapping[str, Counter]) -> None:
        """The pattern captures a mark and its digits, or nothing in the user's own text."""
        self.pattern = pattern
        self.counter_after = counter_after

    def numbers(self, code: str) -> Iterator[Number]:
        """Each distinct number in the code, in order of first use."""
        marks = dict.fromkeys(self.pattern.findall(code))
        return iter({Number(self.counter_after[m], int(digits)): 0 for m, digits in marks if m})

    def renumbered(self, code: str, spell: Callable[[Number], object]) -> str:
        """The code with what `spell` gives in place of each number."""

        def replaced(match: re.Match[str]) -> str:
            if (mark := match[1]) is None:
                return match[0]
            return f"{mark}{spell(Number(self.counter_after[mark], int(match[2])))}"

        return self.pattern.sub(replaced, code)
