"""A read of shared memory that `cp.async` may not have filled yet.

A barrier does not wait for such copies. The thread that started one must wait for it with
`cp.async.wait_group` or `cp.async.wait_all`, and `wait_group N` leaves the last N groups under way,
and all copies that no `commit_group` has followed.

## Example

```cuda
// ptxbuild: arch=sm_80
#include <cuda_pipeline.h>

__global__ void reverse(const float *in, float *out) {
  __shared__ float stage[128];
  __pipeline_memcpy_async(&stage[threadIdx.x], &in[threadIdx.x], sizeof(float));
  __pipeline_commit();
  __syncthreads();
  out[threadIdx.x] = stage[127 - threadIdx.x];
}
```

## Fix

Wait for the copy, and then for the other threads.

```cuda
// ptxbuild: arch=sm_80
#include <cuda_pipeline.h>

__global__ void reverse(const float *in, float *out) {
  __shared__ float stage[128];
  __pipeline_memcpy_async(&stage[threadIdx.x], &in[threadIdx.x], sizeof(float));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  out[threadIdx.x] = stage[127 - threadIdx.x];
}
```
"""

from collections.abc import Iterator

import numpy as np

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.flow.judging.overlaps import shared_accesses
from ptxbuild.core.flow.judging.study import Study
from ptxbuild.core.flow.judging.suspicions import KernelFinding, SamplesNeeded, Suspicion
from ptxbuild.core.flow.running.trace import Access, Trace
from ptxbuild.core.flow.running.values import Doubt
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor


def _find(study: Study) -> Iterator[KernelFinding]:
    return study.confirmed(_suspect)


def _suspect(trace: Trace) -> Iterator[Suspicion]:
    reads = (each for each in shared_accesses(trace) if each.moment.copies and not each.form.writes)
    for read in reads:
        for copy in read.moment.copies:
            is_near = copy.variable is read.variable and copy.spans_some_of(read)
            if is_near and _are_in_step(copy, read) and (found := _early_read(copy, read, trace)):
                is_sampled = copy.doubt | read.doubt or copy.moment.doubt & Doubt.THREADS
                yield Suspicion(
                    found, SamplesNeeded.ALL_SIZES if is_sampled else SamplesNeeded.THESE
                )
                break


def _are_in_step(copy: Access, read: Access) -> bool:
    """Whether the copying threads are where the readers are, and not in a role of their own."""
    threads = copy.addresses.users | read.addresses.users
    is_by_data = (copy.doubt | read.doubt) & Doubt.LOADED
    return not is_by_data and any(not threads & ~group for group, _ in read.moment.phases)


def _early_read(copy: Access, read: Access, trace: Trace) -> KernelFinding | None:
    order = np.argsort(copy.offsets)
    starts = copy.offsets[order]
    nearest = np.searchsorted(starts, read.offsets + read.form.width) - 1
    hits = np.flatnonzero((nearest >= 0) & (starts[nearest] + copy.form.width > read.offsets))
    if not len(hits):
        return None
    assert read.variable
    reader = trace.threads.name(int(read.addresses.threads[hits[0]]))
    copier = trace.threads.name(int(copy.addresses.threads[order[nearest[hits[0]]]]))
    message = (
        f"{reader} reads byte {read.offsets[hits[0]]:,} of {read.variable.label} while"
        f" {'it' if copier == reader else copier} has not waited for its `cp.async` to there;"
        " a barrier does not wait for copies"
    )
    return KernelFinding(read.instruction, message, [(copy.instruction, "the copy starts here")])


RULE = Rule(Severity.WARNING, in_kernel=_find, vendor=Vendor.NVIDIA)
