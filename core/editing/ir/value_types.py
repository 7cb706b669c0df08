"""The type of the value that an instruction computes, from its text alone."""

from ptxbuild.core.ir.instructions import CASTS, Instruction
from ptxbuild.core.ir.layout import type_body
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.tokens import integer, split_commas
from ptxbuild.core.ir.types import Form, Type, address_space, find_type

_BOOLEAN = Type(Form.INTEGER, "i1", 1)


def result_type(instruction: Instruction, outline: Outline) -> Type | None:
    if instruction.opcode in CASTS:
        return instruction.cast_type
    if instruction.opcode in ("call", "invoke"):
        return instruction.call.result if instruction.call else None
    if instruction.opcode == "alloca":
        tokens = instruction.tokens
        spaces = (address_space(tokens, i + 1) for i, t in enumerate(tokens[:-1]) if t.text == ",")
        return Type(Form.POINTER, number=next(filter(None, spaces), 0))
    if (stated := find_type(instruction.tokens)) is None:
        return None
    first = stated.type
    match instruction.opcode, [operand.type for operand in instruction.operands]:
        case "icmp" | "fcmp", _:
            return _as_wide_as(first, _BOOLEAN)
        case "load", [only] if only.form is Form.POINTER and only.parts:  # The oldest syntax.
            return only.parts[0]
        case "getelementptr", types:
            return _address_type(types, is_old=_names_a_value(instruction))
        case "select" | "atomicrmw" | "va_arg", [_, second, *_]:
            return second
        case "cmpxchg", [_, second, *_]:
            return Type(Form.STRUCT, parts=(second, _BOOLEAN))
        case "extractelement", _ if first.form is Form.VECTOR:
            return first.parts[0]
        case "shufflevector", [_, _, mask, *_]:
            return first._replace(number=mask.number)
        case "extractvalue", _:
            return _member_type(first, instruction, outline)
    return first


def _as_wide_as(model: Type, element: Type) -> Type:
    return model._replace(parts=(element,)) if model.form is Form.VECTOR else element


def _names_a_value(instruction: Instruction) -> bool:
    return any(operand.value for operand in instruction.operands[:1])


def _address_type(types: list[Type], is_old: bool) -> Type | None:
    """What `getelementptr` gives. Its old syntax starts with the pointer, today's with a type."""
    operands = types if is_old else types[1:]
    if not operands:
        return None
    base = operands[0]
    vectors = (each for each in operands if each.form is Form.VECTOR)
    return base if base.form is Form.VECTOR else _as_wide_as(next(vectors, base), base)


def _member_type(aggregate: Type, instruction: Instruction, outline: Outline) -> Type | None:
    member: Type | None = aggregate
    for part in split_commas(instruction.tokens)[1:]:
        if member is None or (index := integer(part[0].text)) is None:
            break
        if member.form is Form.NAMED:
            entity = outline.by_name.get(member.name)
            member = type_body(entity) if entity else None
        index = 0 if member and member.form is Form.ARRAY else index
        member = member.parts[index] if member and 0 <= index < len(member.parts) else None
    return member
