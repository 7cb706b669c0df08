"""Which functions are kernels, and what they take and reach."""

import re
from collections.abc import Iterable

from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.attributes import string_attributes
from ptxbuild.core.ir.entity import Entity, Kind, normal_form
from ptxbuild.core.ir.layout import DataLayout, Shape, round_up
from ptxbuild.core.ir.metadata import Annotation, annotations
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.symbols import Parameter, parameters
from ptxbuild.core.ir.tokens import integer, text_at
from ptxbuild.core.ir.types import read_type

_AXES = "xyz"


@fact
def find_kernels(outline: Outline) -> dict[str, Entity]:
    """The kernels by name, whether defined or only declared."""
    annotated = {
        each.target for each in annotations(outline) if each.name == "kernel" and each.number
    }
    return {
        function.name: function
        for function in outline.all(Kind.DEFINITION, Kind.DECLARATION)
        if function.name in annotated or kernel_convention(function)
    }


@fact
def kernel_convention(function: Entity) -> str | None:
    match = re.match(r"[\w\s]*?\s(?:(ptx_kernel|cc ?71)|amdgpu_kernel|cc ?91)\s", function.head)
    return match and ("ptx_kernel" if match[1] else "amdgpu_kernel")


def thread_bounds(
    function: Entity, own: Iterable[Annotation], outline: Outline, key: str
) -> list[int]:
    """The `maxntid` or `reqntid` of each axis that has one, from attributes or annotations."""
    bounds: dict[str, int | None] = {}
    for attribute in string_attributes(function, outline):
        if attribute.key == f"nvvm.{key}":
            numbers = (integer(each.strip()) for each in attribute.value.split(","))
            bounds |= zip(_AXES, numbers, strict=False)
    bounds |= {each.name[-1]: each.number for each in own if each.name[:-1] == key}
    return [bounds.get(axis) or 1 for axis in _AXES] if bounds else []


@fact
def may_have_large_parameters(kernel: Entity) -> bool:
    """Whether its parameters need measuring. The usual few scalars are far from any limit."""
    return kernel.head.count(",") > 200 or bool(re.search(r"byval|[\[{<]|[(,]\s*%", kernel.head))


def parameter_bytes(kernel: Entity, layout: DataLayout) -> int:
    end = 0
    for parameter in parameters(kernel):
        size, alignment, _ = passed_shape(parameter, layout)
        end = round_up(end, alignment) + size
    return end


def reached_symbols(function: Entity, outline: Outline) -> list[Entity]:
    """The function, what it uses, and what the functions among those use in turn."""
    reached = {function.name: function}
    pending = [function]
    for user in pending:  # It grows as we go.
        for name in normal_form(user).symbols:
            if name not in reached and (symbol := outline.by_name.get(name)):
                reached[name] = symbol
                if symbol.kind is Kind.DEFINITION:
                    pending.append(symbol)
    return list(reached.values())


def passed_shape(parameter: Parameter, layout: DataLayout) -> Shape:
    """The room that a parameter takes, which for `byval` is that of what it points to."""
    tokens = parameter.tokens
    words = [token.text for token in tokens]
    pointee = read_type(tokens, words.index("byval") + 2) if "byval" in words else None
    shape = layout.shape(pointee.type if pointee else parameter.type)
    is_aligned = pointee and "align" in words
    stated = integer(text_at(tokens, words.index("align") + 1)) if is_aligned else 1
    return Shape(shape.size, max(shape.alignment, stated or 1)) if shape else Shape(0, 1)
