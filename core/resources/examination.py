"""What an artifact shows about its source: ptxas's errors, resources, and broken budgets."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

from ptxbuild.core import toolkit
from ptxbuild.core.compiler.outcome import Outcome
from ptxbuild.core.compiler.programs import ProgramStoppedError
from ptxbuild.core.compiler.ptxas import (
    Complaint,
    Ptxas,
    PtxasOptions,
    PtxCode,
    UnsupportedTargetError,
)
from ptxbuild.core.compiler.runner import Runner
from ptxbuild.core.diagnostics import WHOLE_FILE, Diagnostic, Severity, in_order
from ptxbuild.core.edits import Span
from ptxbuild.core.ir.directives import Directives
from ptxbuild.core.project import FileSettings
from ptxbuild.core.ptx.outline import COMMENT_OR_STRING
from ptxbuild.core.resources.amd_usage import amd_usage
from ptxbuild.core.resources.assembling import assemble
from ptxbuild.core.resources.linking import linked_usage
from ptxbuild.core.resources.omissions import NOT_CHECKED, Gap, Omission
from ptxbuild.core.resources.signatures import block_sizes
from ptxbuild.core.resources.usage import Usage
from ptxbuild.core.rules.running import severity_of
from ptxbuild.core.targets.nvptx import format_version
from ptxbuild.core.targets.target import Target, Vendor

_MAX_COMPLAINTS = 100
_NO_OPTIONS = PtxasOptions()
_EXCESSES = {
    "registers": "uses {} registers",
    "spill_bytes": "spills {} bytes",
    "stack_bytes": "uses {} bytes of stack",
    "shared_bytes": "uses {} bytes of shared memory",
}


class Place(NamedTuple):
    span: Span = WHOLE_FILE
    path: str = ""  # As a diagnostic has it.


class Places(Protocol):
    """Leads from an artifact back to its source. Each language has its own way."""

    def of_complaints(self, complaints: Sequence[Complaint]) -> Iterable[Place]: ...

    def of_kernel(self, name: str) -> Place: ...


class Findings(NamedTuple):
    diagnostics: Sequence[Diagnostic] = ()
    kernels: Sequence[Usage] = ()
    omissions: Sequence[Omission] = ()
    relocatable: Sequence[PtxCode] = ()

    @classmethod
    def joined(cls, several: Sequence["Findings"]) -> "Findings":
        return cls(
            in_order(diagnostic for each in several for diagnostic in each.diagnostics),
            [kernel for each in several for kernel in each.kernels],
            list(dict.fromkeys(omission for each in several for omission in each.omissions)),
            [code for each in several for code in each.relocatable],
        )

    @property
    def outcome(self) -> Outcome:
        return Outcome(
            {},
            tuple(self.diagnostics),
            omissions=tuple(self.omissions),
            kernels=tuple(self.kernels),
            relocatable=tuple(self.relocatable),
        )

    def without_ignored(self, directives: Directives) -> "Findings":
        """What stops a build cannot be ignored."""
        kept = [
            each
            for each in self.diagnostics
            if each.path or each.rule == "nvcc-error" or not directives.ignores(each)
        ]
        omissions = [
            each._replace(severity=None) if directives.ignores(each.diagnostic) else each
            for each in self.omissions
        ]
        return self._replace(diagnostics=kept, omissions=omissions)


class Examiner(NamedTuple):
    """Examines the artifacts of one source."""

    settings: FileSettings
    ptxas: Ptxas | None
    runner: Runner
    others: Sequence[PtxCode] = ()  # Relocatable code of other sources, to link with.

    def examine(
        self, artifact: str, target: Target, places: Places, options: PtxasOptions = _NO_OPTIONS
    ) -> Findings:
        try:
            if target.vendor is Vendor.AMD:
                found = Findings(kernels=list(amd_usage(artifact, target.arch)))
            else:
                found = self._assemble(artifact, target, places, options)
        except UnsupportedTargetError as error:
            return Findings(omissions=[self.omission(Gap.ASSEMBLY, str(error))])
        except (ProgramStoppedError, OSError) as error:
            return Findings([Diagnostic("limit-exceeded", str(error))])
        broken = _broken_budgets(found.kernels, self.settings, places)
        return found._replace(diagnostics=[*found.diagnostics, *broken])

    def omission(self, gap: Gap, reason: str) -> Omission:
        severity = severity_of(NOT_CHECKED, self.settings.rules)
        if severity and gap is not Gap.EVERYTHING and NOT_CHECKED not in dict(self.settings.rules):
            severity = Severity.HINT
        has_budget = any(limit is not None for limit in self.settings.budget)
        # Without a budget, no check rests on the figures.
        is_harmless = gap is Gap.LINKING and not has_budget
        return Omission(gap, reason, None if is_harmless else severity, has_budget)

    def _assemble(
        self, ptx: str, target: Target, places: Places, options: PtxasOptions
    ) -> Findings:
        if (ptxas := self.ptxas) is None:
            raise UnsupportedTargetError(f"none was found that runs; {toolkit.INSTALL_ADVICE}")
        code = PtxCode(ptx, ptxas.gpu_for(target), options).allowing_undefined_symbols()
        omissions = []
        if target.ptx_version > ptxas.newest_ptx:
            stated, newest = map(format_version, (target.ptx_version, ptxas.newest_ptx))
            code = code._replace(text=_with_version(ptx, newest))
            reason = f"PTX {stated} is above its newest, so it assembled a copy marked {newest}"
            omissions.append(self.omission(Gap.NEWER_VERSION, reason))

        assembled = assemble(code, ptxas, self.runner)
        complaints, kernels = assembled.complaints, assembled.kernels
        if code.options.is_relocatable:
            kernels, obstacle = linked_usage(code, assembled, self.others, ptxas, self.runner)
            omissions += [self.omission(Gap.LINKING, obstacle)] if obstacle else []
        sizes = block_sizes(ptx)
        severity = severity_of("ptxas-error", self.settings.rules)
        return Findings(
            list(ptxas_errors(complaints, places, severity)) if complaints and severity else [],
            [each.with_occupancy(sizes.get(each.kernel)) for each in kernels],
            omissions,
            [code] if options.is_relocatable else [],
        )


def _with_version(ptx: str, version: str) -> str:
    """The first number outside comments is that of `.version`, which must come first."""
    numbers = re.finditer(rf"{COMMENT_OR_STRING.pattern}|(\d+\.\d+)", ptx)
    start, end = next(each.span() for each in numbers if each[1])
    return ptx[:start] + version + ptx[end:]


def ptxas_errors(
    complaints: Sequence[Complaint], places: Places, severity: Severity
) -> Iterator[Diagnostic]:
    complaints = complaints[:_MAX_COMPLAINTS]
    messages: dict[Place, dict[str, None]] = {}
    for place, complaint in zip(places.of_complaints(complaints), complaints, strict=True):
        messages.setdefault(place, {})[complaint.message.rstrip(".")] = None
    for (span, path), said in messages.items():
        message = "ptxas: " + "; ".join(list(said)[:3])
        yield Diagnostic("ptxas-error", message, span, severity, path=path)


def _broken_budgets(
    kernels: Sequence[Usage], settings: FileSettings, places: Places
) -> Iterator[Diagnostic]:
    severity = severity_of("over-budget", settings.rules)
    for usage in kernels:
        for field, limit in settings.budget._asdict().items():
            if severity and limit is not None and (used := getattr(usage, field)) > limit:
                amount = f"{'at least ' * usage.is_lower_bound}{used:,}"
                excess = f"`{usage.kernel}` {_EXCESSES[field].format(amount)} on {usage.arch}"
                span, path = places.of_kernel(usage.kernel)
                message = f"{excess}; the budget is {limit:,}"
                yield Diagnostic("over-budget", message, span, severity, path=path)
