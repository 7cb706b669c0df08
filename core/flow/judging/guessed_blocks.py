"""What a hint must do where its kernel's block is a guess: try others, and say so."""

from collections.abc import Callable, Iterator

from ptxbuild.core.flow.code.listing import UnfollowableError
from ptxbuild.core.flow.judging.shapes import suits
from ptxbuild.core.flow.judging.study import Study
from ptxbuild.core.flow.running.samples import Scale
from ptxbuild.core.flow.running.trace import Trace
from ptxbuild.core.targets.launch import Shape
from ptxbuild.core.targets.nvptx import WARP_SIZE

_SQUARE = (16, 16, 1)
_COLUMN = (1, WARP_SIZE, 1)


def holds_for_other_blocks(study: Study, holds: Callable[[Trace], object]) -> bool:
    """Whether it also holds for the blocks with other warps that the kernel may be meant for."""
    try:
        traces = (study.trace_with(each, Scale.LARGE) for each in _rival_blocks(study))
        return all(holds(each) or (suits(study.trace) and not suits(each)) for each in traces)
    except UnfollowableError:
        return False


def _rival_blocks(study: Study) -> Iterator[Shape]:
    if study.shape[1] > 1 and _SQUARE in study.shapes.ordinary:
        yield _SQUARE
        # Lanes that exchange values work on one row, whichever index tells them apart.
        if any(each.opcode.name == "shfl" for each in study.listing.instructions):
            yield _COLUMN


def assumed_block(study: Study) -> str:
    """The end of a claim, which names the block if that is a guess."""
    if not study.shapes.ordinary[1:]:
        return ""
    x, y, z = study.shape
    lengths = (x, y, z) if z > 1 else (x, y) if y > 1 else (x,)
    return f", assuming blocks of {' x '.join(map(str, lengths))} threads"
