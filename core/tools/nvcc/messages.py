"""What nvcc and the programs that it runs have to say, as diagnostics."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ptxbuild.core.base import source
from ptxbuild.core.base.diagnostics import WHOLE_FILE
from ptxbuild.core.base.edits import Span
from ptxbuild.core.tools.nvcc.paths import is_in_project

# The front end writes `file(line)`, the preprocessor `file:line:column`, and the rest no place.
_MESSAGE = re.compile(
    r"^(?:(?P<path>\S.*?)(?:\((?P<line>\d{1,9})\)|:(?P<host_line>\d{1,9})(?::\d+)?): |[\w+]+:? )?"
    r"(?P<level>(?:\w+ )?error|fatal|warning)(?: #[\w-]+)? *: *(?P<text>.*)"
    r"(?P<details>(?:\n[ \t].*)*)",
    re.MULTILINE | re.IGNORECASE,
)
_CARET = re.compile(r"(?m)^(.*)\n( *)\^~*$")
_INSTANTIATION = re.compile(r"(?m) at line (\d{1,9})(?: of (.*))?$")
_MAX_MESSAGES = 100


class Message(NamedTuple):
    is_error: bool
    text: str
    path: str = ""  # Portable.
    line: int = 0  # From 1.
    word: str = ""  # The token that the compiler points at.


def read_messages(log: str, portable: Callable[[str], str]) -> Iterator[Message]:
    for found in list(_MESSAGE.finditer(log))[:_MAX_MESSAGES]:
        message = Message(
            found["level"].lower() != "warning",
            found["text"].strip(),
            portable(found["path"] or ""),
            int(found["line"] or found["host_line"] or 0),
            _word_at_caret(found["details"]),
        )
        yield message if is_in_project(message.path) else _at_use(message, found, portable)


def span_of_line(lines: source.Lines, number: int, word: str = "") -> Span:
    """The word if the line has it once, else the line's text. `number` counts from 1."""
    if not 0 < number <= len(lines.starts):
        return WHOLE_FILE
    line, start = lines[number - 1], lines.starts[number - 1]
    found = list(re.finditer(rf"(?<!\w){re.escape(word)}(?!\w)", line)) if word else []
    return Span(*found[0].span()).shifted(start) if len(found) == 1 else lines.span_of(number - 1)


def lines_of_file(path: str) -> source.Lines:
    with suppress(OSError, ValueError):
        return source.Lines(source.decode(source.read_bytes(path)))
    return source.Lines("")


def _word_at_caret(details: str) -> str:
    caret = _CARET.search(details)
    word = caret and re.match(r"\w+", caret[1][len(caret[2]) :])
    return word[0] if word else ""


def _at_use(message: Message, found: re.Match[str], portable: Callable[[str], str]) -> Message:
    """A fault in a library's template is shown where the project uses that template."""
    for line, path in _INSTANTIATION.findall(found["details"]):
        if path and is_in_project(portable(path)):
            text = f"{message.text} (in {os.path.basename(message.path)}, line {message.line})"
            return Message(message.is_error, text, portable(path), int(line))
    return message
