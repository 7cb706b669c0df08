"""An annotation or `nvvm.*` attribute that is accepted, but cannot do what it says.

Launch bounds mean nothing on a function that is not a kernel. A block has at most 1,024 threads,
of which 64 along z, and a thread at most 255 registers. The image keys and `sampler` count a
kernel's parameters from 0, and `align` packs a position and a power of two as
`position << 16 | alignment`.

## Example

```llvm
define ptx_kernel void @fill() "nvvm.reqntid"="64,64" {
  ret void
}
```

## Fix

```llvm
define ptx_kernel void @fill() "nvvm.reqntid"="32,32" {
  ret void
}
```
"""

import math
from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.base.edits import Span
from ptxbuild.core.ir.attributes import string_attributes
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.kernels import thread_bounds
from ptxbuild.core.ir.symbols import parameters
from ptxbuild.core.ir.tokens import integer
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets import nvptx, nvvm_annotations
from ptxbuild.core.targets.target import Vendor

_MAX_DEPTH = 64  # Threads along z.


def _in_annotations(context: Context) -> Iterator[Finding]:
    for name, own in context.annotations.items():
        target = context.outline.by_name.get(name)
        for each in own:
            if target and each.key and each.number is not None:
                is_variable = target.kind is Kind.VARIABLE
                judge = _on_variable if is_variable else _on_function
                if message := judge(each.name, each.number, target, context):
                    yield Finding(each.node, each.key.span, message)


def _on_variable(key: str, number: int, target: Entity, context: Context) -> str | None:
    if key in nvvm_annotations.FOR_PARAMETERS - nvvm_annotations.FOR_VARIABLES:
        return f"`{key}` describes a kernel's parameter, and `{target.name}` is a variable"
    is_flag = key in nvvm_annotations.FOR_VARIABLES
    return f"the value of `{key}` must be 1" if is_flag and number != 1 else None


def _on_function(key: str, number: int, target: Entity, context: Context) -> str | None:
    count = len(parameters(target))
    if key in nvvm_annotations.FOR_PARAMETERS:
        if not 0 <= number < count:
            return f"`{target.name}` has no parameter {number}; they count from 0"
    elif key in nvvm_annotations.FOR_VARIABLES:
        return f"`{key}` applies to variables, and `{target.name}` is a function"
    elif key == "align":
        position, alignment = divmod(number, 1 << 16)
        if not 0 <= position <= count or alignment.bit_count() != 1:
            return f"{number} means alignment {alignment} at position {position}, which cannot be"
    elif key == "kernel" and number != 1 and target.name not in context.kernels:
        return f"`{target.name}` is not a kernel unless this value is 1"
    elif key in nvvm_annotations.BOUNDS and target.name not in context.kernels:
        return _not_a_kernel(key, target)
    elif key in nvvm_annotations.BOUNDS and number < 0 and "ntid" not in key:
        return f"`{key}` cannot be negative; LLVM writes {number % 2**32} for it"
    return _too_many_registers(number) if key == "maxnreg" else None


def _in_function(function: Entity, context: Context) -> Iterator[Finding]:
    own = context.annotations.get(function.name, [])
    places: dict[str, tuple[Entity, Span]] = {}
    for entity, span, key, value in string_attributes(function, context.outline):
        if key in nvvm_annotations.BOUND_ATTRIBUTES:
            places[key.removeprefix("nvvm.")] = entity, span
            if function.name not in context.kernels:
                yield Finding(entity, span, _not_a_kernel(key, function))
            elif key == "nvvm.maxnreg" and (message := _too_many_registers(integer(value) or 0)):
                yield Finding(entity, span, message)
    for each in sorted(own, key=lambda annotation: annotation.number or 0):
        if each.key:
            places[each.name[:-1]] = each.node, each.key.span
    for key in places.keys() & {"maxntid", "reqntid"}:
        bounds = thread_bounds(function, own, context.outline, key)
        if (threads := math.prod(bounds)) > nvptx.MAX_THREADS:
            message = (
                f"`{key}` comes to {threads} threads, and a block has at most {nvptx.MAX_THREADS}"
            )
            yield Finding(*places[key], message)
        elif key == "reqntid" and bounds and bounds[-1] > _MAX_DEPTH:
            yield Finding(*places[key], f"a block has at most {_MAX_DEPTH} threads along z")


def _not_a_kernel(key: str, function: Entity) -> str:
    return f"`{key}` is ignored, because `{function.name}` is not a kernel"


def _too_many_registers(count: int) -> str | None:
    if count <= nvptx.MAX_REGISTERS:
        return None
    return f"ptxas ignores a `maxnreg` of {count}, since a thread has at most {nvptx.MAX_REGISTERS}"


RULE = Rule(Severity.WARNING, _in_annotations, _in_function, vendor=Vendor.NVIDIA)
