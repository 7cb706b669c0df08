"""Finds the instructions and jumps in AMDGPU assembly."""

import re
from collections.abc import Iterator

from ptxbuild.core.base.code import Jump

# Few commands need these patterns, so they are not compiled ahead.
_COMMENT_OR_STRING = r';.*|"(?>(?:[^"\\\n]|\\.)*)"?'
_INSTRUCTION = r"(?m)^[ \t]*+([a-z]\w*+)(?![:.$]| =)"
_LABEL = r"(?m)^[ \t]*+([\w.$]++):"
_JUMP = (
    r"(?m)^[ \t]*+(?:s_endpgm|s_setpc_b64|s_set_pc_i64"
    r"|s_(?:branch|cbranch_(?P<guard>\w++))[ \t]++(?P<target>[\w.$]++))"
)


def only_code(text: str) -> str:
    """The text on the same lines, without comments and strings."""
    return re.sub(_COMMENT_OR_STRING, " ", text)


def opcodes(code: str) -> dict[int, str]:
    """Each instruction's opcode, by its offset."""
    return {each.start(1): each[1] for each in re.finditer(_INSTRUCTION, code)}


def jumps(code: str) -> Iterator[Jump]:
    """The jumps of one function."""
    labels = {each[1]: each.start() for each in re.finditer(_LABEL, code)}
    for each in re.finditer(_JUMP, code):
        name = each["target"]
        yield Jump(
            each.start(), each["guard"] or "", {labels[name]: name} if name in labels else {}
        )
