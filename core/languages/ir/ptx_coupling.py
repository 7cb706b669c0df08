"""How functions bear on each other's code in NVIDIA's back end.

It declares a symbol where its users need it, and gives wider alignment to the parameters of a
function that only direct calls reach.
"""

import re
from collections.abc import Sequence
from functools import cached_property

from ptxbuild.core.base.facts import fact
from ptxbuild.core.base.stitching import UnstitchableError
from ptxbuild.core.ir.entity import Entity, Kind, normal_form
from ptxbuild.core.ir.linked import Linked
from ptxbuild.core.ir.metadata import annotations
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.symbols import (
    address_taken,
    has_local_linkage,
    is_intrinsic,
    space_of,
    variable,
)
from ptxbuild.core.languages.ir.coupling import LAST_FUNCTION, Coupling
from ptxbuild.core.languages.ir.naming import ptx_name
from ptxbuild.core.targets.nvptx import Space
from ptxbuild.core.targets.nvvm_annotations import FOR_PARAMETERS

_CALL = re.compile(r"\tcall(?:\.uni)?\s+(?:\(retval0\),\s*)?([\w$]+)")
_OPERAND = re.compile(r"[ \t\[](?<!\n\t)([A-Za-z_$][\w$]*+)(?!\.)")


class PtxCoupling(Coupling):
    def __init__(self, outline: Outline, linked: Linked) -> None:
        self.outline = outline
        self.linked = linked
        functions = outline.all(Kind.DECLARATION, Kind.DEFINITION)
        self._hidden = {f.name for f in functions if f.name in linked.names or has_local_linkage(f)}
        self.marked = address_taken(outline) & self._hidden
        self.order = [each.name for each in outline.definitions]

    def is_stub_faithful(self, function: Entity, code: str) -> bool:
        if function.name in self._image_kernels:
            return False
        if not (watched := self._watched(function)):
            return True
        addressed = normal_form(function).addressed
        called = set(_CALL.findall(code))
        operands = set(_OPERAND.findall(_CALL.sub("", code)))
        for symbol in watched:
            is_taken = ptx_name(symbol) in operands
            if symbol.name in self._hidden and is_taken != (symbol.name in addressed):
                raise UnstitchableError
        return all(ptx_name(each) in called | operands for each in watched if each is not function)

    def last_statements(self, names: Sequence[str]) -> list[str]:
        taken = (_take_address(name) for name in names if name in self.marked)
        # The call shows whether the function before it drew numbers that it did not print.
        return [*taken, f"call void {LAST_FUNCTION}()\n"]

    @cached_property
    def _image_kernels(self) -> frozenset[str]:
        """Kernels with image parameters, whose declarations depend on how the body uses them."""
        return frozenset(
            each.target for each in annotations(self.outline) if each.name in FOR_PARAMETERS
        )

    def _watched(self, function: Entity) -> list[Entity]:
        """The symbols whose declaration depends on who uses them."""
        symbols = map(self.outline.by_name.get, normal_form(function).symbols)
        return [symbol for symbol in symbols if symbol and _depends_on_users(symbol)]

    def stub_statements(self, function: Entity) -> list[str]:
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
    pointer = f"ptr addrspace({space_of(symbol)}) {symbol.name}"
    return f"call void @llvm.var.annotation({pointer}, ptr null, ptr null, i32 0, ptr null)\n"
