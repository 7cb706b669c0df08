"""A kernel that uses more registers, spills, stack or shared memory than the settings allow.

A kernel that starts to spill, or takes one register too many, is still correct and may be much
slower. There is no budget until `[budget]` sets one. On NVIDIA the figures come from ptxas, and
`ptxbuild stats` shows them.

## Example

```toml
[budget]
shared-bytes = 16384
```

```cuda
__global__ void reverse(float *values) {
  __shared__ float tile[8192];
  tile[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}
```

## Fix

Use less, or give the file a budget of its own in an `[[override]]`.

```cuda
__global__ void reverse(float *values) {
  __shared__ float tile[1024];
  tile[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity, Spot
from ptxbuild.core.rules.artifact_context import ArtifactContext, ArtifactFinding
from ptxbuild.core.rules.rule import Rule

_EXCESSES = {
    "registers": "uses {} registers",
    "spill_bytes": "spills {} bytes",
    "stack_bytes": "uses {} bytes of stack",
    "shared_bytes": "uses {} bytes of shared memory",
}


def _find(context: ArtifactContext) -> Iterator[ArtifactFinding]:
    for usage in context.kernels:
        for field, limit in context.budget.items():
            if (used := getattr(usage, field)) > limit:
                is_open = field == "stack_bytes" and usage.is_stack_lower_bound
                amount = f"{'at least ' * (usage.is_lower_bound or is_open)}{used:,}"
                name = context.readable_name(usage.kernel)
                excess = f"`{name}` {_EXCESSES[field].format(amount)} on {usage.arch}"
                message = f"{excess}; the budget is {limit:,}"
                yield ArtifactFinding(Spot(names=[usage.kernel]), message)


RULE = Rule(Severity.WARNING, in_artifact=_find)
