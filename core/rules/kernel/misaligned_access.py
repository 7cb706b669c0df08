"""An access whose address is not a multiple of its width.

The GPU stops the kernel with "misaligned address". A pointer that the kernel is given may have any
value, so in global memory this is reported only where threads disagree and some must be wrong.

## Example

```cuda
__global__ void clear(float *values) {
  *reinterpret_cast<float4 *>(values + 3 * threadIdx.x) = make_float4(0, 0, 0, 0);
}
```

## Fix

Pad the rows to a multiple of the width, or use narrower accesses.

```cuda
__global__ void clear(float *values) {
  *reinterpret_cast<float4 *>(values + 4 * threadIdx.x) = make_float4(0, 0, 0, 0);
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


def _find(study: Study) -> Iterator[KernelFinding]:
    return study.confirmed(_suspect)


def _suspect(trace: Trace) -> Iterator[Suspicion]:
    for access in trace.accesses:
        is_unsure = access.doubt & (Doubt.LOADED | Doubt.MEANINGLESS)
        if (
            is_unsure
            or access.moment.doubt & Doubt.CHOICE
            or access.instruction.opcode.name == "wmma"
        ):
            continue
        low_bits = access.form.width - 1
        if access.variable and not access.doubt:
            if (access.start | access.addresses.differing_bits) & low_bits:
                yield Suspicion(_in_variable(access, trace))
        elif access.addresses.differing_bits & low_bits:
            yield Suspicion(_between_threads(access, trace), SamplesNeeded.BOTH_ENDS)


def _in_variable(access: Access, trace: Trace) -> KernelFinding:
    assert access.variable
    width = access.form.width
    wrong = np.flatnonzero(access.offsets % width)[0]
    message = (
        f"{trace.threads.name(int(access.addresses.threads[wrong]))} takes {width} bytes at byte"
        f" {access.offsets[wrong]:,} of {access.variable.label}, which is no multiple of {width}"
    )
    return KernelFinding(access.instruction, message)


def _between_threads(access: Access, trace: Trace) -> KernelFinding:
    width, distances = access.form.width, access.offsets - access.offsets[0]
    wrong = np.flatnonzero(distances % width)[0]
    one, other = (trace.threads.name(int(access.addresses.threads[i])) for i in (0, wrong))
    message = (
        f"the addresses of {one} and {other} are {distances[wrong] % width} bytes out of step, so"
        f" they cannot both be multiples of {width}, as this access needs"
    )
    return KernelFinding(access.instruction, message)


RULE = Rule(Severity.WARNING, in_kernel=_find, vendor=Vendor.NVIDIA)
