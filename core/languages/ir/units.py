"""Divides a module into units that LLVM can compile apart with the result it would give together.

A unit is one function's body. The skeleton is all the rest: LLVM compiles the module with a stub
for each function, and so decides declarations, their order and their place as it would anyway.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from ptxbuild.core.base.facts import fact
from ptxbuild.core.base.fingerprints import digest
from ptxbuild.core.ir.entity import Entity, Kind, named_locals, normal_form
from ptxbuild.core.ir.metadata import ANNOTATIONS, annotations, listed_nodes
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.stubs import stub, with_body
from ptxbuild.core.ir.symbols import (
    KEEP_LISTS,
    address_taken,
    has_local_linkage,
    is_intrinsic,
    variable,
)
from ptxbuild.core.languages.ir.closure import Dependencies, Layer, describe
from ptxbuild.core.languages.ir.naming import ptx_name
from ptxbuild.core.ptx.stitching import UnstitchableError
from ptxbuild.core.targets.nvptx import Space
from ptxbuild.core.targets.nvvm_annotations import FOR_PARAMETERS

_LAST_FUNCTION = "@__ptxbuild_last"
_MANY = 200  # Entities, too many to describe again for each function that reaches them.
_CALL = re.compile(r"\tcall(?:\.uni)?\s+(?:\(retval0\),\s*)?([\w$]+)")
_OPERAND = re.compile(r"[ \t\[](?<!\n\t)([A-Za-z_$][\w$]*+)(?!\.)")


class _Summary(NamedTuple):
    """All that a function's key depends on, other than its own text."""

    surroundings: tuple[object, ...]
    linked: frozenset[str]
    address_taken: frozenset[str]


class _Shared(NamedTuple):
    """A layer, with what the keys of its units must know about it."""

    layer: Layer
    key: str
    links: bool


class _Unit(NamedTuple):
    key: str
    closure: dict[str, Entity]  # Apart from what it shares with other units.
    shared: _Shared


