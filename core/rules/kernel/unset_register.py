"""A register or the carry flag that is read where no instruction can have set it.

It holds whatever was there before. Compilers leave registers unset on purpose, for values that do
not matter, so in generated code only the carry flag and the registers of inline assembly count.
Among those is an output that the template reads first: it needs `+` in CUDA, or a tied input in IR.

## Example

```ptx
.version 8.0
.target sm_80
.address_size 64

.visible .entry advance(.param .u64 counter) {
  .reg .b32 %low, %high;
  .reg .b64 %address;
  ld.param.u64 %address, [counter];
  ld.global.v2.u32 {%low, %high}, [%address];
  add.u32 %low, %low, 1;
  addc.u32 %high, %high, 0;
  st.global.v2.u32 [%address], {%low, %high};
}
```

## Fix

Set it first. Only an instruction with `.cc` sets the carry flag.

```ptx
.version 8.0
.target sm_80
.address_size 64

.visible .entry advance(.param .u64 counter) {
  .reg .b32 %low, %high;
  .reg .b64 %address;
  ld.param.u64 %address, [counter];
  ld.global.v2.u32 {%low, %high}, [%address];
  add.cc.u32 %low, %low, 1;
  addc.u32 %high, %high, 0;
  st.global.v2.u32 [%address], {%low, %high};
}
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.flow.code.listing import Instruction, Listing, declared_name
from ptxbuild.core.flow.judging.study import Study
from ptxbuild.core.flow.judging.suspicions import KernelFinding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor

_CARRY = "the carry flag"
_READS_CARRY = ("addc", "subc", "madc")


def _find(study: Study) -> Iterator[KernelFinding]:
    listing = study.listing
    has_carry = any(each.opcode.name in _READS_CARRY for each in listing.instructions)
    bits = {name: 1 << i for i, name in enumerate([*listing.own_registers, *[_CARRY] * has_carry])}
    blocks = study.program.blocks if bits else []
    # Blocks come after all that lead to their first run, so one pass tells what any path has set.
    before, reported = [0] * len(blocks), 0
    for block in blocks:
        known = before[block.index]
        for instruction in filter(None, [*block.instructions, block.branch]):
            for name in _read_by(instruction, listing):
                if bit := bits.get(name, 0) & ~known & ~reported:
                    reported |= bit
                    yield KernelFinding(instruction, _message(name))
            for name in instruction.results:
                known |= bits.get(name.partition(".")[0], 0)
            known |= bits[_CARRY] if has_carry and instruction.opcode.has("cc") else 0
        for successor in block.successors:
            before[successor.index] |= known


def _read_by(instruction: Instruction, listing: Listing) -> list[str]:
    """What it reads and may pass on to something that matters."""
    name, inputs = instruction.opcode.name, [instruction.guard]
    if listing.may_name_own_register(instruction):
        # These may copy padding or a value that is not chosen, or start with any sum.
        is_packing = name == "mov" and "{" in instruction.operands[-1]
        if name == "selp":
            inputs += instruction.operands[-1:]
        elif name not in ("wgmma", "call") and not is_packing:
            inputs += instruction.inputs
    return [*inputs, _CARRY] if name in _READS_CARRY else inputs


def _message(name: str) -> str:
    if name == _CARRY:
        return "this reads the carry flag, but no instruction with `.cc` has set it"
    return f"this reads `{declared_name(name)}`, but nothing has set it"


RULE = Rule(Severity.WARNING, in_kernel=_find, vendor=Vendor.NVIDIA)
