"""PTX that NVIDIA's assembler refuses.

LLVM does not read inline assembly, and lets some other mistakes through. `check` and the editor run
ptxas when it is installed and takes the target. `build` runs it only with `--cubin`.

## Example

```llvm
define i32 @lane() {
  %lane = call i32 asm "mov.u32 $0, %lane_id;", "=r"()
  ret i32 %lane
}
```

## Fix

```llvm
define i32 @lane() {
  %lane = call i32 asm "mov.u32 $0, %laneid;", "=r"()
  ret i32 %lane
}
```
"""

from ptxbuild.core.diagnostics import Severity
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor

RULE = Rule(Severity.ERROR, vendor=Vendor.NVIDIA)
