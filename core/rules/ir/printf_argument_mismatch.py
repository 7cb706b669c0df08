"""Arguments of `vprintf` that are not what its format reads.

`vprintf` takes its arguments from a buffer, each at its natural alignment, as C would pass them: a
`float` as a `double`, and a small integer as an `i32`. Anything else prints garbage, and often
shifts the arguments after it.

## Example

```llvm
@format = private addrspace(1) constant [4 x i8] c"%f\\0A\\00"
declare i32 @vprintf(ptr, ptr)
define ptx_kernel void @show(float %loss) {
  %buffer = alloca float, align 8
  store float %loss, ptr %buffer
  %n = call i32 @vprintf(ptr addrspacecast (ptr addrspace(1) @format to ptr), ptr %buffer)
  ret void
}
```

## Fix

```llvm
@format = private addrspace(1) constant [4 x i8] c"%f\\0A\\00"
declare i32 @vprintf(ptr, ptr)
define ptx_kernel void @show(float %loss) {
  %buffer = alloca double, align 8
  %wide = fpext float %loss to double
  store double %wide, ptr %buffer
  %n = call i32 @vprintf(ptr addrspacecast (ptr addrspace(1) @format to ptr), ptr %buffer)
  ret void
}
```
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.ir.buffers import Buffers
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import Instruction, Operand, instructions_with
from ptxbuild.core.ir.layout import round_up
from ptxbuild.core.ir.pointers import origin
from ptxbuild.core.ir.tokens import STRING, integer, unquote
from ptxbuild.core.ir.types import Form, Type
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.nvptx import Space
from ptxbuild.core.targets.target import Vendor

_CONVERSION = re.compile(
    r"%[-+ #0]*+(?:\*|\d*+)(?:\.(?:\*|\d*+))?(?P<length>hh?|ll?|)(?P<letter>.?)"
)
_I32, _I64 = Type(Form.INTEGER, "i32", 32), Type(Form.INTEGER, "i64", 64)
_DOUBLE, _POINTER = Type(Form.FLOAT, "double", 64), Type(Form.POINTER)


class _Argument(NamedTuple):
    conversion: str
    type: Type


def _find(function: Entity, context: Context) -> Iterator[Finding]:
    if context.target.triple.startswith("nvptx-"):
        return  # A `long` has 32 bits there.
    buffers = Buffers(function, context.layout, context.outline)
    for call in instructions_with(function, "@vprintf"):
        if call.callee == "@vprintf" and len(call.arguments) == 2:
            arguments = list(_arguments(_format(call.arguments[0], function, buffers, context)))
            if mismatch := _first_mismatch(call, arguments, buffers, context):
                yield Finding(function, mismatch[0].span, mismatch[1])


def _format(pointer: Operand, function: Entity, buffers: Buffers, context: Context) -> str:
    """The constant string that a pointer leads to the start of. Empty if that is not known."""
    variable = context.outline.by_name.get(origin(function, pointer).name)
    text = variable and re.search(rf"\bconstant\s+\[\d+ x i8\]\s+c({STRING})", variable.text)
    return (
        unquote(text[1]).partition("\0")[0] if text and buffers.address(pointer).offset == 0 else ""
    )


def _arguments(format_: str) -> Iterator[_Argument]:
    """What the format reads, up to any conversion that we do not know."""
    for conversion in _CONVERSION.finditer(format_):
        letter = conversion["letter"]
        if not letter or letter not in "%cdiouxXeEfFgGaAsp":
            return
        yield from [_Argument(conversion[0], _I32)] * conversion[0].count("*")
        if letter in "cdiouxX":
            yield _Argument(conversion[0], _I64 if "l" in conversion["length"] else _I32)
        elif letter != "%":
            yield _Argument(conversion[0], _POINTER if letter in "sp" else _DOUBLE)


def _first_mismatch(
    call: Instruction, arguments: list[_Argument], buffers: Buffers, context: Context
) -> tuple[Instruction, str] | None:
    base, start = buffers.address(call.arguments[1])
    size = 0 if base == "null" else buffers.size_of(base)
    if size is None or start != 0:
        return None
    stores, end = buffers.stores_before(call, base), 0
    for number, (conversion, expected) in enumerate(arguments, 1):
        width = context.layout.size(expected)
        offset = round_up(end, width)
        reads = f"`{conversion}` makes `vprintf` read `{expected}`"
        if store := stores.get(offset):
            if not _fits(stored := store.operands[0], conversion, expected):
                return store, f"{reads}, but this stores `{stored.type}`"
        elif offset > end and (store := stores.get(end)):
            return store, f"{reads} at byte {offset} of the buffer, but this stores at byte {end}"
        if (end := offset + width) > size and not store:
            return call, f"{reads} as argument {number}, but the buffer has only {size} bytes"
    return None


def _fits(value: Operand, conversion: str, expected: Type) -> bool:
    stored = value.type
    if stored.form is Form.POINTER:
        is_generic = stored.space in (Space.GENERIC, Space.GLOBAL)
        return expected == _I64 or (expected == _POINTER and (is_generic or "p" in conversion))
    if stored.form is Form.FLOAT:
        # Printing the bits of a number in hexadecimal is done on purpose.
        is_for_bits = conversion[-1] in "xX" and stored.number == expected.number
        return stored == expected or is_for_bits
    if stored == _I64:
        # Optimisers copy any eight bytes as these, and merge two constants into one.
        return expected != _I32 or integer(value.name) is not None
    if stored.form is Form.INTEGER:
        is_narrowed = expected == _I32 and ("h" in conversion or "c" in conversion)
        return stored == expected or is_narrowed or stored.number > _I64.number
    return True


RULE = Rule(Severity.WARNING, in_function=_find, vendor=Vendor.NVIDIA)
