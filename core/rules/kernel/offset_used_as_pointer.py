"""An offset in shared, local or constant memory that is used as a generic address.

Such a variable's address counts from the start of its own space. An instruction that names no space
takes it for a small generic address, and misses the variable. In IR this happens when a pointer
goes through an integer and comes back in another address space.

## Example

```ptx
.version 8.0
.target sm_80
.address_size 64

.visible .entry clear() {
  .shared .align 4 .b32 slot;
  .reg .b64 %address;
  mov.u64 %address, slot;
  st.u32 [%address], 0;
}
```

## Fix

Name the space in the instruction, or convert the address with `cvta`.

```ptx
.version 8.0
.target sm_80
.address_size 64

.visible .entry clear() {
  .shared .align 4 .b32 slot;
  .reg .b64 %address;
  mov.u64 %address, slot;
  st.shared.u32 [%address], 0;
}
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.flow.listing import place
from ptxbuild.core.flow.study import Study
from ptxbuild.core.flow.suspicions import KernelFinding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor


def _find(study: Study) -> Iterator[KernelFinding]:
    mistaken = {
        each.instruction: each for each in study.trace.accesses if each.is_generic_by_mistake
    }
    for instruction, access in mistaken.items():
        assert access.variable
        label, space = access.variable.label, access.variable.space
        message = (
            f"this takes the offset of {label} in {space} memory for a generic address, and so"
            f" misses it; keep the address in its space, or convert it with `cvta.{space}`"
        )
        setters = study.program.setters(place(instruction.operands[access.form.address])[0])
        origin = (setters[0] if setters else instruction), "the offset becomes a pointer here"
        yield KernelFinding(instruction, message, pointer_origin=origin)


RULE = Rule(Severity.WARNING, in_kernel=_find, vendor=Vendor.NVIDIA)
