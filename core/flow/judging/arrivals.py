"""Compares how often, and where, the threads of a block arrive at its barriers."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ptxbuild.core.flow.running.threads import ThreadSet, first
from ptxbuild.core.flow.running.trace import Meeting, Trace

_MAX_KINDS = 16


class Arrivals(NamedTuple):
    """Threads that all take the same way through one barrier's instructions."""

    threads: ThreadSet
    meetings: list[Meeting]

    def count_before(self, work: int) -> int:
        """How many of the meetings precede an entry of the trace's `work`."""
        return bisect_left(self.meetings, work, key=lambda each: each.work_before)


def uneven_arrivals(trace: Trace) -> Iterator[tuple[Arrivals, Arrivals]]:
    """Pairs that arrive differently at a barrier of the whole block, the more frequent first."""
    for meetings in _by_barrier(trace) if trace.is_complete else ():
        kinds = [trace.threads.all & ~trace.excused]
        for threads in dict.fromkeys(each.threads for each in meetings):
            parts = (part for kind in kinds for part in (kind & threads, kind & ~threads))
            kinds = list(filter(None, parts))[:_MAX_KINDS]
        arrivals = [Arrivals(kind, [e for e in meetings if e.threads & kind]) for kind in kinds]
        arrivals.sort(key=lambda each: -len(each.meetings))
        yield from ((arrivals[0], other) for other in arrivals[1:])


def _by_barrier(trace: Trace) -> list[list[Meeting]]:
    """The meetings at each barrier that only the whole block uses."""
    by_number: defaultdict[int, list[Meeting]] = defaultdict(list)
    for_parts = set()
    for meeting in trace.barriers:
        if any(each.doubt or each.varies for each in meeting.operands[:1]):
            return []
        number, *count = (each.of(first(meeting.threads)) for each in meeting.operands)
        by_number[number].append(meeting)
        if count and (count[0] != trace.threads.count or meeting.operands[1].doubt):
            for_parts.add(number)
    return [meetings for number, meetings in by_number.items() if number not in for_parts]
