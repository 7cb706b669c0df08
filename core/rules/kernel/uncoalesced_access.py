"""An access to global memory whose lanes lie so far apart that most of what is fetched goes unused.

A warp's request is served in sectors of 32 bytes. 32 floats side by side take 4 sectors, and 32
floats from different rows take 32. Nothing is said where data decides the addresses, or where the
stride is an argument that may well be 1.

## Example

```cuda
__global__ void brighten(float (*image)[1024]) {
  image[threadIdx.x][blockIdx.x] *= 2.0f;
}
```

## Fix

Let `threadIdx.x` pick the column. If one side of a copy must go down a column, pass the data
through a tile in shared memory. Replace an array of structures by an array for each field.

```cuda
__global__ void brighten(float (*image)[1024]) {
  image[blockIdx.x][threadIdx.x] *= 2.0f;
}
```
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.base.facts import fact
from ptxbuild.core.flow.code.listing import Instruction, UnfollowableError
from ptxbuild.core.flow.explaining import strides
from ptxbuild.core.flow.explaining.strides import Spacing, pattern_of, space_of, spread_accesses
from ptxbuild.core.flow.explaining.traffic import SECTOR_BYTES, Request, typical_request
from ptxbuild.core.flow.judging.guessed_blocks import assumed_block, holds_for_other_blocks
from ptxbuild.core.flow.judging.study import Study
from ptxbuild.core.flow.judging.suspicions import KernelFinding
from ptxbuild.core.flow.running.samples import Scale
from ptxbuild.core.flow.running.trace import Access, Trace
from ptxbuild.core.flow.running.values import Doubt, Vector
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.nvptx import WARP_SIZE
from ptxbuild.core.targets.target import Vendor

_LEAST_SECTORS = 8
_LEAST_EXCESS = 4
_LEAST_EXCESS_IN_LOOP = 2
_FEW_LINES = 8  # So many stay in the cache until the block's other accesses have used them.
_CUBE = (4, 4, 4)
_ADVICE = "give neighbouring threads neighbouring elements"


def _find(study: Study) -> Iterator[KernelFinding]:
    for instruction, (access, *_) in spread_accesses(study.trace).items():
        if space_of(access) != "global" or instruction.opcode.name == "wmma":
            continue
        wasteful = partial(_wasteful_request, study, instruction)
        if not (request := wasteful(study.trace)):
            continue
        spacing = strides.spacing(study, instruction)
        if spacing is Spacing.UNKNOWN or (
            spacing is Spacing.ARGUMENT and not _walks_a_column(study, instruction)
        ):
            continue
        if holds_for_other_blocks(study, wasteful):
            message = _message(access, request, spacing, assumed_block(study))
            yield KernelFinding(instruction, message, cost=request.excess)


def _wasteful_request(study: Study, instruction: Instruction, trace: Trace) -> Request | None:
    if not (rounds := spread_accesses(trace).get(instruction)):
        return None
    request = typical_request(pattern_of(rounds[0]))
    least = _LEAST_EXCESS_IN_LOOP if study.program.loops_around(instruction) else _LEAST_EXCESS
    if request.sectors < _LEAST_SECTORS or request.excess < least:
        return None
    is_near = request.lines <= _FEW_LINES or request.excess < _LEAST_EXCESS
    return None if is_near and _uses_whole_sectors(rounds[0], trace) else request


def _uses_whole_sectors(access: Access, trace: Trace) -> bool:
    """Whether other accesses take most of the other bytes in its sectors."""
    starts = access.offsets[:WARP_SIZE] & -SECTOR_BYTES
    wanted = (starts[:, None] + np.arange(SECTOR_BYTES)).ravel()
    return bool(_are_touched(wanted, access, trace).mean() > 1 / 2)


def _walks_a_column(study: Study, instruction: Instruction) -> bool:
    """Whether the lanes go down a column, while other threads, rounds or blocks go along the rows.

    That shows their distance to be the length of a row, and not a stride that may be 1.
    """
    if _is_across_rows(instruction, study.trace):
        return True
    try:
        if _steps_with_the_block(study, instruction):
            return True
        # A guessed block may be too flat to show the threads that go along the rows.
        is_open = _CUBE in study.shapes.ordinary
        return is_open and _is_across_rows(instruction, study.trace_with(_CUBE, Scale.LARGE))
    except UnfollowableError:
        return False


def _steps_with_the_block(study: Study, instruction: Instruction) -> bool:
    """Whether the next block takes the next element."""
    first = spread_accesses(study.trace)[instruction][0]
    if not first.doubt & Doubt.GRID:
        return False
    rounds = spread_accesses(study.trace_with(study.shape, Scale.NEXT_BLOCK)).get(instruction)
    return rounds is not None and rounds[0].start - first.start == first.form.width


def _is_across_rows(instruction: Instruction, trace: Trace) -> bool:
    if not (rounds := spread_accesses(trace).get(instruction)):
        return False
    access = rounds[0]
    steps = np.diff(strides.lane_distances(access))
    if not steps.size or abs(int(steps[0])) < SECTOR_BYTES:
        return False
    return bool(_are_touched(access.offsets[:1] + access.form.width, access, trace).all())


def _are_touched(addresses: Vector, like: Access, trace: Trace) -> Vector:
    """For each byte, 1 if the run also reads it, or also writes it, as `like` does."""
    starts, ends = _touched(trace)[like.form.writes]
    return (ends[np.searchsorted(starts, addresses, "right") - 1] > addresses).astype(np.int64)


@fact
def _touched(trace: Trace) -> dict[bool, tuple[Vector, Vector]]:
    """For reads and for writes, the first warps' addresses in order, and the last end so far."""
    found, some = {}, slice(2 * WARP_SIZE)
    known = [each for rounds in spread_accesses(trace).values() for each in rounds]
    for writes in (False, True):
        own = [e for e in known if e.form.writes == writes and space_of(e) == "global"]
        parts = [each.addresses.numbers[some] + each.shift for each in own]
        least = np.array([np.iinfo(np.int64).min])
        starts = np.concatenate([least, *parts])
        widths = np.repeat([0, *(each.form.width for each in own)], [1, *map(len, parts)])
        order = np.argsort(starts)
        found[writes] = starts[order], np.maximum.accumulate((starts + widths)[order])
    return found


def _message(access: Access, request: Request, spacing: Spacing, assumption: str) -> str:
    form = access.form
    kind = "atomic" if form.is_atomic and form.writes else "store" if form.writes else "load"
    cost = f"{request.sectors} sectors for each request, where {request.ideal} would do{assumption}"
    if spacing is Spacing.ARGUMENT:
        return (
            f"each lane of this {kind} is in another row, so rows of {SECTOR_BYTES} bytes or more"
            f" make it take {cost}; {_ADVICE}"
        )
    stride = strides.lane_stride(access)
    apart = f"lanes are {abs(stride):,} bytes apart, so " if stride else ""
    return f"{apart}this {kind} takes {cost}; {_ADVICE}"


RULE = Rule(Severity.HINT, in_kernel=_find, vendor=Vendor.NVIDIA, is_performance=True)
