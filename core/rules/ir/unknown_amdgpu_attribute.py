"""An `amdgpu-*` attribute that LLVM does not know.

LLVM ignores it without a word, so the kernel is compiled without the bound or the promise that was
meant.

## Example

```llvm
; ptxbuild: arch=gfx90a
define amdgpu_kernel void @fill() "amdgpu-flat-workgroup-size"="64,64" {
  ret void
}
```

## Fix

```llvm
; ptxbuild: arch=gfx90a
define amdgpu_kernel void @fill() "amdgpu-flat-work-group-size"="64,64" {
  ret void
}
```
"""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.base.edits import Span
from ptxbuild.core.ir.attributes import written_attributes
from ptxbuild.core.ir.entity import Kind
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.misspellings import ignored_key
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.amdgpu_attributes import ATTRIBUTES, OF_OTHER_VERSIONS
from ptxbuild.core.targets.target import Vendor

_KNOWN = ATTRIBUTES | OF_OTHER_VERSIONS


def _find(context: Context) -> Iterator[Finding]:
    for entity in context.outline.all(Kind.ATTRIBUTES, Kind.DEFINITION, Kind.DECLARATION):
        for _, (start, _), key, _ in written_attributes(entity):
            is_meant_for_amd = key.startswith(("amdgpu", "amdgcn")) or f"amdgpu-{key}" in _KNOWN
            if is_meant_for_amd and key not in _KNOWN:
                span = Span(start, start + len(key) + 2)
                yield ignored_key(entity, span, key, "attribute", ATTRIBUTES)


RULE = Rule(Severity.WARNING, in_module=_find, vendor=Vendor.AMD)
