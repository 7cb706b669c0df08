"""Samples of what only a launch can tell: the kernel's arguments and the contents of memory."""

from enum import Enum, auto

from ptxbuild.core.flow.running.layout import is_generic_variable, parameter_place
from ptxbuild.core.flow.running.threads import ThreadBlock
from ptxbuild.core.flow.running.values import Doubt, Doubts, Number, Value, scrambled, wrapped
from ptxbuild.core.ptx.opcodes import Opcode
from ptxbuild.core.targets.nvptx import WARP_SIZE

_FEW = 4
_LARGE = 4096
_POINTER_SHIFT = 44


class Scale(Enum):
    """How large the samples are. Nearly every kernel allows these sizes."""

    LEAST = auto()
    FEW = auto()  # Each thread's own data is zero.
    SMALL = auto()
    BLOCK = auto()  # As many as the block is wide.
    LARGE = auto()  # Every thread has work, and data lies at the top of its range.
    NEXT_BLOCK = auto()  # As large, in the second block along x.

    def size(self, threads: ThreadBlock) -> int:
        sizes = {Scale.LEAST: 1, Scale.FEW: _FEW, Scale.SMALL: 16, Scale.LARGE: _LARGE}
        sizes[Scale.NEXT_BLOCK] = _LARGE
        return sizes.get(self, max(threads.shape[0], WARP_SIZE))

    @property
    def grid_size(self) -> int:
        return {Scale.LEAST: 1, Scale.LARGE: 2, Scale.NEXT_BLOCK: 2}.get(self, 4)


def argument(opcode: Opcode, is_pointer: bool, address: Value, offset: Value, size: Value) -> Value:
    """What a load of a parameter gives."""
    if address.varies:
        return Value(scrambled(address.number), Doubt.UNKNOWN)
    index, start = parameter_place(address.number + offset.number)
    rank = index + start // max(opcode.bits // 8, 1)
    if is_pointer:
        return Value(scrambled(index + 1 + (start << 16)) >> 13 << _POINTER_SHIFT, Doubt.ARGUMENT)
    return Value(_size(rank, opcode.bits, size.number), Doubt.ARGUMENT)


def loaded(opcode: Opcode, doubt: Doubts, address: Value, offset: Value, size: Value) -> Value:
    """What a load from memory gives. Threads that read one address get the same."""
    number = address.number + offset.number
    is_own_memory = opcode.space in ("shared", "local") or is_generic_variable(address.of(0))
    # The kernel itself put it there, so it may have any relation to the thread that reads it.
    doubt |= Doubt.UNKNOWN * bool(is_own_memory or address.doubt & Doubt.MEANINGLESS)
    if not address.varies:
        # What the kernel has worked out is mostly an index, and so below the sizes.
        sample = (size.number + 1) // 2 if is_own_memory and opcode.bits > 8 else size.number
        return Value(_size(number // 4, opcode.bits, sample), doubt | Doubt.DATA)
    if size.number == _FEW:
        return Value(number & 0, doubt | Doubt.DATA)
    element = number // max(opcode.bits // 8, 1)
    noise = (element + scrambled(element >> 3)) % 3  # Near neighbours differ.
    top = 255 if opcode.bits == 8 else (1 << (min(opcode.bits, 32) - 1)) - 1
    return Value(top - noise if size.number == _LARGE else 1 + noise, doubt | Doubt.DATA)


def _size(rank: int, bits: int, size: int) -> Number:
    if bits <= 8:  # Most likely a flag.
        return int(size == _LARGE)
    # Neighbours differ, or two offsets into one array would always be the same.
    return wrapped(size << (rank % 3 if size == _LARGE else 0), bits)
