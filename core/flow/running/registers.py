"""The registers of all threads of a block."""

from functools import lru_cache

import numpy as np

from ptxbuild.core.flow.code.variables import integer
from ptxbuild.core.flow.running.layout import Layout
from ptxbuild.core.flow.running.samples import Scale
from ptxbuild.core.flow.running.threads import ALL_LANES, ThreadBlock, ThreadSet
from ptxbuild.core.flow.running.values import Doubt, Doubts, Value, scrambled, wrapped
from ptxbuild.core.targets.nvptx import WARP_SIZE

# Operations take these like registers. No PTX name has a space.
ACTIVE = "active threads"
NOISE = "unknown value"
SAMPLE_SIZE = "size of samples"


class Registers(dict[str, Value]):
    """The value of each operand: of literals and variables too, and of what nothing has set."""

    def __init__(self, threads: ThreadBlock, layout: Layout, scale: Scale) -> None:
        super().__init__(_special_registers(threads, scale) | layout.addresses)
        self._threads = threads
        self._holders: dict[str, int] = {}  # The threads that have set a register with `merge`.

    def __missing__(self, name: str) -> Value:
        if name.startswith("!"):
            return Value(self[name[1:]].number ^ 1, self[name[1:]].doubt)
        if (number := integer(name)) is None:
            return self[NOISE]
        self[name] = value = Value(wrapped(number, 64))
        return value

    def merge(self, name: str, value: Value, threads: ThreadSet) -> None:
        """Sets a register of some threads, and leaves that of the others."""
        holders = self._holders.get(name, 0)
        self._holders[name] = holders | threads
        if holders & ~threads:
            old = self[name]
            number = np.where(self._threads.flags(threads), value.number, old.number)
            value = Value(number, value.doubt | old.doubt)
        self[name] = value

    def add_doubt(self, names: list[str], doubt: Doubts) -> None:
        for name in names:
            if (value := self.get(name)) and doubt & ~value.doubt:
                self[name] = Value(value.number, value.doubt | doubt)


@lru_cache(maxsize=1 << 14)
def literal(operand: str, bits: int) -> str:
    """An operand, but a negative number as the bits that it has at that width."""
    number = integer(operand) if operand.startswith("-") else None
    return operand if number is None else str(wrapped(number, bits))


@lru_cache(maxsize=64)
def _special_registers(threads: ThreadBlock, scale: Scale) -> dict[str, Value]:
    numbers, stride = threads.numbers, 1
    own = 1 << numbers % WARP_SIZE
    registers = {
        SAMPLE_SIZE: Value(scale.size(threads)),
        NOISE: Value(scrambled(numbers) & 1, Doubt.UNKNOWN),
        "WARP_SZ": Value(WARP_SIZE),
        "%laneid": Value(numbers % WARP_SIZE),
        "%lanemask_eq": Value(own),
        "%lanemask_lt": Value(own - 1),
        "%lanemask_le": Value(2 * own - 1),
        "%lanemask_gt": Value(ALL_LANES & -2 * own),
        "%lanemask_ge": Value(ALL_LANES & -own),
    }
    for axis, length in zip("xyz", threads.shape, strict=True):
        registers[f"%tid.{axis}"] = Value(numbers // stride % length if length > 1 else 0)
        registers[f"%ntid.{axis}"] = Value(length)
        registers[f"%ctaid.{axis}"] = Value(0, Doubt.GRID)
        registers[f"%nctaid.{axis}"] = Value(scale.grid_size, Doubt.ARGUMENT)
        stride *= length
    if scale is Scale.NEXT_BLOCK:
        registers["%ctaid.x"] = Value(1, Doubt.GRID)
    return registers
