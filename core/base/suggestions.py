"""Guesses what a misspelled name was meant to be."""

from collections.abc import Iterable


def closest(name: str, known: Iterable[str]) -> str | None:
    from difflib import get_close_matches  # Slow to import, and needed only after a mistake.

    # The comparison is quadratic, and no name that we know is this long.
    return next(iter(get_close_matches(name[:200], list(known), n=1)), None)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """The end of a sentence that rejects `name`; empty when nothing is close."""
    match = closest(name, known)
    return f"; did you mean `{match}`?" if match else ""
