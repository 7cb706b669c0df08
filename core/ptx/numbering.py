"""The numbers that a compiler counts through a whole module: of labels, call sites and files."""

import re
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from ptxbuild.core.base.fingerprints import digest

ASSEMBLY_BEGIN, ASSEMBLY_END = "// begin inline asm", "// end inline asm"


class Counter(IntEnum):
    CALL_SITE = 0
    TEMPORARY = 1
    FUNCTION_BEGIN = 2
    FUNCTION_END = 3
    FUNCTION = 4
    FILE = 5


class Number(NamedTuple):
    counter: Counter
    value: int


_LOCATION = re.compile(r"\t\.loc\t.*")
_COUNTER_AFTER = {
    "$L__BB": Counter.FUNCTION,
    "__local_depot": Counter.FUNCTION,
    "// callseq ": Counter.CALL_SITE,
    "\tprototype_": Counter.CALL_SITE,
    "), prototype_": Counter.CALL_SITE,
    "$L__tmp": Counter.TEMPORARY,
    "$L__func_begin": Counter.FUNCTION_BEGIN,
    "$L__func_end": Counter.FUNCTION_END,
    "\t.loc\t": Counter.FILE,
}
# Inline assembly is the user's text, and is passed over. A symbol may be called `prototype_0`.
_NUMBER = re.compile(
    rf"(?=[/$_)\t])(?:{ASSEMBLY_BEGIN}(?s:.*?)(?:{ASSEMBLY_END}|\Z)"
    r"|(\$L__(?:BB|tmp|func_begin|func_end)|__local_depot(?<![\w$]__local_depot)|// callseq "
    r"|\t\.loc\t|\tprototype_(?=\d+ : \.callprototype)|\), prototype_(?=\d+;))(\d{1,9})(?!\d))"
)


def numbers(code: str) -> Iterator[Number]:
    """Each distinct number in the code, in order of first use."""
    marks = dict.fromkeys(_NUMBER.findall(code))
    return iter({Number(_COUNTER_AFTER[mark], int(digits)): 0 for mark, digits in marks if mark})


@lru_cache(maxsize=2048)
def code_key(code: str) -> str:
    """A digest of a function's code that edits elsewhere in its source leave the same."""
    order: dict[Number, int] = {}
    return digest(renumbered(_LOCATION.sub("", code), lambda e: order.setdefault(e, len(order))))


def renumbered(code: str, spell: Callable[[Number], object]) -> str:
    """The code with what `spell` gives in place of each number."""

    def replaced(match: re.Match[str]) -> str:
        if (mark := match[1]) is None:
            return match[0]
        return f"{mark}{spell(Number(_COUNTER_AFTER[mark], int(match[2])))}"

    return _NUMBER.sub(replaced, code)
