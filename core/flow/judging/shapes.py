"""Which blocks a kernel may be meant for, where nothing says so."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ptxbuild.core.base.facts import fact
from ptxbuild.core.flow.code.kernels import Kernel
from ptxbuild.core.flow.code.listing import Instruction
from ptxbuild.core.flow.code.variables import Variable
from ptxbuild.core.flow.judging.overlaps import Overlap, overlaps, shared_accesses
from ptxbuild.core.flow.running.trace import Access, Trace
from ptxbuild.core.flow.running.values import Doubt
from ptxbuild.core.ptx.tuning import tuning_of
from ptxbuild.core.targets.launch import Shape
from ptxbuild.core.targets.nvptx import MAX_THREADS

_TEMPLATE_NUMBER = re.compile(r"L[ijlmstxy]([1-9]\d{0,3})E")
# The likeliest of each kind first.
_LINES: list[Shape] = [(each, 1, 1) for each in (256, 128, 32, 64, 512, 1024)]
_PLANES: list[Shape] = [
    *((32, each, 1) for each in (8, 4, 32, 16, 2)),
    *((each, each, 1) for each in (16, 8)),
    (16, 8, 1),
    (64, 4, 1),
]
_BOXES: list[Shape] = [(8, 8, 4), (4, 4, 4), (8, 8, 8)]
_RARE: list[Shape] = [(16, 1, 1), (8, 1, 1), (16, 4, 1), (8, 4, 2), (4, 4, 1)]
_MAX_SHARED_BYTES = 1 << 18


class Shapes(NamedTuple):
    """The blocks to try."""

    ordinary: list[Shape]  # The likeliest first. One that is certain stands alone.
    tiny: Shape | None = None
    rare: Sequence[Shape] = ()  # They count only if no ordinary one suits.


def possible_shapes(kernel: Kernel, given: Shape | None) -> Shapes:
    code = kernel.symbols[kernel.name].code
    stated = tuning_of(code.partition("{")[0])
    bounds = {name: each for name, each in stated.items() if 0 < math.prod(each) <= MAX_THREADS}
    if certain := given or bounds.get("reqntid"):
        return Shapes([certain])
    x, y, z = (any(f"%tid.{a}" in each.code for each in kernel.symbols.values()) for a in "xyz")
    if not (x or y or z) and not any("%laneid" in e.code for e in kernel.symbols.values()):
        return Shapes([(1, 1, 1)])
    shapes = _LINES
    if y or z:
        # Cooperative groups read all three indexes, and are mostly used with one.
        shapes = [*_LINES, *_PLANES, *_BOXES] if z else [*_PLANES, *_LINES]
    if not x and (y or z):
        shapes = [(1, each[0], 1) if y else (1, 1, min(each[0], 64)) for each in _LINES]
    # A bound of the most that a GPU allows only limits the registers.
    if (bound := bounds.get("maxntid")) and (most := math.prod(bound)) < MAX_THREADS:
        full = [each for each in shapes if math.prod(each) == most] if y or z else []
        rows = [(width, most // width, 1) for width in (32, 16, 8) if y and most % width == 0]
        is_flat = bound[1] == 1 and not z  # Such a bound gives only the total.
        likely = [*full, *rows, bound] if is_flat else [*full, bound, *rows]
        return Shapes(list(dict.fromkeys(likely)))
    # A template's argument is often the size of the block.
    sizes = [int(each) for each in _TEMPLATE_NUMBER.findall(kernel.name)[:2]]
    named = [(each, 1, 1) for each in sizes if each <= MAX_THREADS]
    rare = [each for each in _RARE if (each[1] > 1) == y and (each[2] > 1) <= z] if x else []
    return Shapes(list(dict.fromkeys([*shapes, *named])), (2, 1 + y, 1 + z), rare)


@fact
def suits(trace: Trace) -> bool:
    """Whether the run shows no sign that the kernel's shared memory is meant for another block."""
    sure = [each for each in shared_accesses(trace) if _is_sure(each)]
    if not all(each.is_inside(trace) for each in sure):
        return False
    if any(map(_folds, overlaps(trace))):
        return False
    if trace.has_unseen_writes or not trace.is_complete:
        return True
    open_ended = {
        each.variable
        for each in shared_accesses(trace)
        if each.form.writes and each.doubt & (Doubt.ARGUMENT | Doubt.LOADED)
    }
    unwritten = reads_of_unwritten(trace)
    return not any(e.instruction in unwritten and e.variable not in open_ended for e in sure)


@fact
def reads_of_unwritten(trace: Trace) -> set[Instruction]:
    """The instructions that read shared memory which the whole run never writes."""
    by_variable: defaultdict[Variable | None, list[Access]] = defaultdict(list)
    for access in shared_accesses(trace):
        by_variable[access.variable].append(access)
    return {each for accesses in by_variable.values() for each in _unwritten_in(accesses)}


@fact
def overfilled(trace: Trace) -> set[Instruction]:
    """The instructions that use an array whose last row overflows, as the others then do too."""
    accesses = shared_accesses(trace)
    arrays = {
        each.variable
        for each in accesses
        if each.form.writes and not each.doubt & Doubt.LOADED and not each.is_inside(trace)
        if each.end - each.start != each.form.width * each.addresses.users.bit_count()
    }
    return {each.instruction for each in accesses if each.variable in arrays}


def _unwritten_in(accesses: list[Access]) -> Iterator[Instruction]:
    size = min(max(max(each.end for each in accesses), 1), _MAX_SHARED_BYTES)
    edges = np.zeros(size + 1, np.int64)
    for write in (each for each in accesses if each.form.writes):
        np.add.at(edges, np.clip(write.offsets, 0, size), 1)
        np.add.at(edges, np.clip(write.offsets + write.form.width, 0, size), -1)
    is_written = np.cumsum(edges) > 0
    gaps = np.cumsum(~is_written)
    for read in (each for each in accesses if not each.form.writes):
        if read.start < 0 or read.end > size:
            yield read.instruction
            continue
        has_gap = gaps[read.end - 1] > gaps[read.start] or not is_written[read.start]
        if has_gap and not is_written[read.offsets].all():
            yield read.instruction


def _is_sure(access: Access) -> bool:
    return not access.doubt and not access.moment.doubt & (Doubt.THREADS | Doubt.CHOICE)


def _folds(overlap: Overlap) -> bool:
    """Whether threads share an address that is meant to differ, as when rows are too short."""
    one, other = overlap.earlier.access, overlap.later.access
    is_one_fill = one.addresses is other.addresses or one.instruction is other.instruction
    are_writes = one.form.writes and other.form.writes
    return (
        is_one_fill
        and are_writes
        and _is_sure(other)
        and other.start + other.form.width < other.end
    )
