"""Joins the mistakes that we find in PTX with those that ptxas finds, so that none shows twice."""

from collections.abc import Sequence
from itertools import chain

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
    refused: dict[int, list[Diagnostic]] = {}
    for each in found:
        if each.rule == PTXAS_ERROR:
            refused.setdefault(lines.position(each.span.start)[0], []).append(each)
    own = []
    for diagnostic, is_unfinished_line in mistakes:
        line = lines.position(diagnostic.span.start)[0]
        if is_unfinished_line:
            following = len(code) - len(code[diagnostic.span.end :].lstrip(" \t\n,="))
            if (next_line := lines.position(following)[0]) != line:
                refused.pop(next_line, None)
        if (said := refused.get(line)) is None:
            own.append(diagnostic)
        elif (meant := suggested_in(diagnostic.message)) and not suggested_in(said[0].message):
            said[0] = said[0]._replace(message=said[0].message + did_you_mean(meant, [meant]))
    others = (each for each in found if each.rule != PTXAS_ERROR)
    return [*others, *chain.from_iterable(refused.values()), *own]
