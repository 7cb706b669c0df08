"""Runs a kernel on one block, all threads that are at the same instruction together."""

from collections import Counter
from heapq import heappop, heappush

from ptxbuild.core.flow.code.control import Block, Loop
from ptxbuild.core.flow.code.effects import Effect
from ptxbuild.core.flow.code.listing import Instruction
from ptxbuild.core.flow.running.program import Program
from ptxbuild.core.flow.running.recorder import Recorder
from ptxbuild.core.flow.running.registers import Registers
from ptxbuild.core.flow.running.samples import Scale
from ptxbuild.core.flow.running.threads import ThreadSet
from ptxbuild.core.flow.running.trace import Trace
from ptxbuild.core.flow.running.values import Doubt

# A loop is left early once it has run twice and taken this many steps.
_STEPS_OF_KNOWN_LOOP = 4000
_STEPS_OF_SAMPLED_LOOP = 150
_LEAST_ROUNDS = 2


def run(program: Program, trace: Trace, scale: Scale, limit: int) -> int:
    """Fills a trace with what its threads do in about `limit` steps, and gives the steps taken."""
    machine = _Machine(program, trace, scale)
    machine.run(limit)
    return machine.steps


class _Machine:
    def __init__(self, program: Program, trace: Trace, scale: Scale) -> None:
        self.trace = trace
        self.steps = 0
        self._program = program
        self._threads = trace.threads
        self._registers = Registers(trace.threads, program.layout, scale)
        self._recorder = Recorder(program, self._registers, trace)
        self._waiting: dict[int, int] = {}  # The threads before each block.
        self._queue: list[int] = []
        self._decisions: dict[Block, int] = {}  # Doubtful branches whose paths have not met yet.
        self._rounds: Counter[Loop] = Counter()  # Those that are finished.
        self._entered: dict[Loop, int] = {}  # At which step.

    def run(self, limit: int) -> None:
        self._send(self._threads.all, self._program.blocks[0])
        while self._queue and self.steps < limit:
            block = self._program.blocks[heappop(self._queue)]
            threads = self._waiting.pop(block.index)
            self._enter(block)
            self._run_steps(block, threads)
            self._leave(block, threads)
        self.trace.is_complete = not self._queue

    def _send(self, threads: ThreadSet, block: Block) -> None:
        if threads:
            if block.index not in self._waiting:
                heappush(self._queue, block.index)
            self._waiting[block.index] = self._waiting.get(block.index, 0) | threads

    def _enter(self, block: Block) -> None:
        if block.loops and (loop := block.loops[-1]).header is block and not self._rounds[loop]:
            self._entered[loop] = self.steps
        doubt, is_optional = 0, False
        inner = block.loops[-1] if block.loops else None
        for branch, own in list(self._decisions.items()):
            if branch.join <= block.index:
                self._settle(branch)
            else:
                doubt |= own
                is_optional |= bool(
                    inner and inner.holds(branch.index) and inner.holds(branch.join)
                )
        self.steps += 1 + len(self._decisions) // 8
        moment = self._recorder.moment
        if (moment.doubt, moment.is_optional) != (doubt, is_optional):
            self._recorder.moment = moment._replace(doubt=doubt, is_optional=is_optional)

    def _settle(self, branch: Block) -> None:
        """Passes a branch's doubt on to the registers that show which way it went."""
        left = (each.header.index for each in branch.loops if not each.holds(branch.join))
        names = self._program.merged_between(next(left, branch.index + 1), branch.join)
        self._registers.add_doubt(names, self._decisions.pop(branch) & ~Doubt.SIGNAL)
        self.steps += len(names) // 8

    def _run_steps(self, block: Block, present: ThreadSet) -> None:
        registers, merged = self._registers, self._program.merged
        steps = self._program.steps[block.index]
        self.steps += len(steps)
        for instruction, operation, sources, result in steps:
            threads, doubt = (
                self._passing(instruction, present) if instruction.guard else (present, 0)
            )
            if not operation:
                if doubt and instruction.effect is not Effect.ACCESS:
                    self._skip_effect(instruction.effect, present & ~threads)
                if threads:
                    self._recorder.record(instruction, threads, doubt)
            elif result not in merged:
                registers[result] = operation(*[registers[each] for each in sources])
            else:
                if threads:
                    registers.merge(result, operation(*[registers[e] for e in sources]), threads)
                if doubt:
                    registers.add_doubt([result], doubt)

    def _passing(self, instruction: Instruction, threads: ThreadSet) -> tuple[int, int]:
        """The threads for which an instruction's guard holds, and the guard's doubt."""
        number, doubt = self._registers[instruction.guard]
        holds = self._threads.where(number)
        return threads & (~holds if instruction.is_negated else holds), doubt

    def _leave(self, block: Block, threads: ThreadSet) -> None:
        if block.branch:
            self._branch(block, block.branch, threads)
        elif block.always_traps:
            self._excuse(threads, beyond_warp=True)
        elif block.loops and (loop := block.loops[-1]).end is block:
            self._rounds[loop] += 1
            if loop.has_wait:
                self.trace.repeats.append((len(self.trace.work), threads))
            if self._is_long(loop, spare_rounds=2):  # Its last exit did not take these threads.
                self._excuse(threads, beyond_warp=True)
            else:
                self._send(threads, loop.header)
        elif block.successors:
            self._send(threads, block.successors[0])
        for loop in block.loops:
            if not self._queue or self._queue[0] > loop.end.index:
                del self._rounds[loop]

    def _branch(self, block: Block, branch: Instruction, threads: ThreadSet) -> None:
        taken, doubt = self._passing(branch, threads)
        target, following = block.successors
        loop = block.loops[-1] if block.loops else None
        is_exit = loop is not None and loop.holds(target.index) != loop.holds(following.index)
        if doubt and not target.always_traps and not following.always_traps:
            self._decisions[block] = self._decisions.get(block, 0) | doubt | Doubt.ROUNDS * is_exit
        if doubt & Doubt.SIGNAL:
            self.trace.has_signals = True
            self._recorder.lose_track(threads)
        if loop and loop.last_exit is block and self._is_long(loop):
            leaving = 0 if loop.holds(target.index) else threads
            if taken != leaving:
                taken, doubt = leaving, doubt | Doubt.UNKNOWN
                self._cut(loop)
        for own, side, other in ((taken, target, following), (threads & ~taken, following, target)):
            self._send(own, side)
            if own and doubt and other.first_wait < block.join:
                if doubt != Doubt.GRID:  # The first block of the grid is no mere sample.
                    self._excuse(own, beyond_warp=other.first_block_wait < block.join)
                if not is_exit:
                    self._pass_by(own, side, other, block.join)

    def _is_long(self, loop: Loop, spare_rounds: int = 0) -> bool:
        is_sampled = loop.last_exit in self._decisions
        allowed = _STEPS_OF_SAMPLED_LOOP if is_sampled else _STEPS_OF_KNOWN_LOOP
        rounds = self._rounds[loop] + (not loop.works_after_exit)
        has_repeated = rounds >= _LEAST_ROUNDS + 2 * spare_rounds
        return has_repeated and self.steps - self._entered[loop] > allowed * (1 + spare_rounds)

    def _cut(self, loop: Loop) -> None:
        """Accounts for leaving a loop before its time."""
        names = self._program.merged_between(loop.header.index, loop.end.index)
        self._registers.add_doubt(names, Doubt.UNKNOWN)
        moment = self._recorder.moment
        self._recorder.moment = moment._replace(cuts=moment.cuts + loop.has_wait, copies=())

    def _pass_by(self, threads: ThreadSet, side: Block, other: Block, join: int) -> None:
        """Accounts for threads that samples have led away from a path on which they would wait."""
        # The kernel may be meant only for arguments that lead to the wait.
        if other.first_block_wait < join and side.first_block_wait >= join:
            self._recorder.wait(threads)
            self._recorder.forget_copies()
        elif side.first_wait >= join:
            self._recorder.wait_in_warp(threads)

    def _skip_effect(self, effect: Effect, threads: ThreadSet) -> None:
        """Accounts for threads that samples have kept from an instruction that may be a wait."""
        if threads:
            self._excuse(threads, beyond_warp=effect is not Effect.WARP)
            self._recorder.lose_track(threads)

    def _excuse(self, threads: ThreadSet, beyond_warp: bool) -> None:
        if threads != self._threads.all:
            self.trace.excused_lanes |= threads
            self.trace.excused |= threads * beyond_warp
