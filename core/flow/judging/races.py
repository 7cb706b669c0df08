"""Decides which overlaps are races whatever the kernel is given, and which need more runs."""

from collections.abc import Iterator
from typing import NamedTuple

from ptxbuild.core.base.facts import fact
from ptxbuild.core.flow.code.listing import Instruction
from ptxbuild.core.flow.judging.overlaps import Overlap, overlaps, shared_accesses
from ptxbuild.core.flow.judging.shapes import overfilled
from ptxbuild.core.flow.judging.suspicions import SamplesNeeded
from ptxbuild.core.flow.running.trace import Access, Trace
from ptxbuild.core.flow.running.values import Doubt

_SAMPLED = Doubt.ARGUMENT | Doubt.GRID
_HEAD_BYTES = 32


class Race(NamedTuple):
    overlap: Overlap
    samples: SamplesNeeded


@fact
def races(trace: Trace) -> list[Race]:
    """The overlaps that the program does not order by means of its own, the surest first."""
    found = overlaps(trace)
    firsts: dict[Instruction, Access] = {}
    for access in shared_accesses(trace) if found else ():
        firsts.setdefault(access.instruction, access)
    tests = set(_tests_before_atomics(found))
    judged = [
        Race(each, _samples_needed(each, firsts, trace))
        for each in found
        if _is_credible(each.earlier.access, each.later.access)
        and not _is_deliberate(each, tests, trace)
    ]
    return sorted(
        judged, key=lambda e: (e.samples is not SamplesNeeded.THESE, e.overlap.is_within_warp)
    )


def _is_credible(earlier: Access, later: Access) -> bool:
    """Whether the two could overlap for other reasons than unlikely samples."""
    # After a loop that was left early, its last round and what follows need not fit together.
    is_across_cut = earlier.moment.cuts != later.moment.cuts
    if is_across_cut and (earlier.moment.is_optional or later.doubt & Doubt.ARGUMENT):
        return False
    if _is_by_data(earlier) and _is_by_data(later):
        return False
    pairs = (earlier, later), (later, earlier)
    return not any(one.doubt & Doubt.LOADED and other.doubt & _SAMPLED for one, other in pairs)


def _is_by_data(access: Access) -> bool:
    """Whether data decides which thread touches what, as with a permutation."""
    return bool(access.doubt & Doubt.LOADED or access.moment.doubt & Doubt.CHOICE)


def _samples_needed(
    overlap: Overlap, firsts: dict[Instruction, Access], trace: Trace
) -> SamplesNeeded:
    accesses = overlap.earlier.access, overlap.later.access
    doubt = accesses[0].doubt | accesses[1].doubt
    if doubt & Doubt.LOADED:
        # Large data leaves an array whose size is not known, and tells nothing.
        variable = accesses[0].variable
        return (
            SamplesNeeded.LOW_DATA if variable and variable.is_dynamic else SamplesNeeded.ALL_DATA
        )
    is_far = any(_is_far(each, firsts[each.instruction], overlap.offset) for each in accesses)
    if any(each.moment.doubt & Doubt.LIMITS for each in accesses):
        is_far |= accesses[0].instruction in overfilled(trace)
    return SamplesNeeded.ALL_SIZES if is_far or doubt & _SAMPLED else SamplesNeeded.THESE


def _is_far(access: Access, first: Access, offset: int) -> bool:
    """Whether it may have got this far only because a sample is more than the kernel allows."""
    if access.moment.doubt & Doubt.THREADS:
        return not first.start <= offset < first.start + max(_HEAD_BYTES, first.form.width)
    return bool(access.moment.doubt & Doubt.ROUNDS) and not first.start <= offset < first.end


def _tests_before_atomics(found: list[Overlap]) -> Iterator[Instruction]:
    """The reads that only decide whether an atomic is worth trying, or what it is to expect."""
    for (read, _), (atomic, _), _ in found:
        if atomic.form.is_atomic and not read.form.writes and atomic.moment.doubt & Doubt.UNKNOWN:
            yield read.instruction


def _is_deliberate(overlap: Overlap, tests: set[Instruction], trace: Trace) -> bool:
    accesses = overlap.earlier.access, overlap.later.access
    opcodes = [each.instruction.opcode for each in accesses]
    if trace.has_signals and any(each.may_signal for each in opcodes):
        return True
    return any(
        not read.form.writes
        and other.form.is_atomic
        and (read.instruction in tests or other.instruction.opcode.has("cas"))
        for read, other in (accesses, accesses[::-1])
    )
