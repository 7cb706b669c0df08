"""A load through the read-only cache of memory that the kernel itself has written.

`ld.global.nc` comes from `__ldg`, from `!invariant.load`, and from pointers that are both `const`
and `__restrict__`. It promises that the memory does not change while the kernel runs, and may give
the old value even after a barrier.

## Example

```cuda
__global__ void swap_halves(int *work, int *out) {
  work[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = __ldg(&work[threadIdx.x ^ 1]);
}
```

## Fix

Use an ordinary load.

```cuda
__global__ void swap_halves(int *work, int *out) {
  work[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = work[threadIdx.x ^ 1];
}
```
"""

from collections.abc import Iterator

import numpy as np

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.flow.judging.study import Study
from ptxbuild.core.flow.judging.suspicions import KernelFinding, SamplesNeeded, Suspicion
from ptxbuild.core.flow.running.trace import Access, Trace
from ptxbuild.core.flow.running.values import Doubt
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor

_MAX_WRITES = 64  # Only the latest so many are compared with a load.


def _find(study: Study) -> Iterator[KernelFinding]:
    return study.confirmed(_suspect)


def _suspect(trace: Trace) -> Iterator[Suspicion]:
    writes: list[Access] = []
    for access in trace.accesses:
        if access.variable or access.doubt & (Doubt.LOADED | Doubt.MEANINGLESS):
            continue
        opcode = access.instruction.opcode
        if access.form.writes and opcode.space in ("global", None):
            writes.append(access)
        elif writes and (opcode.name == "ldu" or opcode.has("nc")):
            near = (e for e in writes[-_MAX_WRITES:] if e.spans_some_of(access))
            loaded = set(access.offsets.tolist())
            met = (each for each in near if not loaded.isdisjoint(each.offsets.tolist()))
            if finding := next(filter(None, (_stale(each, access, trace) for each in met)), None):
                yield Suspicion(finding, SamplesNeeded.BOTH_ENDS)


def _stale(write: Access, load: Access, trace: Trace) -> KernelFinding | None:
    if write.moment.doubt & load.moment.doubt & Doubt.CHOICE:
        return None
    _, written, loaded = np.intersect1d(write.offsets, load.offsets, return_indices=True)
    writer = trace.threads.name(int(write.addresses.threads[written[0]]))
    reader = trace.threads.name(int(load.addresses.threads[loaded[0]]))
    message = (
        f"{reader} loads this as memory that never changes, but"
        f" {'it' if writer == reader else writer} has written there; use an ordinary load"
    )
    return KernelFinding(
        load.instruction, message, [(write.instruction, f"{writer} writes it here")]
    )


RULE = Rule(Severity.WARNING, in_kernel=_find, vendor=Vendor.NVIDIA)
