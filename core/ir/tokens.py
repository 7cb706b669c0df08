"""The tokens of LLVM IR, and the spelling of its names and strings."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ptxbuild.core.base import source
from ptxbuild.core.base.edits import Span

# Pieces for the patterns of this package. An unclosed comment or string runs to the end, so
# that no scan starts over.
STRING = r'"[^"]*+"?+'
COMMENT = r";[^\n]*+|/\*(?>(?s:.*?)(?:\*/|\Z))"
NAME = rf"(?:[-\w$.]++|{STRING})"
# Python before 3.11.5 mishandles `(?:...)++`, so groups are made atomic instead.
BLANK = rf"(?>(?:\s++|{COMMENT})+)"

_TOKEN = re.compile(
    rf"{COMMENT}|([%@$]{NAME}|![-\w$.\\]++|[#^]\w++|c?{STRING}"
    r"|[-+]?\d++\.\d*+(?:[eE][-+]?\d++)?|\+?[-\w$.]++|\S)"
)
_ESCAPE = re.compile(rb"\\(\\|[0-9A-Fa-f]{2})")
_BARE_NAME = re.compile(r"[-a-zA-Z$._][-a-zA-Z$._0-9]*|[0-9]+")

OPENERS = frozenset("([{<")
CLOSERS = frozenset(")]}>")


class Token(NamedTuple):
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)


def tokenize(text: str, start: int = 0, end: int | None = None) -> list[Token]:
    """Every token but comments. Any text will do."""
    matches = _TOKEN.finditer(text, start, len(text) if end is None else end)
    return [Token(match[1], match.start()) for match in matches if match[1]]


def tokenize_with_comments(text: str, start: int = 0) -> Iterator[Token]:
    return (Token(match[0], match.start()) for match in _TOKEN.finditer(text, start))


def comments(text: str) -> Iterator[Token]:
    for match in re.finditer(rf"{STRING}|({COMMENT})", text):
        if match[1]:
            yield Token(match[1], match.start())


def find_in_code(pattern: str, text: str) -> Iterator[Token]:
    """The matches that start outside strings and comments."""
    matches = re.finditer(rf"{STRING}|{COMMENT}|({pattern})", text)
    return (Token(match[1], match.start()) for match in matches if match[1])


def text_at(tokens: Sequence[Token], index: int) -> str:
    """The text of a token. Empty outside the list, so looking around needs no bounds check."""
    return tokens[index].text if 0 <= index < len(tokens) else ""


def span_of(tokens: Sequence[Token]) -> Span:
    return Span(tokens[0].start, tokens[-1].end)


def closing_index(tokens: Sequence[Token], opening: int) -> int:
    """Where the bracket at `opening` closes, or the length of the list if it never does."""
    depth = 0
    for index in range(opening, len(tokens)):
        text = tokens[index].text
        depth += (text in OPENERS) - (text in CLOSERS)
        if depth <= 0:
            return index
    return len(tokens)


def split_commas(tokens: Sequence[Token]) -> list[list[Token]]:
    """Splits at the commas outside all brackets. No part is empty."""
    parts: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        if token.text == "," and depth == 0:
            parts.append([])
        else:
            depth += (token.text in OPENERS) - (token.text in CLOSERS)
            parts[-1].append(token)
    return [part for part in parts if part]


def bracketed(tokens: Sequence[Token], opening: int) -> list[list[Token]]:
    """The items of the list whose bracket stands at `opening`."""
    return split_commas(tokens[opening + 1 : closing_index(tokens, opening)])


def integer(text: str) -> int | None:
    return int(text) if re.fullmatch(r"-?[0-9]{1,40}", text) else None


def unquote(string: str) -> str:
    """The value of a quoted string."""
    inner = string[string.find('"') + 1 :].removesuffix('"')
    if "\\" not in inner:
        return inner

    def unescape(match: re.Match[bytes]) -> bytes:
        return b"\\" if match[1] == b"\\" else bytes.fromhex(match[1].decode())

    return _ESCAPE.sub(unescape, source.encode(inner)).decode("utf-8", "surrogateescape")


def canonical(name: str) -> str:
    """One spelling for each name, itself valid IR: `@"main"` is `@main`, and `%01` is `%1`."""
    if name[1:2] == '"':
        return spelled(name[0], unquote(name))
    if name[1:2] == "0" and name[1:].isdigit():
        return name[0] + (name[1:].lstrip("0") or "0")
    return name


def spelled(sigil: str, value: str) -> str:
    """A name as IR writes it, in quotes if it needs them."""
    if _BARE_NAME.fullmatch(value) and not value.isdigit():
        return sigil + value
    escaped = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:02X}"
        for byte in source.encode(value)
    )
    return f'{sigil}"{"".join(escaped)}"'


def bare(name: str) -> str:
    """A name without its sigil and quotes."""
    return unquote(name) if name[1:2] == '"' else name[1:]
