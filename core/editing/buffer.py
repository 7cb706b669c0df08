"""A text under edit, whose table of lines is carried from one version to the next."""

import re
from bisect import bisect_right

from ptxbuild.core.base.edits import Edit
from ptxbuild.core.base.source import Lines


def edited(lines: Lines, edit: Edit) -> Lines:
    text, starts = lines.text, lines.starts
    growth = len(edit.text) - (edit.end - edit.start)
    result = Lines("".join((text[: edit.start], edit.text, text[edit.end :])))
    result.starts = [
        *starts[: bisect_right(starts, edit.start)],
        *(edit.start + start for start in Lines(edit.text).starts[1:]),
        *[start + growth for start in starts[bisect_right(starts, edit.end) :]],
    ]
    return result


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def line_end(text: str, offset: int) -> int:
    end = text.find("\n", offset)
    return end if end >= 0 else len(text)


def match_at(pattern: re.Pattern[str], text: str, offset: int) -> re.Match[str] | None:
    """Of the pattern's matches on a line, the first that touches the offset."""
    matches = pattern.finditer(text, line_start(text, offset), line_end(text, offset))
    return next((each for each in matches if each.start() <= offset <= each.end()), None)
