"""The headers of functions and global variables."""

import re
from enum import IntEnum
from itertools import count, pairwise
from typing import NamedTuple

from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.entity import Entity, Kind, normal_form
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.tokens import (
    BLANK,
    NAME,
    Token,
    bare,
    bracketed,
    canonical,
    find_in_code,
    integer,
    split_commas,
    text_at,
    tokenize,
)
from ptxbuild.core.ir.types import Form, Type, address_space, find_type, read_type, starts_type

KEEP_LISTS = ("@llvm.used", "@llvm.compiler.used")

_LINKAGE = re.compile(
    rf"(?:define|@{NAME}\s*=){BLANK}?((?:internal|private|external|extern_weak|common|appending"
    r"|available_externally|(?:linkonce|weak)(?:_odr)?)\b|)"
)
_ZERO = re.compile(r'zeroinitializer|null|false|0(?:\.0*(?:e[-+]?\d+)?)?|0x[HR]?0+|c"(?:\\00)*"')
_HEADER_LENGTH = 4096  # Enough to reach an initialiser, which may run to megabytes.


class Contents(IntEnum):
    UNDEFINED = 0
    ZEROS = 1
    VALUES = 2


class Parameter(NamedTuple):
    type: Type
    name: str  # Empty if it has none.
    tokens: list[Token]


class Signature(NamedTuple):
    name: Token
    keywords: frozenset[str]  # Those before the name: linkage, calling convention and so on.
    result: Type
    parameters: list[Parameter]

    @property
    def type(self) -> Type:
        return Type(Form.FUNCTION, parts=(self.result, *(each.type for each in self.parameters)))


class Variable(NamedTuple):
    name: Token
    keywords: frozenset[str]  # Those before the type, with `global` or `constant`.
    space: int
    storage: Token  # The word `global` or `constant`.
    type: Type
    initializer: Token | None  # Its first token.
    alignment: int | None


@fact
def signature(function: Entity) -> Signature | None:
    tokens = tokenize(function.head)
    at = next((index for index, token in enumerate(tokens) if token.text[0] == "@"), 0)
    result = find_type(tokens[:at], 1)
    if result is None or text_at(tokens, at + 1) != "(":
        return None
    listed = []
    for part in bracketed(tokens, at + 1):
        if (typed := read_type(part, 0)) is None:
            return None
        is_named = typed.end < len(part) and part[-1].text[0] == "%"
        listed.append(Parameter(typed.type, part[-1].text if is_named else "", part))
    keywords = frozenset(token.text for token in tokens[: result.start])
    return Signature(tokens[at], keywords, result.type, listed)


def parameters(function: Entity) -> list[Parameter]:
    """Those of its header, or none if that cannot be read."""
    declared = signature(function)
    return declared.parameters if declared else []


@fact
def parameter_positions(function: Entity) -> dict[str, int]:
    """The position of each parameter, by its name. LLVM numbers those that have none."""
    numbers = count()
    names = (each.name for each in parameters(function))
    named = (n if n and not n[1:].isdigit() else f"%{next(numbers)}" for n in names)
    return {canonical(name): position for position, name in enumerate(named)}


@fact
def variable(entity: Entity) -> Variable | None:
    text = entity.text
    tokens = tokenize(text, 0, _HEADER_LENGTH)
    at = next((i for i, token in enumerate(tokens) if token.text in ("global", "constant")), None)
    if at is None or (typed := read_type(tokens, at + 1)) is None:
        return None
    spaces = (address_space(tokens, index) for index in range(at))
    has_initializer = text_at(tokens, typed.end) not in ("", ",")
    if len(text) > _HEADER_LENGTH:
        tail = tokenize(text, max(map(text.rfind, '"]}>)')) + 1)
    else:
        tail = tokens[typed.end :]
    alignments = (text_at(part, 1) for part in split_commas(tail) if part[0].text == "align")
    return Variable(
        name=tokens[0],
        keywords=frozenset(token.text for token in tokens[2 : at + 1]),
        space=next(filter(None, spaces), 0),
        storage=tokens[at],
        type=typed.type,
        initializer=tokens[typed.end] if has_initializer else None,
        alignment=integer(next(alignments, "")),
    )


def space_of(symbol: Entity) -> int:
    """The address space of a variable, and the generic one for any other symbol."""
    declared = variable(symbol) if symbol.kind is Kind.VARIABLE else None
    return declared.space if declared else 0


def initializer(entity: Entity) -> list[Token]:
    declared = variable(entity)
    if declared is None or declared.initializer is None:
        return []
    return split_commas(tokenize(entity.text, declared.initializer.start))[0]


@fact
def initial_contents(entity: Entity) -> Contents:
    found = set()
    for token, following in pairwise([*initializer(entity), Token(",", 0)]):
        # A value is the last thing in its item. Types end in a bracket, or are not last.
        if following.text in (",", "]", "}", ">") and not (
            token.text in "]}>" or starts_type(token.text)
        ):
            found.add(_contents_of(token.text))
    return max(found, default=Contents.UNDEFINED)


def _contents_of(value: str) -> Contents:
    if value in ("undef", "poison"):
        return Contents.UNDEFINED
    return Contents.ZEROS if _ZERO.fullmatch(value) else Contents.VALUES


def linkage(symbol: Entity) -> Token:
    """The word after `define` or `=` that states it, or an empty token in its place."""
    match = _LINKAGE.match(symbol.text)
    return Token(match[1], match.start(1)) if match else Token("", 0)


@fact
def has_local_linkage(symbol: Entity) -> bool:
    return linkage(symbol).text in ("internal", "private")


@fact
def mentions(entity: Entity) -> dict[str, list[Token]]:
    """Each place where the entity names a symbol, its own name included."""
    found: dict[str, list[Token]] = {}
    for name in find_in_code(f"@{NAME}", entity.text):
        found.setdefault(canonical(name.text), []).append(name)
    return found


@fact
def users(outline: Outline) -> dict[str, list[Entity]]:
    """For each symbol, the entities that name it, its own included."""
    found: dict[str, list[Entity]] = {}
    for entity in outline.entities:
        for name in normal_form(entity).symbols if "@" in entity.text else ():
            found.setdefault(name, []).append(entity)
    return found


def all_symbols(outline: Outline) -> list[Entity]:
    return outline.all(Kind.DECLARATION, Kind.VARIABLE, Kind.ALIAS, Kind.DEFINITION)


def address_taken(outline: Outline) -> frozenset[str]:
    """The symbols that are used other than by a call."""
    entities = outline.all(Kind.DEFINITION, Kind.VARIABLE, Kind.ALIAS)
    return frozenset().union(
        *(normal_form(e).addressed for e in entities if e.name not in KEEP_LISTS)
    )


def is_defined(symbol: Entity) -> bool:
    if symbol.kind is not Kind.VARIABLE:
        return symbol.kind is not Kind.DECLARATION
    declared = variable(symbol) if "extern" in symbol.text[:_HEADER_LENGTH] else None
    return declared is None or declared.initializer is not None


@fact
def is_imported(symbol: Entity) -> bool:
    """Whether its module leaves it to another to define it."""
    is_elsewhere = not is_defined(symbol) or linkage(symbol).text == "available_externally"
    return is_elsewhere and not is_intrinsic(symbol.name)


def is_intrinsic(name: str) -> bool:
    return name.startswith(("@llvm.", '@"llvm.'))


def variable_names(outline: Outline) -> set[str]:
    """As a linker knows them."""
    return {bare(each.name) for each in outline.all(Kind.VARIABLE)}
