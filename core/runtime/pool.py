"""Turns on the processor, so that no more compilers run at once than were asked for."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from ptxbuild.core.runtime.limits import Limits
from ptxbuild.core.runtime.tickets import Ticket, current_ticket

_NICENESS = 5  # Any more, and a busy machine would starve them.


class PoolClosedError(Exception):
    """The job was cut short, and says nothing about its input."""


class Pool:
    """Room for `size` programs at once.

    Work that is not urgent leaves `reserved` places free, for a caller that must stay responsive.
    Such a pool's programs also give way to the caller for the processor.
    """

    def __init__(self, size: int, limits: Limits, reserved: int = 0) -> None:
        self.size = size
        self.limits = limits
        self.is_closed = False
        self._vacancies = threading.Semaphore(size)
        self._unreserved = threading.Semaphore(size - reserved)
        self._gives_way = reserved > 0

    @contextmanager
    def turn(self) -> Iterator[Ticket]:
        """Waits for a vacancy, and holds it."""
        ticket = current_ticket.get()
        with nullcontext() if ticket.is_urgent else self._unreserved, self._vacancies:
            ticket.require_current()
            yield ticket

    def set_priority(self, pid: int) -> None:
        """Lowers the priority of a process that was just started, and so of all that it starts."""
        if self._gives_way and sys.platform != "win32":
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, pid, os.nice(0) + _NICENESS)

    def close(self) -> None:
        self.is_closed = True
