"""Reads the declarations of registers and variables."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from ptxbuild.core.ptx.opcodes import parse_opcode
from ptxbuild.core.ptx.tokens import NAME

_QUALIFIERS = re.compile(r"(?>(?:\s*+\.[\w:]++(?:\s++\d\w*+|\s*+\([^)]*+\))?)*)")
_DECLARED = re.compile(rf"({NAME})\s*+(?:<\s*+(\d{{1,9}})\s*+>)?([\[\]\w\s]*)")
_DIRECTIVE = re.compile(r"\.[\w:]+")
_DIMENSION = re.compile(r"\[\s*(\w*)\s*\]")
# The last part of a mangled name, as in `_ZZ4scanPfE4tile`, with a number if there are several.
_LAST_NAME = re.compile(r"(?=([1-9]\d{0,2})([A-Za-z_]\w*?)(?:E|_\d|_\$_\d+)?$)")


class Variable(NamedTuple):
    """Memory with a name."""

    symbol: str
    space: str  # Without the dot.
    size: int | None  # In bytes. None if the launch or the linker decides.
    is_argument: bool = False  # The launch makes room for it, as for OpenCL's `__local` pointers.

    @property
    def is_dynamic(self) -> bool:
        """Whether it is the shared memory that a launch adds, where all such variables start."""
        return self.space == "shared" and self.size is None and not self.is_argument

    @property
    def label(self) -> str:
        """What a message calls it."""
        if self.is_argument:
            return f"the memory that `{self.symbol}` points to"
        if self.symbol.startswith("__local_depot"):
            return "the thread's local arrays"
        parts = _LAST_NAME.findall(self.symbol) if self.symbol.startswith("_Z") else []
        names = (name for length, name in reversed(parts) if len(name) == int(length))
        return f"`{next(names, self.symbol.replace('_$_', '.'))}`"


class Declared(NamedTuple):
    """One name of a declaration."""

    name: str
    variable: Variable | None  # None for a register.
    registers: int | None  # The 4 of `%r<4>`.
    points_to_shared: bool = False


def declared(statement: str) -> Iterator[Declared]:
    """What a statement such as `.shared .align 4 .b8 tile[128]` declares."""
    qualifiers = _QUALIFIERS.match(statement)
    assert qualifiers, "the pattern matches the empty text"
    opcode = parse_opcode("".join(_DIRECTIVE.findall(qualifiers[0])))
    space = None if opcode.has("reg") else opcode.space or "global"
    points_to_shared = opcode.has("ptr") and opcode.has("shared")
    for name, count, dimensions in _DECLARED.findall(statement[qualifiers.end() :].split("=")[0]):
        lengths = [integer(each) for each in _DIMENSION.findall(dimensions)]
        size = math.prod(each or 0 for each in lengths) * opcode.elements * opcode.bits // 8
        is_open = None in lengths or opcode.has("extern")
        variable = Variable(name, space, None if is_open else size) if space else None
        yield Declared(name, variable, int(count) if count else None, points_to_shared)


def integer(literal: str) -> int | None:
    """The bits of a literal such as `-4`, `0x1FU`, `017` or `0f3F800000`. None if it is none."""
    digits = literal.lower().removesuffix("u").replace("-0f", "-0x")
    try:
        if digits.startswith(("0f", "0d")):
            return int(digits[2:], 16)
        return int(digits, 8 if digits[:1] == "0" and digits.isdecimal() else 0)
    except ValueError:
        return None
