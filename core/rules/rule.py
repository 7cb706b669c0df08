"""What a rule is."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.targets.target import Vendor

if TYPE_CHECKING:  # Checking CUDA or PTX never loads the reader of IR.
    from ptxbuild.core.flow.judging.study import Study
    from ptxbuild.core.flow.judging.suspicions import KernelFinding
    from ptxbuild.core.ir.entity import Entity
    from ptxbuild.core.rules.artifact_context import ArtifactContext, ArtifactFinding
    from ptxbuild.core.rules.assembly_context import AssemblyContext, AssemblyFinding
    from ptxbuild.core.rules.ir_context import Context, Finding


class Rule(NamedTuple):
    """A kind of problem, and the ways to find it.

    What `in_function` finds is kept until that function, or something outside the bodies of
    functions, changes. `in_module` runs after every edit, so it must lean on remembered facts.
    """

    severity: Severity
    in_module: "Callable[[Context], Iterable[Finding]] | None" = None
    in_function: "Callable[[Entity, Context], Iterable[Finding]] | None" = None
    in_artifact: "Callable[[ArtifactContext], Iterable[ArtifactFinding]] | None" = None
    in_assembly: "Callable[[AssemblyContext], AssemblyFinding | None] | None" = None
    in_kernel: "Callable[[Study], Iterable[KernelFinding]] | None" = None
    vendor: Vendor | None = None
    can_ignore: bool = True  # If not, no setting or comment silences it.
    spares_dead_code: bool = False  # What it finds in code that LLVM drops is only a hint.
    is_performance: bool = False  # As a hint, it runs only in the editor and with `--performance`.
