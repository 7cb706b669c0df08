"""The parameters, values and blocks of one function. Offsets count from the function's start."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.facts import fact
from ptxbuild.core.editing.answers import Role
from ptxbuild.core.ir.control_flow import ControlFlow
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.instructions import TERMINATORS, Instruction, instructions
from ptxbuild.core.ir.symbols import Parameter, signature
from ptxbuild.core.ir.tokens import COMMENT, NAME, canonical

_LABEL = re.compile(rf"{COMMENT}|({NAME}):")
_RESULT = re.compile(f"%{NAME}")


class Local(NamedTuple):
    """A parameter, a value or a label."""

    name: str
    role: Role
    span: Span  # Of its name. Where LLVM numbers it silently, the place where a name would go.
    origin: Parameter | Instruction | None = None

    @property
    def is_implicit(self) -> bool:
        return self.span.start == self.span.end


class BasicBlock(NamedTuple):
    label: Local
    instructions: list[Instruction]

    @property
    def span(self) -> Span:
        end = self.instructions[-1].span.end if self.instructions else self.label.span.end + 1
        return Span(self.label.span.start, end)


class Scope:
    def __init__(self, function: Entity) -> None:
        self.locals: dict[str, Local] = {}
        self.declared: list[Local] = []  # In order, with those whose name was taken.
        self.blocks: list[BasicBlock] = []
        self._next_number = 0
        header = signature(function)
        for parameter in header.parameters if header else ():
            last = parameter.tokens[-1]
            if last.text != "...":
                span = last.span if parameter.name else Span(last.end, last.end)
                self._add(parameter.name, Role.PARAMETER, span, parameter)
        if function.body_start:
            self._read_body(function)

    def _read_body(self, function: Entity) -> None:
        position, is_block_over = function.body_start + 1, True
        for each in instructions(function):
            has_label = self._read_labels(function, position, each.start)
            if not has_label and is_block_over:
                label = self._add("", Role.LABEL, Span(each.start, each.start))
                self.blocks.append(BasicBlock(label, []))
            self.blocks[-1].instructions.append(each)
            if name := each.result and _RESULT.match(function.text, each.start):
                self._add(name[0], Role.VALUE, Span(*name.span()), each)
            position, is_block_over = each.span.end, each.opcode in TERMINATORS
        self._read_labels(function, position, len(function.text))

    def _read_labels(self, function: Entity, start: int, end: int) -> bool:
        count = len(self.blocks)
        if function.text.find(":", start, end) >= 0:
            for match in _LABEL.finditer(function.text, start, end):
                if match[1]:
                    label = self._add("%" + match[1], Role.LABEL, Span(*match.span(1)))
                    self.blocks.append(BasicBlock(label, []))
        return len(self.blocks) > count

    def _add(
        self, written: str, role: Role, span: Span, origin: Parameter | Instruction | None = None
    ) -> Local:
        name = canonical(written) or f"%{self._next_number}"
        if name[1:].isdecimal() and len(name) < 12:
            self._next_number = int(name[1:]) + 1
        local = Local(name, role, span, origin)
        self.locals.setdefault(name, local)
        self.declared.append(local)
        return local


scope = fact(Scope)
_control_flow = fact(ControlFlow)


def labelled_blocks(entity: Entity) -> list[BasicBlock]:
    """The blocks whose labels are written out. Only a function has any."""
    blocks = scope(entity).blocks if entity.kind is Kind.DEFINITION else ()
    return [block for block in blocks if not block.label.is_implicit]


def usable_at(function: Entity, offset: int) -> Iterator[Local]:
    """The values that every path to `offset` has computed, the nearest first."""
    known, flow = scope(function), _control_flow(function)
    own = [""] + [
        label.name for label, _ in labelled_blocks(function) if label.span.start <= offset
    ]
    blocks = own[-1:]
    while blocks[-1] in flow.dominators:
        blocks.append(flow.dominators[blocks[-1]])
    # Until a branch leads to a new block, all those above it stand in.
    for name in blocks if len(blocks) > 1 else reversed(own):
        for each in reversed(flow.blocks.get(name, [])):
            if each.result in known.locals and (name != own[-1] or each.span.end < offset):
                yield known.locals[each.result]
    yield from (each for each in known.locals.values() if each.role is Role.PARAMETER)
