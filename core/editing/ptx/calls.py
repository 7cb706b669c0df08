"""The operands of the PTX instruction that is being written, or the parameters of its callee."""

import re

from ptxbuild.core.base.edits import Span
from ptxbuild.core.editing.answers import CallHelp
from ptxbuild.core.ptx.outline import PtxOutline
from ptxbuild.core.ptx.statements import Statement, statements
from ptxbuild.core.ptx.tokens import Kind
from ptxbuild.core.reference.ptx import operand_meanings
from ptxbuild.core.reference.ptx_forms import find_variant
from ptxbuild.core.reference.ptx_syntax import operand_syntax

_REACH = 4000  # The most of a statement that is read.
_PARAMETERS = re.compile(r"\s*\(([^()]*)\)")


def call_help(outline: PtxOutline, offset: int) -> CallHelp | None:
    function = outline.function_at(offset)
    if function is None or function.body_start is None or offset <= function.body_start:
        return None
    written = outline.code[max(function.body_start, offset - _REACH) : offset].rpartition(";")[2]
    last = [*statements(written)][-1:]
    if not last or last[0].head.kind is not Kind.WORD:
        return None
    statement = last[0]
    if not statement.rest and not written[-1].isspace():
        return None  # The opcode itself is not done.
    return _callee_help(outline, statement) or _operand_help(statement)


def _operand_help(statement: Statement) -> CallHelp | None:
    opcode = statement.head.text
    if (variant := find_variant(opcode)) is None or not variant.operands():
        return None
    label, end = opcode + operand_syntax(variant), len(opcode)
    parameters = []
    for operand in variant.operands():
        start = label.index(operand.text, end)
        end = start + len(operand.text)
        meanings = (f"`{name}`: {meaning}" for name, meaning in operand_meanings(operand))
        parameters.append((Span(start, end), "\n\n".join(meanings)))
    return CallHelp(label, parameters, max(len(statement.operands()) - 1, 0), variant.table["does"])


def _callee_help(outline: PtxOutline, statement: Statement) -> CallHelp | None:
    """The callee's header, once the parenthesis of its arguments is open."""
    operands = statement.operands()
    if statement.head.text.partition(".")[0] != "call" or len(operands) < 2:
        return None
    named, arguments = ([token.text for token in each] for each in operands[-2:])
    callee = outline.globals.get("".join(named))
    listed = callee and _PARAMETERS.match(outline.code, callee.name_span.end)
    if not callee or not listed or arguments[:1] != ["("] or ")" in arguments:
        return None
    parameters = [" ".join(each.split()) for each in listed[1].split(",") if each.strip()]
    return CallHelp.of(f"{callee.name}(", [(p, "") for p in parameters], arguments.count(","))
