"""What differs between PTX and AMD's assembly, for code that handles both."""

import re
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from ptxbuild.core.amdgcn import functions as amdgcn
from ptxbuild.core.base.edits import Span
from ptxbuild.core.ptx import functions as ptx
from ptxbuild.core.targets.target import Target, Vendor

# Directives, labels, and the braces and continuation lines of calls and inline assembly.
_NOT_AN_INSTRUCTION = re.compile(r"\s*(?:[.{}()]|\S+:\s*$)")


class AssemblyFormat(NamedTuple):
    """A notation for generated code: how to split it into functions, and to match lines."""

    title: str  # For users.
    markdown_language: str
    bodies: Callable[[str], Iterator[tuple[str, Span]]]  # Each function's name and its lines.
    # Lines that differ between a module and a part of it, or with line information and without.
    not_code: re.Pattern[str]
    can_stitch: bool  # AMD's back end looks across functions.

    def is_code(self, line: str) -> bool:
        return not self.not_code.match(line)

    def align(self, lines: Sequence[str], located: Sequence[str]) -> dict[int, int | None]:
        """For each line of code in `lines`, its place in a copy made with line information.

        `located` is only code. Line information can change registers, and even an instruction.
        """
        numbers = [number for number, line in enumerate(lines) if self.is_code(line)]
        ours = [lines[number] for number in numbers]
        if list(map(_opcode, ours)) == list(map(_opcode, located)):
            return {number: index for index, number in enumerate(numbers)}
        first, second = ([re.sub(r"\d+", "", line) for line in each] for each in (ours, located))
        blocks = SequenceMatcher(None, first, second).get_matching_blocks()
        matches: dict[int, int | None] = dict.fromkeys(numbers)
        for start, their_start, length in blocks:
            matches |= {numbers[start + step]: their_start + step for step in range(length)}
        return matches


PTX = AssemblyFormat(
    "PTX",
    "ptx",
    ptx.bodies,
    re.compile(r"\s*(?://|\$L__\w+:|\.(?:loc|file|shared)\s|$)"),
    can_stitch=True,
)
AMDGCN = AssemblyFormat(
    "assembly", "asm", amdgcn.bodies, re.compile(r"\s*(?:[;.]|\S+:(?:\s|$)|$)"), False
)


def format_of(target: Target) -> AssemblyFormat:
    return PTX if target.vendor is Vendor.NVIDIA else AMDGCN


def is_instruction(line_of_code: str) -> bool:
    return not _NOT_AN_INSTRUCTION.match(line_of_code)


def without_tabs(lines: Sequence[str]) -> str:
    """Lines of code without the compiler's tabs."""
    return "\n".join(" ".join(line.split()) for line in lines)


def _opcode(line: str) -> str:
    return line.split(None, 1)[0].rstrip("0123456789")
