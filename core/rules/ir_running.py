"""Runs the rules on IR over a module, at the severities that the settings give them."""

from collections.abc import Iterator
from typing import NamedTuple

from ptxbuild.core.base.diagnostics import WHOLE_FILE, Diagnostic, Fix, Severity
from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.module import Module
from ptxbuild.core.rules.catalog import ActiveRule, Levels, active_rules
from ptxbuild.core.rules.ir_context import Context, Finding, Repair
from ptxbuild.core.rules.liveness import is_dropped

_Found = tuple[ActiveRule, Finding]


class _Known(NamedTuple):
    """What the rules found in a function, and all else that it depended on."""

    conditions: object
    found: list[_Found]


def run_rules(context: Context, levels: Levels, errors_only: bool) -> list[Diagnostic]:
    """What the active rules find.

    If one that cannot be ignored objects, the others do not run: they would misread the module.
    """
    active = active_rules("ir", levels, context.target.vendor)
    active = [each for each in active if each.severity is Severity.ERROR or not errors_only]
    found = list(_in_module(context, active, can_ignore=False))
    if not found:
        found += _in_module(context, active, can_ignore=True)
        found += _in_functions(context, active, levels, errors_only)
    diagnostics = (_diagnostic(context, *pair) for pair in found)
    return [each for each in diagnostics if not errors_only or each.severity is Severity.ERROR]


def _in_module(context: Context, active: list[ActiveRule], can_ignore: bool) -> Iterator[_Found]:
    for each in active:
        if each.rule.in_module and each.rule.can_ignore == can_ignore:
            yield from ((each, finding) for finding in each.rule.in_module(context))


def _in_functions(
    context: Context, active: list[ActiveRule], levels: Levels, errors_only: bool
) -> Iterator[_Found]:
    conditions = (context.module.epoch, context.target, context.libraries.digest, levels)
    run = context.target.arch, errors_only
    for function in context.outline.definitions:
        known = _known(function)
        if run not in known or known[run].conditions != conditions:
            found = [
                (each, finding)
                for each in active
                if each.rule.in_function
                for finding in each.rule.in_function(function, context)
            ]
            known[run] = _Known(conditions, found)
        yield from known[run].found


@fact
def _known(_function: Entity) -> dict[tuple[str, bool], _Known]:
    """What was found in a function, by architecture and whether only errors were sought."""
    return {}


def _diagnostic(context: Context, active: ActiveRule, finding: Finding) -> Diagnostic:
    module, is_hint = context.module, finding.is_hint
    if finding.entity is None:
        span = finding.span or WHOLE_FILE
    elif finding.span is None:
        span = module.name_span(finding.entity)
    else:
        span = module.written_span(finding.entity, finding.span)
        if active.rule.spares_dead_code:
            is_hint |= is_dropped(finding.entity, finding.span.start, context)
    severity = Severity.HINT if is_hint else active.severity
    fixes = tuple(filter(None, (_fix(module, repair) for repair in finding.repairs)))
    return Diagnostic(active.name, finding.message, span, severity, fixes)


def _fix(module: Module, repair: Repair) -> Fix | None:
    edits = [module.written_edit(entity, edit) for entity, edit in repair.changes]
    if None in edits:
        return None
    return Fix(repair.title, tuple(sorted(filter(None, edits))), repair.keeps_meaning)
