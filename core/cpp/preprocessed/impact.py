"""Which kernels an edit reaches, and which a line is part of. It goes by names alone."""

import re
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher

from ptxbuild.core.cpp.preprocessed.declarations import Declaration, Kind, Unit
from ptxbuild.core.cpp.preprocessed.heads import marks_in
from ptxbuild.core.cpp.preprocessed.summaries import Summary
from ptxbuild.core.cpp.preprocessed.tokens import words

_DEFINITIONS = (Kind.KERNEL, Kind.FUNCTION, Kind.HOST)
# Loops over ranges and structured bindings call these unnamed, and the compiler the reserved ones.
_CALLED_UNNAMED = re.compile(r"begin|end|get|__.*")


def kernels_reached(
    old: Sequence[Summary], new: Sequence[Summary], unit: Unit
) -> set[Declaration] | None:
    """The kernels of `unit`, which `new` summarizes, whose code may differ. None for everything."""
    removed, places = _difference(old, new)
    added = [new[index] for index in places]
    if any(each.kind not in _DEFINITIONS for each in (*removed, *added)):
        return None
    if (users := _users_of(_changed_names(removed, added, unit), unit)) is None:
        return None
    reached = users | {unit.declarations[index] for index in places}
    return {each for each in reached if each.kind is Kind.KERNEL} | _generic_kernels(reached, unit)


def kernels_using(unit: Unit, declaration: Declaration) -> list[Declaration]:
    """The kernels that a declaration seems to be part of, those that name it directly first."""
    found, names, level = dict[Declaration, None](), set[str](), [declaration]
    while level:
        found |= dict.fromkeys(each for each in level if each.kind is Kind.KERNEL)
        waiting = {each.name for each in level if each.kind is Kind.FUNCTION} - names
        names |= waiting
        level = list(_direct_users(unit, waiting))
    return list(found)


def _difference(old: Sequence[Summary], new: Sequence[Summary]) -> tuple[list[Summary], list[int]]:
    """What only `old` has, and the places of what only `new` has. What has moved is in both."""
    matcher = SequenceMatcher(None, [each.key for each in old], [each.key for each in new])
    changes = [each[1:] for each in matcher.get_opcodes() if each[0] != "equal"]
    return (
        [each for start, end, _, _ in changes for each in old[start:end]],
        [index for _, _, start, end in changes for index in range(start, end)],
    )


def _changed_names(removed: list[Summary], added: list[Summary], unit: Unit) -> set[str]:
    """The functions whose users may change. Those of a host function see only its head."""
    same_heads = {e.host_head for e in removed if e.host_head} & {e.host_head for e in added}
    return {
        each.name
        for each in (*removed, *added)
        if each.kind is not Kind.KERNEL
        if each.host_head not in same_heads or unit.may_library_use(each.name)
    }


def _users_of(functions: set[str], unit: Unit) -> set[Declaration] | None:
    """All that use the functions, directly or not. None if some may be out of sight."""
    found, followed, waiting = set[Declaration](), set(functions), functions
    while waiting:
        if any(_CALLED_UNNAMED.fullmatch(name) or unit.may_library_use(name) for name in waiting):
            return None
        users = list(_direct_users(unit, waiting))
        if any(each.kind not in _DEFINITIONS for each in users):
            return None
        found.update(users)
        waiting = {each.name for each in users if _passes_on(each, waiting)} - followed
        followed |= waiting
    return found


def _generic_kernels(reached: set[Declaration], unit: Unit) -> set[Declaration]:
    """The templates, if what is reached may launch one, and so choose or define its arguments."""
    templates = {each for each in unit.kernels if each.is_generic}
    is_for_host = any(e.kind is not Kind.KERNEL and e.marks != {"device"} for e in reached)
    may_launch = is_for_host or _does_device_launch(unit, {each.name for each in templates})
    return templates if may_launch else set()


def _direct_users(unit: Unit, names: Collection[str]) -> Iterator[Declaration]:
    """The declarations that have one of the names. A prototype's own name is no use of it."""
    for each in unit.declarations:
        named = each.words.intersection(names)
        if named and not (each.kind is Kind.PROTOTYPE and named == {each.name}):
            yield each


def _passes_on(function: Declaration, changed: set[str]) -> bool:
    """Whether code that names it may change with the functions that it names itself."""
    if function.kind is Kind.HOST:  # Only its type can matter.
        return function.is_generic or not changed.isdisjoint(words(function.head))
    return function.kind is Kind.FUNCTION


def _does_device_launch(unit: Unit, kernels: set[str]) -> bool:
    """Whether device code names one of the kernels."""
    users = (e for e in _direct_users(unit, kernels) if marks_in(e.text) & {"device", "global"})
    return any(kernels.intersection(words(each.text.partition("{")[2])) for each in users)
