"""Finds the bytes of shared memory that two threads touch with nothing to order them."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from ptxbuild.core.base.facts import fact
from ptxbuild.core.flow.code.listing import Instruction
from ptxbuild.core.flow.code.variables import Variable
from ptxbuild.core.flow.running.threads import ThreadBlock, ThreadSet
from ptxbuild.core.flow.running.trace import Access, Trace
from ptxbuild.core.flow.running.values import Doubt, Vector, scrambled
from ptxbuild.core.targets.nvptx import WARP_SIZE

# These bound the work. What lies beyond them is not looked at.
_MAX_CELLS = 1 << 21
_MAX_PATTERNS = 128
_MAX_TOUCHES = 48
_MAX_OVERLAPS = 8000
_MAX_ALIKE = 6

_PLAIN_WRITE, _ATOMIC_WRITE, _PLAIN_READ = 1, 2, 4


class Touch(NamedTuple):
    """One thread's part in an access."""

    access: Access
    thread: int


class Overlap(NamedTuple):
    """Two threads on one byte. At least one writes it, and not both are atomic."""

    earlier: Touch  # In the run. On a GPU, either may come first.
    later: Touch
    offset: int

    @property
    def is_within_warp(self) -> bool:
        return self.earlier.thread // WARP_SIZE == self.later.thread // WARP_SIZE


class _Part(NamedTuple):
    """An access, with those of its threads that are in one phase."""

    access: Access
    threads: ThreadSet


class _Cells(NamedTuple):
    """A row for each cell of memory that each thread touches in each access, sorted by cell."""

    offsets: Vector
    sources: Vector  # Which part it comes from.
    owners: Vector  # Which thread.


@fact
def overlaps(trace: Trace) -> list[Overlap]:
    """At least one overlap for most pairs of instructions that have any, the lowest first."""
    phases: defaultdict[tuple[Variable, int], list[_Part]] = defaultdict(list)
    for access in shared_accesses(trace):
        assert access.variable
        for threads, number in access.moment.phases:
            if own := threads & access.addresses.users:
                phases[access.variable, number].append(_Part(access, own))
    found = (each for parts in phases.values() for each in _in_phase(parts, trace.threads))
    counts: Counter[Hashable] = Counter()
    kept = []
    for each in islice(found, _MAX_OVERLAPS):
        kind = each.earlier.access.instruction, each.later.access.instruction, each.is_within_warp
        counts[kind] += 1
        kept += [each] * (counts[kind] <= _MAX_ALIKE)
    return kept


@fact
def overlaps_across_cuts(trace: Trace) -> set[frozenset[Instruction]]:
    """The instructions of the overlaps that may come from leaving a loop early."""
    pairs = ((each.earlier.access, each.later.access) for each in overlaps(trace))
    return {
        frozenset((one.instruction, other.instruction))
        for one, other in pairs
        if one.moment.cuts != other.moment.cuts
    }


@fact
def shared_accesses(trace: Trace) -> list[Access]:
    """Those whose variable is known."""
    return [
        each
        for each in trace.accesses
        if each.variable and each.variable.space == "shared" and not each.is_generic_by_mistake
    ]


def _in_phase(parts: list[_Part], threads: ThreadBlock) -> Iterator[Overlap]:
    writes = [each.access for each in parts if each.access.form.writes]
    if not writes:
        return
    if not any(each.doubt & Doubt.LOADED for each in writes):
        start, end = min(each.start for each in writes), max(each.end for each in writes)
        parts = [
            each
            for each in parts
            if (start < each.access.end and each.access.start < end)
            or each.access.doubt & Doubt.LOADED
        ]
    for offset, touches in _contested(parts, threads):
        for index, later in enumerate(touches):
            racing = (each for each in touches[:index] if _can_race(each, later))
            yield from (Overlap(earlier, later, offset) for earlier in racing)


