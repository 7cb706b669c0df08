"""The comment that silences a diagnostic on its line."""

import re

from ptxbuild.core.base.diagnostics import Diagnostic
from ptxbuild.core.base.edits import Edit
from ptxbuild.core.editing.buffer import line_end, line_start
from ptxbuild.core.rules.catalog import load_rule

IGNORED_RULES = re.compile(r"(?:;|//)[^\n]*ptxbuild:[^\n]*ignore\[([^\]\n]*)")


def ignoring(text: str, diagnostic: Diagnostic, comment: str) -> Edit | None:
    """The edit that adds it. None for what the compiler refuses, since no comment mends that."""
    name, offset = diagnostic.rule, diagnostic.span.start
    if not load_rule(name).can_ignore:
        return None
    start, end = line_start(text, offset), line_end(text, offset)
    if listed := IGNORED_RULES.search(text, start, end):
        return Edit(listed.end(), listed.end(), f", {name}" if listed[1].strip() else name)
    return Edit(end, end, f"{' ' * (end > start)}{comment} ptxbuild: ignore[{name}]")
