"""A variable that is accessed with more alignment than it is declared with.

A variable without `align` gets only that of its element type. A wider load or store of it becomes a
vector instruction, which faults unless the variable happens to land on a wider boundary.

## Example

```llvm
@cell = addrspace(3) global [4 x double] poison

define <2 x double> @pair() {
  %both = load <2 x double>, ptr addrspace(3) @cell, align 16
  ret <2 x double> %both
}
```

## Fix

`check --fix` declares the alignment.

```llvm
@cell = addrspace(3) global [4 x double] poison, align 16

define <2 x double> @pair() {
  %both = load <2 x double>, ptr addrspace(3) @cell, align 16
  ret <2 x double> %both
}
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.base.edits import Edit
from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.entity import Entity, normal_form
from ptxbuild.core.ir.instructions import instructions_with
from ptxbuild.core.ir.layout import DataLayout
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.pointers import accessed_pointer, origin, stated_alignment
from ptxbuild.core.ir.tokens import split_commas, tokenize
from ptxbuild.core.rules.ir_context import Context, Finding, Repair
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.nvptx import Space
from ptxbuild.core.targets.target import Vendor

_REPLACEABLE = ("available_externally", "weak", "weak_odr", "linkonce", "linkonce_odr", "common")
_LAYOUT = DataLayout("", Outline(""))


def _find(context: Context) -> Iterator[Finding]:
    # Front ends state every alignment, and what they state is for their users to judge.
    natural = {
        entity.name: shape.alignment
        for entity, declared in context.variables.items()
        if declared.alignment is None and (shape := context.layout.shape(declared.type))
    }
    needed: dict[str, int] = {}
    for function in context.outline.definitions if natural else ():
        if not natural.keys().isdisjoint(normal_form(function).symbols):
            for name, alignment in _widest_accesses(function).items():
                if alignment > needed.get(name, natural.get(name, alignment)):
                    needed[name] = alignment
    for name, alignment in needed.items():
        entity = context.outline.by_name[name]
        message = (
            f"`{name}` is aligned to {natural[name]} bytes but accessed with `align {alignment}`;"
            f" declare it with `align {alignment}`"
        )
        parts = [part for part in split_commas(tokenize(entity.text)) if part[0].text[0] != "!"]
        end = [token for token in parts[-1] if token.text[0] != "#"][-1].end
        # Elsewhere it is a promise that the definition may not keep. Shared memory has none.
        declared = context.variables[entity]
        is_final = declared.initializer is not None and declared.keywords.isdisjoint(_REPLACEABLE)
        is_ours = is_final or declared.space == Space.SHARED
        edit = Edit(end, end, f", align {alignment}")
        repair = Repair(f"Add `align {alignment}`", [(entity, edit)], is_ours)
        yield Finding(entity, None, message, [repair])


@fact
def _widest_accesses(function: Entity) -> dict[str, int]:
    widest: dict[str, int] = {}
    for access in instructions_with(function, "load |store "):
        pointer, alignment = accessed_pointer(access), stated_alignment(access)
        if pointer and alignment and (name := origin(function, pointer).name).startswith("@"):
            # An optimiser may claim more than the access needs, which does no harm.
            needs = 1 << max(_LAYOUT.size(access.operands[0].type).bit_length() - 1, 0)
            widest[name] = max(widest.get(name, 0), min(alignment, needs))
    return widest


RULE = Rule(Severity.WARNING, in_module=_find, vendor=Vendor.NVIDIA)
