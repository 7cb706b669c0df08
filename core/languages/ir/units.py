"""Divides a module into units that LLVM can compile apart with the result it would give together.

A unit is one function's body. The skeleton is all the rest: LLVM compiles the module with a stub
for each function, and so decides declarations, their order and their place as it would anyway.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from ptxbuild.core.base.fingerprints import digest
from ptxbuild.core.base.stitching import UnstitchableError
from ptxbuild.core.ir.entity import Entity, Kind, named_locals, normal_form
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.stubs import stub, with_body
from ptxbuild.core.ir.symbols import KEEP_LISTS
from ptxbuild.core.languages.ir.closure import (
    Dependencies,
    Layer,
    common_roots,
    describe,
    in_file_order,
    module_lines,
)
from ptxbuild.core.languages.ir.coupling import LAST_FUNCTION, Coupling
from ptxbuild.core.targets.target import Target

_MANY = 200  # Entities, too many to describe again for each function that reaches them.


class _Summary(NamedTuple):
    """All that a function's key depends on, other than its own text."""

    surroundings: tuple[object, ...]
    linked: frozenset[str]
    marked: frozenset[str]


class _Shared(NamedTuple):
    """A layer, with what the keys of its units must know about it."""

    layer: Layer
    key: str
    links: bool


class _Unit(NamedTuple):
    key: str
    closure: dict[str, Entity]  # Apart from what it shares with other units.
    shared: _Shared
    bodies: tuple[Entity, ...]  # The functions in it that are not stubs.


class Units:
    """A module's units, each with a key that covers all that decides its code."""

    def __init__(
        self, outline: Outline, linked: frozenset[str], coupling: Coupling, previous: "Units | None"
    ) -> None:
        """`linked` names the declarations that a library will define."""
        self.outline = outline
        self.linked = linked
        self.coupling = coupling
        self._summary = _Summary(outline.surroundings, linked, coupling.marked)
        reusable = previous._units if previous and previous._summary == self._summary else {}
        by_bodies = {unit.bodies: unit for unit in reusable.values()}
        self._units: dict[Entity, _Unit] = {}
        for function in outline.definitions:
            if (bodies := coupling.compiled_together(function)) not in by_bodies:
                by_bodies[bodies] = self._unit(bodies)
            self._units[function] = by_bodies[bodies]
        self._last_skeleton_key: tuple[str, str] = (
            previous._last_skeleton_key if previous and reusable else ("", "")
        )

    def key(self, function: Entity) -> str:
        unit = self._units[function]
        return digest(unit.key, function.name) if len(unit.bodies) > 1 else unit.key

    def links(self, function: Entity) -> bool:
        if self.coupling.is_library_felt_everywhere:
            return bool(self.linked)
        unit = self._units[function]
        return unit.shared.links or not self.linked.isdisjoint(unit.closure)

    def batch_text(self, functions: Sequence[Entity], target: Target) -> str:
        """A module with these functions and all that they need."""
        bodies = {each.name: each for f in functions for each in self._units[f].bodies}
        needed = in_file_order(self.outline, self._needed_by(functions) | bodies)
        return "\n".join(
            [
                *module_lines(self.outline, needed, target),
                f"define void {LAST_FUNCTION}() {{",
                *self.coupling.last_statements(list(needed)),
                "ret void\n}",
            ]
        )

    def skeleton_stubs(self, kept: Collection[Entity]) -> dict[Entity, str]:
        """A stub for each function but the `kept` ones. It uses the symbols that the body does."""
        return {
            function: with_body(function, "".join(self.coupling.stub_statements(function)))
            for function in self.outline.definitions
            if function not in kept
        }

    def skeleton_key(self, kept: Collection[Entity]) -> str:
        functions = self.outline.definitions
        contents = [
            self.key(f) if f in kept else self.coupling.stub_statements(f) for f in functions
        ]
        # Whatever no unit needs is checked with the skeleton, so its key must cover that.
        bodies = digest(contents, [normal_form(function).numbered for function in functions])
        known_bodies, key = self._last_skeleton_key
        if bodies != known_bodies:
            key = digest(self._describe_skeleton(), contents)
            self._last_skeleton_key = bodies, key
        return key

    @cached_property
    def _dependencies(self) -> Dependencies:
        return Dependencies(self.outline)

    @cached_property
    def _common(self) -> _Shared:
        """What every function needs."""
        return self._shared(Layer(self._dependencies.closure(common_roots(self.outline))))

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

    def _unit(self, bodies: tuple[Entity, ...]) -> _Unit:
        names = (n for each in bodies if self._hubs for n in self._dependencies.names_in(each))
        shared = self._common if self._hubs.keys().isdisjoint(names) else self._common_and_hubs
        closure = self._dependencies.closure(bodies, shared.layer.entities)
        content = describe(closure.values(), shared.layer.places)
        key = self._key_of(shared.key + content, closure, shared.layer)
        return _Unit(key, closure, shared, bodies)

    def _key_of(self, content: str, entities: dict[str, Entity], layer: Layer) -> str:
        numbered = (name for each in entities.values() for name in normal_form(each).numbered)
        if any(name not in entities and name not in layer.entities for name in numbered):
            raise UnstitchableError  # LLVM would pass over an attribute group that we missed.
        marked = sorted(self._summary.marked.intersection(entities))
        return digest(content, marked, sorted(self.linked.intersection(entities)))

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
