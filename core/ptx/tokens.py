"""Splits PTX into tokens with offsets, in linear time, whatever the text holds."""

import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from ptxbuild.core.base import source

COMMENT_OR_STRING = re.compile(r'//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)|"(?>(?:[^"\\\n]|\\.)*)"?')
NAME = r"[A-Za-z_$%][\w$]*+"
WORD = re.compile(r"[\w$%]+")  # A quick way to all that may be a name.


class Kind(Enum):
    COMMENT = "comment"
    STRING = "string"
    NUMBER = "number"
    DIRECTIVE = "directive"  # Starts with a dot: `.reg`, `.b32`, `.shared::cta`.
    WORD = "word"  # An opcode, register, label or symbol, with its suffixes: `ld.u32`, `%tid.x`.
    PUNCTUATION = "punctuation"  # Any other single character.


class Token(NamedTuple):
    kind: Kind
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


# No alternative can fail after its first characters, so nothing is scanned twice: an unclosed
# comment runs to the end of the text, and an unclosed string to the end of its line.
_TOKEN = re.compile(
    r"""(?P<comment>//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z))
      | (?P<string>"(?>(?:[^"\\\r\n]|\\[^\r\n]?)*)"?)
      | (?P<number>(?:\d+\.\d*|\.\d+(?!\w))(?:[eE][-+]?\d+)?|\d\w*)
      | (?P<directive>\.\w(?>(?:\w|::\w)*))
      | (?P<word>(?:[A-Za-z_$]|%[\w$])(?>(?:[\w$]|\.\w|::\w)*))
      | (?P<punctuation>\S)""",
    re.VERBOSE | re.ASCII,
)


def private_name(name: str) -> str:
    """How LLVM spells a symbol that is not exported."""
    if name.isidentifier() and name.isascii():
        return name
    return re.sub(rb"[^A-Za-z0-9_$]", b"_$_", source.encode(name)).decode()


def tokenize(text: str, start: int = 0, end: int | None = None) -> Iterator[Token]:
    """The tokens of `text[start:end]`, with offsets into `text`. Only white space is left out."""
    for match in _TOKEN.finditer(text, start, len(text) if end is None else end):
        yield Token(Kind(match.lastgroup), match.group(), match.start())
