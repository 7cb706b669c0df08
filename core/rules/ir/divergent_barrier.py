"""`divergent-barrier` on the IR itself, for AMD and for the editor's quick check.

It looks for a branch on the thread's index whose other side goes on working. The rule's page is in
`rules/kernel`.
"""

import math
from collections.abc import Iterator
from itertools import islice

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.ir.control_flow import ControlFlow
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import Instruction, instructions_with
from ptxbuild.core.ir.kernels import thread_bounds
from ptxbuild.core.ir.pointers import ATOMICS
from ptxbuild.core.ir.thread_dependence import Split, ThreadDependence
from ptxbuild.core.ir.tokens import canonical, text_at
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets import nvptx

_BARRIER = (
    r"@llvm\.(?:nvvm\.(?:barrier0|bar\.sync|barrier\.n\b|barrier\.cta\.[\w.]+\.aligned\.all)"
    r"|amdgcn\.s\.barrier\()"
)
_TRAP = r'@llvm\.trap|"s_trap|"trap;|@__assertfail'
_MAX_BRANCHES = 64  # Each costs a walk over the whole function.
_WORK = ("store", "call", *ATOMICS)


def _find(function: Entity, context: Context) -> Iterator[Finding]:
    barriers = [each for each in instructions_with(function, _BARRIER) if each.call]
    if not barriers:
        return
    own = context.annotations.get(function.name, [])
    bounds = [thread_bounds(function, own, context.outline, key) for key in ("reqntid", "maxntid")]
    threads = min(map(math.prod, filter(None, bounds)), default=nvptx.MAX_THREADS)
    flow, dependence = ControlFlow(function), ThreadDependence(function, threads)
    # A failed assertion may wait at a barrier on its way to stopping the kernel.
    trapping = {each.block for each in instructions_with(function, _TRAP)}
    with_barrier = {barrier.block for barrier in barriers} - trapping
    reported: set[str] = set()
    conditions = {b: text_at(flow.blocks[b][-1].tokens, 1) for b in _guards_of(with_barrier, flow)}
    splits = ((block, dependence.split_by(canonical(name))) for block, name in conditions.items())
    for block, split in islice(((block, split) for block, split in splits if split), _MAX_BRANCHES):
        skipped = _skipped_by_some(block, split, with_barrier, flow, reported)
        reported |= skipped
        message = (
            f"only some threads reach this barrier, because `{conditions[block]}` depends on the"
            " thread's index; move it to where the paths have joined"
        )
        yield from (Finding(function, b.span, message) for b in barriers if b.block in skipped)


def _guards_of(blocks: set[str], flow: ControlFlow) -> Iterator[str]:
    """The two-way branches of which one side is the only way to any of the blocks."""
    seen = set()
    for block in sorted(blocks):
        while block in flow.dominators and block not in seen:
            seen.add(block)
            above = flow.dominators[block]
            is_branch = flow.blocks[above][-1].opcode == "br" and len(flow.successors[above]) == 2
            if is_branch and len(flow.predecessors[block]) == 1:
                yield above
            block = above


def _skipped_by_some(
    branch: str, split: Split, barriers: set[str], flow: ControlFlow, reported: set[str]
) -> set[str]:
    sides = [flow.reachable([first], stop=branch) for first in flow.successors[branch]]
    joined = sides[0] & sides[1]
    one_sided = [barriers & side - joined - {branch} for side in sides]
    found = (one_sided[0] | one_sided[1]) - reported
    if all(one_sided):  # Whole warps may well meet at different barriers.
        return found if split is Split.WITHIN_WARPS else set()
    if branch not in joined and not any(_works(flow.blocks[block]) for block in joined):
        return set()
    # The guard of a loop often compares the index with a bound that all threads are below.
    return found and found - flow.in_loops(without=branch)


def _works(block: list[Instruction]) -> bool:
    return any(
        each.opcode in _WORK and not each.callee.startswith(("@llvm.lifetime", "@llvm.dbg"))
        for each in block
    )


RULE = Rule(Severity.WARNING, in_function=_find)