def _contested(parts: list[_Part], threads: ThreadBlock) -> Iterator[tuple[int, list[Touch]]]:
    """The bytes on which threads may clash, one for each pattern, with the touches in order."""
    if (cells := _cells(parts, threads)) is None:
        return
    offsets, sources, owners = cells
    firsts = np.flatnonzero(np.append(True, offsets[1:] != offsets[:-1]))  # Each cell's first row.
    low, high = np.minimum.reduceat(owners, firsts), np.maximum.reduceat(owners, firsts)
    kinds = np.bitwise_or.reduceat(np.array([_kind(e.access) for e in parts])[sources], firsts)
    can_clash = (kinds & _PLAIN_WRITE > 0) | (kinds == _ATOMIC_WRITE | _PLAIN_READ)
    contested = np.flatnonzero(can_clash & (low != high))
    # Cells that the same accesses touch, and alike from one warp or from several, tell the same.
    patterns = np.add.reduceat(scrambled(sources + 1), firsts) * 2
    patterns += low // WARP_SIZE != high // WARP_SIZE
    chosen = np.sort(contested[np.unique(patterns[contested], return_index=True)[1]])
    bounds = [*firsts.tolist(), len(offsets)] if len(chosen) else []
    for index in chosen[:_MAX_PATTERNS].tolist():
        rows = slice(bounds[index], bounds[index + 1])
        yield int(offsets[rows.start]), _touches(parts, sources[rows], owners[rows])


def _cells(parts: list[_Part], threads: ThreadBlock) -> _Cells | None:
    """The accesses, cut into the widest cells that none takes in part. None for too many."""
    offsets, owners = zip(*(_offsets_and_threads(each, threads) for each in parts), strict=True)
    sources = np.repeat(np.arange(len(parts)), [len(each) for each in owners])
    starts, widths = np.concatenate(offsets), np.array([e.access.form.width for e in parts])
    bits = int(np.bitwise_or.reduce(starts))
    width = math.gcd(bits & -bits, *widths.tolist())
    counts = widths[sources] // width
    if not 0 < counts.sum() <= _MAX_CELLS:
        return None
    touches = np.repeat(np.arange(len(starts)), counts)
    steps = np.arange(len(touches)) - (np.cumsum(counts) - counts)[touches]
    cells = starts[touches] + steps * width
    order = np.argsort(cells, kind="stable")
    return _Cells(cells[order], sources[touches[order]], np.concatenate(owners)[touches[order]])


def _offsets_and_threads(part: _Part, threads: ThreadBlock) -> tuple[Vector, Vector]:
    access = part.access
    offsets, owners = access.offsets, access.addresses.threads
    if access.doubt & Doubt.LOADED and access.variable and access.variable.size:
        offsets = offsets % access.variable.size  # Real data would stay inside.
    if part.threads == access.addresses.users:
        return offsets, owners
    is_own = threads.flags(part.threads)[owners]
    return offsets[is_own], owners[is_own]


def _kind(access: Access) -> int:
    if access.form.is_atomic:
        return _ATOMIC_WRITE * access.form.writes
    return _PLAIN_WRITE if access.form.writes else _PLAIN_READ


def _touches(parts: list[_Part], sources: Vector, owners: Vector) -> list[Touch]:
    """The first and the last thread of each access, which stand for all."""
    changes = sources[1:] != sources[:-1]
    kept = np.flatnonzero(np.append(True, changes) | np.append(changes, True))
    pairs = zip(sources[kept].tolist(), owners[kept].tolist(), strict=True)
    touches = [Touch(parts[source].access, thread) for source, thread in pairs]
    if len(touches) > _MAX_TOUCHES:
        touches.sort(key=lambda each: not each.access.form.writes)
        touches = [*touches[: _MAX_TOUCHES // 2], *touches[-_MAX_TOUCHES // 2 :]]
    return sorted(touches, key=lambda each: each.access.order)


def _can_race(a: Touch, b: Touch) -> bool:
    one, other = a.access.form, b.access.form
    if a.thread == b.thread or not (one.writes or other.writes):
        return False
    if one.is_atomic and other.is_atomic:
        return False
    return a.thread // WARP_SIZE != b.thread // WARP_SIZE or _warp_phase(a) == _warp_phase(b)


def _warp_phase(touch: Touch) -> int:
    return next(n for threads, n in touch.access.moment.warp_phases if threads >> touch.thread & 1)
