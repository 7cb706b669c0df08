"""Says how each result of an instruction is computed, and from which registers."""

import zlib
from functools import lru_cache, partial

from ptxbuild.core.flow.code.effects import awaits_mbarrier
from ptxbuild.core.flow.code.listing import Instruction, base_and_offset, elements
from ptxbuild.core.flow.running import samples
from ptxbuild.core.flow.running.arithmetic import (
    Operation,
    comparison_doubt,
    doubt_of,
    integer_operation,
)
from ptxbuild.core.flow.running.layout import GENERIC_OFFSET, is_generic_variable
from ptxbuild.core.flow.running.registers import ACTIVE, NOISE, SAMPLE_SIZE, literal
from ptxbuild.core.flow.running.values import Doubt, Value, scrambled, wrapped
from ptxbuild.core.flow.running.warp_operations import warp_operation
from ptxbuild.core.ptx.opcodes import Opcode, is_integer

Recipe = tuple[Operation, list[str]]  # An operation, and the names of what it takes.

# Their results rest on their operands alone, and a stand-in does too.
_PURE = frozenset(
    {"add", "sub", "mul", "mad", "fma", "div", "neg", "abs", "min", "max", "copysign", "cvt"}
    | {"rcp", "sqrt", "rsqrt", "sin", "cos", "lg2", "ex2", "tanh", "dp2a", "dp4a", "sad"}
)


def recipe(instruction: Instruction, result: int, is_pointer: bool, has_fence: bool) -> Recipe:
    """How to compute one of an instruction's results. Raises UnfollowableError."""
    opcode, (target, *operands) = instruction.opcode, instruction.operands
    if opcode.name in ("ld", "ldu"):
        base, offset = base_and_offset(operands[0])
        sources = [base, str(offset + result * opcode.bits // 8), SAMPLE_SIZE]
        if opcode.space == "param":
            return partial(samples.argument, opcode, is_pointer), sources
        is_signal = opcode.may_signal
        return partial(samples.loaded, opcode, Doubt.SIGNAL * is_signal), sources
    if opcode.name == "atom":
        # Without a fence, a counter's old value orders nothing.
        is_signal = has_fence or opcode.has("cas", "exch", "acquire", "acq_rel")
        return lambda noise: Value(noise.number, noise.doubt | Doubt.SIGNAL * is_signal), [NOISE]
    if opcode.name == "mov" and "{" in target:
        return partial(_part, opcode.bits // len(instruction.results), result), operands
    if opcode.name == "mov" and "{" in operands[0]:
        return partial(_packed, opcode.bits), elements(operands[0])
    if opcode.name == "mbarrier" and awaits_mbarrier(opcode):
        return _same, ["1"]
    if operation := warp_operation(opcode, result):
        return operation, [*(literal(each, 32) for each in operands), ACTIVE]
    if opcode.name == "setp" and result and len(operands) == 2:
        holds, sources = recipe(instruction, 0, is_pointer, has_fence)
        return lambda *values: _negated(holds(*values)), sources
    if result or not (operation := _operation(opcode)):
        return _same, [NOISE]
    widths = _operand_bits(opcode)
    return operation, [literal(each, bits) for each, bits in zip(operands, widths, strict=False)]


@lru_cache(maxsize=8192)
def _operation(opcode: Opcode) -> Operation | None:
    if opcode.name == "cvta":
        if opcode.space in ("global", "param"):
            return _same
        step = -GENERIC_OFFSET if opcode.has("to") else GENERIC_OFFSET
        return lambda address: Value(wrapped(address.number + step, opcode.bits), address.doubt)
    if opcode.name == "isspacep":
        return partial(_is_in_space, opcode.space)
    if operation := integer_operation(opcode):
        return operation
    seed = zlib.crc32(opcode.text.encode())
    if opcode.name in ("setp", "set", "testp") and not is_integer(opcode.types[-1]):
        return lambda *values: Value(
            _stand_in(seed, 1, *values).number, comparison_doubt(*map(_as_float, values))
        )
    return partial(_stand_in, seed, 15) if opcode.name in _PURE else None


@lru_cache(maxsize=8192)
def _operand_bits(opcode: Opcode) -> tuple[int, ...]:
    last = opcode.bits * 2 if opcode.has("wide") else opcode.bits
    return (
        opcode.bits,
        max(opcode.bits, 32) if opcode.name in ("shl", "shr") else opcode.bits,
        last,
        32,
    )


def _same(value: Value) -> Value:
    return value


def _negated(condition: Value) -> Value:
    return Value(condition.number ^ 1, condition.doubt)


def _as_float(value: Value) -> Value:
    return Value(value.number, value.doubt | Doubt.STAND_IN)


def _stand_in(seed: int, bits: int, *values: Value) -> Value:
    """A number that two threads share if they have the same operands, in any order."""
    total = wrapped(seed + sum(each.number for each in values), 64)
    return Value(wrapped(scrambled(total), bits), doubt_of(*values) | Doubt.STAND_IN)


def _part(bits: int, index: int, whole: Value) -> Value:
    return Value(wrapped(whole.number >> min(bits * index, 63), bits), whole.doubt)


def _packed(bits: int, *parts: Value) -> Value:
    width = bits // len(parts)
    shifted = (wrapped(wrapped(e.number, width) << width * i, 64) for i, e in enumerate(parts))
    return Value(wrapped(sum(shifted), bits), doubt_of(*parts) | Doubt.UNKNOWN * (bits > 64))


def _is_in_space(space: str | None, address: Value) -> Value:
    """A guess: variables that a kernel asks this about are shared, and the rest is global."""
    is_variable = is_generic_variable(address.of(0))
    is_inside = space == ("shared" if is_variable else "global")
    return Value(int(is_inside), address.doubt & ~Doubt.LIMITS)
