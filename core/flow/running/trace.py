"""What the threads of one block did in one run of a kernel."""

from bisect import bisect_right
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ptxbuild.core.base.facts import Remembering
from ptxbuild.core.flow.code.effects import AccessForm
from ptxbuild.core.flow.code.listing import Instruction
from ptxbuild.core.flow.code.variables import Variable
from ptxbuild.core.flow.running.layout import is_generic_variable
from ptxbuild.core.flow.running.threads import ThreadBlock, ThreadSet
from ptxbuild.core.flow.running.values import Doubts, Value, Vector

# Sets of threads, each with the number of the last wait that they all took part in. Nothing orders
# what two threads do in one phase. A thread in no set may be ordered with any other.
Phases = tuple[tuple[int, int], ...]


class Moment(NamedTuple):
    """The circumstances in which an instruction ran."""

    phases: Phases
    warp_phases: Phases  # Waits within a warp count too. They order only that warp's lanes.
    doubt: Doubts = 0  # That of all branches which led here.
    is_optional: bool = False  # Samples decided that this round of its loop runs it.
    cuts: int = 0  # How many loops with a wait had been left early.
    copies: tuple["Access", ...] = ()  # Those by `cp.async` that had not been waited for.


class Addresses:
    """What a register held in the threads that used it as an address."""

    def __init__(self, value: Value, users: ThreadSet, threads: ThreadBlock) -> None:
        self.value = value
        self.users = users
        self._threads = threads

    @cached_property
    def threads(self) -> Vector:
        return np.flatnonzero(self._threads.flags(self.users))

    @cached_property
    def numbers(self) -> Vector:
        """One for each of `threads`."""
        number = self.value.number
        return number[self.threads] if self.value.varies else np.full(len(self.threads), number)

    @cached_property
    def extent(self) -> tuple[int, int]:
        """The lowest and the highest."""
        if not self.value.varies:
            return self.value.number, self.value.number
        return int(self.numbers.min()), int(self.numbers.max())

    @cached_property
    def differing_bits(self) -> int:
        """The bits that not all have alike."""
        if not self.value.varies:
            return 0
        return int(np.bitwise_or.reduce(self.numbers ^ self.numbers[0]))


class Access(NamedTuple):
    """One instruction's touch of memory, by all threads that ran it together."""

    instruction: Instruction
    form: AccessForm
    addresses: Addresses
    shift: int  # Added to an address, it gives the offset in `variable`, or else the address.
    variable: Variable | None  # None in global memory, and where it is not known.
    moment: Moment
    order: int  # A later access has a higher one.
    stored: tuple[Value, ...] = ()  # Only if the program follows values.

    @property
    def doubt(self) -> int:
        """That of its addresses."""
        return self.addresses.value.doubt

    @property
    def offsets(self) -> Vector:
        return self.addresses.numbers + self.shift

    @property
    def start(self) -> int:
        return self.addresses.extent[0] + self.shift

    @property
    def end(self) -> int:
        return self.addresses.extent[1] + self.shift + self.form.width

    @property
    def is_generic_by_mistake(self) -> bool:
        """Whether it takes an offset in a variable's own space for a generic address."""
        is_generic = bool(self.variable) and not self.instruction.opcode.space
        return is_generic and not is_generic_variable(self.addresses.extent[0])

    def spans_some_of(self, other: "Access") -> bool:
        """Whether the stretches from their lowest to their highest bytes overlap."""
        return self.start < other.end and other.start < self.end

    def is_inside(self, trace: "Trace") -> bool:
        """Whether it stays in its variable, as far as that one's size is known."""
        size = self.variable and trace.size_of(self.variable)
        return self.start >= 0 and (size is None or self.end <= size)


class Meeting(NamedTuple):
    """Threads at a barrier, or at an instruction for which a warp's lanes meet."""

    instruction: Instruction
    threads: ThreadSet
    operands: tuple[Value, ...]  # A barrier's number and count, or the mask of lanes.
    doubt: Doubts  # That of all branches which led here.
    work_before: int  # How long `Trace.work` was.


class Trace(Remembering):
    """The accesses and meetings of one run, each in the order in which they were made."""

    def __init__(self, threads: ThreadBlock, dynamic_shared: int | None) -> None:
        super().__init__()
        self.threads = threads
        self.dynamic_shared = dynamic_shared  # Bytes, if the launch is known.
        self.accesses: list[Access] = []
        self.barriers: list[Meeting] = []
        self.warp_meetings: list[Meeting] = []  # But for those of all lanes of all warps.
        self.work: list[int] = []  # The threads of each write and each meeting.
        # For each repeat of a loop with a wait, how long `work` was and which threads went round.
        self.repeats: list[tuple[int, int]] = []
        self.excused = 0  # Threads that samples may have led past a barrier.
        self.excused_lanes = 0  # Or past a meeting of lanes.
        self.has_unseen_writes = False
        self.has_signals = False  # Threads branch on what others may tell them through memory.
        self.is_complete = False  # If not, the run met its limit.

    @cached_property
    def ran(self) -> set[Instruction]:
        """The instructions of all accesses and meetings."""
        meetings = (each.instruction for each in (*self.barriers, *self.warp_meetings))
        return {*meetings, *(each.instruction for each in self.accesses)}

    def size_of(self, variable: Variable) -> int | None:
        return self.dynamic_shared if variable.is_dynamic else variable.size

    def work_together(self, some: ThreadSet, others: ThreadSet, since: int) -> int | None:
        """When threads of two sets first write or meet together, as an index into `work`."""
        later = range(since, len(self.work))
        return next((i for i in later if self.work[i] & some and self.work[i] & others), None)

    def repeat_together(self, some: ThreadSet, others: ThreadSet, since: int) -> int | None:
        """The same for going round a loop, which shows that neither set is on its way out."""
        later = self.repeats[bisect_right(self.repeats, since, key=lambda each: each[0]) :]
        return next((work for work, threads in later if threads & some and threads & others), None)
