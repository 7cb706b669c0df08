"""What the instructions on integers compute, for all threads at once."""

import operator
from collections.abc import Callable
from functools import partial

import numpy as np

from ptxbuild.core.flow.running import bit_fields
from ptxbuild.core.flow.running.values import (
    Doubt,
    Number,
    Value,
    chosen,
    signed,
    unsigned,
    wrapped,
)
from ptxbuild.core.ptx.opcodes import Opcode, is_integer, type_bits

Operation = Callable[..., Value]
_Formula = Callable[..., Number]

_LOGIC = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
_SIMPLE: dict[str, _Formula] = {
    "add": operator.add,
    "sub": operator.sub,
    "neg": operator.neg,
    "not": operator.invert,
    "cnot": lambda a: (a == 0) * 1,
    "mov": lambda a: a,
    **_LOGIC,
}
_COMPARISONS = {
    **dict.fromkeys(("lt", "lo"), operator.lt),
    **dict.fromkeys(("le", "ls"), operator.le),
    **dict.fromkeys(("gt", "hi"), operator.gt),
    **dict.fromkeys(("ge", "hs"), operator.ge),
    "eq": operator.eq,
    "ne": operator.ne,
}
_SIZES = Doubt.ARGUMENT | Doubt.LOADED | Doubt.MEANINGLESS


def integer_operation(opcode: Opcode) -> Operation | None:
    """How to compute the result of an instruction on integers. None if that is not known."""
    if opcode.name == "selp":
        return _select
    if opcode.name == "mov" and 0 < opcode.bits <= 64:
        return lambda value: value
    if (
        not opcode.types
        or not all(map(is_integer, opcode.types))
        or opcode.has("sat", "relu", "pack")
    ):
        return None
    if opcode.name == "setp":
        return _comparison(opcode)
    if not (formula := _formula(opcode)):
        return None
    operation = _on_values(formula, _result_bits(opcode))
    return partial(_narrow, operation, opcode.name) if opcode.name in ("and", "rem") else operation


def _on_values(formula: _Formula, bits: int) -> Operation:
    def operation(*values: Value) -> Value:
        if len(values) == 2:  # Most are, and this is twice as quick.
            (a, a_doubt), (b, b_doubt) = values
            return Value(wrapped(formula(a, b), bits), a_doubt | b_doubt)
        return Value(wrapped(formula(*[each.number for each in values]), bits), doubt_of(*values))

    return operation


def doubt_of(*values: Value) -> int:
    doubt = 0
    for each in values:
        doubt |= each.doubt
    return doubt


def _result_bits(opcode: Opcode) -> int:
    if opcode.name == "cvt":
        return max(type_bits(opcode.types[0]), 16)  # No register is narrower.
    if opcode.name in ("popc", "clz", "bfind"):
        return 32
    return opcode.bits * 2 if opcode.has("wide") else opcode.bits


def _formula(opcode: Opcode) -> _Formula | None:
    bits, is_signed = opcode.bits, opcode.types[-1][0] == "s"
    read: _Formula = partial(signed, bits=bits) if is_signed else lambda number: number
    ordered: _Formula = unsigned if bits == 64 and not is_signed else read
    match opcode.name:
        case "mul" | "mad" | "mul24" | "mad24":
            product = _product(opcode, read, ordered)
            return product if opcode.name.startswith("mul") else lambda a, b, c: product(a, b) + c
        case "div":
            return lambda a, b: _quotient(ordered(a), ordered(b), is_signed)
        case "rem":
            return lambda a, b: a - b * wrapped(_quotient(ordered(a), ordered(b), is_signed), 64)
        case "min":
            return lambda a, b: chosen(ordered(a) < ordered(b), a, b)
        case "max":
            return lambda a, b: chosen(ordered(a) > ordered(b), a, b)
        case "abs":
            return lambda a: abs(read(a))
        case "shl":
            return lambda a, count: a << _at_most(count, 64)
        case "shr" if bits == 64 and not is_signed:
            return lambda a, n: (a >> _at_most(n, 64)) & wrapped(~(-1 << 64 - _at_most(n, 64)), 64)
        case "shr":
            return lambda a, count: read(a) >> _at_most(count, 64)
        case "cvt":
            return _conversion(opcode.types[0], read, bits)
    if opcode.name in _SIMPLE:
        return _SIMPLE[opcode.name]
    scalar = bit_fields.formula(opcode)
    return scalar and partial(_for_each_thread, scalar)


