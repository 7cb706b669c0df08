"""The notation for the modifiers that a PTX instruction takes.

A form is a row of slots, and every way to fill them is a valid instruction. A slot is written
`role=a|b|$set?`. The role is optional, `?` lets the slot stay empty, and `$set` names a list in
`common.toml`. A list in place of a form joins its parts, and a list among those holds alternatives:
`["ftz?", ["rn", "rz sat"]]` stands for `"ftz? rn"` and `"ftz? rz sat"`.

Like ptxas, we take modifiers in any order, with two exceptions. Slots with roles are told apart by
their order, and a slot that starts with `^` must be written before all that follow it.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

from ptxbuild.core.reference.ptx_needs import terms_of
from ptxbuild.core.reference.tables import Tables

COMMON = Tables("ptx", "common.toml")

# These keep their order among themselves, wherever the types stand.
_OWN_SEQUENCES = {"row": "layout", "col": "layout", "and": "bits", "xor": "bits", "popc": "bits"}


class Slot(NamedTuple):
    """A place in an opcode, and the modifiers that can fill it."""

    choices: tuple[str, ...]
    role: str = ""
    optional: bool = False
    leads: bool = False
    set_name: str = ""  # If the choices are just those of one set.

    def precedes(self, later: "Slot") -> bool:
        """Whether this must be written before a slot that follows it in the form."""
        return self.leads or (self._sequence() != "" and self._sequence() == later._sequence())

    def narrowed(self, choices: tuple[str, ...], optional: bool = False) -> "Slot":
        set_name = self.set_name if choices == self.choices else ""
        return Slot(choices, self.role, optional, self.leads, set_name)

    def facts(self, choice: str) -> set[str]:
        return {choice, f"{self.role}={choice}"}

    def _sequence(self) -> str:
        first = self.choices[0] if self.choices else ""
        return _OWN_SEQUENCES.get(first, "roles" if self.role else "")


Form = tuple[Slot, ...]


def parse_forms(written: Iterable[str | list[str | list[str]]]) -> Iterator[Form]:
    for form in written:
        parts = [form] if isinstance(form, str) else form
        for pieces in product(*([part] if isinstance(part, str) else part for part in parts)):
            yield tuple(map(_parse_slot, " ".join(pieces).split()))


@cache
def divide(slot: Slot, conditions: tuple[str, ...]) -> list[Slot]:
    """The slot cut into pieces, within each of which the conditions cannot tell choices apart."""
    terms = [words for condition in conditions for _, words in terms_of(condition)]
    unmentioned = (True,) * len(terms)
    groups: dict[tuple[bool, ...], list[str]] = {unmentioned: []} if slot.optional else {}
    for choice in slot.choices:
        groups.setdefault(tuple(map(slot.facts(choice).isdisjoint, terms)), []).append(choice)
    return [
        slot.narrowed(tuple(choices), slot.optional and key == unmentioned)
        for key, choices in groups.items()
    ]


@cache
def _parse_slot(word: str) -> Slot:
    sets = COMMON.get("sets")
    role, _, written = word.strip("^?").rpartition("=")
    choices = "|".join(sets[each[1:]] if each[0] == "$" else each for each in written.split("|"))
    set_name = written[1:] if written[0] == "$" and "|" not in written else ""
    return Slot(tuple(choices.split("|")), role, word[-1] == "?", word[0] == "^", set_name)
