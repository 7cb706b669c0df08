"""A call whose types are not those of the function that it names.

With opaque pointers this is valid IR, but its behaviour is undefined. LLVM makes an indirect call
of it, and the function reads arguments that were never passed. For a function from libdevice or
another library, the library's types count, not those of the declaration.

## Example

```llvm
declare i32 @add(i32, i32)

define i32 @increment(i32 %x) {
  %sum = call i32 @add(i32 %x)
  ret i32 %sum
}
```

## Fix

```llvm
declare i32 @add(i32, i32)

define i32 @increment(i32 %x) {
  %sum = call i32 @add(i32 %x, i32 1)
  ret i32 %sum
}
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.ir.entity import Entity, Kind, normal_form
from ptxbuild.core.ir.instructions import direct_calls
from ptxbuild.core.ir.symbols import is_intrinsic, signature
from ptxbuild.core.ir.types import Form, Type
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.rule import Rule


def _find(function: Entity, context: Context) -> Iterator[Finding]:
    for name in normal_form(function).symbols:
        library = context.libraries.outline if name in context.libraries.names else None
        callee = (library or context.outline).by_name.get(name)
        if not callee or callee.kind in (Kind.VARIABLE, Kind.ALIAS) or is_intrinsic(name):
            continue
        is_called = callee is not function or function.text.count(name + "(") > 1
        if not is_called or (declared := signature(callee)) is None:
            continue
        if library and any(part.form is Form.NAMED for part in declared.type.parts):
            continue  # The module may know the library's structures under other names.
        for instruction in direct_calls(function).get(name, ()):
            if (call := instruction.call) is None:
                continue
            used = call.stated.type
            if used.form is not Form.FUNCTION:
                used = Type(Form.FUNCTION, parts=(used, *(each.type for each in call.arguments)))
            if _spelled_out(used, context) != _spelled_out(declared.type, context):
                message = f"`{name}` has the type `{declared.type}`, but is called as `{used}`"
                yield Finding(function, instruction.span, message)


def _spelled_out(function_type: Type, context: Context) -> list[object]:
    """Its parts, with shapes for named ones: linkers leave structures that differ only in name."""
    return [
        context.layout.shape(part) if part.form is Form.NAMED else str(part)
        for part in function_type.parts
    ]


RULE = Rule(Severity.WARNING, in_function=_find)
