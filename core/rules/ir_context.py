"""What a rule on IR is given, and what it gives back."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ptxbuild.core.base.edits import Edit, Span
from ptxbuild.core.ir.entity import Entity, Kind, normal_form
from ptxbuild.core.ir.kernels import find_kernels
from ptxbuild.core.ir.layout import DataLayout
from ptxbuild.core.ir.linked import Linked
from ptxbuild.core.ir.metadata import Annotation, annotations
from ptxbuild.core.ir.module import Module
from ptxbuild.core.ir.symbols import Variable, has_local_linkage, linkage, users, variable
from ptxbuild.core.targets.target import Target, Vendor

_REFLECTION = frozenset({"@__nvvm_reflect", "@__nvvm_reflect_ocl", "@llvm.nvvm.reflect"})

Change = tuple[Entity | None, Edit]  # Without an entity, the text is added to the file.


class Repair(NamedTuple):
    title: str
    changes: Sequence[Change]
    keeps_meaning: bool = False  # Only then does `check --fix` apply it.


class Finding(NamedTuple):
    """A problem that a rule found. Its spans and edits count within their entity."""

    entity: Entity | None  # None for the file as a whole.
    span: Span | None  # None for the entity's name.
    message: str
    repairs: Sequence[Repair] = ()
    is_hint: bool = False  # Whatever the rule's severity: compilers emit this for correct code.


class Context:
    """A module as LLVM 22 is given it, before any optimisation. It may not be valid."""

    def __init__(
        self, module: Module, target: Target, linked: Linked, is_triple_chosen: bool
    ) -> None:
        self.module = module
        self.outline = module.outline
        self.target = target
        self.is_nvidia = target.vendor is Vendor.NVIDIA
        self.libraries = linked
        self.is_triple_chosen = is_triple_chosen  # By an option, and not by the module.
        self.kernels = find_kernels(self.outline)

    @cached_property
    def unresolved(self) -> frozenset[str]:
        """The symbols that the module uses, and that neither it nor a library defines."""
        return self.module.imports - self.libraries.names

    @cached_property
    def layout(self) -> DataLayout:
        return DataLayout(self.target.data_layout, self.outline)

    @cached_property
    def annotations(self) -> dict[str, list[Annotation]]:
        """The annotations by target. Like LLVM, it leaves out those of a null target."""
        by_target: dict[str, list[Annotation]] = {}
        for annotation in annotations(self.outline):
            if annotation.target:
                by_target.setdefault(annotation.target, []).append(annotation)
        return by_target

    @cached_property
    def variables(self) -> dict[Entity, Variable]:
        """The module's variables, but for LLVM's own, such as `llvm.used`."""
        return {
            entity: declared
            for entity in self.outline.all(Kind.VARIABLE)
            if not entity.name.startswith(("@llvm.", "@nvvm."))
            and (declared := variable(entity))
            and '"llvm.metadata"' not in entity.text[-200:]
        }

    @property
    def users(self) -> dict[str, list[Entity]]:
        return users(self.outline)

    def may_be_dropped(self, symbol: Entity) -> bool:
        """Whether the middle end may remove or inline it, since nothing outside can need it."""
        if not self.target.optimize_ir:
            return False
        return has_local_linkage(symbol) or linkage(symbol).text.startswith("linkonce")

    def is_compiled_as_written(self, symbol: Entity) -> bool:
        """Whether all of its code is sure to reach the back end."""
        if symbol.kind is not Kind.DEFINITION:
            return True
        asks_for_target = not _REFLECTION.isdisjoint(normal_form(symbol).symbols)
        return not asks_for_target and not self.may_be_dropped(symbol)

    def variables_in(self, space: int) -> Iterator[tuple[Entity, Variable]]:
        return ((entity, each) for entity, each in self.variables.items() if each.space == space)
