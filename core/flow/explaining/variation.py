"""What the address of an access depends on that may differ between threads. It runs nothing."""

import re
from collections.abc import Iterator
from functools import partial

from ptxbuild.core.base.variation import Cause, Variation, find_variation
from ptxbuild.core.flow.code.control import Block
from ptxbuild.core.flow.code.effects import Effect
from ptxbuild.core.flow.code.listing import Instruction
from ptxbuild.core.flow.explaining.pointers import address_register, pointer_roots
from ptxbuild.core.flow.running.program import Program

_INDEX = re.compile(r"%(?:tid|laneid|lanemask_\w+|warpid)\b(?:\.[xyz])?")
_TIME = re.compile(r"%(?:clock|globaltimer|pm\d)")


def address_variation(program: Program, access: Instruction) -> Variation[Instruction] | None:
    def sources(user: Instruction) -> Iterator[Instruction]:
        if user is access:
            return _setters(program, address_register(access), access)
        names = [*user.inputs, user.guard] if user.effect is not Effect.WARP else []
        return (each for name in names for each in _setters(program, name, user))

    cause = partial(_cause, program)
    return find_variation(access, lambda each: None if each is access else cause(each), sources)


def _cause(program: Program, instruction: Instruction) -> Cause | None:
    opcode, operands = instruction.opcode, " ".join(instruction.operands)
    if index := _INDEX.search(operands):
        return Cause(f"the thread's index (`{index[0]}`)", is_per_thread=True)
    if opcode.name == "atom":
        return Cause("an atomic, which gives each thread its own result", is_per_thread=True)
    if _TIME.search(operands):
        return Cause("the time", is_per_thread=False)
    if opcode.name == "call":
        return Cause("the result of a call", is_per_thread=False)
    if instruction.effect is Effect.WARP or opcode.name in ("ldmatrix", "mbarrier"):
        return Cause("an exchange between threads", is_per_thread=False)
    if opcode.name == "ld" and opcode.may_signal:
        return Cause("memory that may change between two threads' loads", is_per_thread=False)
    is_load = opcode.name == "ld" and opcode.space in ("local", None)
    if is_load and any(each.space == "local" for each in pointer_roots(program, instruction)):
        return Cause("the stack, of which each thread has its own", is_per_thread=False)
    return None


def _setters(program: Program, register: str, user: Instruction) -> Iterator[Instruction]:
    """What sets a register, and the branches that decide which value the user finds there."""
    setters, used = program.setters(register), program.block_of(user)
    yield from setters
    for block in map(program.block_of, setters):
        has_left_loop = bool(block.loops) and not block.loops[-1].holds(used.index)
        if setters[1:] or has_left_loop:
            yield from (e.branch for e in program.blocks if e.branch and _parts(e, block, used))


def _parts(fork: Block, setter: Block, user: Block) -> bool:
    """Whether threads that a branch divides may meet at the user with different values."""
    left = [each for each in fork.loops if not each.holds(fork.join)]
    if left:  # It leaves these loops, after which the threads' last rounds may differ.
        return any(each.holds(setter.index) and not each.holds(user.index) for each in left)
    return fork.index < setter.index < fork.join and not fork.index < user.index < fork.join
