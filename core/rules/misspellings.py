"""Reports a quoted key that LLVM passes over, with the known one that may have been meant."""

from collections.abc import Collection

from ptxbuild.core.base.edits import Edit, Span
from ptxbuild.core.base.suggestions import closest
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.rules.ir_context import Finding, Repair


def ignored_key(entity: Entity, span: Span, key: str, what: str, known: Collection[str]) -> Finding:
    message = f"LLVM ignores the {what} `{key}`"
    if (meant := closest(key, sorted(known))) is None:
        return Finding(entity, span, message)
    repair = Repair(f"Change it to `{meant}`", [(entity, Edit(*span, f'"{meant}"'))])
    return Finding(entity, span, f"{message}; did you mean `{meant}`?", [repair])
