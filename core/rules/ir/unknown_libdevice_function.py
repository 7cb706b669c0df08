"""A call to a `__nv_*` function that libdevice does not have.

It is left as an external function, so the PTX fails to load. A function for `float` ends in `f`, as
in C.

## Example

```llvm
declare float @__nv_sqrt_f(float)

define float @root(float %x) {
  %y = call float @__nv_sqrt_f(float %x)
  ret float %y
}
```

## Fix

```llvm
declare float @__nv_sqrtf(float)

define float @root(float %x) {
  %y = call float @__nv_sqrtf(float %x)
  ret float %y
}
```
"""

from collections.abc import Iterator
from functools import cache

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.base.suggestions import did_you_mean
from ptxbuild.core.ir.entity import Kind
from ptxbuild.core.ir.symbols import mentions
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor

_MAX_SUGGESTIONS = 20  # Each compares a name with all of libdevice's.


def _find(context: Context) -> Iterator[Finding]:
    for count, name in enumerate(_unknown_names(context)):
        advice = did_you_mean(name[1:], _known()) if count < _MAX_SUGGESTIONS else ""
        user = min(context.users[name], key=lambda each: each.kind is not Kind.DEFINITION)
        span = next((token.span for token in mentions(user).get(name, ())), None)
        yield Finding(user, span, f"libdevice has no `{name[1:]}`{advice}")


def _unknown_names(context: Context) -> Iterator[str]:
    for declaration in context.outline.all(Kind.DECLARATION):
        name = declaration.name
        # Those that end in `_impl` are built into NVIDIA's own compiler and linker.
        is_meant = name.startswith("@__nv_") and not name.endswith("_impl")
        if is_meant and name in context.unresolved and name[1:] not in _known():
            yield name


@cache
def _known() -> frozenset[str]:
    from ptxbuild.core.reference import libdevice  # Only a mistake pays for this.

    return frozenset(libdevice.names())


RULE = Rule(Severity.WARNING, in_module=_find, vendor=Vendor.NVIDIA)
