"""What a rule on generated code is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ptxbuild.core.base.diagnostics import Severity, Spot
from ptxbuild.core.targets.target import Target
from ptxbuild.core.targets.usage import Usage


class ArtifactContext(NamedTuple):
    """One source's code for one target, whichever language it came from."""

    text: str
    target: Target
    kernels: Sequence[Usage]  # Those with figures. On NVIDIA, that takes ptxas.
    budget: Mapping[str, int]  # The limits that are set, by the fields of `Usage`.
    readable_name: Callable[[str], str]  # Of a symbol.


class ArtifactFinding(NamedTuple):
    """A problem in the code. Of a rule's findings on lines of one place, one is reported."""

    spot: Spot  # The artifact's source map takes it to the user's line.
    message: str
    related: Sequence[tuple[Spot, str]] = ()  # Other spots, each with its part in the problem.
    cost: float = 0  # For a performance hint, in its rule's own unit. The highest is reported.


class Objection(NamedTuple):
    """A finding, with the rule that made it."""

    rule: str
    severity: Severity
    finding: ArtifactFinding
