"""A shuffle, a vote or another warp operation whose mask differs from the lanes that run it.

Each lane in the mask must run the instruction, and each that runs it must be in the mask. If not,
the result is undefined, and the warp may hang. Lanes that simply leave the kernel are not reported.

## Example

```cuda
__global__ void sum_of_eight(float *values) {
  float value = values[threadIdx.x];
  if (threadIdx.x < 8) value += __shfl_xor_sync(0xffffffff, value, 4);
  values[threadIdx.x] = value;
}
```

## Fix

Name the lanes that take part, or let the whole warp run the instruction.

```cuda
__global__ void sum_of_eight(float *values) {
  float value = values[threadIdx.x];
  if (threadIdx.x < 8) value += __shfl_xor_sync(0xff, value, 4);
  values[threadIdx.x] = value;
}
```
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.flow.code.effects import names_lanes
from ptxbuild.core.flow.judging.study import Study
from ptxbuild.core.flow.judging.suspicions import BlocksNeeded, KernelFinding, Suspicion
from ptxbuild.core.flow.running.threads import ThreadBlock, ThreadSet, first
from ptxbuild.core.flow.running.trace import Meeting, Trace
from ptxbuild.core.flow.running.values import Doubt
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.nvptx import WARP_SIZE
from ptxbuild.core.targets.target import Vendor


def _find(study: Study) -> Iterator[KernelFinding]:
    return study.confirmed(_suspect)


def _suspect(trace: Trace) -> Iterator[Suspicion]:
    everyone = trace.threads
    meetings = {(e.instruction, e.threads): e for e in reversed(trace.warp_meetings)}.values()
    # Lanes may also meet at different instructions of one kind.
    elsewhere: defaultdict[str, int] = defaultdict(int)
    missing = []
    for meeting in (each for each in meetings if not each.operands[0].doubt):
        named, unnamed_callers = _named_and_unnamed(meeting, everyone)
        if unnamed_callers and not meeting.doubt & (Doubt.THREADS | Doubt.CHOICE):
            finding = _omitted(meeting, first(unnamed_callers), everyone)
            yield Suspicion(finding, blocks=BlocksNeeded.ORDINARY)
        elif absent := named & ~meeting.threads:
            elsewhere[meeting.instruction.opcode.text] |= meeting.threads
            missing.append((meeting, absent))
    for meeting, absent in missing if trace.is_complete else ():
        absent &= ~trace.excused_lanes & ~elsewhere[meeting.instruction.opcode.text]
        if absent and (found := _absent(meeting, absent, trace)):
            yield Suspicion(found)


def _named_and_unnamed(meeting: Meeting, everyone: ThreadBlock) -> tuple[int, int]:
    """The threads that the callers' masks name, and the callers that their own mask omits."""
    mask, callers = meeting.operands[0], meeting.threads
    if not mask.varies:
        named = everyone.lanes(mask.number) & everyone.whole_warps(callers)
        return named, callers & ~named
    warps, lanes = np.divmod(everyone.numbers, WARP_SIZE)
    masks = mask.number * everyone.flags(callers)
    by_warp = np.bitwise_or.reduceat(masks, everyone.numbers[::WARP_SIZE])
    return everyone.where(by_warp[warps] >> lanes & 1), callers & ~everyone.where(
        masks >> lanes & 1
    )


def _omitted(meeting: Meeting, thread: int, everyone: ThreadBlock) -> KernelFinding:
    message = (
        f"{everyone.name(thread)} runs this, but the mask {meeting.operands[0].of(thread):#x}"
        f" leaves out its lane, {thread % WARP_SIZE}"
    )
    return KernelFinding(meeting.instruction, message)


def _absent(meeting: Meeting, absent: ThreadSet, trace: Trace) -> KernelFinding | None:
    """The finding, if an absent lane goes on to work with those that waited for it."""
    thread = first(absent)
    warp = trace.threads.whole_warps(1 << thread)
    if trace.work_together(meeting.threads & warp, absent & warp, meeting.work_before) is None:
        return None
    present = (meeting.threads & warp) >> thread - thread % WARP_SIZE
    demand = "this instruction needs the whole warp"
    if names_lanes(meeting.instruction.opcode):
        demand = f"the mask {meeting.operands[0].of(first(meeting.threads & warp)):#x} names"
        demand += f" lane {thread % WARP_SIZE}"
    message = (
        f"{demand}, but {trace.threads.name(thread)} goes on without coming here; the lanes that"
        f" do are {present:#x}"
    )
    return KernelFinding(meeting.instruction, message)


RULE = Rule(Severity.WARNING, in_kernel=_find, vendor=Vendor.NVIDIA)
