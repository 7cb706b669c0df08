"""Tells the jobs that a thread runs how urgent they are, and whether anyone still wants them."""

import threading
from contextvars import Context, ContextVar
from typing import NamedTuple


class OutdatedError(Exception):
    """The text or the settings have changed since the work was asked for."""


class Ticket(NamedTuple):
    """How urgent a job is, and the event that calls it off."""

    is_urgent: bool
    outdated: threading.Event
    parent: "Ticket | None" = None

    @property
    def is_outdated(self) -> bool:
        return self.outdated.is_set() or (self.parent is not None and self.parent.is_outdated)

    def child(self) -> "Ticket":
        """A ticket that is called off with this one, and can also be called off alone."""
        return Ticket(self.is_urgent, threading.Event(), self)

    def context(self) -> Context:
        """A new context, in which this is the current ticket."""
        context = Context()
        context.run(current_ticket.set, self)
        return context

    def require_current(self) -> None:
        if self.is_outdated:
            raise OutdatedError


_ALWAYS_WANTED = Ticket(is_urgent=True, outdated=threading.Event())

current_ticket: ContextVar[Ticket] = ContextVar("ticket", default=_ALWAYS_WANTED)
