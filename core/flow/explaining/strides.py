"""How the addresses of a warp's lanes lie to each other, and how far that rests on guesses."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ptxbuild.core.base.facts import fact
from ptxbuild.core.flow.code.listing import Instruction, UnfollowableError
from ptxbuild.core.flow.explaining.traffic import Pattern
from ptxbuild.core.flow.judging.study import Study
from ptxbuild.core.flow.running.samples import Scale
from ptxbuild.core.flow.running.trace import Access, Trace
from ptxbuild.core.flow.running.values import Doubt, Vector
from ptxbuild.core.targets.nvptx import WARP_SIZE, WIDEST_VECTOR

_MAX_ROUNDS = 12


class Spacing(Enum):
    """What decides how far the lanes' addresses lie apart."""

    CODE = auto()
    ARGUMENT = auto()
    UNKNOWN = auto()


class Run(NamedTuple):
    """Accesses by which each thread takes adjacent bytes, and which one vector could replace."""

    pieces: list[Access]  # By address.

    @property
    def width(self) -> int:
        return len(self.pieces) * self.pieces[0].form.width


@fact
def spread_accesses(trace: Trace) -> dict[Instruction, list[Access]]:
    """The first rounds of each instruction whose threads have known addresses of their own."""
    found: defaultdict[Instruction, list[Access]] = defaultdict(list)
    for access in trace.accesses:
        value = access.addresses.value
        is_known = not value.doubt & Doubt.MEANINGLESS and not access.moment.doubt & Doubt.CHOICE
        if is_known and value.varies and len(rounds := found[access.instruction]) < _MAX_ROUNDS:
            rounds.append(access)
    return dict(found)


def pattern_of(access: Access, width: int | None = None) -> Pattern:
    return Pattern.of(access.addresses.threads, access.offsets, width or access.form.width)


def space_of(access: Access) -> str:
    """The memory that it reaches. A generic pointer to no variable leads to global memory."""
    variable = access.variable
    return access.instruction.opcode.space or (variable.space if variable else "global")


def lane_distances(access: Access) -> Vector:
    """From the first lane's address to each other's, in the first warp that takes part."""
    start = int(access.addresses.threads[0]) & -WARP_SIZE
    numbers: Vector = access.addresses.value.number[start : start + WARP_SIZE]
    return numbers - int(numbers[0])


def lane_stride(access: Access) -> int | None:
    """The bytes from each lane's address to the next, if they are the same for all."""
    steps = set(np.diff(lane_distances(access)).tolist())
    return steps.pop() if len(steps) == 1 else None


def spacing(study: Study, instruction: Instruction) -> Spacing:
    """What sets the lanes apart, going by the first round here and in a run on other samples."""
    access = spread_accesses(study.trace)[instruction][0]
    if not access.doubt & (Doubt.ARGUMENT | Doubt.LOADED):
        return Spacing.CODE
    with suppress(UnfollowableError):
        for scale in (Scale.BLOCK, Scale.SMALL):
            if others := spread_accesses(study.trace_with(study.shape, scale)).get(instruction):
                if np.array_equal(lane_distances(access), lane_distances(others[0])):
                    return Spacing.CODE
                return Spacing.UNKNOWN if access.doubt & Doubt.LOADED else Spacing.ARGUMENT
    return Spacing.UNKNOWN


@fact
def vector_runs(trace: Trace) -> dict[Instruction, Run]:
    """The run that each load or store is a piece of, if any."""
    alike: defaultdict[object, dict[int, Access]] = defaultdict(dict)
    for instruction, (access, *_) in spread_accesses(trace).items():
        if instruction.opcode.name in ("ld", "st") and not instruction.opcode.has("volatile"):
            kind = access.addresses, access.form, access.moment.phases
            alike[kind].setdefault(access.shift, access)
    runs = (run for pieces in alike.values() if len(pieces) > 1 for run in _runs(pieces))
    return {piece.instruction: run for run in runs for piece in run.pieces}


def _runs(by_shift: dict[int, Access]) -> Iterator[Run]:
    end = min(by_shift)
    for shift, first in sorted(by_shift.items()):
        low_bits = first.start | first.addresses.differing_bits | WIDEST_VECTOR
        width, size = low_bits & -low_bits, first.form.width
        while shift >= end and width > size > 0:
            shifts = range(shift, shift + width, size)
            if all(each in by_shift for each in shifts):
                yield Run([by_shift[each] for each in shifts])
                end = shift + width
            width //= 2
