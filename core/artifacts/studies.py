"""Runs the rules on what a kernel's threads do, and keeps each kernel's findings in the cache."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from ptxbuild.core.artifacts.artifact import Artifact
from ptxbuild.core.artifacts.launching import Launches
from ptxbuild.core.base.diagnostics import Severity, Spot
from ptxbuild.core.base.keys import Keys
from ptxbuild.core.config.project import FileSettings
from ptxbuild.core.flow.kernels import Kernel, Position, kernels_of
from ptxbuild.core.rules.artifact_context import ArtifactFinding, Objection
from ptxbuild.core.rules.catalog import active_rules
from ptxbuild.core.runtime.cache import Cache
from ptxbuild.core.runtime.tickets import current_ticket
from ptxbuild.core.targets.launch import Launch
from ptxbuild.core.targets.target import Target, Vendor
from ptxbuild.core.targets.usage import Usage

_MAX_LAUNCHES = 4
_MAX_FINDINGS = 200  # Of one rule in one kernel.


class _Stored(NamedTuple):
    """A finding in a form that outlasts edits of other functions."""

    rule: str
    severity: str
    position: Position
    message: str
    related: list[tuple[Position, str]]
    pointer_origin: tuple[Position, str] | None
    cost: float


def study_kernels(
    artifact: Artifact,
    usages: Sequence[Usage],
    launches: Launches,
    settings: FileSettings,
    cache: Cache,
) -> Iterator[Objection]:
    """Raises OutdatedError."""
    target = artifact.target
    kernels = kernels_of(artifact.text) if target.vendor is Vendor.NVIDIA else []
    studies = [(k, launch) for k in kernels for launch in _telling(launches.get(k.name, ()))]
    circumstances = target.arch, settings.rules, settings.performance_hints
    stacks = {each.kernel: each.stack_bytes for each in usages}
    keys = [Keys.STUDIES.of(k.key, e, stacks.get(k.name, 0), circumstances) for k, e in studies]
    known = cache.get_many(keys)
    for key, (kernel, launch) in zip(keys, studies, strict=True):
        if key not in known:
            current_ticket.get().require_current()
            known[key] = list(
                _findings(kernel, launch, stacks.get(kernel.name, 0), target, settings)
            )
            cache.put(key, known[key])
        for rule, severity, position, message, others, origin, cost in known[key]:
            related = [(_spot(kernel, where), note) for where, note in others]
            spot = _spot(kernel, position)
            if origin:
                related.insert(
                    0, (_spot(kernel, origin[0])._replace(pointer_of=spot.line), origin[1])
                )
            finding = ArtifactFinding(spot, message, related, cost)
            yield Objection(rule, Severity(severity), finding)


def _telling(launches: Sequence[Launch]) -> Sequence[Launch]:
    """The launches worth studying. One with an unknown block adds nothing to one with a known."""
    return ([each for each in launches if each.block] or launches or [Launch()])[:_MAX_LAUNCHES]


def _findings(
    kernel: Kernel, launch: Launch, stack_bytes: int, target: Target, settings: FileSettings
) -> Iterator[_Stored]:
    # These load NumPy, which a check that the cache answers must not wait for.
    from ptxbuild.core.flow.listing import UnfollowableError
    from ptxbuild.core.flow.study import Study

    # An instruction with too few or too many operands raises the others. ptxas reports that.
    with suppress(UnfollowableError, LookupError, TypeError, ValueError, ArithmeticError):
        study = Study(kernel, launch, target.arch, stack_bytes)
        position = study.listing.position
        rules = active_rules("kernel", settings.rules, target.vendor, settings.performance_hints)
        for name, severity, rule in rules:
            assert rule.in_kernel
            for found in islice(rule.in_kernel(study), _MAX_FINDINGS):
                instruction, message, others, made, cost = found
                origin = made and (position(made[0]), made[1])
                related = [(position(where), note) for where, note in others]
                yield _Stored(name, severity, position(instruction), message, related, origin, cost)


def _spot(kernel: Kernel, position: Sequence[object]) -> Spot:
    return Spot(kernel.module_line(Position._make(position)))
