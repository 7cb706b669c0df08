"""Divides a preprocessed text at its line markers, and chooses the files to read."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

ENCODING = "latin-1"  # A character for each byte.

_LINE_MARKER = re.compile(r'\n# (\d{1,10}) "(.*)"(.*)')
_CODE_LINE = re.compile(r"\S")
_SYSTEM_HEADER_FLAG = "3"
_MOST_READ_LENGTH = 768 << 10  # Reading more would take longer than a slice saves.


class Stretch(NamedTuple):
    """A line marker, from the line end before it, and the text up to the next."""

    start: int
    end: int
    path: str
    first_line: int  # The number of the line after the marker.
    flags: str


class CodeLine(NamedTuple):
    start: int  # Of its first token.
    path: str
    number: int  # From 1.


def read_stretches(text: str) -> list[Stretch]:
    """The stretches of a text that has a line end before its first marker."""
    markers = list(_LINE_MARKER.finditer(text))
    starts = [*map(re.Match.start, markers), len(text)]
    numbers, paths, flags = (
        zip(*map(re.Match.groups, markers), strict=True) if markers else [()] * 3
    )
    return list(map(Stretch, starts, starts[1:], map(_unquoted, paths), map(int, numbers), flags))


def paths_worth_reading(
    stretches: Sequence[Stretch], is_installed: Callable[[str], bool]
) -> set[str]:
    """All that are not installed. If those are vast, the source's folder, or the source alone."""
    lengths = Counter[str]()
    for start, end, path, _, _ in stretches:
        lengths[path] += end - start
    source = next((e.path for e in reversed(stretches) if not is_installed(e.path)), "")
    own = {path for path in lengths if not is_installed(path)}
    nearby = {path for path in own if os.path.dirname(path) == os.path.dirname(source)}
    small = (
        each for each in (own, nearby) if sum(map(lengths.__getitem__, each)) < _MOST_READ_LENGTH
    )
    return next(small, {source})


def system_headers(stretches: Sequence[Stretch]) -> set[str]:
    """The files that are flagged throughout. Their macros carry the flag into other files too."""
    flagged = {each.path for each in stretches if _SYSTEM_HEADER_FLAG in each.flags}
    unflagged = (each for each in stretches if _SYSTEM_HEADER_FLAG not in each.flags)
    return flagged - {each.path for each in unflagged if each.first_line > 1}


def code_lines(text: str, stretch: Stretch) -> Iterator[CodeLine]:
    """The lines of a stretch that are not blank."""
    _, marker, *lines = text[stretch.start : stretch.end].split("\n")
    start = stretch.start + len(marker) + 2
    for number, line in enumerate(lines, stretch.first_line):
        if code := _CODE_LINE.search(line):
            yield CodeLine(start + code.start(), stretch.path, number)
        start += len(line) + 1


@lru_cache(maxsize=4096)
def _unquoted(path: str) -> str:
    plain = re.sub(r"\\(.)", lambda escape: escape[1].replace("n", "\n"), path)
    return os.fsdecode(plain.encode(ENCODING))
