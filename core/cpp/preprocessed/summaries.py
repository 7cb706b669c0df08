"""What is kept of a preprocessed text, to tell later how another differs from it."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from ptxbuild.core.base.fingerprints import digest
from ptxbuild.core.cpp.preprocessed.declarations import Declaration, Kind, Unit
from ptxbuild.core.cpp.preprocessed.stretches import system_headers
from ptxbuild.core.cpp.preprocessed.tokens import without_layout, words

# The preprocessor leaves these alone. As default arguments they tell where any call stands.
_POSITION = re.compile(r"__builtin_(?:LINE|COLUMN|FILE|source_location)")
_MAY_INSTANTIATE = re.compile(r"::|\n#(?! \d)|\b(?:struct|class|union|enum|using|extern)\b")

Line = tuple[str, int]  # A path, and a number from 1.


class Summary(NamedTuple):
    """One declaration."""

    kind: Kind
    name: str
    key: str  # It covers the tokens, and their places if the code can observe those.
    device_key: str  # The same, but for statements that cannot change the device's code.
    host_head: str | None  # The head of a host function whose body its callers cannot see into.
    lines: Sequence[Line]  # Those with code.

    @classmethod
    def from_json(cls, fields: list[Any]) -> "Summary":
        kind, name, key, device_key, host_head, lines = fields
        return cls(Kind(kind), name, key, device_key, host_head, list(map(tuple, lines)))


def summarize(unit: Unit) -> list[Summary]:
    """A summary for each of the unit's declarations."""
    observes_positions = bool(_POSITION.search(unit.text))
    unwarned = system_headers(unit.stretches)  # Code that moves into one loses its warnings.
    hosts = None if observes_positions else _HostCode(unit)

    def summary(each: Declaration) -> Summary:
        lines = [(line.path, line.number) for line in each.lines]
        if each.kind is Kind.LIBRARY:
            key = digest(each.text)
        elif observes_positions:
            key = digest(
                each.text, lines, each.span.start - unit.text.rfind("\n", 0, each.span.start)
            )
        else:
            key = digest(without_layout(each.text), lines[0][0] in unwarned)
        is_closed = each.kind is Kind.HOST and not each.is_generic
        head = without_layout(each.head) if is_closed else None
        used = hosts.names_used(each) if is_closed and hosts else None
        device_key = key if used is None else digest(head, used)
        return Summary(each.kind, each.name, key, device_key, head, lines)

    return list(map(summary, unit.declarations))


def has_same_device_code(old: Sequence[Summary], new: Sequence[Summary]) -> bool:
    return [each.device_key for each in old] == [each.device_key for each in new]


def moved_lines(old: Sequence[Summary], new: Sequence[Summary]) -> dict[Line, Line | None]:
    """Where each line of code has gone, if the device code is the same. None if in doubt."""
    moves: dict[Line, Line | None] = {}
    for before, after in zip(old, new, strict=True):
        places = after.lines if before.key == after.key else [None] * len(before.lines)
        for line, place in zip(before.lines, places, strict=False):
            moves[line] = place if moves.get(line, place) == place else None
    return moves


class _HostCode:
    """Tells which host functions cannot instantiate a template, as they name nothing that may."""

    def __init__(self, unit: Unit) -> None:
        own = [each for each in unit.declarations if each.kind is not Kind.LIBRARY]
        if not any(each.kind is Kind.HOST for each in own):
            own = []
        self._has_open_namespace = any({"using", "namespace"} <= each.words for each in own)
        self._functions = {each.name for each in own}
        types = {word for each in own if not each.name for word in each.declared_words}
        self._risky = types | {
            each.name
            for each in own
            if each.name
            if each.is_generic or "::" in each.head or not types.isdisjoint(words(each.head))
        }

    def names_used(self, function: Declaration) -> list[str] | None:
        """The project's functions that it names, in order. None if it may instantiate anything."""
        if self._has_open_namespace or _MAY_INSTANTIATE.search(function.text):
            return None
        if not self._risky.isdisjoint(function.words):
            return None
        return list(dict.fromkeys(w for w in words(function.text) if w in self._functions))
