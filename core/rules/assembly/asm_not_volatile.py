"""Inline assembly that reads a clock or other changing state, and is not marked as doing so.

Without `volatile` in CUDA, or `sideeffect` in IR, the compiler takes the outputs to depend on the
inputs alone. It may then merge two reads into one, or hoist one out of a loop: a timer measures
nothing, and a spin loop never ends.

## Example

```llvm
define ptx_kernel void @stamp(ptr addrspace(1) %out) {
  %now = call i32 asm "mov.u32 $0, %clock;", "=r"()
  store i32 %now, ptr addrspace(1) %out
  ret void
}
```

## Fix

```llvm
define ptx_kernel void @stamp(ptr addrspace(1) %out) {
  %now = call i32 asm sideeffect "mov.u32 $0, %clock;", "=r"()
  store i32 %now, ptr addrspace(1) %out
  ret void
}
```
"""

import re

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.rules.assembly_context import AssemblyContext, AssemblyFinding
from ptxbuild.core.rules.rule import Rule

_REGISTER = re.compile(r"%(?:clock(?:64|_hi)?|globaltimer(?:_lo|_hi)?|pm[0-7](?:_64)?)\b")
_OPCODE = re.compile(
    r"ld(?:\.[\w:]+)*?\.(?:volatile|relaxed|acquire|mmio)\b|atom\.|activemask"
    r"|mbarrier\.(?:try|test)_wait|s_memtime|s_memrealtime"
)


def _find(context: AssemblyContext) -> AssemblyFinding | None:
    statement = context.statement
    # What clobbers memory is neither merged nor hoisted.
    if statement.is_volatile or statement.clobbers_memory:
        return None
    for _, opcode, operands in context.instructions:
        register = _REGISTER.search(operands)
        if register or _OPCODE.match(opcode):
            return AssemblyFinding(
                f"`{register[0] if register else opcode}` can give another value each time, but"
                " the compiler may reuse an earlier one; mark the assembly"
                f" `{statement.dialect.volatile}`"
            )
    return None


RULE = Rule(Severity.WARNING, in_assembly=_find)
