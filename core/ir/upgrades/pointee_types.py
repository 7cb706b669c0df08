"""Types that old IR left to be read off a typed pointer, and that must now be spelled out."""

from collections.abc import Iterator, Sequence

from ptxbuild.core.base.edits import Edit
from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.instructions import Call, Instruction, instructions, instructions_with
from ptxbuild.core.ir.layout import without_aliases
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.pointers import results
from ptxbuild.core.ir.symbols import parameter_positions, signature
from ptxbuild.core.ir.tokens import CLOSERS, OPENERS, Token, canonical, text_at, tokenize
from ptxbuild.core.ir.types import Form, Type, Typed, read_type
from ptxbuild.core.ir.upgrades.upgrade import Upgrade, from_text_alone, insertion

_BEFORE_TYPE = frozenset({"atomic", "volatile", "inbounds", "("})
_TYPED_ATTRIBUTES = frozenset({"byval", "sret", "inalloca"})
_ALIAS_LINKAGES = frozenset({"internal", "private", "weak", "weak_odr", "linkonce", "linkonce_odr"})
_FUNCTION_POINTER = r"\)\s*\*\s*[%@a-z]"


def _pointee_end(tokens: Sequence[Token], star: int) -> int:
    """The offset at which the pointee's spelling ends, given the index of the pointer's `*`."""
    return tokens[star - (5 if text_at(tokens, star - 4) == "addrspace" else 1)].end


def _pointee(text: str, tokens: Sequence[Token], pointer: Typed) -> str | None:
    start, star = pointer.start, pointer.end - 1
    if pointer.type.form is Form.VECTOR:
        start, star = start + 3, star - 1
    if text_at(tokens, star) != "*":
        return None
    return text[tokens[start].start : _pointee_end(tokens, star)]


def _type_insertion(text: str, tokens: Sequence[Token], pointer_at: int, at: int) -> list[Edit]:
    """Puts the pointee before the token `at`, unless the pointer is itself such a leading type."""
    pointer = read_type(tokens, pointer_at)
    is_old = pointer and text_at(tokens, pointer.end) != ","
    pointee = _pointee(text, tokens, pointer) if pointer and is_old else None
    return [insertion(tokens[at].start, pointee + ", ")] if pointee else []


@fact
def _old_loads(entity: Entity) -> list[Edit]:
    edits = []
    tokens = tokenize(entity.text)
    for index, token in enumerate(tokens):
        if token.text in ("load", "getelementptr"):
            start = index + 1
            while text_at(tokens, start) in _BEFORE_TYPE:
                start += 1
            edits += _type_insertion(entity.text, tokens, start, start)
    return edits


def _attributes(entity: Entity) -> Iterator[Edit]:
    tokens = tokenize(entity.text)
    parameter_starts = [0]  # One for each bracket that is open.
    for index, token in enumerate(tokens):
        if token.text in OPENERS:
            parameter_starts.append(index + 1)
        elif token.text in CLOSERS and len(parameter_starts) > 1:
            parameter_starts.pop()
        elif token.text == ",":
            parameter_starts[-1] = index + 1
        elif token.text in _TYPED_ATTRIBUTES and text_at(tokens, index + 1) != "(":
            pointer = read_type(tokens, parameter_starts[-1])
            if pointer and (pointee := _pointee(entity.text, tokens, pointer)):
                yield insertion(token.end, f"({pointee})")


def _aliases(entity: Entity) -> Iterator[Edit]:
    tokens = tokenize(entity.text) if entity.kind is Kind.ALIAS else []
    for index, token in enumerate(tokens):
        if token.text == "alias":
            if (linkage := text_at(tokens, index + 1)) in _ALIAS_LINKAGES:
                index += 1
                yield Edit(token.start, tokens[index].end, f"{linkage} alias")
            is_cast = text_at(tokens, index + 1) == "bitcast"
            to = max((i for i, each in enumerate(tokens) if each.text == "to"), default=index)
            yield from _type_insertion(
                entity.text, tokens, (to if is_cast else index) + 1, index + 1
            )


def _calls(entity: Entity, outline: Outline) -> Iterator[Edit]:
    """Drops the `*` of an old `call T (...)* @f()`, which to LLVM 22 returns a pointer."""
    for instruction in instructions_with(entity, _FUNCTION_POINTER):
        call = instruction.call
        pointees = call.stated.type.parts if call and call.stated.type.form is Form.POINTER else ()
        if not call or not pointees or pointees[0].form is not Form.FUNCTION:
            continue
        callee = outline.by_name.get(instruction.callee)
        if callee and (declared := signature(callee)):
            stated, own = (without_aliases(each, outline) for each in (pointees[0], declared.type))
            is_old = str(stated) == str(own) and declared.result != call.stated.type
        else:
            is_old = _takes_arguments(pointees[0], call, outline) and _returns(
                pointees[0].parts[0], instruction, entity
            )
        if is_old:
            star = call.stated.end - 1
            yield Edit(_pointee_end(instruction.tokens, star), instruction.tokens[star].end, "")


def _takes_arguments(function: Type, call: Call, outline: Outline) -> bool:
    wanted = [str(each) for each in without_aliases(function, outline).parts[1:]]
    given = [str(without_aliases(each.type, outline)) for each in call.arguments]
    return given[: len(wanted) - 1] == wanted[:-1] if "..." in wanted else given == wanted


def _returns(result: Type, call: Instruction, caller: Entity) -> bool:
    """Whether the caller shows that the call gives a `result`, and not a pointer to a function."""
    is_void = result.name == "void"
    if call.result and is_void:
        return False
    # A call without a name for its result may give any of the values that have only a number.
    values = {call.result} if call.result else _implicit_values(caller)
    is_shown = values <= _values_of_other_types(caller) if values else is_void
    return is_shown or bool(_old_loads(caller))


@fact
def _implicit_values(function: Entity) -> set[str]:
    """The numbered values that it uses, other than parameters, and that no `%N =` defines."""
    used = {
        canonical(token.text)
        for each in instructions(function)
        for index, token in enumerate(each.tokens)
        if token.text[0] == "%" and token.text[1:].isdigit()
        # Blocks are numbered too, and so are types.
        if text_at(each.tokens, index - 1) != "label"
        and text_at(each.tokens, index + 1) not in ("]", "*")
    }
    return used - parameter_positions(function).keys() - results(function).keys()


@fact
def _values_of_other_types(function: Entity) -> frozenset[str]:
    """The values that some instruction takes as anything but a pointer to a function."""
    return frozenset(
        operand.name
        for each in instructions(function)
        for operand in (each.arguments if each.call else each.operands)
        if operand.type.form not in (Form.POINTER, Form.NAMED)
        or any(part.form is not Form.FUNCTION for part in operand.type.parts)
    )


UPGRADES = (
    Upgrade(
        "a load or getelementptr, which now names the type behind its pointer first",
        "*",
        r"(?:load|getelementptr(?>(?: inbounds)?)\s*+\(?+)(?:[^,({*]|\(\d+\)){0,999}?"
        r"(?:\((?!\d)|\{|\*[\s>]*+(?!addrspace)[%@a-z])",
        from_text_alone(_old_loads),
    ),
    Upgrade(
        "`byval` and `sret`, which now name their type",
        "*",
        r"(?:byval|sret|inalloca)(?!\()",
        from_text_alone(_attributes),
    ),
    Upgrade("an alias, which now names its type first", "*", "alias ", from_text_alone(_aliases)),
    Upgrade("a call, which now names a function type", "*", _FUNCTION_POINTER, _calls),
)
