"""The edits that give a register, label, variable or function of PTX another name."""

import re
from collections.abc import Sequence

from ptxbuild.core.base.edits import Edit
from ptxbuild.core.editing.answers import Mention, RenameError
from ptxbuild.core.ptx.outline import Declaration, PtxOutline
from ptxbuild.core.ptx.tokens import WORD
from ptxbuild.core.reference.ptx_forms import is_opcode
from ptxbuild.core.reference.ptx_words import is_predefined

_NAME = re.compile(r"[A-Za-z][\w$]*|[_$%][\w$]+", re.ASCII)


def rename(
    outline: PtxOutline, declaration: Declaration, mentions: Sequence[Mention], new: str
) -> list[Edit]:
    """Raises RenameError. The registers of `%r<4>` share one name, so they change together."""
    old = declaration.name
    if new == old:
        return []
    if not _NAME.fullmatch(new):
        raise RenameError(f"`{new}` cannot be a name in PTX.")
    if declaration.registers is not None and new[-1].isdigit():
        raise RenameError(f"`{old}<{declaration.registers}>` adds the numbers, so leave them out.")
    names = {new + each.name[len(old) :] for each in mentions}
    if reserved := sorted(n for n in names if is_predefined(n) or (n[0] != "_" and is_opcode(n))):
        raise RenameError(f"PTX has its own meaning for `{reserved[0]}`.")
    renamed = declaration._replace(name=new)
    in_scope = set(WORD.findall(outline.code, *declaration.scope))
    is_used = new in in_scope or any(map(renamed.declares, in_scope))
    if is_used or any(outline.resolve(new + m.name[len(old) :], m.span.start) for m in mentions):
        raise RenameError(f"`{new}` is taken.")
    return [Edit(each.span.start, each.span.start + len(old), new) for each in mentions]
