"""An access outside a shared, local or constant array.

Nothing stops it on a GPU unless it leaves all of that memory, so it reads or damages a neighbour.
An index that comes from data counts if the code cuts it to a range, as `& 63` does, and that range
is too wide. Dynamic shared memory is checked where its size is known.

## Example

```cuda
__global__ void count(const unsigned *keys, unsigned *counts) {
  __shared__ unsigned bins[32];
  if (threadIdx.x < 32) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[keys[threadIdx.x] & 63], 1);
  __syncthreads();
  if (threadIdx.x < 32) counts[threadIdx.x] = bins[threadIdx.x];
}
```

## Fix

Make the array and the index agree.

```cuda
__global__ void count(const unsigned *keys, unsigned *counts) {
  __shared__ unsigned bins[32];
  if (threadIdx.x < 32) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[keys[threadIdx.x] & 31], 1);
  __syncthreads();
  if (threadIdx.x < 32) counts[threadIdx.x] = bins[threadIdx.x];
}
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.flow.judging.study import Study
from ptxbuild.core.flow.judging.suspicions import (
    BlocksNeeded,
    KernelFinding,
    SamplesNeeded,
    Suspicion,
)
from ptxbuild.core.flow.running.trace import Access, Trace
from ptxbuild.core.flow.running.values import Doubt
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor


def _find(study: Study) -> Iterator[KernelFinding]:
    return study.confirmed(_suspect)


def _suspect(trace: Trace) -> Iterator[Suspicion]:
    for access in trace.accesses:
        if access.variable and not access.doubt & ~Doubt.MASKED and not access.is_inside(trace):
            if (
                access.moment.doubt & Doubt.CHOICE
                and access.addresses.differing_bits
                and not access.doubt
            ):
                continue  # The data may never choose the threads at the edge.
            size = trace.size_of(access.variable)
            if access.start < 0:
                if not access.doubt:
                    yield _suspicion(access, trace, int(access.offsets.argmin()), access.start)
            elif size is not None:
                # If a larger block gets further out, then a smaller one may stay inside.
                is_partly_inside = access.start + access.form.width <= size
                reach = access.end if is_partly_inside and not access.doubt else None
                yield _suspicion(access, trace, int(access.offsets.argmax()), reach)


def _suspicion(access: Access, trace: Trace, worst: int, reach: int | None) -> Suspicion:
    assert access.variable
    thread, offset = trace.threads.name(int(access.addresses.threads[worst])), access.offsets[worst]
    verb, label = "write" if access.form.writes else "read", access.variable.label
    action = f"the index's range lets a thread {verb}" if access.doubt else f"{thread} {verb}s"
    size = trace.size_of(access.variable)
    if offset < 0:
        message = f"{action} {-offset} bytes before the start of {label}"
    else:
        last = offset + access.form.width - 1
        owner = "the launch gives it" if access.variable.is_dynamic else "its size is"
        limit = f"{owner} only {size:,} byte{'s' * (size != 1)}"
        message = f"{action} bytes {offset:,} to {last:,} of {label}, but {limit}"
    samples = SamplesNeeded.LEAST if access.moment.doubt & Doubt.LIMITS else SamplesNeeded.THESE
    finding = KernelFinding(access.instruction, message)
    return Suspicion(finding, samples, BlocksNeeded.ORDINARY, (access.instruction, reach))


RULE = Rule(Severity.WARNING, in_kernel=_find, vendor=Vendor.NVIDIA)
