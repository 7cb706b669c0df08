"""A file, or a part of its checks, that was left out.

The message says what was left out and why. It is a warning for a `.ptx` file that ptxas could not
assemble, since nothing else reads one. It is a hint, which fails nothing, in these cases:

- LLVM or nvcc checked the source, but there is no ptxas, or none that takes the target.
- The `.version` is above the newest that ptxas knows, so a copy with that one was assembled.
- A budget is set, and a relocatable kernel could not be linked, so its figures are lower bounds.

Naming this rule in `[rules]` gives every case that severity. With `not-checked = "error"`, `check`
passes only what it has checked in full.
"""

from ptxbuild.core.diagnostics import Severity
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor

RULE = Rule(Severity.WARNING, vendor=Vendor.NVIDIA)
