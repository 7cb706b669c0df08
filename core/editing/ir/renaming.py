"""The edits that give something in IR another name and leave the module's meaning alone."""

import re
from collections.abc import Iterator

from ptxbuild.core.base.edits import Edit
from ptxbuild.core.editing.answers import RenameError, Role
from ptxbuild.core.editing.buffer import line_start
from ptxbuild.core.editing.ir.names import Referent, mentions, written_names
from ptxbuild.core.editing.ir.scope import Local, scope
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.symbols import is_intrinsic
from ptxbuild.core.ir.tokens import NAME, bare, canonical, tokenize

PREDECESSORS = re.compile(r"; preds = .*")


def is_renameable(name: str) -> bool:
    """Whether the name is the user's own. LLVM knows intrinsics and named metadata by theirs."""
    return not is_intrinsic(name) and (name[0] != "!" or name[1:].isdecimal())


def rename(outline: Outline, referent: Referent, typed: str) -> list[Edit]:
    """The edits for the new name, typed with or without its sigil. Raises RenameError."""
    old = referent.name
    if not is_renameable(old):
        raise RenameError(f"LLVM knows `{old}` by its name, so it cannot be renamed.")
    new = _spelling(old[0], typed.strip())
    taken = scope(referent.function).locals if referent.function else outline.by_name
    if new == old:
        return []
    if new in taken:
        raise RenameError(f"`{new}` is taken.")
    edits = [
        Edit(*span, new if outline.text[span.start] == new[0] else new[1:])
        for _, span, _ in mentions(outline, referent)
        if span.start < span.end
    ]
    if function := referent.function:
        more = [*_names_written_out(function, old, new), *_comment_edits(function, old, new)]
        edits += (edit.shifted(outline.start(function)) for edit in more)
    elif old[0] == "@" and (entity := outline.by_name.get(old)):
        edits += (edit.shifted(outline.start(entity)) for edit in _comdat_edits(entity))
    return sorted(edits, key=lambda edit: edit[:2])


def _spelling(sigil: str, typed: str) -> str:
    word = typed.removeprefix(sigil)
    is_number = re.fullmatch(r"[0-9]+", word)
    if sigil in "!#":
        if not is_number or len(word) > 9:
            raise RenameError(f"A number must follow `{sigil}`.")
        return f"{sigil}{int(word)}"
    if is_number:
        raise RenameError("LLVM hands out numbers in order, so choose a name.")
    is_quoted = re.fullmatch(r'"[^"]*"', word)
    quoted = word if is_quoted else '"' + word.replace("\\", "\\5C").replace('"', "\\22") + '"'
    name = canonical(sigil + quoted)
    if not bare(name) or "\0" in bare(name) or is_intrinsic(name):
        raise RenameError(f"`{typed}` cannot be a name.")
    return name


def _names_written_out(function: Entity, old: str, new: str) -> Iterator[Edit]:
    """Writes out the numbers that LLVM gives silently, which would shift when one is renamed."""
    if old[1:].isdecimal():
        used = {name for name, _ in written_names(function)}
        for local in scope(function).locals.values():
            if local.is_implicit and local.name in used:
                yield _write_out(function, local, new if local.name == old else local.name)


def _write_out(function: Entity, local: Local, name: str) -> Edit:
    if local.role is not Role.LABEL:
        return Edit(*local.span, f" {name}")
    start = line_start(function.text, local.span.start)
    if function.text[start : local.span.start].strip():
        return Edit(*local.span, f"{name[1:]}: ")
    return Edit(start, start, f"{name[1:]}:\n")


def _comment_edits(function: Entity, old: str, new: str) -> Iterator[Edit]:
    for comment in PREDECESSORS.finditer(function.text):
        for name in re.finditer(f"%{NAME}", comment[0]):
            if canonical(name[0]) == old:
                yield Edit(*name.span(), new).shifted(comment.start())


def _comdat_edits(symbol: Entity) -> Iterator[Edit]:
    """Writes out a bare `comdat`, which means the one with the symbol's old name."""
    for token in tokenize(symbol.head) if "comdat" in symbol.head else ():
        if token.text == "comdat" and not symbol.text[token.end :].lstrip().startswith("("):
            yield Edit(token.end, token.end, f"(${symbol.name[1:]})")
