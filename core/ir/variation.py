"""What a value of a function depends on that may differ between threads."""

import re
from collections.abc import Iterator
from functools import cached_property

from ptxbuild.core.base.variation import Cause, Variation, find_variation
from ptxbuild.core.ir.control_flow import ControlFlow, search
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import Instruction
from ptxbuild.core.ir.pointers import ATOMICS, results
from ptxbuild.core.ir.symbols import parameter_positions
from ptxbuild.core.ir.tokens import canonical
from ptxbuild.core.ir.trails import incoming

_INDEX = re.compile(
    r"@llvm\.(?:nvvm\.read\.ptx\.sreg\.(tid\.[xyz]|laneid|lanemask|warpid)"
    r"|amdgcn\.(workitem\.id\.[xyz]|mbcnt))"
)
# Their results rest on their arguments, the launch or the block alone.
_PURE = re.compile(
    r"@(?:__nv_|__ocml_|__nvvm_reflect|llvm\.(?!nvvm\.|amdgcn\.|read|stack|frame|masked|thread)"
    r"|llvm\.nvvm\.read\.ptx\.sreg\.(?:n?ctaid|ntid|warpsize|n?cluster|gridid|n?smid|\w+_smem)"
    r"|llvm\.amdgcn\.(?:workgroup\.id|dispatch|implicitarg|kernarg|wavefrontsize)"
    r"|llvm\.(?:nvvm|amdgcn)\.(?:ex[2p]|l(?:g2|og)|sin|cos|tanh|r?sq|rcp|div|fm|fabs|add|mul|prmt"
    r"|sad|saturate|ld[gu]|reflect|(?:ff?|d|u?i|u?ll)2))"
)
_EXCHANGE = re.compile(r"@llvm\.(?:nvvm|amdgcn)\.(?:shfl|vote|match|redux|bar|ballot|read\w*lane)")


class Dependence:
    """A function's values. Each depends on its operands, and on the branches that pick it."""

    def __init__(self, function: Entity, is_kernel: bool) -> None:
        self._function = function
        self._is_kernel = is_kernel
        self._results = results(function)

    def variation(self, name: str) -> Variation[str] | None:
        return find_variation(name, self._cause, self._sources)

    def _cause(self, name: str) -> Cause | None:
        if (made := self._results.get(name)) is None:
            is_open = not self._is_kernel and name in parameter_positions(self._function)
            return Cause("what the callers pass", is_per_thread=False) if is_open else None
        if index := _INDEX.match(made.callee):
            return Cause(f"the thread's index (`{index[1] or index[2]}`)", is_per_thread=True)
        if made.opcode in ATOMICS:
            return Cause("an atomic, which gives each thread its own result", is_per_thread=True)
        if made.opcode == "alloca":
            return Cause("the stack, of which each thread has its own", is_per_thread=False)
        if made.opcode == "load" and any(e.text in ("volatile", "atomic") for e in made.tokens):
            return Cause("memory that may change between two threads' loads", is_per_thread=False)
        if _EXCHANGE.match(made.callee):
            return Cause("an exchange between threads", is_per_thread=False)
        if made.call and not _PURE.match(made.callee):
            kind = "inline assembly" if made.call.assembly else "the result of a call"
            return Cause(kind, is_per_thread=False)
        return None

    def _sources(self, name: str) -> Iterator[str]:
        if (made := self._results.get(name)) is None or _EXCHANGE.match(made.callee):
            return
        for operand in self._operands(made):
            yield operand
            if (source := self._results.get(operand)) and source.block != made.block:
                yield from self._conditions(self._exits_between(source.block, made.block))
        if made.opcode == "phi":
            yield from self._conditions(self._choosers(made))

    def _operands(self, instruction: Instruction) -> list[str]:
        names = (canonical(each.text) for each in instruction.tokens if each.text[0] == "%")
        return [e for e in names if e in self._results or e in parameter_positions(self._function)]

    def _conditions(self, blocks: list[str]) -> Iterator[str]:
        for block in blocks:
            if len(self._flow.successors[block]) > 1:
                yield from self._operands(self._flow.blocks[block][-1])

    def _choosers(self, phi: Instruction) -> list[str]:
        """The blocks whose branches decide which of its values a `phi` takes."""
        flow, body = self._flow, self._loops.get(phi.block, set())
        found = []
        # All threads that are in a loop together are in the same round of it.
        for is_inside, stop in ((False, flow.dominators.get(phi.block)), (True, phi.block)):
            own = [(v, block) for v, block in incoming(phi) if (block in body) == is_inside]
            if len({tuple(token.text for token in value) for value, _ in own}) > 1:
                starts = [e for e in flow.predecessors[phi.block] if (e in body) == is_inside]
                found += self._back_to(starts, stop)
        return found

    def _exits_between(self, made: str, used: str) -> list[str]:
        """The exits of the loops that a value leaves, which threads may take in other rounds."""
        left = (body for body in self._loops.values() if made in body and used not in body)
        successors = self._flow.successors
        return [e for body in left for e in sorted(body) if not body.issuperset(successors[e])]

    def _back_to(self, starts: list[str], stop: str | None) -> list[str]:
        predecessors = self._flow.predecessors
        return list(search(starts, lambda name: predecessors[name] if name != stop else ()).parents)

    @cached_property
    def _flow(self) -> ControlFlow:
        return ControlFlow(self._function)

    @cached_property
    def _loops(self) -> dict[str, set[str]]:
        """The blocks of each loop, by its header."""
        flow = self._flow
        finished = search(list(flow.blocks)[:1], flow.successors.__getitem__).finished
        ranks = {name: rank for rank, name in enumerate(finished)}
        latches = {
            name: [e for e in flow.predecessors[name] if e in ranks and ranks[e] <= ranks[name]]
            for name in finished
        }
        return {name: set(self._back_to(own, name)) for name, own in latches.items() if own}
