"""Which memory an instruction touches, and where its pointer comes from."""

from collections.abc import Iterator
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
    instruction: Instruction | None
    has_offset: bool

    @property
    def is_stack(self) -> bool:
        return self.instruction is not None and self.instruction.opcode == "alloca"


@fact
def results(function: Entity) -> dict[str, Instruction]:
    return {each.result: each for each in instructions(function) if each.result}


def origin(function: Entity, pointer: Operand) -> Origin:
    has_offset = False
    source = None
    for _ in range(_MAX_STEPS):
        source = results(function).get(pointer.name)
        position = _SOURCE_POSITION.get(source.opcode) if source else None
        if source is None or position is None or position >= len(source.operands):
            break
        has_offset |= source.opcode == "getelementptr"
        pointer = source.operands[position]
    if len(pointer.value) > 1:
        return _constant_origin(pointer, has_offset)
    return Origin(pointer.name, pointer.type.space or 0, source, has_offset)


def accessed_pointer(instruction: Instruction) -> Operand | None:
    position = _POINTER_POSITION.get(instruction.opcode)
    operands = instruction.operands if position is not None else []
    return operands[position] if position is not None and position < len(operands) else None


def writes(function: Entity) -> Iterator[tuple[Instruction, Operand]]:
    for instruction in instructions_with(function, r"store|atomicrmw|cmpxchg|@llvm\.mem"):
        if pointer := instruction.opcode != "load" and accessed_pointer(instruction):
            yield instruction, pointer
        elif instruction.callee.startswith(_BULK_WRITES):
            yield from ((instruction, first) for first in instruction.arguments[:1])


def stated_alignment(instruction: Instruction) -> int | None:
    parts = split_commas(instruction.tokens)
    return next((integer(text_at(part, 1)) for part in parts if part[0].text == "align"), None)


def _constant_origin(pointer: Operand, has_offset: bool) -> Origin:
    tokens = pointer.value
    words = {token.text for token in tokens}
    for index, token in enumerate(tokens):
        if token.text[0] == "@" and "inttoptr" not in words:
            type_end = index - (text_at(tokens, index - 1) == "*")
            space = address_space(tokens, type_end - 4) or 0
            return Origin(
                canonical(token.text), space, None, has_offset or "getelementptr" in words
            )
    return Origin("", pointer.type.space or 0, None, has_offset)
