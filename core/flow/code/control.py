"""Arranges a kernel's blocks so that running the earliest first brings threads together soonest.

Each block comes after all that lead to it, the blocks of a loop stand together, and an empty block
ends each loop. Only that one leads backwards.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from ptxbuild.core.flow.code.effects import Effect, acquires, awaits_mbarrier
from ptxbuild.core.flow.code.listing import Instruction, UnfollowableError

_ENDS = (Effect.BRANCH, Effect.EXIT, Effect.TRAP)
_BLOCK_WAITS = (Effect.BARRIER, Effect.WAIT, Effect.AWAIT_COPIES, Effect.UNKNOWN)
_DEEPEST_LOOP = 32
_NOWHERE = 1 << 60


@dataclass(eq=False, slots=True)
class Block:
    """Instructions that run one after the other. The numbers are places in the order of blocks."""

    instructions: list[Instruction]
    branch: Instruction | None = None  # A guarded one that ends it.
    successors: list["Block"] = field(default_factory=list)  # Where the guard holds comes first.
    loops: tuple["Loop", ...] = ()  # The outermost first.
    index: int = 0
    join: int = _NOWHERE  # Where all paths from here meet, but for those that trap.
    first_block_wait: int = _NOWHERE  # The earliest block from here on that waits for others.
    first_wait: int = _NOWHERE  # The same, but waits within a warp count too.
    always_traps: bool = False

    @property
    def effects(self) -> list[Instruction]:
        """The instructions that do more than give results."""
        return [each for each in self.instructions if each.effect is not Effect.NONE]


@dataclass(eq=False, slots=True)
class Loop:
    header: Block
    end: Block
    last_exit: Block | None = None  # The last block with a branch out of it that does not trap.
    works_after_exit: bool = False  # If so, the round that takes the last exit is incomplete.
    has_wait: bool = False

    def holds(self, index: int) -> bool:
        return self.header.index <= index <= self.end.index


def arranged_blocks(instructions: list[Instruction]) -> list[Block]:
    """The blocks that can be reached, in order. Raises UnfollowableError."""
    blocks = _in_reverse_postorder(_entry(instructions))
    loops = _find_loops(blocks)
    ranks = {each: each.index for each in blocks} | {each.end: _NOWHERE for each in loops}
    blocks += (each.end for each in loops)
    blocks.sort(key=lambda block: (*(ranks[each.header] for each in block.loops), ranks[block]))
    for index, block in enumerate(blocks):
        block.index = index
    _look_ahead(blocks, loops)
    return blocks


def _entry(instructions: list[Instruction]) -> Block:
    """The first block, which leads to the others."""
    ends = {index: e.effect for index, e in enumerate(instructions) if e.effect in _ENDS}
    targets = (instructions[index].target for index, each in ends.items() if each is Effect.BRANCH)
    bounds = list(pairwise(sorted({0, *targets, *(index + 1 for index in ends)})))
    blocks = {start: Block(instructions[start:end]) for start, end in bounds}
    left, trapped = Block([]), Block([], always_traps=True)
    for start, end in bounds:
        block, effect = blocks[start], ends.get(end - 1)
        if effect:
            last = block.instructions.pop()
            block.branch = last if last.guard else None
            other = trapped if effect is Effect.TRAP else left
            block.successors.append(blocks[last.target] if effect is Effect.BRANCH else other)
        if not effect or block.branch:
            block.successors.append(blocks[end])
    return Block([], successors=[blocks[0]])


def _in_reverse_postorder(entry: Block) -> list[Block]:
    """The blocks, numbered. Where there is a choice, they keep the order of the text."""
    finished, seen, path = [], {entry}, [(entry, iter(entry.successors))]
    while path:
        if following := next((each for each in path[-1][1] if each not in seen), None):
            seen.add(following)
            path.append((following, iter(following.successors)))
        else:
            finished.append(path.pop()[0])
    finished.reverse()
    for index, block in enumerate(finished):
        block.index = index
    return finished


def _find_loops(blocks: list[Block]) -> list[Loop]:
    """The loops, the outer first. Branches back to a header are led through the loop's end."""
    predecessors: dict[Block, list[Block]] = {each: [] for each in blocks}
    for block in blocks:
        for successor in block.successors:
            predecessors[successor].append(block)
    loops = []
    for header in blocks:
        if not (latches := [e for e in predecessors[header] if e.index >= header.index]):
            continue
        loop = Loop(header, Block([], successors=[header]))
        body, waiting = {header}, list(latches)
        while waiting:
            if (block := waiting.pop()).index < header.index or len(block.loops) > _DEEPEST_LOOP:
                raise UnfollowableError("has a loop with two ways in, or too many nested ones")
            if block not in body:
                body.add(block)
                waiting += predecessors[block]
        for block in body:
            block.loops += (loop,)
        for latch in latches:
            latch.successors = [loop.end if each is header else each for each in latch.successors]
        loop.end.loops = header.loops
        loops.append(loop)
    return loops


def _look_ahead(blocks: list[Block], loops: list[Loop]) -> None:
    """Works out what lies ahead of each block. A loop's end counts as leading to all its exits."""
    ended = {each.end: each for each in loops}
    for block in reversed(blocks):
        ahead, own = block.successors, [block]
        if loop := ended.get(block):
            own = blocks[loop.header.index : block.index]
            exits = list(_exits(own, loop))
            ahead = [target for _, target in exits]
            loop.last_exit = next((e for e, to in reversed(exits) if not to.always_traps), None)
            rest = blocks[loop.last_exit.index + 1 : block.index] if loop.last_exit else []
            loop.works_after_exit = any(each.effects for each in rest)
        going_on = [each for each in ahead if not each.always_traps]
        block.always_traps |= bool(ahead) and not going_on
        block.join = _meeting_point({each.index for each in going_on}, blocks)
        waits = {_wait_of(each) for inner in own for each in inner.effects}
        if loop:
            loop.has_wait = bool(waits - {None})
        block_waits = [each.first_block_wait for each in ahead]
        block.first_block_wait = (
            block.index if Effect.WAIT in waits else min([_NOWHERE, *block_waits])
        )
        any_waits = [each.first_wait for each in ahead]
        block.first_wait = block.index if waits - {None} else min([_NOWHERE, *any_waits])


def _exits(body: list[Block], loop: Loop) -> Iterator[tuple[Block, Block]]:
    return ((each, to) for each in body for to in each.successors if not loop.holds(to.index))


def _meeting_point(indexes: set[int], blocks: list[Block]) -> int:
    while len(indexes) > 1:
        indexes.remove(earliest := min(indexes))
        indexes.add(blocks[earliest].join)
    return min(indexes, default=_NOWHERE)


def _wait_of(instruction: Instruction) -> Effect | None:
    """WAIT if it may wait for other warps, WARP if only for other lanes."""
    effect, opcode = instruction.effect, instruction.opcode
    if effect in _BLOCK_WAITS or (
        effect is Effect.ACCESS and (awaits_mbarrier(opcode) or acquires(opcode))
    ):
        return Effect.WAIT
    return effect if effect is Effect.WARP else None
