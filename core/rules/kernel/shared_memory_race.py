"""Two threads that use the same shared memory, one to write, with no barrier between them.

The result then depends on which is first. That holds for a read before or after a write, also in
the next round of a loop, and for two writes of different values. Since sm_70 it holds within a warp
too: its lanes need not run in lockstep, and `volatile` does not change that.

Atomics do not race with each other. Nothing is reported between threads that wait for each other
in any way, be it by a named barrier, an mbarrier or a flag.

## Example

```cuda
__global__ void reverse(float *values) {
  __shared__ float tile[256];
  tile[threadIdx.x] = values[threadIdx.x];
  values[threadIdx.x] = tile[255 - threadIdx.x];
}
```

## Fix

Put `__syncthreads()` between the two, or `__syncwarp()` if only a warp's lanes share the memory.

```cuda
__global__ void reverse(float *values) {
  __shared__ float tile[256];
  tile[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = tile[255 - threadIdx.x];
}
```
"""

from collections.abc import Iterator
from functools import partial

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.flow.judging.overlaps import Overlap, Touch
from ptxbuild.core.flow.judging.races import races
from ptxbuild.core.flow.judging.study import Study
from ptxbuild.core.flow.judging.suspicions import BlocksNeeded, KernelFinding, Suspicion
from ptxbuild.core.flow.running.trace import Access, Trace
from ptxbuild.core.flow.running.values import Doubt, Value
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.nvptx import WARP_SIZE, generation
from ptxbuild.core.targets.target import Vendor

_FIRST_WITHOUT_LOCKSTEP = 70


def _find(study: Study) -> Iterator[KernelFinding]:
    yield from study.confirmed(partial(_suspect_reads, study))
    if any(_are_stores(each.overlap) for each in races(study.trace)):
        yield from study.confirmed(partial(_suspect_stores, study), study.program_with_values)


def _suspect_reads(study: Study, trace: Trace) -> Iterator[Suspicion]:
    seen = set()
    for overlap, samples in races(trace):
        accesses = overlap.earlier.access, overlap.later.access
        kind = accesses[0].instruction, accesses[1].instruction, samples
        if kind not in seen and not _are_stores(overlap) and _counts(overlap, study):
            seen.add(kind)
            is_per_warp = any(each.form.writes and _is_one_per_warp(each) for each in accesses)
            blocks = BlocksNeeded.SEVERAL_WARPS if is_per_warp else BlocksNeeded.SUITABLE
            # Other data leads to another part of the array, which other instructions may fill.
            by_data = next((e.instruction for e in accesses if e.doubt & Doubt.LOADED), None)
            yield Suspicion(_finding(overlap, trace), samples, blocks, by_data)


def _suspect_stores(study: Study, trace: Trace) -> Iterator[Suspicion]:
    for overlap, samples in races(trace):
        if _are_stores(overlap) and _differ(overlap) and _counts(overlap, study):
            # With too large a block, stores that are meant to lie side by side overlap.
            yield Suspicion(_finding(overlap, trace), samples, BlocksNeeded.ANY)


def _counts(overlap: Overlap, study: Study) -> bool:
    earlier, later = overlap.earlier.access, overlap.later.access
    if any(each.instruction.opcode.name == "mbarrier" for each in (earlier, later)):
        return False
    if any(
        not e.form.writes and study.program.is_speculative(e.instruction) for e in (earlier, later)
    ):
        return False
    has_lockstep = generation(study.arch) < _FIRST_WITHOUT_LOCKSTEP
    return earlier is later or not (has_lockstep and overlap.is_within_warp)


def _are_stores(overlap: Overlap) -> bool:
    forms = overlap.earlier.access.form, overlap.later.access.form
    return all(each.writes and not each.is_atomic for each in forms)


def _is_one_per_warp(access: Access) -> bool:
    """Whether each warp has one address of its own, which shows that there are several."""
    warps = len(set((access.addresses.threads // WARP_SIZE).tolist()))
    return warps > 1 and len(set(access.offsets.tolist())) == warps


def _differ(overlap: Overlap) -> bool:
    """Whether two stores are known to write different values."""
    touches = overlap.earlier, overlap.later
    one, other = (_stored(each, overlap.offset) for each in touches)
    access = overlap.later.access
    if overlap.earlier.access is access and not access.addresses.differing_bits and one.varies:
        # Two samples may be equal by chance, but hardly those of all who store there.
        values = one.number[access.addresses.threads]
        return not one.doubt & Doubt.UNKNOWN and bool((values != values[0]).any())
    if not one.doubt and not other.doubt:
        return one.of(overlap.earlier.thread) != other.of(overlap.later.thread)
    if any(not each.doubt and not each.varies for each in (one, other)):
        return True  # A constant, against something computed.
    widths = {each.access.instruction.opcode.bits for each in touches}
    is_comparable = one.varies == other.varies and len(widths) == 1
    return (
        is_comparable
        and not (one.doubt | other.doubt) & Doubt.UNKNOWN
        and one.of(overlap.earlier.thread) != other.of(overlap.later.thread)
    )


def _stored(touch: Touch, offset: int) -> Value:
    """What a thread stores, from that byte on."""
    access = touch.access
    if not access.stored or access.doubt & Doubt.LOADED:
        return Value(0, Doubt.UNKNOWN)
    own = offset - access.addresses.value.of(touch.thread) - access.shift
    index, byte = divmod(own, access.form.width // len(access.stored))
    number, doubt = access.stored[index]
    return Value(number if doubt else number >> 8 * byte & 0xFF, doubt)


def _finding(overlap: Overlap, trace: Trace) -> KernelFinding:
    (earlier, other_thread), (later, own_thread), offset = overlap
    # Of two branches, the compiler may put either first. The read is what goes wrong.
    if not earlier.form.writes and not earlier.addresses.users & later.addresses.users:
        (later, own_thread), (earlier, other_thread), _ = overlap
    assert later.variable
    own, other = trace.threads.name(own_thread), trace.threads.name(other_thread)
    rival = "writes another value there" if _are_stores(overlap) else f"{_verb(earlier)} it"
    advice = "with no barrier between them"
    if earlier is later:
        advice = "at the same time; let one thread write, or use an atomic"
    elif overlap.is_within_warp:
        advice = "with no `__syncwarp()` between them; a warp's lanes do not run in lockstep"
    place = f"byte {offset:,} of {later.variable.label}"
    message = f"{own} {_verb(later)} {place} and {other} {rival}, {advice}"
    related = [(earlier.instruction, f"{other} {_verb(earlier)} it here")]
    return KernelFinding(later.instruction, message, () if earlier is later else related)


def _verb(access: Access) -> str:
    if not access.form.writes:
        return "reads"
    return "updates" if access.form.is_atomic else "writes"


RULE = Rule(Severity.WARNING, in_kernel=_find, vendor=Vendor.NVIDIA)
