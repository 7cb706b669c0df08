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
from ptxbuild.core.flow.code.listing import Instruction, base_and_offset
from ptxbuild.core.flow.code.variables import Variable
from ptxbuild.core.flow.judging.study import Study
from ptxbuild.core.flow.judging.suspicions import KernelFinding
from ptxbuild.core.flow.running.layout import GENERIC_OFFSET
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor

_MAX_ADDITIONS = 6
# The operands whose sum an instruction gives.
_ADDED = {"mov": slice(1, 2), "cvt": slice(1, 2), "add": slice(1, 3), "mad": slice(3, 4)}


def _find(study: Study) -> Iterator[KernelFinding]:
    generic = (each for each in study.trace.accesses if not each.instruction.opcode.space)
    for instruction, access in {each.instruction: each for each in generic}.items():
        base = base_and_offset(instruction.operands[access.form.address])[0]
        variable = access.variable if access.is_generic_by_mistake else None
        if not access.variable and 0 <= access.addresses.extent[0] < GENERIC_OFFSET // 2:
            variable = _indexed_variable(base, study)
        if not variable:
            continue
        label, space = variable.label, variable.space
        message = (
            f"this takes the offset of {label} in {space} memory for a generic address, and so"
            f" misses it; keep the address in its space, or convert it with `cvta.{space}`"
        )
        setters = study.program.setters(base)
        origin = (setters[0] if setters else instruction), "the offset becomes a pointer here"
        yield KernelFinding(instruction, message, pointer_origin=origin)


def _indexed_variable(register: str, study: Study) -> Variable | None:
    """The variable to whose offset the register only adds an index, which may be unknown."""
    names = {register}
    for _ in range(_MAX_ADDITIONS):
        for name in names:
            if (variable := study.listing.variables.get(name)) and variable.space == "shared":
                return variable
        setters = (each for name in names for each in _sums(name, study))
        names = {name for each in setters for name in each.operands[_ADDED[each.opcode.name]]}
    return None


def _sums(register: str, study: Study) -> list[Instruction]:
    """The instructions that set a register, if they all only copy or add."""
    setters = study.program.setters(register)
    return setters if all(each.opcode.name in _ADDED for each in setters) else []


RULE = Rule(Severity.WARNING, in_kernel=_find, vendor=Vendor.NVIDIA)
