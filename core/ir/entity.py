"""One top-level item of a module, and what can be known from its text alone."""

import re
from collections.abc import Iterable
from enum import IntEnum, auto
from typing import NamedTuple

from ptxbuild.core.base.facts import Remembering, fact
from ptxbuild.core.base.fingerprints import digest
from ptxbuild.core.ir.tokens import COMMENT, NAME, STRING, canonical

# The leading class lets the search skip most of the text at full speed.
_MARK = re.compile(
    rf'([";/!#@](?:(?<=")[^"]*+"?|(?<=;)[^\n]*+|(?<=/)\*(?s:.*?)(?:\*/|\Z)'
    rf"|(?<=[!#])[0-9]++|(?<=@){NAME}))"
)
_BLANK_LINES = re.compile(r"\n(?>(?:[ \t]*+\n)+)")
_NAMED_LOCAL = re.compile(rf"%(?![0-9]){NAME}|{STRING}|{COMMENT}")


class Kind(IntEnum):
    DEFINITION = auto()
    DECLARATION = auto()
    VARIABLE = auto()
    ALIAS = auto()
    TYPE = auto()
    ATTRIBUTES = auto()
    METADATA = auto()
    NAMED_METADATA = auto()
    COMDAT = auto()
    TRIPLE = auto()
    DATA_LAYOUT = auto()
    MODULE_ASM = auto()
    OTHER = auto()


class Entity(Remembering):
    """One top-level item, such as a function, a variable or a metadata node.

    It outlives edits elsewhere in the file, so it knows its place only within its block. Offsets
    and tokens that come from an entity count from the start of its text.
    """

    __slots__ = ("block", "body_start", "is_unclosed", "kind", "name", "offset", "text")

    def __init__(self, kind: Kind, name: str, text: str, body_start: int = 0) -> None:
        super().__init__()
        self.kind = kind
        self.name = name  # With its sigil, in canonical spelling; empty if it has none.
        self.text = text
        self.body_start = body_start  # A definition's opening brace.
        self.is_unclosed = False  # A definition whose closing brace is missing.
        self.block: object = None
        self.offset = 0

    @property
    def head(self) -> str:
        """The text before the body, which is all of it for anything but a definition."""
        return self.text[: self.body_start or None]

    def __repr__(self) -> str:
        return f"<{self.kind.name.lower()} {self.name}>"


def total_length(entities: Iterable[Entity]) -> int:
    return sum(len(each.text) for each in entities)


class NormalForm(NamedTuple):
    """An entity without its comments, blank lines, and the numbers of `!N` and `#N`."""

    digest: str
    numbered: tuple[str, ...]  # Each `!N` and `#N`, in order of first use.
    symbols: tuple[str, ...]  # Each `@name`, likewise. Both include the entity's own name.
    addressed: frozenset[str]  # The symbols used other than by a call, or by being defined.


@fact
def normal_form(entity: Entity) -> NormalForm:
    parts = _MARK.split(entity.text)
    numbered: dict[str, str] = {}
    symbols: dict[str, None] = {}
    addressed = set()
    strings = []
    for index in range(1, len(parts), 2):
        mark = parts[index]
        sigil = mark[0]
        if sigil in "!#":
            parts[index] = numbered.setdefault(mark, f"{sigil}{len(numbered)}")
        elif sigil == "@":
            symbols[mark] = None
            if not parts[index + 1].lstrip().startswith(("(", "=")):
                addressed.add(canonical(mark))
        elif sigil == '"':
            strings.append(mark if "\n" in mark else "")  # Its blank lines do count.
        else:
            parts[index - 1] = parts[index - 1].rstrip(" \t")
            parts[index] = "" if sigil == ";" else " "
    code = _BLANK_LINES.sub("\n", "".join(parts)).rstrip(" \t\n")
    names = dict.fromkeys(map(canonical, symbols))
    return NormalForm(
        digest(code, "".join(strings)), tuple(numbered), tuple(names), frozenset(addressed)
    )


@fact
def named_locals(entity: Entity) -> frozenset[str]:
    """Each `%name` that is not a number. The named types that the entity uses are among them."""
    found = set(_NAMED_LOCAL.findall(entity.text))
    return frozenset(canonical(name) for name in found if name[0] == "%")
