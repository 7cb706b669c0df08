"""Which kernels an edit reaches, and which a line is part of. It goes by names alone."""

import re
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher

from ptxbuild.core.cpp.declarations import Declaration, Kind, Unit
from ptxbuild.core.cpp.heads import marks_in
from ptxbuild.core.cpp.summaries import Summary
from ptxbuild.core.cpp.tokens import words

_DEFINITIONS = (Kind.KERNEL, Kind.FUNCTION, Kind.HOST)
# Loops over ranges and structured bindings call these unnamed, and the compiler the reserved ones.
_CALLED_UNNAMED = re.compile(r"begin|end|get|__.*")


def kernels_reached(
    old: Sequence[Summary], new: Sequence[Summary], unit: Unit
) -> set[Declaration] | None:
    """The kernels of `unit`, which `new` summarizes, whose code may differ. None for everything."""
    removed, added = _difference(old, new)
    changed = [*removed, *(new[index] for index in added)]
    if any(each.kind not in _DEFINITIONS for each in changed):
        return None
    closed = {each.host_head for each in removed} & {new[index].host_head for index in added} - {""}
    names = {
        each.name
        for each in changed
        if each.kind is not Kind.KERNEL
        if each.host_head not in closed or unit.may_library_use(each.name)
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
        waiting = {each.name for each in users if _passes_on(each, waiting)} - names
        names |= waiting
    # Whatever launches a template chooses its arguments, and may define them.
    templates = {each for each in unit.kernels if each.is_generic}
    is_for_host = any(e.kind is not Kind.KERNEL and e.marks != {"device"} for e in reached)
    if is_for_host or _does_device_launch(unit, {each.name for each in templates}):
        reached |= templates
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


def _passes_on(function: Declaration, changed: set[str]) -> bool:
    """Whether code that names it may change with the functions that it names itself."""
    if function.kind is Kind.HOST:  # Only its type can matter.
        return function.is_generic or not changed.isdisjoint(words(function.head))
    return function.kind is Kind.FUNCTION


def _does_device_launch(unit: Unit, kernels: set[str]) -> bool:
    """Whether device code names one of the kernels."""
    users = (each for each in _users(unit, kernels) if marks_in(each.text) & {"device", "global"})
    return any(kernels.intersection(words(each.text.partition("{")[2])) for each in users)
