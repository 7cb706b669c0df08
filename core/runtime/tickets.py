"""Tells the jobs that a thread runs how urgent they are, and whether anyone still wants them."""

import threading
from contextvars import ContextVar
from typing import NamedTuple


class OutdatedError(Exception):
    """The text or the settings have changed since the work was asked for."""


class Ticket(NamedTuple):
    """How urgent a job is, and the event that calls it off."""

    is_urgent: bool
    outdated: threading.Event

    def require_current(self) -> None:
        if self.outdated.is_set():
            raise OutdatedError


_ALWAYS_WANTED = Ticket(is_urgent=True, outdated=threading.Event())

current_ticket: ContextVar[Ticket] = ContextVar("ticket", default=_ALWAYS_WANTED)
