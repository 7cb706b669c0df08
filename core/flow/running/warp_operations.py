"""What the instructions that pass values between a warp's lanes compute.

Each takes the instruction's operands, and then for each thread whether it runs the instruction.
"""

from functools import partial

import numpy as np

from ptxbuild.core.flow.running.arithmetic import Operation, doubt_of
from ptxbuild.core.flow.running.threads import ALL_LANES
from ptxbuild.core.flow.running.values import Doubt, Number, Value, Vector
from ptxbuild.core.ptx.opcodes import Opcode
from ptxbuild.core.targets.nvptx import WARP_SIZE


def warp_operation(opcode: Opcode, result: int) -> Operation | None:
    """How to compute an instruction's first or second result. None if that is not known."""
    if opcode.name == "activemask":
        # Lanes that could be together need not be.
        return lambda active: Value(_ballot(active.number), Doubt.DATA)
    if not opcode.has("sync"):
        return None
    match opcode.name:
        case "shfl":
            return partial(_shuffle, opcode, result)
        case "vote":
            return partial(_vote, opcode)
        case "elect" if result:
            return _elect
    return None


def _ballot(flags: Vector) -> Vector:
    """For each thread, the mask of its warp's lanes whose flag is set."""
    threads = np.arange(len(flags))
    masks = np.add.reduceat(flags << threads % WARP_SIZE, threads[::WARP_SIZE])
    return masks[threads // WARP_SIZE]


def _shuffle(
    opcode: Opcode,
    result: int,
    data: Value,
    step: Value,
    bounds: Value,
    _mask: Value,
    active: Value,
) -> Value:
    if not result and not data.varies:
        return data
    threads = np.arange(len(active.number))
    lane, distance, segment = threads % WARP_SIZE, step.number & 31, bounds.number >> 8 & 31
    limit = lane & segment | bounds.number & 31 & ~segment
    source: Number = lane & segment | distance & ~segment
    if not opcode.has("idx"):
        sign = -1 if opcode.has("up") else 1
        source = lane ^ distance if opcode.has("bfly") else lane + sign * distance
    is_inside = source >= limit if opcode.has("up") else source <= limit
    if result:
        return Value(is_inside * 1, doubt_of(step, bounds))
    sources = np.where(is_inside, threads - lane + source, threads)
    is_present = np.append(active.number, [0] * WARP_SIZE)[sources]
    doubt = doubt_of(data, step, bounds) | Doubt.UNKNOWN * bool((active.number > is_present).any())
    return Value(data.number[np.minimum(sources, len(threads) - 1)], doubt)


def _vote(opcode: Opcode, condition: Value, mask: Value, active: Value) -> Value:
    voters = _ballot(active.number) & mask.number
    ayes = _ballot(active.number & condition.number) & mask.number
    doubt = doubt_of(condition, mask, active)
    if opcode.has("ballot"):
        return Value(ayes & ALL_LANES, doubt)
    is_unanimous = (ayes == voters) | (opcode.has("uni") & (ayes == 0))
    return Value((ayes != 0 if opcode.has("any") else is_unanimous) * 1, doubt)


def _elect(mask: Value, active: Value) -> Value:
    voters = _ballot(active.number) & mask.number
    own = 1 << np.arange(len(voters)) % WARP_SIZE
    return Value((voters & -voters == own) * 1, mask.doubt)