class Units:
    """A module's units, each with a key that covers all that decides its code."""

    def __init__(self, outline: Outline, linked: frozenset[str], previous: "Units | None") -> None:
        """`linked` names the declarations that a library will define."""
        self.outline = outline
        self.linked = linked
        # LLVM gives wider alignment to the parameters of a function that only direct calls reach.
        functions = outline.all(Kind.DECLARATION, Kind.DEFINITION)
        self._hidden = {f.name for f in functions if f.name in linked or has_local_linkage(f)}
        taken = address_taken(outline) & self._hidden
        self._summary = _Summary(outline.surroundings, linked, taken)
        reusable = previous._units if previous and previous._summary == self._summary else {}
        self._units: dict[Entity, _Unit] = {
            function: reusable.get(function) or self._unit(function)
            for function in outline.definitions
        }
        self._last_skeleton_key: tuple[str, str] = (
            previous._last_skeleton_key if previous and reusable else ("", "")
        )

    def key(self, function: Entity) -> str:
        return self._units[function].key

    def links(self, function: Entity) -> bool:
        unit = self._units[function]
        return unit.shared.links or not self.linked.isdisjoint(unit.closure)

    def batch_text(self, functions: Sequence[Entity]) -> str:
        """A module with these functions and all that they need."""
        needed = self._needed_by(functions) | {function.name: function for function in functions}
        ordered = sorted(needed, key=lambda name: self.outline.start(self.outline.by_name[name]))
        nodes = (node.name for node in listed_nodes(self.outline, ANNOTATIONS))
        taken = (name for name in ordered if name in self._summary.address_taken)
        return "\n".join(
            [
                *(comdat.text for comdat in self.outline.all(Kind.COMDAT)),
                *(needed[name].text for name in ordered),
                f"{ANNOTATIONS} = !{{{', '.join(name for name in nodes if name in needed)}}}",
                # Its call shows whether the function before it drew numbers that it did not print.
                f"define void {_LAST_FUNCTION}() {{",
                *map(_take_address, taken),
                f"call void {_LAST_FUNCTION}()\nret void\n}}",
            ]
        )

    def skeleton_stubs(self, kept: Collection[Entity]) -> dict[Entity, str]:
        """A stub for each function but the `kept` ones. It uses the symbols that the body does."""
        return {
            function: with_body(function, "".join(self._mentions(function)))
            for function in self.outline.definitions
            if function not in kept
        }

    def skeleton_key(self, kept: Collection[Entity]) -> str:
        functions = self.outline.definitions
        contents = [self.key(f) if f in kept else self._mentions(f) for f in functions]
        # Whatever no unit needs is checked with the skeleton, so its key must cover that.
        bodies = digest(contents, [normal_form(function).numbered for function in functions])
        known_bodies, key = self._last_skeleton_key
        if bodies != known_bodies:
            key = digest(self._describe_skeleton(), contents)
            self._last_skeleton_key = bodies, key
        return key

    def stub_is_faithful(self, function: Entity, ptx: str) -> bool:
        """Whether each use that the stub imitates has survived into the function's PTX.

        If one was dead code, only the real body tells when LLVM dropped it.
        """
        if function.name in self._image_kernels:
            return False
        if not (watched := self._watched(function)):
            return True
        addressed = normal_form(function).addressed
        called = set(_CALL.findall(ptx))
        operands = set(_OPERAND.findall(_CALL.sub("", ptx)))
        for symbol in watched:
            is_taken = ptx_name(symbol) in operands
            if symbol.name in self._hidden and is_taken != (symbol.name in addressed):
                raise UnstitchableError
        return all(ptx_name(each) in called | operands for each in watched if each is not function)

    @cached_property
    def _dependencies(self) -> Dependencies:
        return Dependencies(self.outline)

    @cached_property
    def _image_kernels(self) -> frozenset[str]:
        """Kernels with image parameters, whose declarations depend on how the body uses them."""
        return frozenset(
            each.target for each in annotations(self.outline) if each.name in FOR_PARAMETERS
        )

    @cached_property
    def _common(self) -> _Shared:
        """What every function needs."""
        lists = self.outline.all(Kind.NAMED_METADATA)
        roots = [e for e in lists if e.name.startswith("!llvm.") and e.name != "!llvm.commandline"]
        roots += [each for each in self.outline.all(Kind.TYPE) if each.name[1:].isdigit()]
        return self._shared(Layer(self._dependencies.closure(roots)))

    @cached_property
    def _hubs(self) -> dict[str, Entity]:
        """Tables of addresses, long lists and large types. Each may reach much of the module."""
        variables = (v for v in self.outline.all(Kind.VARIABLE) if v.name not in KEEP_LISTS)
        hubs = [each for each in variables if len(normal_form(each).symbols) > 1]
        hubs += (each for each in self.outline.all(Kind.METADATA) if each.text.count("!") > _MANY)
        part_counts: dict[str, int] = {}
        for each in self.outline.all(Kind.TYPE):
            parts = sum(part_counts.get(name, 1) for name in named_locals(each))
            part_counts[each.name] = min(parts, _MANY + 1)
            hubs += [each] if parts > _MANY else []
        return {each.name: each for each in hubs if each.name not in self._common.layer.entities}

    @cached_property
    def _common_and_hubs(self) -> _Shared:
        common = self._common.layer
        reached = self._dependencies.closure(self._hubs.values(), common.entities)
        return self._shared(Layer(reached, common))

    def _shared(self, layer: Layer) -> _Shared:
        key = self._key_of(layer.digest, layer.entities, layer)
        return _Shared(layer, key, not self.linked.isdisjoint(layer.entities))

    def _unit(self, function: Entity) -> _Unit:
        names = self._dependencies.names_in(function) if self._hubs else ()
        shared = self._common if self._hubs.keys().isdisjoint(names) else self._common_and_hubs
        closure = self._dependencies.closure([function], shared.layer.entities)
        content = describe(closure.values(), shared.layer.places)
        return _Unit(self._key_of(shared.key + content, closure, shared.layer), closure, shared)

    def _key_of(self, content: str, entities: dict[str, Entity], layer: Layer) -> str:
        numbered = (name for each in entities.values() for name in normal_form(each).numbered)
        if any(name not in entities and name not in layer.entities for name in numbered):
            raise UnstitchableError  # LLVM would pass over an attribute group that we missed.
        taken = sorted(self._summary.address_taken.intersection(entities))
        return digest(content, taken, sorted(self.linked.intersection(entities)))

    def _needed_by(self, functions: Iterable[Entity]) -> dict[str, Entity]:
        units = [self._units[function] for function in functions]
        needed: dict[str, Entity] = {}
        for layer in {unit.shared.layer: None for unit in units}:
            needed |= layer.entities
        for unit in units:
            needed |= unit.closure
        return needed

    def _describe_skeleton(self) -> str:
        in_units = self._needed_by(self.outline.definitions)
        roots = [
            stub(entity) if entity.kind is Kind.DEFINITION else entity
            for entity in self.outline.entities
            if entity.kind not in (Kind.METADATA, Kind.ATTRIBUTES) or entity.name not in in_units
        ]
        unnamed = [entity for entity in roots if not entity.name]
        reached = self._dependencies.closure(entity for entity in roots if entity.name)
        return describe([*unnamed, *reached.values()])

    def _watched(self, function: Entity) -> list[Entity]:
        """The symbols whose declaration depends on who uses them."""
        symbols = map(self.outline.by_name.get, normal_form(function).symbols)
        return [symbol for symbol in symbols if symbol and _depends_on_users(symbol)]

    def _mentions(self, function: Entity) -> list[str]:
        taken = normal_form(function).addressed & self._hidden
        return [
            _take_address(symbol.name) if symbol.name in taken else _mention(symbol)
            for symbol in self._watched(function)
            if symbol is not function or symbol.name in taken
        ]


@fact
def _depends_on_users(symbol: Entity) -> bool:
    if symbol.kind is not Kind.VARIABLE:
        return not is_intrinsic(symbol.name)
    declared = variable(symbol)
    if declared is None or "private" in declared.keywords:
        return True
    return "internal" in declared.keywords and declared.space == Space.SHARED


def _take_address(name: str) -> str:
    return f"store volatile ptr {name}, ptr addrspace(1) null\n"


@fact
def _mention(symbol: Entity) -> str:
    """A use that lasts through LLVM's passes, and does not count as taking an address."""
    declared = variable(symbol) if symbol.kind is Kind.VARIABLE else None
    pointer = f"ptr addrspace({declared.space if declared else 0}) {symbol.name}"
    return f"call void @llvm.var.annotation({pointer}, ptr null, ptr null, i32 0, ptr null)\n"
