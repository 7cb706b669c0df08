"""An mbarrier that a thread uses before it can know that another has initialised it.

`mbarrier.init` is an ordinary write to shared memory. An arrival that overtakes it is lost, and a
wait may then never end.

## Example

```cuda
// ptxbuild: arch=sm_80
#include <cuda_awbarrier_primitives.h>

__global__ void arrive(__mbarrier_token_t *tokens) {
  __shared__ __mbarrier_t ready;
  if (threadIdx.x == 0) __mbarrier_init(&ready, blockDim.x);
  tokens[threadIdx.x] = __mbarrier_arrive(&ready);
}
```

## Fix

Put a barrier after the initialisation.

```cuda
// ptxbuild: arch=sm_80
#include <cuda_awbarrier_primitives.h>

__global__ void arrive(__mbarrier_token_t *tokens) {
  __shared__ __mbarrier_t ready;
  if (threadIdx.x == 0) __mbarrier_init(&ready, blockDim.x);
  __syncthreads();
  tokens[threadIdx.x] = __mbarrier_arrive(&ready);
}
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.flow.judging.races import races
from ptxbuild.core.flow.judging.study import Study
from ptxbuild.core.flow.judging.suspicions import KernelFinding, Suspicion
from ptxbuild.core.flow.running.trace import Trace
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor


def _find(study: Study) -> Iterator[KernelFinding]:
    return study.confirmed(_suspect)


def _suspect(trace: Trace) -> Iterator[Suspicion]:
    for overlap, samples in races(trace):
        setup, use = sorted((overlap.earlier, overlap.later), key=lambda e: e.access.form.is_atomic)
        opcodes = setup.access.instruction.opcode, use.access.instruction.opcode
        if all(each.name == "mbarrier" for each in opcodes) and use.access.form.is_atomic:
            user, other = trace.threads.name(use.thread), trace.threads.name(setup.thread)
            message = (
                f"{user} uses this mbarrier while {other} may not have initialised it yet; a"
                " barrier must stand between them"
            )
            related = [(setup.access.instruction, f"{other} initialises it here")]
            yield Suspicion(KernelFinding(use.access.instruction, message, related), samples)


RULE = Rule(Severity.WARNING, in_kernel=_find, vendor=Vendor.NVIDIA)
