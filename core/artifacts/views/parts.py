"""Which functions an editor shows ahead of the whole."""

from ptxbuild.core.artifacts.artifact import Preview
from ptxbuild.core.artifacts.formats import format_of
from ptxbuild.core.artifacts.symbols import SymbolTable


def functions_at(preview: Preview, line: int) -> list[str]:
    """The functions with code from a line, or else the closest around it. Empty if that is all."""
    table = SymbolTable(preview.artifact.text, format_of(preview.artifact.target))
    origins = {}
    for name in table.functions:
        rows = table.lines_of(name)
        origins[name] = {e for e in set(preview.lines[rows.start : rows.stop]) if e is not None}
    found = [name for name, own in origins.items() if line in own]
    if not found:
        around = (name for name, own in origins.items() if own and min(own) < line < max(own))
        found = sorted(around, key=lambda name: max(origins[name]) - min(origins[name]))[:1]
    return found if len(table.reached_from(found) & origins.keys()) < len(origins) else []
