"""Moves a variable out of the generic address space, and repairs each use of it."""

import re
from collections.abc import Iterable, Iterator

from ptxbuild.core.base.edits import Edit, Span
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.instructions import instruction_at
from ptxbuild.core.ir.metadata import annotations
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.pointers import accessed_pointer
from ptxbuild.core.ir.symbols import Variable, mentions, variable
from ptxbuild.core.ir.tokens import Token

_HANDLE = "@llvm.nvvm.texsurf.handle.internal"
_ZERO = r"((?:\s*addrspace\(0\))?)"
_POINTER_TYPE_END = re.compile(rf"\bptr{_ZERO}\s*\Z|{_ZERO}\s*\*\s*\Z")
_LOOK_BACK = 80


def generic_managed_variables(outline: Outline) -> dict[Entity, Variable]:
    """The managed variables in the generic space. LLVM would promote them and lose that mark."""
    names = (each.target for each in annotations(outline) if each.name == "managed")
    return {
        entity: declared
        for entity in filter(None, map(outline.by_name.get, names))
        if entity.kind is Kind.VARIABLE and (declared := variable(entity)) and not declared.space
    }


def move(
    entity: Entity, declared: Variable, users: Iterable[Entity], space: int
) -> Iterator[tuple[Entity, Edit]]:
    qualifier = f"addrspace({space})"
    head = entity.text[: declared.storage.start]
    if stated := re.search(r"addrspace\s*\(\s*0\s*\)", head):
        yield entity, Edit(*stated.span(), qualifier)
    else:
        at = len(head.rstrip().removesuffix("externally_initialized").rstrip())
        yield entity, Edit(at, at, " " + qualifier)
    for user in users:
        for name in mentions(user).get(entity.name, [])[user is entity :]:
            yield from ((user, edit) for edit in _repair_use(user, name, space))


def _repair_use(user: Entity, name: Token, space: int) -> Iterator[Edit]:
    """Gives a use the new address space, or else a cast back to the generic one.

    Annotations and handles must name the variable itself. Loads and stores are better so.
    """
    qualifier = f"addrspace({space})"
    instruction = instruction_at(user, name.start)
    handle = instruction.call if instruction and instruction.callee.startswith(_HANDLE) else None
    if user.kind is Kind.METADATA:
        before = user.text[max(name.start - _LOOK_BACK, 0) : name.start]
        is_direct = not re.search(r"\((?!\d)", before)
    else:
        pointer = accessed_pointer(instruction) if instruction else None
        is_direct = bool(handle or (pointer and pointer.value == [name]))
    if is_direct and (slot := _space_slot(user.text, name)):
        yield Edit(*slot, " " + qualifier)
        if handle:
            yield Edit(*handle.callee.span, f"{_HANDLE}.p{space}")
    else:
        yield Edit(*name.span, f"addrspacecast (ptr {qualifier} {name.text} to ptr)")


def _space_slot(text: str, name: Token) -> Span | None:
    """Where the type before the name can state an address space."""
    match = _POINTER_TYPE_END.search(text, max(name.start - _LOOK_BACK, 0), name.start)
    return Span(*match.span(match.lastindex or 0)) if match else None