def _product(opcode: Opcode, read: _Formula, ordered: _Formula) -> _Formula:
    if opcode.name.endswith("24"):
        low = partial(wrapped, bits=24)
        cut: _Formula = (lambda a: signed(low(a), 24)) if opcode.has("s32") else low
        return lambda a, b: cut(a) * cut(b) >> 16 * opcode.has("hi")
    if opcode.has("hi") and opcode.bits == 64:
        return partial(_for_each_thread, lambda a, b: ordered(a) * ordered(b) >> 64)
    if opcode.has("hi"):
        return lambda a, b: read(a) * read(b) >> opcode.bits
    return (lambda a, b: read(a) * read(b)) if opcode.has("wide") else operator.mul


def _quotient(a: Number, b: Number, is_signed: bool) -> Number:
    b = b + (b == 0)  # Dividing by zero gives an unspecified number.
    quotient = chosen((a < 0) != (b < 0), -1, 1) * (abs(a) // abs(b)) if is_signed else a // b
    return quotient if type(quotient) is int else quotient.view(np.int64)


def _at_most(number: Number, limit: int) -> Number:
    return min(number, limit) if type(number) is int else np.minimum(number, limit)


def _conversion(type_: str, read: _Formula, source_bits: int) -> _Formula:
    bits = type_bits(type_)
    if bits > source_bits:
        return lambda a: read(wrapped(a, source_bits))
    return lambda a: signed(wrapped(a, bits), bits) if type_ == "s8" else wrapped(a, bits)


def _for_each_thread(scalar: Callable[..., int], *numbers: Number) -> Number:
    if all(type(each) is int for each in numbers):
        return wrapped(scalar(*numbers), 64)
    rows = zip(*(each.tolist() for each in np.broadcast_arrays(*numbers)), strict=True)
    return np.array([wrapped(scalar(*row), 64) for row in rows], np.int64)


def _select(if_true: Value, if_false: Value, condition: Value) -> Value:
    if not condition.varies and not condition.doubt:
        return if_true if condition.number else if_false
    number = chosen(condition.number, if_true.number, if_false.number)
    return Value(number, doubt_of(if_true, if_false, condition))


def _narrow(operation: Operation, name: str, data: Value, limit: Value) -> Value:
    """An `and` or a `rem`, which with a constant may show the range that data has."""
    result = operation(data, limit)
    if data.doubt & Doubt.DATA and not limit.doubt and not limit.varies:
        # A mask of 8 or 16 bits may be only how the compiler widened a small type.
        is_cut = name == "rem" or limit.number.bit_count() != 8
        if is_cut and 1 < limit.number < 0xFFFF and data.varies:
            return Value(result.number, result.doubt & ~Doubt.DATA | Doubt.MASKED)
    return result


def _comparison(opcode: Opcode) -> Operation | None:
    compare = next((_COMPARISONS[each] for each in opcode.modifiers if each in _COMPARISONS), None)
    if compare is None:
        return None
    read: _Formula = unsigned if opcode.bits == 64 else lambda number: number
    if opcode.types[-1][0] == "s" and not opcode.has("lo", "ls", "hi", "hs"):
        read = partial(signed, bits=opcode.bits)
    combine = next((_LOGIC[each] for each in opcode.modifiers if each in _LOGIC), None)

    def operation(a: Value, b: Value, *other: Value) -> Value:
        if compare in (operator.eq, operator.ne) and (_is_search(a, b) or _is_search(b, a)):
            number = compare(a.number & 1, b.number & 1) * 1
        else:
            number = compare(read(a.number), read(b.number)) * 1
        if combine:
            return Value(combine(number, other[0].number), comparison_doubt(a, b) | other[0].doubt)
        return Value(number, comparison_doubt(a, b))

    return operation


def _is_search(data: Value, key: Value) -> bool:
    """Whether each thread's data is compared with a key, which samples would hardly ever equal."""
    is_free = data.doubt & (Doubt.DATA | Doubt.MEANINGLESS) and not data.doubt & Doubt.MASKED
    return bool(is_free and data.varies and (not key.varies or data.doubt & Doubt.CHOICE))


def comparison_doubt(*values: Value) -> int:
    """The doubt of what is compared, with what a branch on the outcome would decide."""
    doubt = doubt_of(*values)
    if not doubt & _SIZES:
        return doubt
    varying = [each.doubt for each in values if each.varies]
    if any(each & (Doubt.LOADED | Doubt.MEANINGLESS) for each in varying):
        return doubt | Doubt.CHOICE | Doubt.THREADS
    # Most blocks lie wholly inside the data, so a check of an index in the grid limits nothing.
    if any(each & Doubt.GRID for each in varying or [doubt]):
        return doubt
    return doubt | (Doubt.THREADS if varying else Doubt.ROUNDS)
