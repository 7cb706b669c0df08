"""Picks out of a kernel what decides where its threads go and which memory they touch."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ptxbuild.core.flow.code.control import Block, Loop, arranged_blocks
from ptxbuild.core.flow.code.effects import Effect, access_form, names_lanes
from ptxbuild.core.flow.code.listing import Instruction, Listing, base_and_offset, elements
from ptxbuild.core.flow.code.slots import Slots
from ptxbuild.core.flow.running.arithmetic import Operation
from ptxbuild.core.flow.running.layout import Layout
from ptxbuild.core.flow.running.operations import Recipe, recipe

_ADDS_TO_POINTER = frozenset({"mov", "cvta", "add", "selp", "mad"})
_MAX_SPECULATED = 16


class Step(NamedTuple):
    """An instruction's effect, or the computing of one of its results."""

    instruction: Instruction
    operation: Operation | None = None
    sources: Sequence[str] = ()
    result: str = ""


class _Definition(NamedTuple):
    instruction: Instruction
    result: int
    block: Block


class Program:
    """The steps that are worth running, for each block. Raises UnfollowableError.

    With `follows_values`, they also compute what is stored in shared memory.
    """

    def __init__(self, listing: Listing, follows_values: bool = False) -> None:
        self.listing = listing
        self.follows_values = follows_values
        self.layout = Layout(listing.variables)
        self.slots = Slots(listing)
        self._instructions = self.slots.as_moves(listing.instructions)
        self.blocks = arranged_blocks(self._instructions)
        # Threads that set one of these leave the others' values, which may still be read.
        self.merged: set[str] = set()
        self._definitions: defaultdict[str, list[_Definition]] = defaultdict(list)
        self._recipes: defaultdict[Instruction, dict[int, Recipe]] = defaultdict(dict)
        self._set_between: dict[tuple[int, int], list[str]] = {}
        for block in self.blocks:
            for instruction in block.instructions:
                for index, name in enumerate(instruction.results):
                    self._definitions[name].append(_Definition(instruction, index, block))
        self._choose_recipes()
        self.steps = [list(self._steps(block)) for block in self.blocks]

    def merged_between(self, start: int, end: int) -> list[str]:
        """The registers whose values afterwards tell which of these blocks were run."""
        if (start, end) not in self._set_between:
            results = {step.result for steps in self.steps[start:end] for step in steps}
            self._set_between[start, end] = list(results & self.merged)
        return self._set_between[start, end]

    def loops_around(self, instruction: Instruction) -> tuple[Loop, ...]:
        """The outermost first."""
        return self._blocks_by_instruction[instruction].loops

    def block_of(self, instruction: Instruction) -> Block:
        return self._blocks_by_instruction[instruction]

    @cached_property
    def _blocks_by_instruction(self) -> dict[Instruction, Block]:
        return {e: block for block in self.blocks for e in (*block.instructions, block.branch) if e}

    @cached_property
    def possible_shared_accesses(self) -> set[Instruction]:
        if not any(each.space == "shared" for each in self.listing.variables.values()):
            return set()
        accesses = (each for each in self._instructions if each.effect is Effect.ACCESS)
        return {each for each in accesses if each.opcode.space in ("shared", None)}

    def is_speculative(self, load: Instruction) -> bool:
        """Whether a compiler may have moved a load out of its branch, to select the result."""
        has_fixed_address = base_and_offset(load.operands[1])[0] in self.listing.variables
        waiting, seen = list(load.results if has_fixed_address else ()), set[Instruction]()
        while waiting and len(seen) < _MAX_SPECULATED:
            for user in set(self._users.get(waiting.pop(), ())) - seen:
                seen.add(user)
                if user.effect is not Effect.NONE or not user.results:
                    return False
                if user.opcode.name != "selp":
                    waiting += user.results
        return bool(seen) and not waiting

    @cached_property
    def _users(self) -> dict[str, list[Instruction]]:
        users = defaultdict(list)
        for instruction in self._instructions:
            for name in (instruction.guard, *instruction.inputs):
                users[name].append(instruction)
        return users

    def setters(self, register: str) -> list[Instruction]:
        return [each.instruction for each in self._definitions.get(register, ())]

    def _choose_recipes(self) -> None:
        """Finds each result that an effect or a branch rests on, and how to compute it."""
        uses = [(name, block) for block in self.blocks for name in self._needs(block)]
        pointers, has_fence, seen = self._pointers(), self._has_fence, set()
        while uses:
            name, user = uses.pop()
            if not (definitions := self._definitions.get(name := name.lstrip("!"))):
                continue
            instruction, _, block = definitions[0]
            has_left_loop = block.loops and not block.loops[-1].holds(user.index)
            if len(definitions) > 1 or instruction.guard or has_left_loop:
                self.merged.add(name)
            if name not in seen:
                seen.add(name)
                for instruction, index, block in definitions:
                    found = recipe(instruction, index, name in pointers, has_fence)
                    self._recipes[instruction][index] = found
                    uses += [(source, block) for source in (*found[1], instruction.guard)]

    def _needs(self, block: Block) -> Iterator[str]:
        """The operands that a block's effects and its branch take."""
        if block.branch:
            yield block.branch.guard
        for instruction in block.effects:
            opcode, operands, effect = instruction.opcode, instruction.operands, instruction.effect
            yield instruction.guard
            if access := access_form(opcode):
                yield base_and_offset(operands[access.address])[0]
                if opcode.name == "wmma":
                    yield operands[-1]
                elif opcode.has("parity"):
                    yield operands[2]
                elif (
                    self.follows_values and opcode.name == "st" and opcode.space in ("shared", None)
                ):
                    yield from elements(operands[1])
            elif effect is Effect.BARRIER:
                yield from operands
            elif effect is Effect.WARP and names_lanes(opcode):
                yield operands[-1]

    def _pointers(self) -> set[str]:
        """The registers that may hold a pointer to global memory, as opposed to a size."""
        waiting = [
            base_and_offset(each.operands[access.address + (each.opcode.name == "cp")])[0]
            for block in self.blocks
            for each in block.effects
            if (access := access_form(each.opcode))
            and (each.opcode.space in ("global", None) or each.opcode.name == "cp")
        ]
        found = set(waiting)
        while waiting:
            for instruction, _, _ in self._definitions.get(waiting.pop(), ()):
                if (name := instruction.opcode.name) in _ADDS_TO_POINTER:
                    added = set(instruction.operands[3 if name == "mad" else 1 :]) - found
                    found |= added
                    waiting += added
        return found

    @cached_property
    def _has_fence(self) -> bool:
        return any(each.opcode.name in ("fence", "membar") for each in self.listing.instructions)

    def _steps(self, block: Block) -> Iterator[Step]:
        for instruction in block.instructions:
            if instruction.effect is not Effect.NONE:
                yield Step(instruction)
            if recipes := self._recipes.get(instruction):
                results = instruction.results
                # The first result may replace an operand that the others need.
                for index in sorted(recipes, reverse=True):
                    yield Step(instruction, *recipes[index], results[index])
