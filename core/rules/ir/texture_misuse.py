"""A texture, surface or sampler that is used as something it is not.

`nvvm.annotations` says which variables and kernel parameters are textures (`texture`, `rdoimage`),
surfaces (`surface`, `wroimage`, `rdwrimage`) and samplers (`sampler`). They are opaque: they cannot
be loaded or stored, and each instruction takes its own kind. Handles that are plain 64-bit values,
as texture objects are, carry no kind and are not checked.

## Example

```llvm
@image = addrspace(1) global i64 0

define void @paint(i32 %x) {
  %handle = call i64 @llvm.nvvm.texsurf.handle.internal.p1(ptr addrspace(1) @image)
  call void @llvm.nvvm.sust.b.1d.i32.trap(i64 %handle, i32 %x, i32 0)
  ret void
}

!nvvm.annotations = !{!0}
!0 = !{ptr addrspace(1) @image, !"texture", i32 1}
```

## Fix

```llvm
@image = addrspace(1) global i64 0

define void @paint(i32 %x) {
  %handle = call i64 @llvm.nvvm.texsurf.handle.internal.p1(ptr addrspace(1) @image)
  call void @llvm.nvvm.sust.b.1d.i32.trap(i64 %handle, i32 %x, i32 0)
  ret void
}

!nvvm.annotations = !{!0}
!0 = !{ptr addrspace(1) @image, !"surface", i32 1}
```
"""

import re
from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.ir.entity import Entity, Kind, normal_form
from ptxbuild.core.ir.instructions import Instruction, Operand, instructions_with
from ptxbuild.core.ir.pointers import accessed_pointer, origin, results
from ptxbuild.core.ir.symbols import parameter_positions
from ptxbuild.core.ir.tokens import span_of
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor

_VARIABLE_KINDS = ("texture", "surface", "sampler")
_PARAMETER_KINDS = {
    "rdoimage": "texture",
    "wroimage": "surface",
    "rdwrimage": "surface",
    "sampler": "sampler",
}
_HANDLE = "@llvm.nvvm.texsurf.handle"
_USE = r"@llvm\.nvvm\.(?:tex|tld4|txq|suld|sust|suq)"


def _find(function: Entity, context: Context) -> Iterator[Finding]:
    yield from _wrong_handles(function, context)
    yield from _plain_accesses(function, context)


def _wrong_handles(function: Entity, context: Context) -> Iterator[Finding]:
    for use in instructions_with(function, _USE):
        if use.callee.startswith(_HANDLE):
            name = _variable_of(function, use)
            if name and not _variable_kind(name, context):
                message = (
                    f"`{name}` has no handle; annotate it as a `texture`, `surface` or `sampler`"
                )
                yield Finding(function, use.span, message)
            continue
        for wanted, handle in zip(_kinds_taken(use.callee), use.arguments, strict=False):
            kind = _kind_of_handle(function, handle, context)
            if kind and kind != wanted:
                message = f"this operand must be a {wanted}, but `{handle.name}` is a {kind}"
                yield Finding(function, span_of(handle.tokens), message)


def _plain_accesses(function: Entity, context: Context) -> Iterator[Finding]:
    for name in normal_form(function).addressed if context.annotations else ():
        if kind := _variable_kind(name, context):
            for access in instructions_with(function, re.escape(name)):
                if (pointer := accessed_pointer(access)) and origin(function, pointer).name == name:
                    message = (
                        f"`{name}` is a {kind}, and cannot be loaded or stored;"
                        " get its handle from `llvm.nvvm.texsurf.handle.internal`"
                    )
                    yield Finding(function, access.span, message)


def _kinds_taken(callee: str) -> tuple[str, ...]:
    if callee.startswith("@llvm.nvvm.su"):
        return ("surface",)
    has_sampler = ".unified." not in callee and not callee.startswith("@llvm.nvvm.txq")
    return ("texture", "sampler") if has_sampler else ("texture",)


def _kind_of_handle(function: Entity, handle: Operand, context: Context) -> str | None:
    if source := results(function).get(handle.name):
        is_handle = source.callee.startswith(_HANDLE)
        return _variable_kind(_variable_of(function, source), context) if is_handle else None
    position = parameter_positions(function).get(handle.name, -1)
    own = context.annotations.get(function.name, ())
    kinds = (_PARAMETER_KINDS.get(each.name) for each in own if each.number == position)
    return next(filter(None, kinds), None)


def _variable_of(function: Entity, handle_call: Instruction) -> str:
    name = origin(function, handle_call.arguments[-1]).name if handle_call.arguments else ""
    return name if name.startswith("@") else ""


def _variable_kind(name: str, context: Context) -> str | None:
    own = context.annotations.get(name, ())
    entity = context.outline.by_name.get(name)
    is_variable = entity is not None and entity.kind is Kind.VARIABLE
    return next((each.name for each in own if is_variable and each.name in _VARIABLE_KINDS), None)


RULE = Rule(Severity.ERROR, in_function=_find, vendor=Vendor.NVIDIA, spares_dead_code=True)
