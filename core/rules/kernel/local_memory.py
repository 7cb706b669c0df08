"""An array or a parameter that ptxas keeps in local memory, and not in registers.

Registers cannot be indexed, so one index that is not a constant puts the whole array on the
thread's stack, which is as slow as global memory. A kernel's parameter is first copied there.
ptxas often removes an array that the PTX has, so this is reported only if its figures show one.

## Example

```cuda
__global__ void count(const int *keys, int *out, int n) {
  int counts[8] = {};
  for (int i = 0; i < n; ++i) counts[keys[i] & 7] += 1;
  out[threadIdx.x] = counts[0] * counts[7];
}
```

## Fix

Unroll the loops until every index is a constant, or move the array to shared memory. A
`const __grid_constant__` parameter can be indexed without a copy.

```cuda
__global__ void count(const int *keys, int *out, int n) {
  int counts[8] = {};
  for (int i = 0; i < n; ++i)
    for (int c = 0; c < 8; ++c) counts[c] += (keys[i] & 7) == c;
  out[threadIdx.x] = counts[0] * counts[7];
}
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.flow.explaining.local_arrays import LocalArray, local_arrays
from ptxbuild.core.flow.judging.study import Study
from ptxbuild.core.flow.judging.suspicions import KernelFinding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor

_PADDING = 15  # An array's size may include so much of the next one's alignment.
_MAX_RELATED = 4


def _find(study: Study) -> Iterator[KernelFinding]:
    arrays = local_arrays(study.program) if study.stack_bytes else []
    room = study.stack_bytes - sum(each.size for each in arrays if each.is_of_math_library)
    for array in arrays:
        if not array.is_of_math_library and room >= max(array.size - _PADDING, array.size / 2):
            yield from _findings(array, study)


def _findings(array: LocalArray, study: Study) -> Iterator[KernelFinding]:
    size, loops_around = f"{array.size:,} bytes", study.program.loops_around
    if array.is_parameter:
        causes = array.indexed or array.passed
        claim = f"each thread copies a parameter of {size} to local memory for this access"
        advice = "make it `const __grid_constant__`, or index it only with constants"
    elif causes := array.indexed:
        claim = f"this index is not a constant, so an array of {size} is in local memory"
        advice = "unroll until every index is a constant, or use shared memory"
    else:
        causes = [each for each in array.passed if loops_around(each)]
        claim = f"{size} are in local memory, since this function takes their address"
        advice = "inline it, or pass them by value"
    if not causes:
        return
    message = f"{claim} (ptxas: {study.stack_bytes:,} bytes of stack on {study.arch}); {advice}"
    hottest = max(causes, key=lambda each: len(loops_around(each)))
    others = [each for each in causes if each is not hottest]
    related = [(each, "this access keeps it there too") for each in others[-_MAX_RELATED:]]
    origin = array.root, "its address is taken here"
    yield KernelFinding(hottest, message, related, origin, cost=array.size)


RULE = Rule(Severity.HINT, in_kernel=_find, vendor=Vendor.NVIDIA, is_performance=True)
