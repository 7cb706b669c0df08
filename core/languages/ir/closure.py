"""What an entity depends on, and a digest of it that renumbering does not change."""

from collections.abc import Container, Iterable, Mapping

from ptxbuild.core.base.fingerprints import digest
from ptxbuild.core.ir.entity import Entity, Kind, named_locals, normal_form
from ptxbuild.core.ir.metadata import ANNOTATIONS, listed_nodes
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.retargeting import retargeted
from ptxbuild.core.ir.stubs import stub
from ptxbuild.core.targets.target import Target

_READ_BY_BACK_ENDS = ("!llvm.", "!opencl.ocl.version")


class Dependencies:
    """Which entities each entity of a module names."""

    def __init__(self, outline: Outline) -> None:
        self._by_name = outline.by_name
        self._types = frozenset(entity.name for entity in outline.all(Kind.TYPE))
        self._annotations: dict[str, list[str]] = {}
        for node in listed_nodes(outline, ANNOTATIONS):
            for symbol in normal_form(node).symbols:
                self._annotations.setdefault(symbol, []).append(node.name)

    def closure(self, roots: Iterable[Entity], known: Container[str] = ()) -> dict[str, Entity]:
        """The roots and all that they reach, in an order that only their content decides.

        A function that is not a root counts as its stub. What is `known` is left out.
        """
        pending = list(roots)
        reached = {entity.name: entity for entity in pending}
        for entity in pending:  # It grows as we go.
            for name in self.names_in(entity):
                if name not in reached and name not in known and (found := self._by_name.get(name)):
                    reached[name] = stub(found) if found.kind is Kind.DEFINITION else found
                    pending.append(reached[name])
        return reached

    def names_in(self, entity: Entity) -> tuple[str, ...]:
        known = normal_form(entity)
        names = known.numbered + known.symbols
        if self._types and "%" in entity.text:
            names += tuple(sorted(self._types & named_locals(entity)))
        if self._annotations:
            names += tuple(self._annotations.get(entity.name, ()))
        return names


class Layer:
    """Entities that many functions need, described once for all of them."""

    def __init__(self, entities: dict[str, Entity], below: "Layer | None" = None) -> None:
        outer = below.places if below else {}
        self.entities: dict[str, Entity] = (below.entities if below else {}) | entities
        self.digest: str = digest(below and below.digest, describe(entities.values(), outer))
        # What stands for each name in the description of a function.
        self.places: dict[str, str] = {name: f"^{n}" for n, name in enumerate(self.entities)}


def common_roots(outline: Outline) -> list[Entity]:
    """What every part of a module needs, though nothing in it names them."""
    lists = [e for e in outline.all(Kind.NAMED_METADATA) if e.name.startswith(_READ_BY_BACK_ENDS)]
    numbered_types = [each for each in outline.all(Kind.TYPE) if each.name[1:].isdigit()]
    return [*(each for each in lists if each.name != "!llvm.commandline"), *numbered_types]


def module_lines(outline: Outline, needed: Mapping[str, Entity], target: Target) -> list[str]:
    """The text of a job with only these entities, or stand-ins for them."""
    nodes = (node.name for node in listed_nodes(outline, ANNOTATIONS))
    return [
        *(comdat.text for comdat in outline.all(Kind.COMDAT)),
        *(retargeted(each.text, target) for each in needed.values()),
        f"{ANNOTATIONS} = !{{{', '.join(name for name in nodes if name in needed)}}}",
    ]


def in_file_order(outline: Outline, entities: Mapping[str, Entity]) -> dict[str, Entity]:
    return dict(sorted(entities.items(), key=lambda each: outline.start(outline.by_name[each[0]])))


def describe(entities: Iterable[Entity], outer: Mapping[str, str] | None = None) -> str:
    """A digest of the entities. `outer` places what they use that is described elsewhere."""
    listed, outer = list(entities), outer or {}
    place = {entity.name: str(index) for index, entity in enumerate(listed)}
    parts: list[str] = []
    for entity in listed:
        known = normal_form(entity)
        parts.append(known.digest)
        parts += [place.get(name) or outer.get(name, name) for name in known.numbered]
    return digest(" ".join(parts))
