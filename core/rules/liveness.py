"""The instructions that LLVM drops or works out, even without its middle end."""

import re

from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.control_flow import ControlFlow, search
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import Instruction, instruction_at, instructions
from ptxbuild.core.ir.pointers import ATOMICS, results
from ptxbuild.core.ir.tokens import bare, canonical, text_at
from ptxbuild.core.reference.intrinsics import find_intrinsic

_WITH_EFFECTS = frozenset({"call", "invoke", "callbr", "load", "va_arg", "alloca", *ATOMICS})


def is_emitted(function: Entity) -> bool:
    return not re.match(r"define\s+available_externally\b", function.text)


def is_dropped(function: Entity, offset: int) -> bool:
    """Whether the offset is in an instruction that is never reached, or that nothing needs."""
    instruction = instruction_at(function, offset) if function.body_start else None
    return instruction is not None and instruction not in _live_instructions(function)


def _reached_instructions(function: Entity) -> list[Instruction]:
    """Those on some path from the entry. A branch on `true` or `false` has one side."""
    flow = ControlFlow(function)

    def following(name: str) -> list[str]:
        last, sides = flow.blocks[name][-1], flow.successors[name]
        condition = text_at(last.tokens, 1) if last.opcode == "br" else ""
        return {"true": sides[:1], "false": sides[1:]}.get(condition, sides)

    entry = list(flow.blocks)[:1] if is_emitted(function) else []
    return [each for name in search(entry, following).parents for each in flow.blocks[name]]


@fact
def _live_instructions(function: Entity) -> frozenset[Instruction]:
    """Those of the reached ones that have an effect, or whose results lead to one."""
    by_name = results(function)
    roots = [each for each in _reached_instructions(function) if not _is_pure(each)]
    inputs = (name for each in roots for name in _inputs(each))
    needed = search(inputs, lambda name: _inputs(by_name[name]) if name in by_name else ()).parents
    return frozenset([*roots, *(by_name[name] for name in needed if name in by_name)])


@fact
def constant_results(function: Entity) -> frozenset[str]:
    """The names of values that are computed from literals alone."""
    constant: set[str] = set()
    for each in filter(_is_pure, instructions(function)):
        reads_a_register = each.call is not None and not each.call.arguments
        if not reads_a_register and constant.issuperset(_inputs(each)):
            constant.add(each.result)
    return frozenset(constant)


def _is_pure(instruction: Instruction) -> bool:
    if instruction.callee.startswith("@") and (known := find_intrinsic(bare(instruction.callee))):
        return "speculatable" in known.properties
    return bool(instruction.result) and instruction.opcode not in _WITH_EFFECTS


def _inputs(instruction: Instruction) -> list[str]:
    return [canonical(token.text) for token in instruction.tokens if token.text[0] == "%"]
