"""Joins the mistakes that we find in PTX with those that ptxas finds, so that none shows twice."""

from collections.abc import Sequence

from ptxbuild.core.base.diagnostics import Diagnostic
from ptxbuild.core.base.source import Lines
from ptxbuild.core.base.suggestions import did_you_mean, suggested_in
from ptxbuild.core.languages.ptx.mistakes import Mistake
from ptxbuild.core.ptx.outline import PtxOutline

PTXAS_ERROR = "ptxas-error"


def reconcile(
    text: str, mistakes: Sequence[Mistake], found: Sequence[Diagnostic]
) -> list[Diagnostic]:
    """What was `found`, and the mistakes on lines that ptxas said nothing of.

    Its words stand, with our guess at the name. An unfinished line takes its error off the next.
    """
    lines, code = Lines(text), PtxOutline(text).code
    refused = {lines.position(e.span.start)[0]: e for e in found if e.rule == PTXAS_ERROR}
    own = []
    for diagnostic, is_unfinished_line in mistakes:
        line = lines.position(diagnostic.span.start)[0]
        if is_unfinished_line:
            following = len(code) - len(code[diagnostic.span.end :].lstrip(" \t\n,="))
            if (next_line := lines.position(following)[0]) != line:
                refused.pop(next_line, None)
        if (said := refused.get(line)) is None:
            own.append(diagnostic)
        elif (meant := suggested_in(diagnostic.message)) and not suggested_in(said.message):
            refused[line] = said._replace(message=said.message + did_you_mean(meant, [meant]))
    return [*(each for each in found if each.rule != PTXAS_ERROR), *refused.values(), *own]
