"""What a rule makes of one run, and what other runs must show before that is reported."""

from collections.abc import Hashable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from ptxbuild.core.flow.code.listing import Instruction


class SamplesNeeded(Enum):
    """With which samples of the arguments and of memory a problem must show."""

    THESE = auto()  # It does not rest on them.
    LEAST = auto()  # Also with the least.
    LOW_DATA = auto()  # With data that is zero, and with small data.
    ALL_DATA = auto()  # With large data too.
    BOTH_ENDS = auto()  # With small ones and with large ones.
    ALL_SIZES = auto()  # With each size, but for one that makes the kernel read unwritten memory.


class BlocksNeeded(Enum):
    """With which blocks a problem must show, if the real one is not known."""

    THIS = auto()  # The code itself shows that it is meant for one that has the problem.
    SEVERAL_WARPS = auto()  # Each that suits the kernel, but for those of one warp.
    SUITABLE = auto()  # Each that suits the kernel.
    ORDINARY = auto()  # Each, suitable or not.
    ANY = auto()  # One of two threads too.


class KernelFinding(NamedTuple):
    instruction: Instruction
    message: str
    related: Sequence[tuple[Instruction, str]] = ()  # Each with its part in the problem.
    # One more, which makes the instruction's pointer. A source map may know a better place for it.
    pointer_origin: tuple[Instruction, str] | None = None
    cost: float = 0  # For a performance hint, in its rule's own unit.


class Suspicion(NamedTuple):
    finding: KernelFinding
    samples: SamplesNeeded = SamplesNeeded.THESE
    blocks: BlocksNeeded = BlocksNeeded.SUITABLE
    identity: Hashable = None  # What makes it the same in another run, if not its instructions.

    @property
    def instructions(self) -> frozenset[Instruction]:
        return frozenset([self.finding.instruction, *(each for each, _ in self.finding.related)])

    @property
    def key(self) -> Hashable:
        """It is equal for the same problem in two runs."""
        return self.identity or self.instructions
