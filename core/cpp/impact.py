"""Which kernels an edit reaches, and which a line is part of. It goes by names alone."""

import re
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher

from ptxbuild.core.cpp.declarations import Declaration, Kind, Unit
from ptxbuild.core.cpp.summaries import Summary
from ptxbuild.core.cpp.tokens import without_literals

_DEFINITIONS = (Kind.KERNEL, Kind.FUNCTION, Kind.HOST)
# Loops over ranges and structured bindings call these unnamed, and the compiler the reserved ones.
_CALLED_UNNAMED = re.compile(r"begin|end|get|__.*")
_STATIC = re.compile(r"(?<=[;{}])[^;{}]*?\bstatic\b[^;{=]*+[;{=]")
_UNCHANGING = re.compile(r"\b(?:constexpr|shared)\b|\bconst\b[^*]*$|\(.*[{=]$", re.DOTALL)


def kernels_reached(
    old: Sequence[Summary], new: Sequence[Summary], unit: Unit
) -> set[Declaration] | None:
    """The kernels of `unit`, which `new` summarizes, whose code may differ. None for everything."""
    removed, added = _difference(old, new)
    changed = [*removed, *(new[index] for index in added)]
    if any(each.kind not in _DEFINITIONS for each in changed) or _has_hidden_state(unit):
        return None
    closed = {each.host_head for each in removed} & {new[index].host_head for index in added}
    names = {
        e.name for e in changed if e.kind is not Kind.KERNEL and e.host_head not in closed - {""}
    }
    reached = {unit.declarations[index] for index in added}
    waiting = set(names)
    while waiting:
        if any(_CALLED_UNNAMED.fullmatch(name) or unit.may_library_use(name) for name in waiting):
            return None
        users = list(_users(unit, waiting))
        if any(each.kind not in _DEFINITIONS for each in users):
            return None
        reached.update(users)
        waiting = {each.name for each in users if _passes_changes_on(each)} - names
        names |= waiting
    if any(each.kind is not Kind.KERNEL and each.marks != {"device"} for each in reached):
        # Host code chooses a template's arguments, and may define them.
        reached.update(each for each in unit.kernels if each.is_generic)
    return {each for each in reached if each.kind is Kind.KERNEL}


def kernels_using(unit: Unit, declaration: Declaration) -> list[Declaration]:
    """The kernels that a declaration seems to be part of, those that name it directly first."""
    found, names, level = dict[Declaration, None](), set[str](), [declaration]
    while level:
        found |= dict.fromkeys(each for each in level if each.kind is Kind.KERNEL)
        waiting = {each.name for each in level if each.kind is Kind.FUNCTION} - names
        names |= waiting
        level = list(_users(unit, waiting))
    return list(found)


def _difference(old: Sequence[Summary], new: Sequence[Summary]) -> tuple[list[Summary], list[int]]:
    """What only `old` has, and the places of what only `new` has. What has moved is in both."""
    matcher = SequenceMatcher(None, [each.key for each in old], [each.key for each in new])
    changes = [each[1:] for each in matcher.get_opcodes() if each[0] != "equal"]
    return (
        [each for start, end, _, _ in changes for each in old[start:end]],
        [index for _, _, start, end in changes for index in range(start, end)],
    )


def _users(unit: Unit, names: Collection[str]) -> Iterator[Declaration]:
    for each in unit.declarations:
        if each.words.intersection(names) - {each.name if each.kind is Kind.PROTOTYPE else ""}:
            yield each


def _passes_changes_on(function: Declaration) -> bool:
    """Whether code that names it may change with it."""
    return function.kind is Kind.FUNCTION or (function.kind is Kind.HOST and function.is_generic)


def _has_hidden_state(unit: Unit) -> bool:
    """Whether kernels may share a function's static variable.

    The compiler takes one that no kernel writes for a constant, so it must see them all.
    """
    return any(
        not _UNCHANGING.search(statement[0])
        for each in unit.declarations
        if each.kind in (Kind.FUNCTION, Kind.OTHER) and "static" in each.words
        if "static" in each.text.partition("{")[2] and each.is_for_device
        for statement in _STATIC.finditer(without_literals(each.text))
    )
