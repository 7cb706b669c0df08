"""Notes the effects of instructions in a trace, and keeps track of what orders them."""

from itertools import count

import numpy as np

from ptxbuild.core.flow.code.effects import (
    AccessForm,
    Effect,
    access_form,
    acquires,
    awaits_mbarrier,
    names_lanes,
)
from ptxbuild.core.flow.code.listing import Instruction, base_and_offset, elements
from ptxbuild.core.flow.code.variables import Variable
from ptxbuild.core.flow.running.layout import GENERIC_OFFSET, is_generic_variable
from ptxbuild.core.flow.running.program import Program
from ptxbuild.core.flow.running.registers import ACTIVE, Registers, literal
from ptxbuild.core.flow.running.threads import ALL_LANES, ThreadSet, first
from ptxbuild.core.flow.running.trace import Access, Addresses, Meeting, Moment, Phases, Trace
from ptxbuild.core.flow.running.values import Doubt, Doubts, Number, Value
from ptxbuild.core.targets.nvptx import WARP_SIZE

_MAX_COPIES = 256


class Recorder:
    """Fills a trace as the machine runs. `moment` holds the circumstances of the next access."""

    def __init__(self, program: Program, registers: Registers, trace: Trace) -> None:
        self._program = program
        self._registers = registers
        self._trace = trace
        self._threads = trace.threads
        self._waits = count(1)
        self._addresses: dict[str, Addresses] = {}  # The last use of each register.
        self._commits: dict[int, int] = {}  # How many have followed each copy, by its order.
        start = ((trace.threads.all, 0),)
        self.moment = Moment(start, start)

    def record(self, instruction: Instruction, threads: ThreadSet, doubt: Doubts) -> None:
        """Takes an effect of these threads. `doubt` is that of the instruction's guard."""
        match instruction.effect:
            case Effect.ACCESS:
                self._access(instruction, threads, doubt)
            case Effect.WARP:
                self._meet_in_warp(instruction, threads, doubt)
            case Effect.BARRIER:
                self._meet_at_barrier(instruction, threads, doubt)
            case Effect.WAIT:
                self.wait(threads)
            case Effect.COMMIT_COPIES:
                for copy in self.moment.copies:
                    self._commits[copy.order] += bool(copy.addresses.users & threads)
            case Effect.AWAIT_COPIES:
                self._await_copies(instruction, threads)
            case Effect.HAND_OVER_COPIES:
                self.forget_copies()
            case Effect.UNSEEN_WRITE:
                self._trace.has_unseen_writes = True
            case Effect.UNKNOWN:
                self._trace.has_unseen_writes = True
                self._trace.excused = self._trace.excused_lanes = self._threads.all
                self.lose_track(threads)

    def wait(self, threads: ThreadSet) -> None:
        """Starts a phase for threads that have waited for others."""
        group, moment = (threads, next(self._waits)), self.moment
        self.moment = moment._replace(
            phases=(*_without(moment.phases, threads), group),
            warp_phases=(*_without(moment.warp_phases, threads), group),
        )

    def _wait_apart(self, threads: ThreadSet, awaited: Number) -> None:
        """The same for a wait that does not bring threads together, so that some may be far ahead.

        They stay in one phase only if they were in one, and wait for the same thing.
        """
        groups = [group & threads for group, _ in self.moment.phases]
        for alike in self._threads.alike(awaited, threads):
            for group in filter(None, (each & alike for each in groups)):
                self.wait(group)

    def wait_in_warp(self, threads: ThreadSet) -> None:
        phases = (*_without(self.moment.warp_phases, threads), (threads, next(self._waits)))
        self.moment = self.moment._replace(warp_phases=phases)

    def lose_track(self, threads: ThreadSet) -> None:
        """Until their next wait, these threads may be ordered with any other."""
        if threads:
            phases = _without(self.moment.phases, threads)
            self.moment = self.moment._replace(phases=phases, copies=())

    def forget_copies(self) -> None:
        self.moment = self.moment._replace(copies=())

    def _access(self, instruction: Instruction, threads: ThreadSet, doubt: Doubts) -> None:
        opcode, operands, trace = instruction.opcode, instruction.operands, self._trace
        form = access_form(opcode)
        assert form, "only an access has this effect"
        base, offset = base_and_offset(operands[form.address])
        address, users = self._registers[base], threads
        if opcode.name == "cp":
            form = form._replace(width=self._registers[operands[2]].of(0))
        elif opcode.name in ("wmma", "ldmatrix", "stmatrix"):
            self._meet_in_warp(instruction, threads, doubt)
            users &= self._threads.lanes((1 << form.lanes) - 1)
            address = self._rows(instruction, form, address) if opcode.name == "wmma" else address
        known = self._addresses.get(base)
        if not known or known.value is not address or known.users != users:
            known = self._addresses[base] = Addresses(address, users, self._threads)
        moment = self.moment
        if doubt:
            moment = moment._replace(doubt=moment.doubt | doubt, is_optional=True)
        for addresses, variable, start in (
            self._resolved(known, opcode.space) if users and form.width else ()
        ):
            order, stored = len(trace.accesses), self._stored(instruction) if variable else ()
            shift = offset - start
            access = Access(instruction, form, addresses, shift, variable, moment, order, stored)
            trace.accesses.append(access)
            if opcode.name == "cp" and variable:
                self._commits[order] = 0
                copies = (*self.moment.copies[-_MAX_COPIES:], access)
                self.moment = self.moment._replace(copies=copies)
            trace.has_unseen_writes |= form.writes and not variable and opcode.space == "shared"
            if form.writes and self._program.slots.exposed:
                self._overwrite_slots(access)
        if form.writes:
            trace.work.append(threads)
        if awaits_mbarrier(opcode):
            parity = self._registers[operands[2]].number & 1 if opcode.has("parity") else 0
            self._wait_apart(threads, address.number * 2 + parity)
        elif acquires(opcode):
            self.lose_track(threads)
        elif opcode.name in ("wmma", "ldmatrix", "stmatrix"):
            self.wait_in_warp(threads)

    def _overwrite_slots(self, write: Access) -> None:
        """Forgets what the slots hold that a write through a pointer may reach."""
        slots, space = self._program.slots, (write.variable or write.instruction.opcode).space
        is_anywhere = space in ("local", None) and write.doubt & Doubt.MEANINGLESS
        if (space == "local" or is_anywhere) and write.instruction not in slots:
            reached = [
                each.register
                for each in slots.exposed
                if write.doubt
                or (write.start < each.offset + each.width and each.offset < write.end)
            ]
            self._registers.add_doubt(reached, Doubt.UNKNOWN)

    def _rows(self, instruction: Instruction, form: AccessForm, start: Value) -> Value:
        """For each lane, the address of one row or column of a matrix."""
        stride = Value(form.width)
        if len(instruction.operands) > 2:
            length, doubt = self._registers[instruction.operands[2]]
            stride = Value(length * instruction.opcode.bits // 8, doubt)
        lanes = self._threads.numbers % WARP_SIZE
        return Value(start.number + lanes * stride.number, start.doubt | stride.doubt)

    def _resolved(
        self, addresses: Addresses, space: str | None
    ) -> list[tuple[Addresses, Variable | None, int]]:
        """The addresses by the variable that they lead to, each with where that starts."""
        value = addresses.value
        if space == "global" or value.doubt & Doubt.MEANINGLESS:
            return [(addresses, None, 0)]
        low, high = addresses.extent
        generic = GENERIC_OFFSET if not space and is_generic_variable(low) else 0
        lowest, highest = (self._program.layout.variable_at(e - generic) for e in (low, high))
        if not lowest or (space or lowest[0].space) != lowest[0].space:
            return [(addresses, None, 0)]
        if lowest == highest:
            is_sure = space or generic or not value.doubt & ~Doubt.GRID
            return [
                (addresses, lowest[0], lowest[1] + generic) if is_sure else (addresses, None, 0)
            ]
        if value.doubt or not highest:
            return [(addresses, None, 0)]
        lower = addresses.users & self._threads.where((value.number < (low + high) // 2) * 1)
        halves = (Addresses(value, e, self._threads) for e in (lower, addresses.users & ~lower))
        return [each for half in halves for each in self._resolved(half, space)]

    def _stored(self, instruction: Instruction) -> tuple[Value, ...]:
        if not self._program.follows_values or instruction.opcode.name != "st":
            return ()
        names = (literal(e, instruction.opcode.bits) for e in elements(instruction.operands[1]))
        return tuple(self._registers[name] for name in names)

    def _meet_in_warp(self, instruction: Instruction, threads: ThreadSet, doubt: Doubts) -> None:
        opcode, everyone = instruction.opcode, self._threads
        doubt |= self.moment.doubt
        self._registers[ACTIVE] = Value(everyone.flags(threads).astype(np.int64), doubt)
        if opcode.has("sync"):
            mask = Value(ALL_LANES)
            if names_lanes(opcode):
                mask = self._registers[literal(instruction.operands[-1], 32)]
            if threads != everyone.all or mask.varies or mask.number != ALL_LANES:
                meeting = Meeting(instruction, threads, (mask,), doubt, len(self._trace.work))
                self._trace.warp_meetings.append(meeting)
        self._trace.work.append(threads)
        self._share_order(threads)
        self.wait_in_warp(threads)

    def _share_order(self, lanes: ThreadSet) -> None:
        """Accounts for lanes that meet one which has waited for something on their behalf."""
        whole_warps = self._threads.whole_warps
        for group, _ in self.moment.phases:
            if lanes & group and (others := lanes & ~group):
                self.lose_track(lanes & group & whole_warps(others))

    def _meet_at_barrier(self, instruction: Instruction, threads: ThreadSet, doubt: Doubts) -> None:
        opcode, trace = instruction.opcode, self._trace
        names = instruction.operands[1:-1] if opcode.has("red") else instruction.operands
        operands = tuple(self._registers[name] for name in names)
        doubt |= self.moment.doubt
        trace.barriers.append(Meeting(instruction, threads, operands, doubt, len(trace.work)))
        trace.work.append(threads)
        if opcode.has("arrive"):
            return
        number, *count = operands
        if not count:
            self.lose_track(self._threads.all & ~threads)  # They must come to it too.
        for alike in self._threads.alike(number.number, threads):
            if count and count[0].of(first(alike)) < alike.bit_count():  # They pass it in turns.
                self._wait_apart(alike, self._threads.numbers // WARP_SIZE)
            else:
                self.wait(alike)

    def _await_copies(self, instruction: Instruction, threads: ThreadSet) -> None:
        """Ends the copies that are waited for. Other threads must still take them for writes."""
        spared = self._registers[instruction.operands[0]].of(0) if instruction.operands else -1
        accesses, waiting, moment = self._trace.accesses, [], self.moment
        for copy in moment.copies:
            if not copy.addresses.users & threads or self._commits[copy.order] <= spared:
                waiting.append(copy)
            elif rest := copy.addresses.users & ~threads:
                addresses = Addresses(copy.addresses.value, rest, self._threads)
                waiting.append(copy._replace(addresses=addresses))
            else:
                issued = copy.moment
                now = moment._replace(doubt=moment.doubt | issued.doubt, copies=())
                now = now._replace(is_optional=issued.is_optional)
                accesses.append(copy._replace(moment=now, order=len(accesses)))
        self.moment = moment._replace(copies=tuple(waiting))


def _without(phases: Phases, threads: ThreadSet) -> Phases:
    return tuple((rest, number) for group, number in phases if (rest := group & ~threads))
