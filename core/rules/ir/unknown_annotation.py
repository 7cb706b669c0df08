"""An `nvvm.annotations` key or `nvvm.*` attribute that LLVM does not know.

LLVM ignores it without a word, so the kernel runs without the bound that was meant. The keys are
not spelled like the PTX directives that they become: `minctasm` gives `.minnctapersm`.

## Example

```llvm
define ptx_kernel void @fill() "nvvm.minnctapersm"="2" {
  ret void
}
```

## Fix

```llvm
define ptx_kernel void @fill() "nvvm.minctasm"="2" {
  ret void
}
```
"""

from collections.abc import Collection, Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.base.edits import Span
from ptxbuild.core.ir.attributes import written_attributes
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.misspellings import ignored_key
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets import nvvm_annotations
from ptxbuild.core.targets.target import Vendor

_KNOWN_KEYS = nvvm_annotations.KEYS | nvvm_annotations.OF_OTHER_TOOLS
_KNOWN_ATTRIBUTES = nvvm_annotations.ATTRIBUTES | nvvm_annotations.OF_OTHER_TOOLS


def _find(context: Context) -> Iterator[Finding]:
    keys, attributes = nvvm_annotations.KEYS, nvvm_annotations.ATTRIBUTES
    for own in context.annotations.values():
        for each in own:
            if each.key and each.name not in _KNOWN_KEYS:
                yield _unknown(each.node, each.key.span, each.name, "annotation", keys)
    for entity in context.outline.all(Kind.ATTRIBUTES, Kind.DEFINITION, Kind.DECLARATION):
        for _, (start, _), key, _ in written_attributes(entity):
            is_meant_for_nvvm = key.startswith("nvvm.") or f"nvvm.{key}" in attributes
            if is_meant_for_nvvm and key not in _KNOWN_ATTRIBUTES:
                span = Span(start, start + len(key) + 2)
                yield _unknown(entity, span, key, "attribute", attributes)


def _unknown(entity: Entity, span: Span, key: str, what: str, known: Collection[str]) -> Finding:
    finding = ignored_key(entity, span, key, what, () if key == "nvvm.kernel" else known)
    advice = "; give the function the `ptx_kernel` convention" * (key == "nvvm.kernel")
    return finding._replace(message=finding.message + advice)


RULE = Rule(Severity.WARNING, in_module=_find, vendor=Vendor.NVIDIA)
