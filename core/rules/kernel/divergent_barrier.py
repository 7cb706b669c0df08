"""A barrier for the whole block that only some threads reach.

The others go on without waiting, so the barrier orders nothing, or the block hangs. Threads that
simply leave the kernel count as having arrived, and are not reported; nor are barriers for a part
of the block.

`__syncthreads()` and `bar.sync` are also *aligned*: all threads must run the same instruction. Two
roles that meet at different ones need `barrier.sync`.

## Example

```cuda
__global__ void fold(float *values) {
  __shared__ float part[128];
  unsigned t = threadIdx.x % 128;
  part[threadIdx.x] = values[t];
  __syncthreads();
  if (t < 64) {
    part[t] += part[t + 64];
    __syncthreads();
  }
  values[t] = part[t % 64];
}
```

## Fix

Move the barrier to where the paths have joined.

```cuda
__global__ void fold(float *values) {
  __shared__ float part[128];
  unsigned t = threadIdx.x % 128;
  part[threadIdx.x] = values[t];
  __syncthreads();
  if (t < 64) part[t] += part[t + 64];
  __syncthreads();
  values[t] = part[t % 64];
}
```
"""

from collections.abc import Iterator
from functools import partial

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.flow.judging.arrivals import Arrivals, uneven_arrivals
from ptxbuild.core.flow.judging.study import Study
from ptxbuild.core.flow.judging.suspicions import BlocksNeeded, KernelFinding, Suspicion
from ptxbuild.core.flow.running.threads import first
from ptxbuild.core.flow.running.trace import Meeting, Trace
from ptxbuild.core.flow.running.values import Doubt
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor


def _find(study: Study) -> Iterator[KernelFinding]:
    return study.confirmed(partial(_suspect, study))


def _suspect(study: Study, trace: Trace) -> Iterator[Suspicion]:
    for some, others in uneven_arrivals(trace):
        if finding := _skipped(some, others, trace) or _met_apart(some, others, trace):
            # A loop's bound is often one that all threads of the intended block are below.
            # So is a bound on the index in the grid.
            is_bound = study.program.loops_around(finding.instruction) or any(
                each.doubt == Doubt.GRID for each in some.meetings
            )
            yield Suspicion(
                finding, blocks=BlocksNeeded.ORDINARY if is_bound else BlocksNeeded.THIS
            )


def _skipped(some: Arrivals, others: Arrivals, trace: Trace) -> KernelFinding | None:
    """A barrier that only `some` reach before they go on to work with the others."""
    for meeting in some.meetings if len(some.meetings) > len(others.meetings) else ():
        if meeting.threads & others.threads:
            continue
        together = trace.work_together(some.threads, others.threads, meeting.work_before)
        if together is None:
            together = trace.repeat_together(some.threads, others.threads, meeting.work_before)
        if together is None and not _ends_its_branch(meeting, others, trace):
            break
        if together is None or some.count_before(together) > others.count_before(together):
            present, absent = (trace.threads.name(first(e.threads)) for e in (some, others))
            message = (
                f"only some threads reach this barrier: {present} waits here while {absent} goes"
                " on; move it to where the paths have joined"
            )
            return KernelFinding(meeting.instruction, message)
    return None


def _ends_its_branch(meeting: Meeting, others: Arrivals, trace: Trace) -> bool:
    """Whether a barrier ends its threads' work, and so cannot be meant for them alone."""
    before, after = trace.work[: meeting.work_before], trace.work[meeting.work_before + 1 :]
    splits_warp = trace.threads.whole_warps(meeting.threads) & others.threads
    is_all_they_do = splits_warp or meeting.threads not in before
    return bool(is_all_they_do) and not any(each & meeting.threads for each in after)


def _met_apart(some: Arrivals, others: Arrivals, trace: Trace) -> KernelFinding | None:
    for one, other in zip(some.meetings, others.meetings, strict=False):
        if one.instruction is not other.instruction and _is_aligned(one) and _is_aligned(other):
            one, other = sorted((one, other), key=lambda each: each.instruction.offset)
            here, there = (trace.threads.name(first(each.threads)) for each in (other, one))
            message = (
                f"{here} waits at this barrier while {there} waits at another, but an aligned"
                " barrier must be the same instruction for all; move it to where the paths have"
                " joined, or use `barrier.sync`"
            )
            return KernelFinding(
                other.instruction, message, [(one.instruction, f"{there} waits here")]
            )
    return None


def _is_aligned(meeting: Meeting) -> bool:
    opcode = meeting.instruction.opcode
    return (opcode.name == "bar" or opcode.has("aligned")) and not opcode.has("arrive")


RULE = Rule(Severity.WARNING, in_kernel=_find, vendor=Vendor.NVIDIA)
