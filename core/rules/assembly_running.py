"""Runs the rules on inline assembly over the statements that an artifact has code from."""

from collections.abc import Iterable, Iterator

from ptxbuild.core.base.diagnostics import Diagnostic, Related
from ptxbuild.core.base.inline_assembly import InlineAssembly
from ptxbuild.core.rules.assembly_context import AssemblyContext, GeneratedCode
from ptxbuild.core.rules.catalog import Levels, active_rules
from ptxbuild.core.targets.target import Vendor


def check_assembly(
    statements: Iterable[tuple[str, InlineAssembly]], artifact: str, vendor: Vendor, levels: Levels
) -> Iterator[Diagnostic]:
    """What the active rules find. Each statement comes with the path of its file."""
    code = GeneratedCode(artifact, vendor)
    for path, statement in statements:
        context = AssemblyContext(statement, code)
        for name, severity, rule in active_rules("assembly", levels, vendor):
            finding = rule.in_assembly and rule.in_assembly(context)
            # That leaves out what `#if` does, and what no kernel uses.
            if finding and context.copies:
                related = tuple(Related(note, span, path) for span, note in finding.related)
                yield Diagnostic(
                    name,
                    finding.message,
                    statement.span,
                    severity,
                    path=path,
                    related=related,
                    is_once_per_place=True,
                )
