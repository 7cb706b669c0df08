"""The tokens of C++ as it is written, for the few constructs that we read."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ptxbuild.core.cpp.lexing import LITERAL_OR_WORD

OPENERS, CLOSERS = frozenset("([{"), frozenset(")]}")

_TOKEN = re.compile(
    rf"""//(?>(?:\\\n|.)*) | /\*(?s:.*?)(?:\*/|\Z) | \\\n
      | (?P<token>
            {LITERAL_OR_WORD}
          | <<\ ?< | >>\ ?> | <<=? | >>=? | [-+*/%&|^!=<>]= | && | \|\| | \+\+ | -- | -> | ::
          | \#\# | \.\.\. | \n | \S
        )""",
    re.VERBOSE,
)


class Token(NamedTuple):
    text: str
    start: int


def tokenize(text: str) -> list[Token]:
    """All but comments. The end of a line is a token, unless a backslash joins it to the next."""
    return [Token(each["token"], each.start()) for each in _TOKEN.finditer(text) if each["token"]]


def word_at(words: Sequence[str], index: int) -> str:
    """The word there, or an empty one outside the list, so looking around needs no bounds check."""
    return words[index] if 0 <= index < len(words) else ""


def closing_index(words: Sequence[str], opening: int) -> int:
    """Where the bracket at `opening` closes, or the length of the list if it never does."""
    depth = 0
    for index in range(opening, len(words)):
        depth += (words[index] in OPENERS) - (words[index] in CLOSERS)
        if depth <= 0:
            return index
    return len(words)


def split(words: Sequence[str], part: range, separators: Sequence[str] = (",",)) -> list[range]:
    """The stretches of `part` between the separators that are outside all brackets."""
    pieces, start, depth = [], part.start, 0
    for index in part:
        depth += (words[index] in OPENERS) - (words[index] in CLOSERS)
        if depth == 0 and words[index] in separators:
            pieces.append(range(start, index))
            start = index + 1
    return [*pieces, range(start, part.stop)]
