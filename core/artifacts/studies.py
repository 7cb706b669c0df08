"""Runs the rules on what a kernel's threads do, and keeps each kernel's findings in the cache."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from ptxbuild.core.artifacts.artifact import Artifact
from ptxbuild.core.artifacts.launching import Launches
from ptxbuild.core.artifacts.names import readable_name
from ptxbuild.core.artifacts.omissions import Gap, Omission
from ptxbuild.core.base.diagnostics import Severity, Spot
from ptxbuild.core.base.keys import Keys
from ptxbuild.core.config.project import FileSettings
from ptxbuild.core.flow.code.kernels import Kernel, Position, kernels_of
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


class _Outcome(NamedTuple):
    """What came of one kernel with one launch."""

    findings: list[_Stored]
    obstacle: str  # Why it was not followed to its end, if so.


class Studied(NamedTuple):
    objections: list[Objection]
    omissions: list[Omission]


def study_kernels(
    artifact: Artifact,
    usages: Sequence[Usage],
    launches: Launches,
    settings: FileSettings,
    cache: Cache,
) -> Studied:
    """What the rules find in each kernel. Raises OutdatedError."""
    target = artifact.target
    if target.vendor is not Vendor.NVIDIA or not settings.follows_threads:
        return Studied([], [])
    kernels = kernels_of(artifact.text)
    stacks = {each.kernel: each.stack_bytes for each in usages}
    cases = [
        (kernel, launch, stacks.get(kernel.name, 0))
        for kernel in kernels
        for launch in _telling(launches.get(kernel.name, ()))
    ]
    circumstances = target.arch, settings.rules, settings.performance_hints
    keys = [Keys.STUDIES.of(kernel.key, *rest, circumstances) for kernel, *rest in cases]
    known, studied = cache.get_many(keys), Studied([], [])
    for key, (kernel, launch, stack_bytes) in zip(keys, cases, strict=True):
        if key not in known:
            current_ticket.get().require_current()
            known[key] = _study(kernel, launch, stack_bytes, target, settings)
            cache.put(key, known[key])
        findings, obstacle = known[key]
        studied.objections.extend(_objection(_Stored(*each), kernel) for each in findings)
        if obstacle:
            reason = f"`{readable_name(kernel.name)}` {obstacle}"
            studied.omissions.append(Omission(Gap.THREADS, reason))
    return studied


def _telling(launches: Sequence[Launch]) -> Sequence[Launch]:
    """The launches worth studying. One with an unknown block adds nothing to one with a known."""
    return ([each for each in launches if each.block] or launches or [Launch()])[:_MAX_LAUNCHES]


def _study(
    kernel: Kernel, launch: Launch, stack_bytes: int, target: Target, settings: FileSettings
) -> _Outcome:
    # These load NumPy, which a check that the cache answers must not wait for.
    from ptxbuild.core.flow.code.listing import UnfollowableError, refusing_odd_instructions
    from ptxbuild.core.flow.judging.study import Study

    rules = active_rules("kernel", settings.rules, target.vendor, settings.performance_hints)
    if not rules:
        return _Outcome([], "")
    findings: list[_Stored] = []
    try:
        with refusing_odd_instructions():
            study = Study(kernel, launch, target.arch, stack_bytes)
            position = study.listing.position
            # Hints come last, so that they cannot use up the runs that a warning needs.
            for name, severity, rule in sorted(rules, key=lambda each: each.rule.is_performance):
                assert rule.in_kernel
                for at, message, others, made, cost in islice(rule.in_kernel(study), _MAX_FINDINGS):
                    origin = made and (position(made[0]), made[1])
                    related = [(position(where), note) for where, note in others]
                    findings.append(
                        _Stored(name, severity, position(at), message, related, origin, cost)
                    )
            is_complete = study.trace.is_complete
    except UnfollowableError as error:
        return _Outcome(findings, str(error))
    return _Outcome(findings, "" if is_complete else "takes more steps than it may have")


def _objection(found: _Stored, kernel: Kernel) -> Objection:
    def spot(position: Position) -> Spot:
        return Spot(kernel.module_line(Position(*position)))

    own = spot(found.position)
    related = [(spot(where), note) for where, note in found.related]
    if found.pointer_origin:
        where, note = found.pointer_origin
        related.insert(0, (spot(where)._replace(pointer_of=own.line), note))
    finding = ArtifactFinding(own, found.message, related, found.cost)
    return Objection(found.rule, Severity(found.severity), finding)
