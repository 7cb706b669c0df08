"""What nvcc and the programs that it runs have to say."""

import os
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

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
# As gcc and clang say it.
_MISSING_HEADER = re.compile(r"(?!#error)(.+): No such file or directory|'(.+)' file not found")
# Such as of a definition that leaves out its declaration's mark, or of an implicit function.
_ABOUT_DEVICE = re.compile(r"__device__|__global__|\bdevice (?:code|function)")
# Each is a warning's text and the line that it quotes. libcu++'s barriers and pipelines are meant
# to be shared and set up by a call, and a pragma about warnings changes no code.
_FALSE_ALARM = re.compile(
    r"dynamic initialization .* __shared__ .*\n.*shared\W+cuda::(?:barrier|pipeline_shared_state)\b"
    r"|unrecognized #pragma .*\n\s*#\s*pragma\s+diag_"
)
MAX_MESSAGES = 100

_LineTest = Callable[[str, int], bool]


class Message(NamedTuple):
    is_error: bool
    text: str
    path: str = ""  # Portable.
    line: int = 0  # From 1.
    word: str = ""  # The token that the compiler points at.
    is_harmless: bool = False  # A warning that has no bearing on the artifact.

    @property
    def missing_header(self) -> str | None:
        found = _MISSING_HEADER.match(self.text)
        return found and (found[1] or found[2])

    def files_at_fault(self, searched: Iterable[str]) -> list[str]:
        """The file that it is about, and each place where a header that it misses could be."""
        name = self.missing_header or ""
        folders = [os.path.dirname(self.path), *searched] if name else []
        return list(filter(None, [self.path, *(os.path.join(each, name) for each in folders)]))


def read_messages(
    log: str, status: int, portable: Callable[[str], str], is_host_line: _LineTest
) -> list[Message]:
    """A run's messages: only warnings if its exit status is 0, and else at least one error."""
    messages = [_message(each, portable, is_host_line) for each in _MESSAGE.finditer(log)]
    # Those that fail nothing must not crowd out those that do.
    messages.sort(key=lambda each: (not each.is_error, each.is_harmless))
    del messages[MAX_MESSAGES:]
    if status == 0:
        return [each for each in messages if not each.is_error]
    if not any(each.is_error for each in messages):
        messages.append(Message(True, log.strip().rpartition("\n")[2] or f"exit status {status}"))
    return messages


def _message(
    found: re.Match[str], portable: Callable[[str], str], is_host_line: _LineTest
) -> Message:
    is_error, text = found["level"].lower() != "warning", found["text"].strip()
    path, line = portable(found["path"] or ""), int(found["line"] or found["host_line"] or 0)
    is_harmless = not is_error and (
        bool(_FALSE_ALARM.match(text + found["details"]))
        or (not _ABOUT_DEVICE.search(text) and is_host_line(path, line))
    )
    # A fault in a library's template is shown where the project uses that template.
    for user_line, user in () if is_in_project(path) else _INSTANTIATION.findall(found["details"]):
        if user and is_in_project(portable(user)):
            text += f" (in {os.path.basename(path)}, line {line})"
            return Message(is_error, text, portable(user), int(user_line), "", is_harmless)
    return Message(is_error, text, path, line, _word_at_caret(found["details"]), is_harmless)


def _word_at_caret(details: str) -> str:
    caret = _CARET.search(details)
    word = caret and re.match(r"\w+", caret[1][len(caret[2]) :])
    return word[0] if word else ""
