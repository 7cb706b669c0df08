"""Chooses the names that fit what has been typed so far."""

import re
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum, auto
from functools import partial
from itertools import islice

from ptxbuild.core.base.edits import Span
from ptxbuild.core.editing.answers import Completion, Completions

# An editor asks again as the word grows, so a longer list would only take longer.
_MOST_COMPLETIONS = 100
_LAST_MARKS = tuple(")]}>{*:;")  # A line may end with one: `{` opens a body, and `*` ends a type.
_REST_OF_LINE = re.compile(r"[ \t]*+(?:\n|\Z)")


def matcher(typed: str) -> Callable[[str], object]:
    """Tells whether a name has the typed characters in order, in either case."""
    steps = (f"[^{each}]*+{each}" for each in map(re.escape, typed[:100]))
    return re.compile("".join(steps), re.IGNORECASE).match


class Closeness(IntEnum):
    """How well a name fits the typed text, from the best to the worst."""

    SAME = auto()
    START = auto()
    WHOLE_PART = auto()  # As `tid` is of `sreg.tid.x`.
    START_OF_PART = auto()
    WITHIN = auto()
    SCATTERED = auto()


def closeness(typed: str, name: str) -> Closeness:
    if name.startswith(typed):
        return Closeness.SAME if name == typed else Closeness.START
    word, parts = typed.lstrip("%@"), f".{name.lstrip('%@').removeprefix('__nv_')}."
    if f".{word}" in parts:
        return Closeness.WHOLE_PART if f".{word}." in parts else Closeness.START_OF_PART
    return Closeness.WITHIN if word in name else Closeness.SCATTERED


def matching(typed: str, names: Iterable[str]) -> Iterator[str]:
    """The names that fit the typed text, the closest first."""
    yield from sorted(filter(matcher(typed), names), key=partial(closeness, typed))


def first_completions(replaced: Span, items: Iterable[Completion]) -> Completions:
    return Completions(replaced, list(islice(items, _MOST_COMPLETIONS)))


def ends_statement(text: str, offset: int) -> bool:
    """Whether the line ends here, with a mark after which nothing needs to follow."""
    return text.endswith(_LAST_MARKS, 0, offset) and ends_line(text, offset)


def ends_line(text: str, offset: int) -> bool:
    """Whether Enter may well be the next key. An editor would take it for accepting an offer."""
    return bool(_REST_OF_LINE.match(text, offset))
