"""What an artifact shows about its source: ptxas's errors, resources, and what rules find."""

from collections.abc import Sequence
from typing import NamedTuple

from ptxbuild.core.artifacts.amd_examination import examine_amd
from ptxbuild.core.artifacts.artifact import Artifact
from ptxbuild.core.artifacts.assembling import assemble
from ptxbuild.core.artifacts.figures import completed
from ptxbuild.core.artifacts.launching import find_launches
from ptxbuild.core.artifacts.linking import linked_usage
from ptxbuild.core.artifacts.macro_uses import merged_by_macro
from ptxbuild.core.artifacts.names import readable_name
from ptxbuild.core.artifacts.omissions import NOT_CHECKED, Gap, Omission
from ptxbuild.core.artifacts.placing import placed_findings
from ptxbuild.core.artifacts.results import Check
from ptxbuild.core.artifacts.retargeting import unsupported_calls, with_target_advice
from ptxbuild.core.artifacts.studies import study_kernels
from ptxbuild.core.artifacts.written import Written
from ptxbuild.core.base.diagnostics import Diagnostic, Place, Severity, interrupted
from ptxbuild.core.base.edits import Edit, Rewrite
from ptxbuild.core.config import toolkit
from ptxbuild.core.config.directives import Directives
from ptxbuild.core.config.project import FileSettings
from ptxbuild.core.ptx.header import read_header
from ptxbuild.core.ptx.symbols import reached_from, symbols_of
from ptxbuild.core.rules.artifact_context import ArtifactContext, Objection
from ptxbuild.core.rules.assembly_running import check_assembly
from ptxbuild.core.rules.catalog import active_rules, severity_of
from ptxbuild.core.runtime.programs import ProgramStoppedError
from ptxbuild.core.targets.nvptx import format_version
from ptxbuild.core.targets.target import Vendor
from ptxbuild.core.targets.usage import Usage
from ptxbuild.core.tools.ptxas import (
    Complaint,
    Ptxas,
    PtxasOptions,
    PtxCode,
    UnsupportedTargetError,
)
from ptxbuild.core.tools.runner import Runner

_MAX_COMPLAINTS = 100


