"""Turns what rules found in an artifact into diagnostics in its source."""

from collections.abc import Sequence

from ptxbuild.core.artifacts.artifact import Artifact
from ptxbuild.core.base.diagnostics import Diagnostic, Place, Related, in_order
from ptxbuild.core.rules.artifact_context import Objection


def placed_findings(
    found: Sequence[Objection],
    artifact: Artifact,
    known: Sequence[Diagnostic],
) -> list[Diagnostic]:
    """A diagnostic for each rule and place, unless that rule is `known` to object there already.

    Findings on a symbol all stay, since each tells of another instantiation or architecture.
    Those with a cost do not. They are dropped in a library, which the user cannot mend.
    """
    if not found:
        return []  # The source map may cost a run of the compiler.
    spots = [spot for *_, each in found for spot in (each.spot, *(s for s, _ in each.related))]
    places = iter(artifact.source_map().places(spots))
    diagnostics = []
    for rule, severity, finding in found:
        span, path = place = next(places)
        related = dict.fromkeys(Related(note, *next(places)) for _, note in finding.related)
        if finding.cost and not span.end:
            continue
        if not any(each.rule == rule and _covers(each, place) for each in known):
            diagnostics.append(
                Diagnostic(
                    rule,
                    finding.message,
                    span,
                    severity,
                    path=path,
                    related=tuple(e for e in related if e.span.end and (e.span, e.path) != place),
                    is_once_per_place=finding.spot.line is not None or finding.cost > 0,
                    cost=finding.cost,
                )
            )
    return in_order(diagnostics)


def _covers(diagnostic: Diagnostic, place: Place) -> bool:
    start, end = diagnostic.span
    return diagnostic.path == place.path and start < place.span.end and place.span.start < end
