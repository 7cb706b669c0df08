"""A statement of inline assembly, whichever language it was written in."""

import re
from typing import NamedTuple

from ptxbuild.core.base.edits import Span

# In a template, it stands for an operand. Without a number, for whatever the compiler chooses.
PLACEHOLDER = re.compile(r"«([0-9]{0,4})»")


def placeholder(operand: int | None) -> str:
    return "«»" if operand is None else f"«{operand}»"


class Dialect(NamedTuple):
    """How a language spells the parts of a statement."""

    operand_sign: str
    volatile: str
    memory_clobber: str


class AssemblyOperand(NamedTuple):
    constraint: str  # Such as `=&r`, `+f`, `l`, or `0` for an input in the place of an output.
    span: Span | None = None

    @property
    def is_output(self) -> bool:
        return self.constraint.startswith(("=", "+"))

    @property
    def kind(self) -> str:
        """The class of register, or whatever else may stand for it."""
        return self.constraint.lstrip("=+&%")

    @property
    def tied_to(self) -> int | None:
        return int(self.kind) if re.fullmatch(r"[0-9]{1,4}", self.kind) else None


class InlineAssembly(NamedTuple):
    span: Span
    template: str  # Without escapes, and with placeholders.
    operands: tuple[AssemblyOperand, ...]  # As the template numbers them.
    clobbers_memory: bool
    is_volatile: bool
    dialect: Dialect

    def name_of(self, operand: int) -> str:
        return f"`{self.dialect.operand_sign}{operand}`"

    def keeps_input(self, output: int) -> bool:
        """Whether that output starts with the value of an input."""
        is_tied = any(each.tied_to == output for each in self.operands)
        return is_tied or self.operands[output].constraint.startswith("+")


def operands_in(template: str) -> list[int]:
    return [int(number) for number in PLACEHOLDER.findall(template) if number]
