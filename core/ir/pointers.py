"""Which memory an instruction touches, and where its pointer comes from."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import Instruction, Operand, instructions, instructions_with
from ptxbuild.core.ir.tokens import canonical, integer, split_commas, text_at
from ptxbuild.core.ir.types import address_space

ATOMICS = ("atomicrmw", "cmpxchg")

_POINTER_POSITION = {"load": 1, "store": 1, "atomicrmw": 0, "cmpxchg": 0}
_SOURCE_POSITION = {"getelementptr": 1, "bitcast": 0, "addrspacecast": 0}
_BULK_WRITES = ("@llvm.memset.", "@llvm.memcpy.", "@llvm.memmove.")
_MAX_STEPS = 64


class Origin(NamedTuple):
    """What is left of a pointer without its offsets and casts."""

    name: str  # A global, a parameter or the result of `instruction`; empty if it is none of them.
    space: int
    instruction: Instruction | None = None

    @property
    def is_stack(self) -> bool:
        return self.instruction is not None and self.instruction.opcode == "alloca"


@fact
def results(function: Entity) -> dict[str, Instruction]:
    return {each.result: each for each in instructions(function) if each.result}


def origin(function: Entity, pointer: Operand) -> Origin:
    for _ in range(_MAX_STEPS):
        source = results(function).get(pointer.name)
        if not (earlier := source and _operand(source, _SOURCE_POSITION)):
            break
        pointer = earlier
    if len(pointer.value) > 1:
        return _constant_origin(pointer)
    return Origin(pointer.name, pointer.type.space or 0, source)


def accessed_pointer(instruction: Instruction) -> Operand | None:
    return _operand(instruction, _POINTER_POSITION)


def writes(function: Entity) -> Iterator[tuple[Instruction, Operand]]:
    for instruction in instructions_with(function, r"store|atomicrmw|cmpxchg|@llvm\.mem"):
        if pointer := instruction.opcode != "load" and accessed_pointer(instruction):
            yield instruction, pointer
        elif instruction.callee.startswith(_BULK_WRITES):
            yield from ((instruction, first) for first in instruction.arguments[:1])


def stated_alignment(instruction: Instruction) -> int | None:
    parts = split_commas(instruction.tokens)
    return next((integer(text_at(part, 1)) for part in parts if part[0].text == "align"), None)


def _operand(instruction: Instruction, positions: Mapping[str, int]) -> Operand | None:
    """The operand at the position that a table gives for the opcode."""
    at = positions.get(instruction.opcode)
    return instruction.operands[at] if at is not None and at < len(instruction.operands) else None


def _constant_origin(pointer: Operand) -> Origin:
    tokens = pointer.value
    is_from_integer = any(token.text == "inttoptr" for token in tokens)
    for index, token in enumerate(tokens):
        if token.text[0] == "@" and not is_from_integer:
            type_end = index - (text_at(tokens, index - 1) == "*")
            return Origin(canonical(token.text), address_space(tokens, type_end - 4) or 0)
    return Origin("", pointer.type.space or 0)
