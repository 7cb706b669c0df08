"""The rarer instructions on bits, each written for one thread's numbers."""

from collections.abc import Callable

from ptxbuild.core.flow.running.values import signed, unsigned, wrapped
from ptxbuild.core.ptx.opcodes import Opcode

_NOT_FOUND = 0xFFFFFFFF


def formula(opcode: Opcode) -> Callable[..., int] | None:
    bits, is_signed = opcode.bits, opcode.types[-1][0] == "s"
    match opcode.name:
        case "popc":
            return lambda a: int.bit_count(unsigned(a))
        case "clz":
            return lambda a: bits - int.bit_length(unsigned(a))
        case "brev":
            return lambda a: int(f"{unsigned(a):0{bits}b}"[::-1], 2)
        case "bfind" if not is_signed:
            return lambda a: _highest_bit(unsigned(a), bits, opcode.has("shiftamt"))
        case "bfe":
            return lambda a, start, length: _field(a, start & 255, length & 255, bits, is_signed)
        case "bfi":
            return lambda new, old, start, length: _inserted(new, old, start & 255, length & 255)
        case "prmt" if len(opcode.modifiers) == 1:
            return _permuted
        case "lop3" if len(opcode.modifiers) == 1:
            return _by_truth_table
        case "shf":
            return lambda low, high, count: _funnelled(high << 32 | low, count, opcode)
    return None


def _highest_bit(number: int, bits: int, from_top: bool) -> int:
    if not number:
        return _NOT_FOUND
    return bits - number.bit_length() if from_top else number.bit_length() - 1


def _field(number: int, start: int, length: int, bits: int, is_signed: bool) -> int:
    whole: int = signed(number, bits) if is_signed else unsigned(number)
    field = whole >> start & ((1 << length) - 1)
    return field - (field >> (length - 1) << length) if is_signed and length else field


def _inserted(new: int, old: int, start: int, length: int) -> int:
    mask = ((1 << length) - 1) << start
    return old & ~mask | new << start & mask


def _permuted(low: int, high: int, selectors: int) -> int:
    result = 0
    for index in range(4):
        selector = selectors >> 4 * index
        byte = (high << 32 | low) >> 8 * (selector & 7) & 255
        result |= (255 * (byte >> 7) if selector & 8 else byte) << 8 * index
    return result


def _by_truth_table(a: int, b: int, c: int, table: int) -> int:
    result = 0
    for row in (each for each in range(8) if table >> each & 1):
        result |= (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
    return result


def _funnelled(both: int, count: int, opcode: Opcode) -> int:
    count = min(count, 32) if opcode.has("clamp") else count & 31
    return int(wrapped(both << count >> 32 if opcode.has("l") else both >> count, 32))
