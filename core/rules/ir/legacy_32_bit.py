"""A module for 32-bit NVPTX.

It builds, but CUDA 12 and later neither assemble nor load 32-bit PTX. A triple that you chose by an
option is not reported.

## Example

```llvm
target triple = "nvptx-nvidia-cuda"
```

## Fix

Regenerate the IR for 64 bits, since pointers in memory change their size.

```llvm
target triple = "nvptx64-nvidia-cuda"
```
"""

import re
from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.base.edits import Edit, Span
from ptxbuild.core.ir.entity import Kind
from ptxbuild.core.rules.ir_context import Context, Finding, Repair
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets import nvptx
from ptxbuild.core.targets.target import Vendor


def _find(context: Context) -> Iterator[Finding]:
    if context.target.triple.startswith("nvptx64") or context.is_triple_chosen:
        return
    message = f"current CUDA releases cannot assemble 32-bit PTX; use `{nvptx.DEFAULT_TRIPLE}`"
    if stated := context.outline.all(Kind.TRIPLE):
        start = stated[-1].text.index("nvptx")
        repair = Repair(
            "Use `nvptx64`", [(stated[-1], Edit(start, start + len("nvptx"), "nvptx64"))]
        )
        yield Finding(stated[-1], None, message, [repair])
    elif flag := re.search(r"-m(?:arch|triple)[= ]nvptx\b", context.module.written.text):
        yield Finding(None, Span(*flag.span()), message)


RULE = Rule(Severity.WARNING, in_module=_find, vendor=Vendor.NVIDIA)