class Examiner(NamedTuple):
    """Examines the artifacts of one source."""

    written: Written
    ptxas: Ptxas | None
    runner: Runner
    others: Sequence[PtxCode] = ()  # Relocatable code of other sources, to link with.

    @property
    def settings(self) -> FileSettings:
        return self.written.source.settings

    def examine(
        self, artifact: Artifact, options: PtxasOptions, known: Sequence[Diagnostic] = ()
    ) -> Check:
        """What the artifact shows, beyond what is `known` from the source."""
        try:
            if artifact.target.vendor is Vendor.AMD:
                found = examine_amd(artifact, self.written, self.runner)
            else:
                found = self._assemble(artifact, options)
            found = self._with_unbounded_stacks(found)
        except UnsupportedTargetError as error:
            found = Check(omissions=[Omission(Gap.ASSEMBLY, str(error))])
        except (ProgramStoppedError, OSError) as error:
            return Check([interrupted(error)])
        launches = find_launches(artifact, self.written)
        kernels = completed(found.kernels, artifact, launches)
        studied = study_kernels(artifact, kernels, launches, self.settings, self.runner.cache)
        objections = [*self._run_rules(artifact, kernels), *studied.objections]
        findings = placed_findings(objections, artifact, known)
        findings = merged_by_macro(findings, self.written.source.text)
        statements, vendor = self.written.inline_assembly(), artifact.target.vendor
        findings += check_assembly(statements, artifact.text, vendor, self.settings.rules)
        return found._replace(
            diagnostics=[*found.diagnostics, *findings],
            kernels=kernels,
            omissions=[*found.omissions, *studied.omissions[:1]],
        )

    def _run_rules(self, artifact: Artifact, kernels: Sequence[Usage]) -> list[Objection]:
        settings, vendor = self.settings, artifact.target.vendor
        budget = {k: v for k, v in settings.budget._asdict().items() if v is not None}
        context = ArtifactContext(artifact.text, artifact.target, kernels, budget, readable_name)
        return [
            Objection(each.name, each.severity, finding)
            for each in active_rules("artifact", settings.rules, vendor, settings.performance_hints)
            if each.rule.in_artifact
            for finding in each.rule.in_artifact(context)
        ]

    def _with_unbounded_stacks(self, found: Check) -> Check:
        """Adds an omission if there is a budget for the stack that cannot be enforced."""
        unbounded = [each.kernel for each in found.kernels if each.is_stack_lower_bound]
        if not unbounded or self.settings.budget.stack_bytes is None:
            return found
        reason = f"recursion or `alloca` leaves no bound on the stack of {_listed(unbounded)}"
        return found._replace(omissions=[*found.omissions, Omission(Gap.LOWER_BOUNDS, reason)])

    def _assemble(self, artifact: Artifact, options: PtxasOptions) -> Check:
        if (ptxas := self.ptxas) is None:
            raise UnsupportedTargetError(f"none was found that runs; {toolkit.INSTALL_ADVICE}")
        ptx = artifact.text
        code = PtxCode(ptx, ptxas.gpu_for(artifact.target), options).allowing_undefined_symbols()
        omissions = []
        if (header := read_header(ptx)).version > ptxas.newest_ptx:
            stated, newest = map(format_version, (header.version, ptxas.newest_ptx))
            code = code._replace(text=Rewrite(ptx, [Edit(*header.version_span, newest)]).text)
            reason = f"PTX {stated} is above its newest, so it assembled a copy marked {newest}"
            omissions.append(Omission(Gap.NEWER_VERSION, reason))

        assembled = assemble(code, ptxas, self.runner)
        complaints = with_target_advice(assembled.complaints, code, ptxas, self.runner)
        complaints += unsupported_calls(ptx, options)
        kernels = assembled.kernels
        if code.options.is_relocatable:
            kernels, obstacle = linked_usage(code, assembled, self.others, ptxas, self.runner)
            omissions += [Omission(Gap.LOWER_BOUNDS, obstacle)] if obstacle else []
        kernels = _with_allocas_counted(kernels, ptx)
        if assembled.unmeasured:
            verb = "refused" if complaints else "said nothing of"
            omissions.append(Omission(Gap.FIGURES, f"ptxas {verb} {_listed(assembled.unmeasured)}"))
        severity = severity_of("ptxas-error", self.settings.rules)
        return Check(
            ptxas_errors(complaints, artifact, severity) if complaints and severity else [],
            kernels=kernels,
            omissions=omissions,
            relocatable=[code] if options.is_relocatable else [],
        )


def _with_allocas_counted(kernels: list[Usage], ptx: str) -> list[Usage]:
    """Marks the kernels that take stack while they run, of which ptxas counts nothing."""
    if "alloca." not in ptx:
        return kernels
    symbols = symbols_of(ptx)
    return [
        each._replace(is_stack_lower_bound=True)
        if reached_from([each.kernel], symbols.references) & symbols.stack_allocators
        else each
        for each in kernels
    ]


def _listed(names: Sequence[str]) -> str:
    return f"`{names[0]}`" + (f" and {len(names) - 1} more" if names[1:] else "")


def with_severity(omission: Omission, settings: FileSettings, directives: Directives) -> Omission:
    """The omission with the severity that this source's settings and comments give it."""
    has_budget = any(limit is not None for limit in settings.budget)
    severity = severity_of(NOT_CHECKED, settings.rules)
    is_for_budgets = omission.gap in (
        Gap.FIGURES,
        Gap.LOWER_BOUNDS,
    )  # No other check rests on figures.
    if (is_for_budgets and not has_budget) or directives.ignores(omission.diagnostic):
        severity = None
    elif (
        severity and omission.gap is not Gap.EVERYTHING and NOT_CHECKED not in dict(settings.rules)
    ):
        severity = Severity.HINT
    return omission._replace(severity=severity, has_budget=has_budget)


def ptxas_errors(
    complaints: Sequence[Complaint], artifact: Artifact, severity: Severity
) -> list[Diagnostic]:
    """ptxas's complaints as diagnostics in the source, one for each place."""
    complaints = complaints[:_MAX_COMPLAINTS]
    places = artifact.source_map().places([each.spot for each in complaints])
    messages: dict[Place, dict[str, None]] = {}
    for place, complaint in zip(places, complaints, strict=True):
        messages.setdefault(place, {})[complaint.message.rstrip(".")] = None
    return [
        Diagnostic("ptxas-error", "ptxas: " + "; ".join(list(said)[:3]), span, severity, path=path)
        for (span, path), said in messages.items()
    ]
