"""What a function has stored in a buffer on its stack, by the time of a call."""

from itertools import pairwise
from typing import NamedTuple

from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import Instruction, Operand, instructions
from ptxbuild.core.ir.layout import DataLayout, type_body
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.pointers import results
from ptxbuild.core.ir.tokens import integer
from ptxbuild.core.ir.types import Form

_MAX_STEPS = 64
_MAX_LOOKBACK = 400  # Instructions.


class Address(NamedTuple):
    base: str  # What is left of a pointer without its offsets and casts.
    offset: int | None  # In bytes. None if it is not constant.


class Buffers:
    """Follows the pointers of one function."""

    def __init__(self, function: Entity, layout: DataLayout, outline: Outline) -> None:
        self._function = function
        self._layout = layout
        self._outline = outline

    def address(self, pointer: Operand) -> Address:
        offset: int | None = 0
        for _ in range(_MAX_STEPS):
            source = results(self._function).get(pointer.name)
            operands = source.operands if source else []
            if source and source.opcode in ("bitcast", "addrspacecast") and operands:
                pointer = operands[0]
            elif source and source.opcode == "getelementptr" and operands[1:]:
                step = self._offset(operands)
                offset = None if offset is None or step is None else offset + step
                pointer = operands[1]
            else:
                break
        # Of a constant expression, we tell only whether all of its indices are 0.
        indices = (b.text for a, b in pairwise(pointer.value) if a.text in ("i32", "i64"))
        return Address(pointer.name, offset if set(indices) <= {"0"} else None)

    def size_of(self, base: str) -> int | None:
        """The bytes of an `alloca` of one value. None for anything else."""
        source = results(self._function).get(base)
        if not source or source.opcode != "alloca" or not (operands := source.operands):
            return None
        is_single = all(each.name == "1" for each in operands[1:])
        return self._layout.size(operands[0].type) if is_single else None

    def stores_before(self, call: Instruction, base: str) -> dict[int, Instruction]:
        """The last store to each offset, as far back as the call's block is plain to read."""
        listed = instructions(self._function)
        at = listed.index(call)
        stores: dict[int, Instruction] = {}
        for each in reversed(listed[max(at - _MAX_LOOKBACK, 0) : at]):
            if each.block != call.block or any(
                self.address(a).base == base for a in each.arguments
            ):
                break
            if each.opcode == "store" and each.operands[1:]:
                target, offset = self.address(each.operands[1])
                if target == base:
                    if offset is None:
                        break
                    stores.setdefault(offset, each)
        return stores

    def _offset(self, operands: list[Operand]) -> int | None:
        """How far a `getelementptr` moves its pointer."""
        indices = [integer(each.name) for each in operands[2:]]
        current, offset = operands[0].type, 0
        for depth, index in enumerate(indices):
            if current.form is Form.NAMED and (entity := self._outline.by_name.get(current.name)):
                current = type_body(entity) or current
            if index is None or (shape := self._layout.shape(current)) is None:
                return None
            if depth == 0:
                offset = index * shape.size
            elif current.form is Form.ARRAY:
                current = current.parts[0]
                offset += index * self._layout.size(current)
            elif 0 <= index < len(shape.offsets):
                current, offset = current.parts[index], offset + shape.offsets[index]
            else:
                return None
        return offset
