"""Where a rule and LLVM both object, keeps the one that is of more help."""

from collections.abc import Sequence

from ptxbuild.core.base.diagnostics import Diagnostic, Severity
from ptxbuild.core.ir.outline import Outline


def reconcile(
    findings: Sequence[Diagnostic], failures: Sequence[Diagnostic], written: Outline
) -> list[Diagnostic]:
    """The rules' findings and LLVM's failures, with one of the two where both object.

    Rules can misread what does not parse. Of what does, they explain more than LLVM.
    """
    if not failures:
        return list(findings)
    unparsed = {
        written.entity_at(each.span.start)
        for each in failures
        if each.rule == "syntax-error" and not each.path
    }
    kept = [
        each
        for each in findings
        if each.path or not unparsed or written.entity_at(each.span.start) not in unparsed
    ]

    def line(diagnostic: Diagnostic) -> tuple[str, int]:
        return diagnostic.path, written.text.rfind("\n", 0, diagnostic.span.start)

    explained = {line(each) for each in kept if each.severity is Severity.ERROR}
    return [*kept, *(each for each in failures if line(each) not in explained)]
