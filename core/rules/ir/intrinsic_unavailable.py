"""An intrinsic that the architecture or the PTX version does not have.

Support does not follow the architecture's number: `tcgen05` is on sm_100a and not on sm_120a. LLVM
aborts on some of these and compiles others to PTX that ptxas refuses. The PTX version is raised by
itself unless you have set one. `ptxbuild explain NAME` lists what an intrinsic needs. A call
that LLVM drops, because it is never reached or nothing needs its result, is only a hint.

## Example

```llvm
; ptxbuild: arch=sm_80
define i32 @rank() {
  %rank = call i32 @llvm.nvvm.read.ptx.sreg.cluster.ctarank()
  ret i32 %rank
}
```

## Fix

Build the file for a GPU that has it.

```llvm
; ptxbuild: arch=sm_90
define i32 @rank() {
  %rank = call i32 @llvm.nvvm.read.ptx.sreg.cluster.ctarank()
  ret i32 %rank
}
```
"""

from collections.abc import Iterator
from functools import lru_cache

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.ir.entity import Entity, normal_form
from ptxbuild.core.ir.instructions import direct_calls
from ptxbuild.core.ir.symbols import is_intrinsic
from ptxbuild.core.ir.tokens import bare
from ptxbuild.core.reference.availability import unavailability
from ptxbuild.core.reference.intrinsics import Refuser, find_intrinsic
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Target, Vendor


def _find(function: Entity, context: Context) -> Iterator[Finding]:
    symbols = normal_form(function).symbols
    for name in filter(is_intrinsic, symbols):
        if (message := _problem(name, context.target)) and context.is_compiled_as_written(function):
            for call in direct_calls(function).get(name, ()):
                yield Finding(function, call.span, message)


@lru_cache(maxsize=4096)
def _problem(name: str, target: Target) -> str | None:
    intrinsic = find_intrinsic(bare(name))
    if intrinsic and intrinsic.refused_by is Refuser.PTXAS:
        return f"`{intrinsic.name}` cannot be used: {intrinsic.note.rstrip('.')}"
    if intrinsic and intrinsic.overloaded and target.vendor is Vendor.AMD:
        # Only some types were measured, so LLVM has the last word on AMD's own.
        intrinsic = None if intrinsic.amd_architectures else intrinsic
    return unavailability(intrinsic, target) if intrinsic else None


RULE = Rule(Severity.ERROR, in_function=_find, spares_dead_code=True)
