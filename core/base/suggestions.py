"""Guesses what a misspelled name was meant to be."""

import re
from collections.abc import Iterable


def closest(name: str, known: Iterable[str]) -> str | None:
    import difflib  # Slow to import, and needed only after a mistake.

    name = name[:200]  # The comparison is quadratic, and no name that we know is this long.

    def likeness(other: str) -> float:
        """A shared start decides between near equals: `ad` is `add` rather than `sad`."""
        is_start = other.startswith(name) or name.startswith(other)
        return difflib.SequenceMatcher(None, other, name).ratio() + is_start / 50

    return max(difflib.get_close_matches(name, list(known), n=10), key=likeness, default=None)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """The end of a sentence that rejects `name`; empty when nothing is close."""
    match = closest(name, known)
    return f"; did you mean `{match}`?" if match else ""


def suggested_in(message: str) -> str | None:
    """The name that `did_you_mean` put into a message."""
    match = re.search(r"; did you mean `([^`]+)`\?", message)
    return match[1] if match else None
