"""Runs a kernel as often as it takes to tell its problems from accidents of the samples."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial

from ptxbuild.core.flow.code.kernels import Kernel
from ptxbuild.core.flow.code.listing import UnfollowableError, read_kernel
from ptxbuild.core.flow.judging.overlaps import overlaps_across_cuts, shared_accesses
from ptxbuild.core.flow.judging.shapes import overfilled, possible_shapes, reads_of_unwritten, suits
from ptxbuild.core.flow.judging.suspicions import (
    BlocksNeeded,
    KernelFinding,
    SamplesNeeded,
    Suspicion,
)
from ptxbuild.core.flow.running.machine import run
from ptxbuild.core.flow.running.program import Program
from ptxbuild.core.flow.running.samples import Scale
from ptxbuild.core.flow.running.threads import block_with_shape
from ptxbuild.core.flow.running.trace import Trace
from ptxbuild.core.flow.running.values import Doubt
from ptxbuild.core.targets.launch import Launch, Shape
from ptxbuild.core.targets.nvptx import WARP_SIZE

Suspect = Callable[[Trace], Iterable[Suspicion]]

# The steps that one run may take, and how many such runs a kernel may have.
_LEAST_STEPS = 30_000
_STEPS_PER_INSTRUCTION = 8
_MAX_FULL_RUNS = 8

_SCALES = {
    SamplesNeeded.THESE: (),
    SamplesNeeded.LEAST: (Scale.LEAST,),
    SamplesNeeded.LOW_DATA: (Scale.FEW, Scale.SMALL),
    SamplesNeeded.ALL_DATA: (Scale.FEW, Scale.SMALL, Scale.LARGE),
    SamplesNeeded.BOTH_ENDS: (Scale.SMALL, Scale.LARGE),
    SamplesNeeded.ALL_SIZES: (Scale.LARGE, Scale.SMALL, Scale.BLOCK),
}


class Study:
    """One kernel with one launch. Raises UnfollowableError."""

    def __init__(self, kernel: Kernel, launch: Launch, arch: str, stack_bytes: int = 0) -> None:
        self.listing = read_kernel(kernel)
        self.program = Program(self.listing)
        self.arch = arch
        self.stack_bytes = stack_bytes  # By ptxas's word, if it gave one.
        self.shapes = possible_shapes(kernel, launch.block)
        self._dynamic_shared = launch.dynamic_shared
        self._traces: dict[tuple[Program, Shape, Scale], Trace] = {}
        self._keys: dict[tuple[Suspect, Trace], set[Hashable]] = {}
        self._run_limit = _LEAST_STEPS + _STEPS_PER_INSTRUCTION * len(self.listing.instructions)
        self._steps_left = self._run_limit * _MAX_FULL_RUNS

    @cached_property
    def shape(self) -> Shape:
        """The kernel's block, or else the likeliest that suits it."""
        shapes = [*self.shapes.ordinary, *self.shapes.rare]
        with suppress(UnfollowableError):
            return next((each for each in shapes if shapes[1:] and self._suits(each)), shapes[0])
        return shapes[0]

    @property
    def trace(self) -> Trace:
        """The run with that block, in which every thread has work."""
        return self._trace(self.program, self.shape, Scale.LARGE)

    def trace_with(self, shape: Shape, scale: Scale) -> Trace:
        """Another run. Raises UnfollowableError once the kernel has had its share of work."""
        return self._trace(self.program, shape, scale)

    @cached_property
    def program_with_values(self) -> Program:
        return Program(self.listing, follows_values=True)

    def confirmed(
        self, suspect: Suspect, program: Program | None = None
    ) -> Iterator[KernelFinding]:
        """The suspicions that hold in all the runs that they ask for, one for each instruction."""
        program, reported = program or self.program, set()
        with suppress(UnfollowableError):
            for scale in self._scales_to_search:
                judged = set()
                for each in suspect(self._trace(program, self.shape, scale)):
                    if each.finding.instruction in reported or (each.key, each.samples) in judged:
                        continue
                    judged.add((each.key, each.samples))
                    stands = self._holds_for_blocks(each, suspect, program, scale)
                    if stands and self._holds_for_samples(each, suspect, program):
                        reported.add(each.finding.instruction)
                        yield each.finding

    @cached_property
    def _scales_to_search(self) -> list[Scale]:
        """Those beside the large one are for shared memory that it leaves out or overshoots."""
        trace, scales = self.trace, [Scale.LARGE]
        if any(each.doubt & Doubt.ARGUMENT for each in shared_accesses(trace)):
            scales.append(Scale.BLOCK)
        if _is_cut_short(trace) or self.program.possible_shared_accesses - trace.ran:
            small = self._trace(self.program, self.shape, Scale.SMALL)
            scales.append(Scale.SMALL)
            if _is_cut_short(small) or (_is_idle(small) and _is_idle(trace)):
                scales.append(Scale.FEW)
        return scales

    def _holds_for_samples(self, suspicion: Suspicion, suspect: Suspect, program: Program) -> bool:
        run_with, may_spare_one = partial(self._trace, program, self.shape), True
        traces = map(run_with, _SCALES[suspicion.samples])
        if suspicion.samples is not SamplesNeeded.ALL_SIZES:
            return all(self._shows(suspicion, suspect, each) for each in traces)
        for trace in traces:
            if not self._shows(suspicion, suspect, trace) and not _has_no_say(suspicion, trace):
                if not may_spare_one or _could_show(suspicion, trace):
                    return False
                may_spare_one = False
        # Sizes that lead out of an array are more than the kernel allows, and prove nothing.
        return any(
            self._shows(suspicion, suspect, each) and not suspicion.instructions & overfilled(each)
            for each in map(run_with, (*_SCALES[SamplesNeeded.ALL_SIZES], Scale.FEW))
        )

    def _holds_for_blocks(
        self, suspicion: Suspicion, suspect: Suspect, program: Program, scale: Scale
    ) -> bool:
        for shape in self._rival_shapes(suspicion.blocks):
            trace = self._trace(program, shape, scale)
            if self._shows(suspicion, suspect, trace):
                continue
            if suspicion.blocks in (BlocksNeeded.ORDINARY, BlocksNeeded.ANY):
                return False
            is_less_likely = self._suits(self.shape) and not self._suits(shape)
            if _could_show(suspicion, trace) and not is_less_likely:
                return False
        return True

    def _rival_shapes(self, blocks: BlocksNeeded) -> list[Shape]:
        """The blocks that may speak against a suspicion."""
        if blocks is BlocksNeeded.THIS:
            return []
        shapes = self.shapes.ordinary
        if blocks is not BlocksNeeded.ORDINARY and not self._suits(self.shape):
            shapes = [*self.shapes.rare, *shapes]
        if blocks is BlocksNeeded.ANY and self.shapes.tiny:
            return [self.shapes.tiny, *shapes]
        if blocks is BlocksNeeded.SEVERAL_WARPS:
            return [each for each in shapes if block_with_shape(each).count > WARP_SIZE]
        return shapes

    def _suits(self, shape: Shape) -> bool:
        return suits(self._trace(self.program, shape, Scale.LARGE))

    def _shows(self, suspicion: Suspicion, suspect: Suspect, trace: Trace) -> bool:
        if (suspect, trace) not in self._keys:
            self._keys[suspect, trace] = {each.key for each in suspect(trace)}
        return suspicion.key in self._keys[suspect, trace]

    def _trace(self, program: Program, shape: Shape, scale: Scale) -> Trace:
        """A run, made once. Raises UnfollowableError once the kernel has had its share of work."""
        if (key := (program, shape, scale)) not in self._traces:
            if self._steps_left <= 0:
                raise UnfollowableError("takes more runs than it may have")
            trace = Trace(block_with_shape(shape), self._dynamic_shared)
            self._steps_left -= run(program, trace, scale, self._run_limit)
            self._traces[key] = trace
        return self._traces[key]


def _has_no_say(suspicion: Suspicion, trace: Trace) -> bool:
    """Whether a run would lack a suspicion even if that were true."""
    return _is_idle(trace) or suspicion.instructions in overlaps_across_cuts(trace)


def _is_cut_short(trace: Trace) -> bool:
    """Whether a run that saw its loops to their ends might show more."""
    return bool(overlaps_across_cuts(trace))


def _is_idle(trace: Trace) -> bool:
    """Whether samples have led all threads past all uses of shared memory."""
    return trace.is_complete and not trace.has_unseen_writes and not shared_accesses(trace)


def _could_show(suspicion: Suspicion, trace: Trace) -> bool:
    """Whether a run speaks against a suspicion by lacking it."""
    instructions = suspicion.instructions
    return instructions <= trace.ran and not instructions & reads_of_unwritten(trace)
