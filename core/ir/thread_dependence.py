"""Whether a condition surely differs between the threads of a block.

Only arithmetic on the thread's index counts. What passes through memory, a call or a `phi` may well
be the same for all threads.
"""

import re
from enum import IntEnum

from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import Instruction
from ptxbuild.core.ir.pointers import results
from ptxbuild.core.ir.tokens import canonical, integer, split_commas
from ptxbuild.core.targets.nvptx import WARP_SIZE

_INDEX = re.compile(
    r"@llvm\.(?:nvvm\.read\.ptx\.sreg\.(?:tid\.[xyz]|laneid)|amdgcn\.workitem\.id\.)"
)
_PASSING_ON = frozenset(
    {"add", "sub", "or", "xor", "mul", "shl", "zext", "sext", "trunc", "freeze"}
)
_MAX_DEPTH = 12


class Split(IntEnum):
    """How a condition divides the threads of a block."""

    NONE = 0
    BETWEEN_WARPS = 1
    WITHIN_WARPS = 2


class ThreadDependence:
    def __init__(self, function: Entity, threads: int) -> None:
        """`threads` is the most that a block can have."""
        self._results = results(function)
        self._threads = threads
        self._known: dict[str, bool] = {}

    def split_by(self, condition: str) -> Split:
        comparison = self._results.get(condition)
        if comparison is None or comparison.opcode != "icmp" or self._threads < 2:
            return Split.NONE
        operands = _operands(comparison)
        # Two values that both vary may do so in step.
        if len(operands) != 2 or sum(self._varies(each) for each in operands) != 1:
            return Split.NONE
        bound = integer(operands[1])
        if bound is None:
            return Split.BETWEEN_WARPS
        words = {token.text for token in comparison.tokens}
        is_equality = bool(words & {"eq", "ne"})
        # The lowest value on the other side of the comparison from those below it.
        edge = bound + bool(words & {"ugt", "sgt", "ule", "sle"})
        source = self._results.get(operands[0])
        is_index = source is not None and _INDEX.match(source.callee)
        if is_index and not (0 if is_equality else 1) <= edge < self._threads:
            return Split.NONE
        return Split.WITHIN_WARPS if is_equality or edge % WARP_SIZE else Split.BETWEEN_WARPS

    def _varies(self, name: str, depth: int = 0) -> bool:
        source = self._results.get(name)
        if source is None or depth > _MAX_DEPTH:
            return False
        if name not in self._known:
            self._known[name] = False  # Broken code can define a value by itself.
            self._known[name] = self._passes_on(source, depth)
        return self._known[name]

    def _passes_on(self, source: Instruction, depth: int) -> bool:
        if source.opcode == "call":
            return _INDEX.match(source.callee) is not None
        operands = _operands(source)
        constant = integer(operands[-1]) if operands else None
        match source.opcode:
            case "and":
                keeps_differences = constant is not None and constant % WARP_SIZE != 0
            case "urem" | "srem":
                keeps_differences = constant is not None and constant > 1
            case "lshr" | "ashr":
                keeps_differences = constant is not None and constant < WARP_SIZE.bit_length() - 1
            case "udiv" | "sdiv":
                keeps_differences = constant is not None and constant < WARP_SIZE
            case opcode:
                keeps_differences = opcode in _PASSING_ON
        return keeps_differences and sum(self._varies(each, depth + 1) for each in operands) == 1


def _operands(instruction: Instruction) -> list[str]:
    if instruction.opcode in ("zext", "sext", "trunc"):
        return [operand.name for operand in instruction.operands]
    parts = split_commas(instruction.tokens)
    return [canonical(part[-1].text) for part in parts if part[0].text[0] != "!"]
