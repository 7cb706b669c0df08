"""Why an instruction did not become better code: a stack, two loads for one, or no `fma`."""

from collections.abc import Iterator

from ptxbuild.core.editing.answers import Products
from ptxbuild.core.editing.markdown import code_span
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import Instruction, instructions
from ptxbuild.core.ir.layout import DataLayout
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.pointers import accessed_pointer, origin, results, stated_alignment
from ptxbuild.core.ir.tokens import canonical, integer
from ptxbuild.core.ir.types import Form
from ptxbuild.core.targets.nvptx import WIDEST_VECTOR
from ptxbuild.core.targets.target import Vendor

_NEARBY = 64  # Instructions.
_SUMS = ("fadd", "fsub")
_FUSING = frozenset({"contract", "fast"})


def explanations(
    outline: Outline, function: Entity, instruction: Instruction, products: Products
) -> Iterator[str]:
    """Each is given only where the instruction's code shows what it explains."""
    code, target = products.code.get(function.name), products.target
    if not code or not target or target.vendor is not Vendor.NVIDIA:
        return

    def has_code(of: Instruction, *words: str) -> bool:
        lines = (e for _, own in code.within(of.span.shifted(outline.start(function))) for e in own)
        return any(word in line for line in lines for word in words)

    if instruction.opcode == "alloca" and (indexed := _variable_index(function, instruction)):
        accesses = (e for e in instructions(function) if _is_access_to(function, e, instruction))
        if any(has_code(each, ".local") for each in accesses):
            yield (
                f"**On the stack:** {code_span(indexed.result)} indexes it with a variable, and"
                " registers cannot be indexed. ptxas may still remove it by unrolling a loop."
            )
    elif instruction.opcode in ("load", "store") and has_code(instruction, "ld.", "st."):
        layout = DataLayout(target.data_layout, outline)
        if instruction.operands and instruction.operands[0].type.form is Form.VECTOR:
            yield _why_split(instruction, layout)
        elif not has_code(instruction, ".v2.", ".v4.", ".v8."):
            yield _why_apart(function, instruction, layout)
    elif pair := _product_and_sum(function, instruction):
        strict = [e for e in pair if _FUSING.isdisjoint(token.text for token in e.tokens)]
        if strict and has_code(pair[0], "mul."):
            names = " and ".join(code_span(each.result) for each in strict)
            yield (
                f"**No `fma`:** fusing {code_span(pair[0].result)} into {code_span(pair[1].result)}"
                f" would round once and not twice, which needs the flag `contract` on {names}."
            )


def _is_access_to(function: Entity, access: Instruction, array: Instruction) -> bool:
    pointer = accessed_pointer(access)
    return pointer is not None and origin(function, pointer).instruction is array


def _variable_index(function: Entity, array: Instruction) -> Instruction | None:
    for each in instructions(function):
        if each.opcode == "getelementptr" and len(operands := each.operands) > 2:
            is_variable = any(index.name.startswith("%") for index in operands[2:])
            if is_variable and origin(function, operands[1]).instruction is array:
                return each
    return None


def _why_split(access: Instruction, layout: DataLayout) -> str:
    size, stated = layout.size(access.operands[0].type), stated_alignment(access)
    if not stated or stated >= (needed := min(size, WIDEST_VECTOR)) or size.bit_count() > 1:
        return ""
    return (
        f"**Split:** `align {stated}` promises too little for {needed} bytes at a time. If the"
        f" address is a multiple of {needed}, write `align {needed}`."
    )


def _why_apart(function: Entity, access: Instruction, layout: DataLayout) -> str:
    """Why an access is not merged with the one beside it in memory."""
    if not (own := _extent(function, access, layout)):
        return ""
    base, offset, size = own
    listed = instructions(function)
    index = listed.index(access)
    for other in listed[max(index - _NEARBY, 0) : index + _NEARBY]:
        is_alike = (other.opcode, other.block) == (access.opcode, access.block)
        extent = _extent(function, other, layout) if is_alike else None
        if extent in ((base, offset + size, size), (base, offset - size, size)):
            lower = access if extent[1] > offset else other
            stated = stated_alignment(lower) or size
            name = code_span(other.result) if other.result else "the store beside it"
            return (stated < 2 * size <= WIDEST_VECTOR) * (
                f"**Not merged with {name}:** one {access.opcode} of both needs `align {2 * size}`"
                f" on the lower address, which has `align {stated}`."
            )
    return ""


def _extent(
    function: Entity, access: Instruction, layout: DataLayout
) -> tuple[str, int, int] | None:
    """An access's pointer without a constant index, that index in bytes, and the access's size."""
    if not (pointer := accessed_pointer(access)) or not pointer.name:
        return None
    size, made = layout.size(access.operands[0].type), results(function).get(pointer.name)
    if made and made.opcode == "getelementptr" and len(made.operands) == 3:
        element, base, index = made.operands
        if (count := integer(index.name)) is not None:
            return base.name, count * layout.size(element.type), size
    return (pointer.name, 0, size) if size else None


def _product_and_sum(
    function: Entity, instruction: Instruction
) -> tuple[Instruction, Instruction] | None:
    """An `fmul` and a sum that takes it, if the instruction is either."""
    if instruction.opcode not in ("fmul", *_SUMS):
        return None
    sums = [instruction] if instruction.opcode in _SUMS else instructions(function)
    for total in (each for each in sums if each.opcode in _SUMS):
        for token in (each for each in total.tokens if each.text[0] == "%"):
            product = results(function).get(canonical(token.text))
            if product and product.opcode == "fmul" and instruction in (product, total):
                return product, total
    return None
