"""A register or the carry flag that is read where no instruction can have set it.

It holds whatever was there before. Compilers leave registers unset on purpose, for values that do
not matter, so in generated code only the carry flag and the registers of inline assembly count.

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

from collections.abc import Iterator, Mapping

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.flow.control import Block
from ptxbuild.core.flow.listing import Instruction, Listing, declared_name
from ptxbuild.core.flow.study import Study
from ptxbuild.core.flow.suspicions import KernelFinding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor

_CARRY = "the carry flag"
_READS_CARRY = ("addc", "subc", "madc")


def _find(study: Study) -> Iterator[KernelFinding]:
    listing = study.listing
    has_carry = any(each.opcode.name in _READS_CARRY for each in listing.instructions)
    bits = {name: 1 << i for i, name in enumerate([*listing.own_registers, *[_CARRY] * has_carry])}
    if not bits:
        return
    reported = 0
    for block, known in _set_before(study.program.blocks, bits):
        for instruction in filter(None, [*block.instructions, block.branch]):
            for name in _read_by(instruction, listing):
                if bit := bits.get(name, 0) & ~known & ~reported:
                    reported |= bit
                    yield KernelFinding(instruction, _message(name))
            known |= _set_by(instruction, bits)


def _set_before(blocks: list[Block], bits: Mapping[str, int]) -> Iterator[tuple[Block, int]]:
    """Each block, with the registers that some path to its first run has set."""
    before = [0] * len(blocks)
    for block in blocks:
        yield block, before[block.index]
        after = before[block.index]
        for instruction in block.instructions:
            after |= _set_by(instruction, bits)
        for successor in block.successors:
            before[successor.index] |= after


def _set_by(instruction: Instruction, bits: Mapping[str, int]) -> int:
    names = [*instruction.results, *[_CARRY] * instruction.opcode.has("cc")]
    return sum({bits.get(name.partition(".")[0], 0) for name in names})


def _read_by(instruction: Instruction, listing: Listing) -> list[str]:
    """What it reads and may pass on to something that matters."""
    form = instruction.opcode
    # These copy registers that may be padding, or accumulate into one that starts as anything.
    inputs = [] if form.name in ("mov", "selp", "wgmma", "call") else instruction.inputs
    return [instruction.guard, *inputs, *[_CARRY] * (form.name in _READS_CARRY)]


def _message(name: str) -> str:
    if name == _CARRY:
        return "this reads the carry flag, but no instruction with `.cc` has set it"
    return f"this reads `{declared_name(name)}`, but nothing has set it"


RULE = Rule(Severity.WARNING, in_kernel=_find, vendor=Vendor.NVIDIA)
