"""A load or store through a pointer whose address space NVIDIA does not define.

The spaces are 0 (generic), 1 (global), 3 (shared), 4 (constant), 5 (local), 6 (tensor), 7 (cluster)
and 101 (parameter). LLVM treats any other number as generic, which works only if the value really
is a generic address. The usual cause is IR for another GPU, where 2 is constant memory.

## Example

```llvm
define float @first(ptr addrspace(2) %table) {
  %value = load float, ptr addrspace(2) %table
  ret float %value
}
```

## Fix

```llvm
define float @first(ptr addrspace(4) %table) {
  %value = load float, ptr addrspace(4) %table
  ret float %value
}
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import instructions_with
from ptxbuild.core.ir.pointers import accessed_pointer
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.nvptx import Space
from ptxbuild.core.targets.target import Vendor

_RESERVED = rf"addrspace\((?!(?:{'|'.join(str(space.value) for space in Space)})\))"


def _find(function: Entity, context: Context) -> Iterator[Finding]:
    for instruction in instructions_with(function, _RESERVED):
        pointer = accessed_pointer(instruction)
        if pointer and (space := pointer.type.space) and space not in list(Space):
            message = (
                f"address space {space} is reserved on NVIDIA GPUs, and is treated as generic;"
                " use 1 (global), 3 (shared), 4 (constant) or 5 (local)"
            )
            yield Finding(function, instruction.span, message)
            return  # The rest of the function will be alike.


RULE = Rule(Severity.WARNING, in_function=_find, vendor=Vendor.NVIDIA)
