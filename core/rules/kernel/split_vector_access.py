"""Adjacent loads or stores of global memory that stay apart for want of a known alignment.

One instruction can move 16 bytes for each thread, but only from an address that is a multiple of
16. The compiler knows no more than the type or the `align` says, so it issues one instruction for
each element, and each touches all of the same sectors again.

## Example

```llvm
define ptx_kernel void @clear(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %t
  store <4 x float> zeroinitializer, ptr addrspace(1) %to, align 4
  ret void
}
```

## Fix

If the address is aligned, say so: with `align` in IR, and with `float4` or `alignas` in CUDA.
`cudaMalloc` aligns to 256 bytes.

```llvm
define ptx_kernel void @clear(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %t
  store <4 x float> zeroinitializer, ptr addrspace(1) %to, align 16
  ret void
}
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.flow.explaining import strides
from ptxbuild.core.flow.explaining.strides import Run, Spacing
from ptxbuild.core.flow.judging.study import Study
from ptxbuild.core.flow.judging.suspicions import KernelFinding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor

_LEAST_PIECES = 4
_LEAST_BYTES = 8


def _find(study: Study) -> Iterator[KernelFinding]:
    reported = set()
    for instruction, run in strides.vector_runs(study.trace).items():
        first, count = run.pieces[0], len(run.pieces)
        # In shared memory ptxas knows the addresses, and joins the pieces itself.
        if strides.space_of(first) != "global" or first.form.is_atomic or not _is_worth(run, study):
            continue
        if first.addresses in reported or not strides.lane_distances(first).any():
            continue
        if strides.spacing(study, instruction) is Spacing.CODE:
            reported.add(first.addresses)
            kind = "store" if first.form.writes else "load"
            message = (
                f"each thread {kind}s {run.width} adjacent bytes in {count} instructions, where 1"
                f" would do; if the address is a multiple of {run.width}, say so with a vector"
                f" type or an alignment of {run.width}"
            )
            yield KernelFinding(instruction, message, cost=count)


def _is_worth(run: Run, study: Study) -> bool:
    """Small runs count only where they fill an array. In a structure they may not be aligned."""
    first = run.pieces[0]
    fills_array = strides.lane_stride(first) == run.width
    if len(run.pieces) >= _LEAST_PIECES:
        return fills_array or run.width >= _LEAST_BYTES
    return fills_array and bool(study.program.loops_around(first.instruction))


RULE = Rule(Severity.HINT, in_kernel=_find, vendor=Vendor.NVIDIA, is_performance=True)
