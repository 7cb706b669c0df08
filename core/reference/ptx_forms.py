"""Matches an opcode and its modifiers against the instructions in `data/ptx/instructions/`.

Each `[[name]]` table there is one section of the PTX manual:

- `does`: what it does. `manual`: the section's anchor.
- `forms`: the modifiers that go together, in the notation of `ptx_slots`.
- `unlisted`: forms that are understood but never offered, for the reason that `caution` gives.
- `operands`: separated by a comma and a space. `name?` may be left out, `name?CONDITION` is there
  exactly when the condition holds, and `name??CONDITION` may be there when it holds.
  `glossary.toml` describes the names.
- `needs` and `when`: see `ptx_needs`. The rules in `common.toml` apply to every instruction.
- `means`: what a modifier means here, where the glossary's words do not fit.
"""

from collections.abc import Iterator, Set
from functools import cache, lru_cache
from itertools import product
from typing import Any, NamedTuple

from ptxbuild.core.reference.ptx_needs import Needs, combine, holds, needs_of
from ptxbuild.core.reference.ptx_slots import COMMON, Form, Slot, divide, parse_forms
from ptxbuild.core.reference.tables import Tables

INSTRUCTIONS = Tables("ptx", "instructions")
_UNDOCUMENTED = ("cctl", "cctlu")  # ptxas knows them, and the manual does not.


class Operand(NamedTuple):
    text: str
    optional: bool


class Variant(NamedTuple):
    """A form, with each slot that a written modifier fills narrowed to that modifier."""

    name: str
    table: dict[str, Any]
    form: Form
    is_listed: bool
    filled: tuple[int, ...] = ()  # Places in `form`, in the order that they were written.

    @property
    def missing(self) -> list[int]:
        """The places that must be filled before this is a whole instruction."""
        required = (place for place, slot in enumerate(self.form) if not slot.optional)
        return [place for place in required if place not in self.filled]

    def with_slot(self, place: int, slot: Slot) -> "Variant":
        return self._replace(form=(*self.form[:place], slot, *self.form[place + 1 :]))

    def is_open(self, place: int) -> bool:
        """Whether a modifier for this place may be written after those that are there."""
        later = (self.form[other] for other in self.filled if other > place)
        return place not in self.filled and not any(map(self.form[place].precedes, later))

    def facts(self) -> set[str]:
        """The facts of this form's shortest instruction, which takes each slot's first choice."""
        required = (slot for slot in self.form if not slot.optional)
        return {fact for slot in required for fact in slot.facts(slot.choices[0])}

    def operands(self) -> list[Operand]:
        facts = self.facts()
        return [
            Operand(written.replace(",", ", "), bool(mark) and condition[:1] in ("", "?"))
            for written, mark, condition in self._operand_rules()
            if holds(condition.lstrip("?"), facts)
        ]

    def needs(self, context: Set[str] = frozenset()) -> Needs:
        """The GPU and PTX version that it needs. `context` adds facts on operands and target."""
        facts = self.facts() | context
        return combine(needs_of(table, facts) for table in (COMMON.get("all"), self.table))

    def by_operands(self) -> Iterator["Variant"]:
        """This form cut into pieces that each have one list of operands."""
        conditions = tuple(condition.lstrip("?") for _, _, condition in self._operand_rules())
        for form in product(*(divide(slot, conditions) for slot in self.form)):
            yield self._replace(form=form)

    def by_needs(self) -> Iterator["Variant"]:
        """This form cut into pieces that have one need each, while no optional slot is filled."""
        pieces = ([slot] if slot.optional else self.alike_in_needs(slot) for slot in self.form)
        return (self._replace(form=form) for form in product(*pieces))

    def alike_in_needs(self, slot: Slot) -> list[Slot]:
        return divide(slot, (*COMMON.get("all")["when"], *self.table.get("when", ())))

    def _operand_rules(self) -> list[tuple[str, str, str]]:
        return [text.partition("?") for text in self.table.get("operands", "").split(", ") if text]


@lru_cache(maxsize=4096)
def find_variant(opcode: str) -> Variant | None:
    """Of the forms that take every modifier of `opcode`, the one that lacks the fewest."""
    return min(variants(opcode), key=lambda each: len(each.missing), default=None)


def instruction_heads() -> Set[str]:
    """The first word of each documented instruction."""
    return _names_by_head().keys()


def is_opcode(word: str) -> bool:
    """Whether ptxas may know an instruction by this first word. Its private ones start with `_`."""
    return word in _names_by_head() or word in _UNDOCUMENTED or word.startswith("_")


def declared_type_needs(modifier: str) -> Needs | None:
    """What a variable of this type or vector size needs, or None if there is no such type."""
    declarations = COMMON.get("declarations")
    is_type = modifier in declarations["types"].split("|")
    return needs_of(declarations, {modifier}) if is_type else None


def variants(opcode: str) -> Iterator[Variant]:
    """Each form that takes every modifier of `opcode`."""
    for name, modifiers in readings(opcode):
        for empty in forms_of(name):
            if variant := _fill(empty, modifiers):
                yield variant


def readings(opcode: str) -> Iterator[tuple[str, list[str]]]:
    """Each instruction that `opcode` could be, with the modifiers that are not in its name."""
    words = opcode.split(".")
    movable = COMMON.get("names")["movable"]
    for name in _names_by_head().get(words[0], ()):
        fixed = [word for word in name.split(".") if word not in movable]
        moved = [word for word in name.split(".") if word in movable]
        modifiers = words[len(fixed) :]
        if words[: len(fixed)] == fixed and set(moved) <= set(modifiers):
            for word in moved:
                modifiers.remove(word)
            yield name, modifiers


@cache
def forms_of(name: str) -> list[Variant]:
    return [
        Variant(name, table, form, is_listed)
        for table in INSTRUCTIONS.get(name)
        for is_listed, written in ((True, table.get("forms", [""])), (False, table.get("unlisted")))
        for form in parse_forms(written or ())
    ]


def _fill(variant: Variant, modifiers: list[str]) -> Variant | None:
    for modifier in modifiers:
        fitting = (place for place, slot in enumerate(variant.form) if modifier in slot.choices)
        if (place := next(filter(variant.is_open, fitting), None)) is None:
            return None
        variant = variant.with_slot(place, variant.form[place].narrowed((modifier,)))
        variant = variant._replace(filled=(*variant.filled, place))
    return variant


@cache
def _names_by_head() -> dict[str, list[str]]:
    """The instructions by their first word. The longest lead, so `ld.global.nc` wins over `ld`."""
    heads: dict[str, list[str]] = {}
    for name in sorted(INSTRUCTIONS.names(), key=len, reverse=True):
        heads.setdefault(name.partition(".")[0], []).append(name)
    return heads
