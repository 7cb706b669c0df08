"""A ballot of 64 lanes that is cut to fewer bits, with the rest never used.

Code that was written for warps of 32 then misses the votes of half the wave. A ballot that is
declared with 32 bits does not compile for such a GPU at all, which is a `codegen-error`.

## Example

```llvm
; ptxbuild: arch=gfx942
target triple = "amdgcn-amd-amdhsa"
define i32 @count(i1 %vote) {
  %lanes = call i64 @llvm.amdgcn.ballot.i64(i1 %vote)
  %low = trunc i64 %lanes to i32
  %count = call i32 @llvm.ctpop.i32(i32 %low)
  ret i32 %count
}
```

## Fix

```llvm
; ptxbuild: arch=gfx942
target triple = "amdgcn-amd-amdhsa"
define i32 @count(i1 %vote) {
  %lanes = call i64 @llvm.amdgcn.ballot.i64(i1 %vote)
  %all = call i64 @llvm.ctpop.i64(i64 %lanes)
  %count = trunc i64 %all to i32
  ret i32 %count
}
```
"""

import re
from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import instructions_with
from ptxbuild.core.ir.waves import most_threads, wave_size
from ptxbuild.core.rules.ir_context import Context, Finding
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor

_BALLOT = "@llvm.amdgcn.ballot.i64"
_HALF = 32


def _find(function: Entity, context: Context) -> Iterator[Finding]:
    calls = instructions_with(function, re.escape(_BALLOT))
    for ballot in (each for each in calls if each.callee == _BALLOT and each.result):
        lanes = wave_size(function, context.outline, context.target)
        # Code that asks for the wave's size may keep this path for the narrow ones.
        if (
            min(lanes, most_threads(function, context.outline)) <= _HALF
            or "wavefrontsize(" in function.text
        ):
            return
        named = instructions_with(function, rf"{re.escape(ballot.result)}(?![-\w$.])")
        uses = [each for each in named if each is not ballot and not each.opcode.startswith("#")]
        if uses and all(each.opcode == "trunc" and str(each.cast_type) == "i32" for each in uses):
            message = (
                f"a wave of {context.target.arch} has {lanes} lanes, so this drops the votes of"
                f" lanes {_HALF} to {lanes - 1}; keep the ballot as `i64`"
            )
            yield Finding(function, uses[0].span, message)


RULE = Rule(Severity.WARNING, in_function=_find, vendor=Vendor.AMD)
