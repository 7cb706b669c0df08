"""A maths intrinsic that NVIDIA GPUs have no instruction for.

On a CPU, LLVM calls the C library for `llvm.exp`, `llvm.sin` and the like. For PTX there is no such
fallback, and LLVM aborts. NVIDIA's libdevice has each of them, and the build links it by itself.

## Example

```llvm
define float @grow(float %x) {
  %y = call float @llvm.exp.f32(float %x)
  ret float %y
}
```

## Fix

`check --fix` calls libdevice instead. For `sin`, `cos` and `tanh` of a `float`, the `afn` flag
allows a faster and less exact instruction.

```llvm
declare float @__nv_expf(float)

define float @grow(float %x) {
  %y = call float @__nv_expf(float %x)
  ret float %y
}
```
"""

import re
from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.base.edits import Edit
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.instructions import Call, Instruction, instructions_with
from ptxbuild.core.ir.symbols import signature
from ptxbuild.core.rules.ir_context import Change, Context, Finding, Repair
from ptxbuild.core.rules.liveness import constant_results, is_dropped
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor

_MATHS = (
    r"@llvm\.(a?sin|a?cos|a?tan|sinh|cosh|tanh|atan2|exp|exp2|exp10|log|log2|log10|pow)"
    r"\.(?:v\d+)?(b?f16|f32|f64)\b"
)
_APPROXIMABLE = ("sin", "cos", "tanh")
# 0.25 and 0.75: in decimal, and as the bits of a double, a half and a bfloat.
_QUARTERS = re.compile(
    r"\+?(?:0\.[27]50*(?:e[-+]?0+)?|[27]\.50*e-0*1)|0x3F(?:D0|E8)0{12}|0xH3[4A]00|0xR3(?:E8|F4)0",
    re.IGNORECASE,
)
_LIBDEVICE_TYPES = {"f32": ("f", "float"), "f64": ("", "double")}


def _find(function: Entity, context: Context) -> Iterator[Finding]:
    for call in instructions_with(function, _MATHS):
        match = re.fullmatch(_MATHS, call.callee)
        if not match or not call.call or not context.is_compiled_as_written(function):
            continue
        operation, scalar = match.groups()
        if _has_instruction(operation, scalar, call):
            continue
        # LLVM works out a call on constants, and drops one whose result is not needed.
        if call.result in constant_results(function) or is_dropped(function, call.start, context):
            continue
        if operation == "pow" and _may_become_arithmetic(call, context):
            continue
        suffix, type_name = _LIBDEVICE_TYPES.get(scalar, _LIBDEVICE_TYPES["f32"])
        name = f"@__nv_{operation}{suffix}"
        message = f"PTX has no instruction for `{call.callee[1:]}`; call libdevice's `{name[1:]}`"
        if operation in _APPROXIMABLE and scalar == "f32":
            message += ", or allow an approximation with `afn`"
        changes: list[Change] = [(function, Edit(*call.call.callee.span, name))]
        if name not in context.outline.by_name:
            parameters = ", ".join([type_name] * len(call.arguments))
            changes.append((None, Edit(0, 0, f"\ndeclare {type_name} {name}({parameters})\n")))
        is_direct = _can_stand_in(name, type_name, call.call, context)
        yield Finding(
            function, call.span, message, [Repair(f"Call `{name[1:]}`", changes, True)] * is_direct
        )


def _may_approximate(call: Instruction) -> bool:
    return any(token.text in ("afn", "fast") for token in call.tokens[:8])


def _has_instruction(operation: str, scalar: str, call: Instruction) -> bool:
    return scalar != "f64" and (
        operation == "exp2" or (operation in _APPROXIMABLE and _may_approximate(call))
    )


def _may_become_arithmetic(power: Instruction, context: Context) -> bool:
    """Whether LLVM may need no `pow`. The back end takes square roots, the middle end more."""
    if context.target.optimize_ir:
        return not all(each.name.startswith("%") for each in power.arguments)
    words = (token.text for each in power.arguments[1:] for token in each.value)
    return _may_approximate(power) and any(map(_QUARTERS.fullmatch, words))


def _can_stand_in(name: str, type_name: str, call: Call, context: Context) -> bool:
    """Whether the name means libdevice's function here, and that has the call's types."""
    types = [call.result, *(each.type for each in call.arguments)]
    if own := context.outline.by_name.get(name):
        declared = signature(own) if own.kind is Kind.DECLARATION else None
        if declared is None or len(declared.type.parts) != len(types):
            return False
        types += declared.type.parts
    return all(str(each) == type_name for each in types)


RULE = Rule(Severity.ERROR, in_function=_find, vendor=Vendor.NVIDIA)
