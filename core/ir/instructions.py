"""The instructions of a function. Each is tokenised only when something asks."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.tokens import (
    BLANK,
    NAME,
    OPENERS,
    STRING,
    Token,
    bracketed,
    canonical,
    closing_index,
    split_commas,
    text_at,
    tokenize,
)
from ptxbuild.core.ir.types import Form, Type, Typed, find_type


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


TERMINATORS = _words(
    """br callbr catchret catchswitch cleanupret indirectbr invoke resume ret switch
    unreachable"""
)
CASTS = _words(
    """addrspacecast bitcast fpext fptosi fptoui fptrunc inttoptr ptrtoaddr ptrtoint sext
    sitofp trunc uitofp zext"""
)
OPCODES = (
    TERMINATORS
    | CASTS
    | _words(
        """add alloca and ashr atomicrmw call catchpad cleanuppad cmpxchg extractelement
    extractvalue fadd fcmp fdiv fence fmul fneg freeze frem fsub getelementptr icmp
    insertelement insertvalue landingpad load lshr mul or phi sdiv select shl
    shufflevector srem store sub udiv urem va_arg xor"""
    )
)

_TAIL = r"(?:(?:must|no)?tail\s++)?"
_FOR_EFFECT = ("store", "fence", "atomicrmw", "cmpxchg", "call", "tail", "musttail", "notail")
_WITHOUT_RESULT = "|".join([*TERMINATORS, *_FOR_EFFECT])
_NEXT = rf"(?:%{NAME}\s*+=|{NAME}:|(?:{_WITHOUT_RESULT}|\#dbg_\w++)(?![-\w$.])|}}?\s*+\Z)"
STATEMENT_START = re.compile(_NEXT)
_STATEMENT = re.compile(
    rf"""{BLANK}?
    (?: (?P<label>{NAME}):
      | (?P<text> (?:(?P<result>%{NAME})\s*+=\s*+)? {_TAIL} (?P<opcode>\#?\w*+)
            (?> (?: [^\n";/]++ | {STRING} | /(?!\*) | {BLANK}(?!{_NEXT}) )* )
        )
    )""",
    re.VERBOSE,
)
_CONSTANT_EXPRESSIONS = CASTS | {"getelementptr", "add", "sub", "xor", "splat", "blockaddress"}


class Operand(NamedTuple):
    type: Type
    value: list[Token]  # One token, unless it is an aggregate or a constant expression.
    tokens: list[Token]  # All of it: type, attributes and value.

    @property
    def name(self) -> str:
        """The value if it is one token: a name or a literal."""
        return canonical(self.value[0].text) if len(self.value) == 1 else ""


class Call(NamedTuple):
    stated: Typed  # The result's type, or the whole function's.
    callee: Token  # The word `asm` for inline assembly.
    assembly: Token | None
    arguments: list[Operand]
    closing: int  # The index of the parenthesis after the arguments.

    @property
    def result(self) -> Type:
        stated = self.stated.type
        return stated.parts[0] if stated.form is Form.FUNCTION else stated


class Instruction:
    def __init__(self, match: re.Match[str], block: str) -> None:
        self._source = match.string
        self.text = match["text"].rstrip()
        self.start = match.start("text")
        self.result = canonical(match["result"] or "")
        self.opcode = match["opcode"]
        self.opcode_span = Span(*match.span("opcode"))
        self.block = block  # Its label, with a `%`; empty in an entry block that has none.

    @property
    def span(self) -> Span:
        return Span(self.start, self.start + len(self.text))

    @cached_property
    def tokens(self) -> list[Token]:
        """The tokens after the opcode."""
        return tokenize(self._source, self.opcode_span.end, self.span.end)

    @cached_property
    def operands(self) -> list[Operand]:
        """The comma-separated parts that start with a type. A cast's only one is its source."""
        tokens = self.tokens
        if self.opcode in CASTS:
            tokens = tokens[: _index_of_to(tokens)]
        return [operand for part in split_commas(tokens) if (operand := read_operand(part))]

    @property
    def cast_type(self) -> Type | None:
        typed = find_type(self.tokens, _index_of_to(self.tokens))
        return typed.type if typed else None

    @cached_property
    def call(self) -> Call | None:
        return read_call(self.tokens, 0) if self.opcode in ("call", "invoke") else None

    @property
    def arguments(self) -> list[Operand]:
        """Those of a call. Any other instruction has none."""
        return self.call.arguments if self.call else []

    @property
    def callee(self) -> str:
        return canonical(self.call.callee.text) if self.call else ""


@fact
def instructions(function: Entity) -> list[Instruction]:
    found = []
    block = ""
    end = len(function.text) - function.text.endswith("}")
    start = function.body_start + 1 if function.body_start else end
    for match in _STATEMENT.finditer(function.text, start, end):
        if label := match["label"]:
            block = canonical("%" + label)
        elif match["text"]:
            found.append(Instruction(match, block))
    return found


@fact
def direct_calls(function: Entity) -> dict[str, list[Instruction]]:
    """The calls in a function, by the name of the function called."""
    calls: dict[str, list[Instruction]] = {}
    for instruction in instructions(function):
        if instruction.opcode in ("call", "invoke") and instruction.callee.startswith("@"):
            calls.setdefault(instruction.callee, []).append(instruction)
    return calls


def instruction_at(function: Entity, offset: int) -> Instruction | None:
    listed = instructions(function)
    index = bisect_right(listed, offset, key=lambda instruction: instruction.start) - 1
    return listed[index] if index >= 0 and offset <= listed[index].span.end else None


def instructions_with(function: Entity, pattern: str) -> Iterator[Instruction]:
    """The instructions whose text matches. It costs only a search when there are none."""
    last = None
    for match in re.compile(pattern).finditer(function.text, function.body_start):
        instruction = instruction_at(function, match.start())
        if instruction and instruction is not last:
            last = instruction
            yield instruction


def read_operand(tokens: list[Token]) -> Operand | None:
    if (typed := find_type(tokens)) is None:
        return None
    index = typed.end
    while index < len(tokens):
        text = tokens[index].text
        if text[0] in "%@":
            return Operand(typed.type, [tokens[index]], tokens)
        if text in _CONSTANT_EXPRESSIONS or text in ("[", "{", "<"):
            opening = next(
                (i for i in range(index, len(tokens)) if tokens[i].text in OPENERS), index
            )
            return Operand(typed.type, tokens[index : closing_index(tokens, opening) + 1], tokens)
        # Parentheses here belong to an attribute, such as `byval(%T)`.
        index = closing_index(tokens, index) + 1 if text == "(" else index + 1
    return Operand(typed.type, tokens[max(typed.end, len(tokens) - 1) :], tokens)


def read_call(tokens: Sequence[Token], index: int) -> Call | None:
    """The call whose text goes on at `index`, after the opcode."""
    stated = find_type(tokens, index)
    if stated is None or stated.end >= len(tokens):
        return None
    callee = tokens[stated.end]
    opening = stated.end + 1
    assembly = None
    if callee.text == "asm":
        while text_at(tokens, opening).isalpha():
            opening += 1
        if text_at(tokens, opening + 3) != "(":
            return None
        assembly, opening = tokens[opening], opening + 3  # Past the constraints.
    elif callee.text in CASTS:
        opening = closing_index(tokens, opening) + 1
    if text_at(tokens, opening) != "(":
        return None
    arguments = [each for part in bracketed(tokens, opening) if (each := read_operand(part))]
    return Call(stated, callee, assembly, arguments, closing_index(tokens, opening))


def _index_of_to(tokens: list[Token]) -> int:
    return next((i for i in reversed(range(len(tokens))) if tokens[i].text == "to"), len(tokens))
