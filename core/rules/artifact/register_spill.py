"""A kernel that needs more registers than it may have, and keeps the rest in memory.

The limit is 255 registers for each thread on NVIDIA, and less under `__launch_bounds__`,
`.maxnreg` or `-maxrregcount`. The figures are the assembler's, which tells of whole kernels, so the
hint is on the kernel's header. A few spilled words are not reported.

## Example

```cuda
__global__ void __launch_bounds__(1024, 1) mix(float *x, int n) {
  float a[80];
  for (int i = 0; i < 80; ++i) a[i] = x[i * 1024 + threadIdx.x];
  for (int k = 0; k < n; ++k)
    for (int i = 0; i < 80; ++i) a[i] *= a[(i + 7) % 80];
  for (int i = 0; i < 80; ++i) x[i * 1024 + threadIdx.x] = a[i];
}
```

## Fix

Ask for fewer threads or blocks in the bounds, unroll less, or keep fewer values alive at once.

```cuda
__global__ void __launch_bounds__(256, 1) mix(float *x, int n) {
  float a[80];
  for (int i = 0; i < 80; ++i) a[i] = x[i * 256 + threadIdx.x];
  for (int k = 0; k < n; ++k)
    for (int i = 0; i < 80; ++i) a[i] *= a[(i + 7) % 80];
  for (int i = 0; i < 80; ++i) x[i * 256 + threadIdx.x] = a[i];
}
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity, Spot
from ptxbuild.core.rules.artifact_context import ArtifactContext, ArtifactFinding
from ptxbuild.core.rules.rule import Rule

_LEAST_BYTES = 32
_MOST_REGISTERS = 255


def _find(context: ArtifactContext) -> Iterator[ArtifactFinding]:
    for usage in context.kernels:
        if usage.spill_bytes >= _LEAST_BYTES:
            loads = usage.spill_load_bytes
            advice = "loosen its launch bounds, or " * (usage.registers < _MOST_REGISTERS)
            message = (
                f"with {usage.registers} registers on {usage.arch}, this kernel spills"
                f" {usage.spill_bytes:,} bytes{f' and reloads {loads:,}' * bool(loads)} for each"
                f" thread; {advice}keep fewer values alive at once"
            )
            yield ArtifactFinding(Spot(names=[usage.kernel]), message, cost=usage.spill_bytes)


RULE = Rule(Severity.HINT, in_artifact=_find, is_performance=True)
