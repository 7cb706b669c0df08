"""Finds PTX's directives, state spaces and special registers in `data/ptx/words/`.

Each table has `does`, `manual` (the section's anchor), and perhaps `syntax` (or `type`, for a
register), `needs` and `when` (see `ptx_needs`; a directive's facts are the words around it).
`count` makes `%envreg#` stand for `%envreg0` and up, with `{0}` for the number; `axes` allows
`.x`, `.y` and `.z`; and `opaque` marks a directive whose needs depend on contents we do not read.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

from ptxbuild.core.reference.tables import Tables

_WORDS = Tables("ptx", "words")


def find_word(name: str) -> dict[str, Any] | None:
    if name in _numbered():
        pattern, number = _numbered()[name]
        table = _WORDS.get(pattern)
        return {**table, "does": table["does"].format(number)}
    found: dict[str, Any] | None = None if "#" in name else _WORDS.get(name)
    return found


def is_predefined(name: str) -> bool:
    """Whether an operand may be this name without a declaration."""
    return name == "_" or find_word(name) is not None


def word_names() -> Iterator[str]:
    yield from (name for name in _WORDS.names() if "#" not in name)
    yield from _numbered()


@cache
def _numbered() -> dict[str, tuple[str, int]]:
    return {
        pattern.replace("#", str(number)): (pattern, number)
        for pattern in _WORDS.names()
        if "#" in pattern
        for number in range(_WORDS.get(pattern)["count"])
    }
