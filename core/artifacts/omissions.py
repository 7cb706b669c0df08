"""What a check had to leave out, and why."""

from enum import StrEnum
from typing import Any, NamedTuple

from ptxbuild.core.base.diagnostics import Diagnostic, Severity

NOT_CHECKED = "not-checked"  # The rule that reports them.


class Gap(StrEnum):
    """A part of a check that was left out, as a sentence about the files in question."""

    EVERYTHING = "ptxas did not check {}, so nothing but names was looked at"
    ASSEMBLY = "ptxas did not check {}"
    NEWER_VERSION = "ptxas did not check {} as written"
    AMD_ASSEMBLY = "llvm-mc did not check {}"
    THREADS = "the threads of {} were not all followed"
    FIGURES = "some kernels of {} have no figures"
    LOWER_BOUNDS = "some figures of {} are only lower bounds"

    @property
    def leaves_no_figures(self) -> bool:
        return self in (Gap.EVERYTHING, Gap.ASSEMBLY, Gap.FIGURES)


class Omission(NamedTuple):
    """A gap in the check of one source, with its reason."""

    gap: Gap
    reason: str
    severity: Severity | None = Severity.HINT  # None if it is not to be reported.
    has_budget: bool = False

    @classmethod
    def from_json(cls, fields: list[Any]) -> "Omission":
        gap, reason, severity, has_budget = fields
        return cls(Gap(gap), reason, severity and Severity(severity), has_budget)

    def describe(self, files: str) -> str:
        consequence = ""
        if self.has_budget and self.gap.leaves_no_figures:
            consequence = ", so no budget was enforced"
        elif self.has_budget and self.gap is Gap.LOWER_BOUNDS:
            consequence = ", so a budget may be broken unseen"
        return f"{self.gap.format(files)}{consequence}: {self.reason}"

    @property
    def diagnostic(self) -> Diagnostic:
        message = self.describe("this file")
        return Diagnostic(NOT_CHECKED, message, severity=self.severity or Severity.HINT)
