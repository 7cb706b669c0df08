"""A kernel whose shared variables exceed what the architecture allows.

NVIDIA allows 48 KiB of static shared memory, and more only in code for one exact architecture, such
as sm_90a. Most AMD GPUs have 64 KiB of LDS. A kernel is charged for the variables of the functions
that it calls too.

## Example

```llvm
@tile = internal addrspace(3) global [16384 x float] poison

define ptx_kernel void @stage(i32 %i) {
  %p = getelementptr float, ptr addrspace(3) @tile, i32 %i
  store volatile float 0.0, ptr addrspace(3) %p
  ret void
}
```

## Fix

Shrink the arrays. On NVIDIA, an external array takes its size from the launch, and can be larger
once the host has opted in with `cuFuncSetAttribute`.

```llvm
@tile = external addrspace(3) global [0 x float], align 16

define ptx_kernel void @stage(i32 %i) {
  %p = getelementptr float, ptr addrspace(3) @tile, i32 %i
  store volatile float 0.0, ptr addrspace(3) %p
  ret void
}
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.ir.kernels import reached_symbols
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets import amdgpu, nvptx
from ptxbuild.core.targets.nvptx import Space


def _find(context: Context) -> Iterator[Finding]:
    arch = context.target.arch
    shared = context.variables_in(Space.SHARED)
    sizes = {entity: context.layout.size(each.type) for entity, each in shared if each.initializer}
    limit = nvptx.static_shared_limit(arch) if context.is_nvidia else amdgpu.lds_limit(arch)
    if sum(sizes.values()) <= limit:
        return
    reported = set()
    for kernel in context.kernels.values():
        reached = reached_symbols(kernel, context.outline)
        used = [symbol for symbol in reached if symbol in sizes]
        total = sum(sizes[symbol] for symbol in used)
        if total <= limit or not all(map(context.is_compiled_as_written, reached)):
            continue
        if (largest := max(used, key=sizes.__getitem__)) not in reported:
            reported.add(largest)
            memory = "static shared memory" if context.is_nvidia else "LDS"
            advice = " or use dynamic shared memory" if context.is_nvidia else ""
            message = (
                f"`{kernel.name}` needs {total} bytes of {memory}, and {arch} allows {limit};"
                f" shrink `{largest.name}`{advice}"
            )
            yield Finding(largest, None, message)


RULE = Rule(Severity.ERROR, in_module=_find)
