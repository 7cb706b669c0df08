"""The instructions that LLVM drops or works out, even without its middle end."""

from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.attributes import function_has
from ptxbuild.core.ir.control_flow import ControlFlow, search
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import Instruction, instruction_at, instructions
from ptxbuild.core.ir.pointers import ATOMICS, results
from ptxbuild.core.ir.symbols import is_imported
from ptxbuild.core.ir.tokens import bare, canonical, text_at
from ptxbuild.core.reference.intrinsics import find_intrinsic
from ptxbuild.core.rules.ir_context import Context

_WITH_EFFECTS = frozenset({"call", "invoke", "callbr", "load", "va_arg", "alloca", *ATOMICS})


def is_dropped(function: Entity, offset: int, context: Context) -> bool:
    """Whether the offset is in an instruction that is never reached, or that nothing needs."""
    instruction = instruction_at(function, offset) if function.body_start else None
    if instruction is None:
        return False
    if context.target.opt_level == 0 or function_has(function, "optnone", context.outline):
        return instruction not in _live_unoptimized(function)
    return instruction not in _live_optimized(function)


@fact
def _live_optimized(function: Entity) -> frozenset[Instruction]:
    reached = _reached_instructions(function, folds_branches=True)
    return _with_inputs(function, [each for each in reached if not _is_pure(each)])


@fact
def _live_unoptimized(function: Entity) -> frozenset[Instruction]:
    """LLVM then sees one block at a time, so it keeps whatever another block names."""
    by_name = results(function)
    reached = _reached_instructions(function, folds_branches=False)
    roots = [each for each in reached if not _is_pure(each)]
    for user in reached:
        sources = filter(None, map(by_name.get, _inputs(user)))
        roots += (each for each in sources if each.block != user.block or user.opcode == "phi")
    return _with_inputs(function, roots)


def _reached_instructions(function: Entity, folds_branches: bool) -> list[Instruction]:
    """Those on some path from the entry. Folded, a branch on `true` or `false` has one side."""
    flow = ControlFlow(function)

    def following(name: str) -> list[str]:
        last, sides = flow.blocks[name][-1], flow.successors[name]
        condition = text_at(last.tokens, 1) if folds_branches and last.opcode == "br" else ""
        return {"true": sides[:1], "false": sides[1:]}.get(condition, sides)

    entry = [] if is_imported(function) else list(flow.blocks)[:1]
    return [each for name in search(entry, following).parents for each in flow.blocks[name]]


def _with_inputs(function: Entity, roots: list[Instruction]) -> frozenset[Instruction]:
    """The roots, and the instructions whose results lead to one."""
    by_name = results(function)
    inputs = (name for each in roots for name in _inputs(each))
    needed = search(inputs, lambda name: _inputs(by_name[name]) if name in by_name else ()).parents
    return frozenset([*roots, *(by_name[name] for name in needed if name in by_name)])


@fact
def constant_results(function: Entity) -> frozenset[str]:
    """The names of values that are computed from literals alone."""
    constant: set[str] = set()
    for each in filter(_is_pure, instructions(function)):
        reads_a_register = each.call is not None and not each.arguments
        if not reads_a_register and constant.issuperset(_inputs(each)):
            constant.add(each.result)
    return frozenset(constant)


def _is_pure(instruction: Instruction) -> bool:
    if instruction.callee.startswith("@") and (known := find_intrinsic(bare(instruction.callee))):
        return "speculatable" in known.properties
    return bool(instruction.result) and instruction.opcode not in _WITH_EFFECTS


def _inputs(instruction: Instruction) -> list[str]:
    return [canonical(token.text) for token in instruction.tokens if token.text[0] == "%"]
