"""Finds the outline of a text without tokenising it. Each notation brings its own patterns."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence


def in_code(
    matches: Iterable[re.Match[str]], code: re.Pattern[str], comments: Sequence[tuple[int, int]]
) -> Iterator[re.Match[str]]:
    """The matches that lie outside comments and strings. `comments` are the block comments.

    `code` matches the start of a line that leaves no comment or string open. Following those only
    within a line bounds the damage of a missing quote.
    """
    known_code = 0
    for match in matches:
        text, start = match.string, match.start()
        before = bisect_right(comments, (start, start))
        comment_end = comments[before - 1][1] if before else 0
        known_code = max(known_code, comment_end, text.rfind("\n", known_code, start) + 1)
        if known_code <= start and code.fullmatch(text, known_code, start):
            known_code = start
            yield match


def braces_end(text: str, opening: int, limit: int, between: re.Pattern[str]) -> int | None:
    """The offset past the brace that closes one, if any does. `between` skips to the next brace."""
    position, depth = opening, 0
    while position < limit:
        depth += 1 if text[position] == "{" else -1
        if depth == 0:
            return position + 1
        skipped = between.match(text, position + 1, limit)
        position = skipped.end() if skipped else limit
    return None
