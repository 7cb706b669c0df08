"""Finds where two files mean different things by one exported name.

LLVM's linker joins such symbols without a word, and the code that uses them is then wrong.
"""

from enum import StrEnum

from ptxbuild.core.ir.entity import Entity, Kind, normal_form
from ptxbuild.core.ir.kernels import find_kernels, passed_shape
from ptxbuild.core.ir.layout import DataLayout, without_aliases
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.symbols import Parameter, Signature, is_defined, signature, variable
from ptxbuild.core.ir.types import Form, Type
from ptxbuild.core.targets.nvptx import Space
from ptxbuild.core.targets.target import Target

_AGGREGATES = (Form.ARRAY, Form.STRUCT, Form.PACKED_STRUCT, Form.NAMED)


class _Role(StrEnum):
    VARIABLE = "a variable"
    FUNCTION = "a function"
    KERNEL = "a kernel"


class Meanings:
    """What the names of one file stand for."""

    def __init__(self, outline: Outline, target: Target) -> None:
        self.outline = outline
        self._layout = DataLayout(target.data_layout, outline)

    def clash(self, name: str, other: "Meanings") -> tuple[str, str] | None:
        """What the name is here and in the other file, if one cannot stand for the other."""
        ours, theirs = self._symbol(name), other._symbol(name)
        if self._role(ours) is not other._role(theirs):
            return self._role(ours), other._role(theirs)
        if self._role(ours) is _Role.VARIABLE:
            here, there = _space(ours), _space(theirs)
            if here and there and here != there:
                return f"in `addrspace({here:d})`", f"in `addrspace({there:d})`"
        elif is_defined(ours) or is_defined(theirs):
            first, second = _full_signature(ours), _full_signature(theirs)
            if first and second and self._passing(first) != other._passing(second):
                return f"`{first.type}`", f"`{second.type}`"
        return None

    def _symbol(self, name: str) -> Entity:
        """An alias counts as what it stands for."""
        symbol, seen = self.outline.by_name[name], set()
        while symbol.kind is Kind.ALIAS and symbol not in seen:
            seen.add(symbol)
            symbol = self.outline.by_name.get(normal_form(symbol).symbols[-1], symbol)
        return symbol

    def _role(self, symbol: Entity) -> _Role:
        if symbol.kind is Kind.VARIABLE:
            return _Role.VARIABLE
        return _Role.KERNEL if symbol.name in find_kernels(self.outline) else _Role.FUNCTION

    def _passing(self, declared: Signature) -> list[str | int]:
        """The type of each scalar, and the size of each aggregate, however that is spelled."""
        passed: list[str | int] = []
        for each in (Parameter(declared.result, "", []), *declared.parameters):
            meant = without_aliases(each.type, self.outline)
            is_aggregate = meant.form in _AGGREGATES or any(t.text == "byval" for t in each.tokens)
            passed.append(passed_shape(each, self._layout).size if is_aggregate else str(meant))
        return passed


def _space(symbol: Entity) -> int | None:
    """Where a variable lies. None for a generic declaration, which fits any address space."""
    declared = variable(symbol)
    if declared is None or not (declared.space or is_defined(symbol)):
        return None
    return declared.space or Space.GLOBAL


def _full_signature(function: Entity) -> Signature | None:
    """None for C's `declare T @f(...)`, which leaves the parameters open."""
    declared = signature(function)
    is_open = declared and declared.type.parts[1:] == (Type(Form.OTHER, "..."),)
    return None if is_open and not is_defined(function) else declared
