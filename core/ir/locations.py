"""The front end's own lines, which debug information gives for an instruction."""

import re
from typing import NamedTuple

from ptxbuild.core.ir.instructions import Instruction
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.tokens import STRING, unquote

_ATTACHED = re.compile(r"!dbg\s+(![0-9]+)")
_FIELD = re.compile(rf"(\w+):\s*(![0-9]+|[0-9]+|{STRING})")
_DEEPEST = 8


class Location(NamedTuple):
    file: str
    line: str
    column: str = "0"

    def __str__(self) -> str:
        return ":".join(self[:2] if self.column == "0" else self)


def locations(instruction: Instruction, outline: Outline) -> list[Location]:
    """The instruction's own, and then each call that it was inlined at."""

    def fields(node: str | None) -> dict[str, str]:
        entity = outline.by_name.get(node) if node else None
        return dict(_FIELD.findall(entity.text)) if entity else {}

    attached = _ATTACHED.search(instruction.text)
    found, location = [], fields(attached[1] if attached else None)
    for _ in range(_DEEPEST):
        name = fields(fields(location.get("scope")).get("file")).get("filename", "")
        if name.startswith('"') and location.get("line", "0") != "0":
            found.append(Location(unquote(name), location["line"], location.get("column", "0")))
        location = fields(location.get("inlinedAt"))
    return found
