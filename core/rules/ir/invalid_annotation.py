"""An annotation or `nvvm.*` attribute whose target or value stops LLVM or ptxas.

Each annotation is a symbol followed by pairs of a key and an integer. Keys about launches belong on
functions, and bounds on threads, blocks and registers must be above zero. A kernel takes `maxntid`
or `reqntid`, not both. Only variables in global memory can be `managed`.

## Example

```llvm
define void @fill() {
  ret void
}

!nvvm.annotations = !{!0}
!0 = !{ptr @fill, !"kernel"}
```

## Fix

```llvm
define void @fill() {
  ret void
}

!nvvm.annotations = !{!0}
!0 = !{ptr @fill, !"kernel", i32 1}
```
"""

import re
from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.base.edits import Edit
from ptxbuild.core.ir.attributes import string_attributes
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.kernels import thread_bounds
from ptxbuild.core.ir.metadata import Annotation
from ptxbuild.core.rules.ir_context import Context, Finding, Repair
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets import nvvm_annotations
from ptxbuild.core.targets.target import Vendor

_NUMBER = re.compile(
    r"(?i)(?P<octal>0|0o?[0-7]{1,30})|0x[0-9a-f]{1,30}|0b[01]{1,64}|[1-9][0-9]{0,30}"
)


def _in_annotations(context: Context) -> Iterator[Finding]:
    for name, own in context.annotations.items():
        target = context.outline.by_name.get(name)
        for annotation in own:
            if target and (message := _problem(annotation, target, context)):
                span = annotation.key.span if annotation.key else None
                yield Finding(annotation.node, span, message, _repairs(annotation))


def _problem(annotation: Annotation, target: Entity, context: Context) -> str | None:
    key, number = annotation.name, annotation.number
    if annotation.key is None:
        return "after its symbol, an annotation must have pairs of a string key and a value"
    if not annotation.value:
        return f"`{key}` needs a value, such as `i32 1`"
    if key not in nvvm_annotations.KEYS or key == "grid_constant":
        return None
    if number is None and annotation.value[-1].text not in ("true", "false"):
        return f"the value of `{key}` must be an integer, such as `i32 1`"
    declared = context.variables.get(target)
    if declared and key in nvvm_annotations.FOR_FUNCTIONS and (key, number) != ("kernel", 0):
        return f"`{key}` applies to functions, and `{target.name}` is a variable"
    if declared and key == "managed" and declared.space not in (0, 1):
        return f"a `{key}` variable must be in `addrspace(1)`, not {declared.space}"
    if key not in nvvm_annotations.BOUNDS or target.name not in context.kernels or number is None:
        return None
    # LLVM writes a negative number as a huge one, which ptxas minds only for threads.
    is_refused = number < 1 if "ntid" in key else number == 0 and "cluster" not in key
    return f"`{key}` must be 1 or more" if is_refused else None


def _repairs(annotation: Annotation) -> list[Repair]:
    is_flag = annotation.name in ("kernel", *nvvm_annotations.FOR_VARIABLES)
    if annotation.key is None or annotation.value or not is_flag:
        return []
    edit = Edit(annotation.key.end, annotation.key.end, ", i32 1")
    return [Repair("Give it the value 1", [(annotation.node, edit)])]


def _in_attributes(function: Entity, context: Context) -> Iterator[Finding]:
    if function.name not in context.kernels:
        return
    own = context.annotations.get(function.name, [])
    attributes = [
        each
        for each in string_attributes(function, context.outline)
        if each.key in nvvm_annotations.BOUND_ATTRIBUTES
    ]
    for entity, span, key, value in attributes:
        most = nvvm_annotations.BOUND_ATTRIBUTES[key]
        lowest = 0 if "cluster" in key else 1  # Zero leaves a cluster's size to the launch.
        if any(each is None or each < lowest for each in _numbers(value, most)):
            wanted = "a whole number" if most == 1 else "up to three whole numbers, with commas,"
            yield Finding(
                entity, span, f"`{key}` must be {wanted} of {lowest} or more, not `{value}`"
            )
    if (attributes or own) and all(
        thread_bounds(function, own, context.outline, key) for key in ("maxntid", "reqntid")
    ):
        message = (
            f"`{function.name}` has both `maxntid` and `reqntid`, which ptxas refuses; keep one"
        )
        yield Finding(function, None, message)


def _numbers(value: str, most: int) -> list[int | None]:
    """As LLVM reads them: in any base of C's, and passing over what follows the third."""
    listed = value.removesuffix(",").split(",")[:most] if value else []
    parts = [value] if most == 1 else [part.strip() for part in listed]
    spelled = (_NUMBER.fullmatch(part) for part in parts)
    return [each and int(each[0], 8 if each["octal"] else 0) for each in spelled]


RULE = Rule(Severity.ERROR, _in_annotations, _in_attributes, vendor=Vendor.NVIDIA)
