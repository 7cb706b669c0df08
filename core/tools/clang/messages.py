"""What clang has to say."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

_MESSAGE = re.compile(
    r"(?m)^(?:(?P<path>[/<].*?):(?P<line>\d{1,9}):(?P<column>\d{1,9}): |clang\S*: )?"
    r"(?:fatal )?(?P<level>error|warning|note): (?P<text>.*)"
)
_MISSING_HEADER = re.compile(r"'(.+)' file not found")
_MAX_MESSAGES = 100


class Remark(NamedTuple):
    """A sentence about one place."""

    text: str
    path: str = ""  # Portable.
    line: int = 0  # From 1, as is the column, which counts bytes.
    column: int = 0


class Message(NamedTuple):
    is_error: bool
    remarks: list[Remark]  # The fault, and then clang's notes on it.

    @classmethod
    def from_json(cls, fields: list[Any]) -> "Message":
        return cls(fields[0], [Remark(*each) for each in fields[1]])

    @property
    def missing_header(self) -> str | None:
        found = _MISSING_HEADER.match(self.remarks[0].text)
        return found and found[1]


def read_messages(log: str, status: int, portable: Callable[[str], str]) -> list[Message]:
    """A run's messages, with at least one error unless its exit status is 0."""
    messages: list[Message] = []
    for found in _MESSAGE.finditer(log):
        path = portable(found["path"]) if (found["path"] or "").startswith("/") else ""
        position = (int(found["line"]), int(found["column"])) if path else ()
        remark = Remark(found["text"], path, *position)
        if found["level"] != "note":
            messages.append(Message(found["level"] == "error", [remark]))
        elif messages:
            messages[-1].remarks.append(remark)
    if status != 0 and not any(each.is_error for each in messages):
        messages.append(Message(True, [Remark(f"clang failed with exit status {status}")]))
    return sorted(messages, key=lambda each: not each.is_error)[:_MAX_MESSAGES]
