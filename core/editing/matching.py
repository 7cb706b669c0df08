"""Chooses the names that fit what has been typed so far."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from ptxbuild.core.base.edits import Span
from ptxbuild.core.editing.answers import Completion, Completions

# An editor asks again as the word grows, so a longer list would only take longer.
_MOST_COMPLETIONS = 100


def matcher(typed: str) -> Callable[[str], object]:
    """Tells whether a name has the typed characters in order, in either case."""
    steps = (f"[^{each}]*+{each}" for each in map(re.escape, typed[:100]))
    return re.compile("".join(steps), re.IGNORECASE).match


def matching(typed: str, names: Iterable[str]) -> Iterator[str]:
    """Names that start with the typed text, then those that hold it, then looser matches."""
    word = typed.lstrip("%@")
    found = list(filter(matcher(typed), names))
    yield from sorted(found, key=lambda name: (not name.startswith(typed), word not in name))


def first_completions(replaced: Span, items: Iterable[Completion]) -> Completions:
    first = list(islice(items, _MOST_COMPLETIONS))
    return Completions(replaced, first, is_incomplete=len(first) == _MOST_COMPLETIONS)
