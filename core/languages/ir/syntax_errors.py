"""Words what LLVM's parser refuses, with a way out where one is known."""

import re
import unicodedata
from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Diagnostic, Fix
from ptxbuild.core.base.edits import Edit, Span
from ptxbuild.core.base.suggestions import did_you_mean
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.instructions import OPCODES, Instruction, instruction_at, instructions
from ptxbuild.core.ir.module import Module
from ptxbuild.core.ir.tokens import NAME, tokenize
from ptxbuild.core.languages.ir.intrinsic_names import unknown_intrinsic
from ptxbuild.core.languages.ir.operands import instruction_form, true_signature, wrong_count
from ptxbuild.core.languages.ir.parsing import NO_OPCODE, Mistake

# As pasting from a web page or a terminal leaves them, in the word that LLVM points at.
_STRAY_CHARACTER = re.compile(r"[-\w%@$.]*?([^\t\n -~])")
# What LLVM says of a missing comma, and of one operand too many.
_WRONG_OPERANDS = ("expected ','", "expected comma", "expected metadata")


def syntax_error(module: Module, mistake: Mistake) -> Diagnostic:
    entity, offset, message, _ = mistake
    text = module.outline.text
    offset = min(offset, max(len(text.rstrip()) - 1, 0))  # The end of the file has no line to show.
    line_end = text.find("\n", offset)
    tokens = tokenize(text, offset, line_end if line_end >= 0 else None)[:1]
    span = module.rewrite.original_span(tokens[0].span if tokens else Span(offset, offset))
    word = tokens[0].text if tokens else ""
    instruction = instruction_at(entity, offset - module.outline.start(entity)) if entity else None
    if mistake.is_unfinished:
        return Diagnostic("syntax-error", _unfinished(message, word, instruction), span)
    if cast := _bitcast_between_spaces(module, offset, message):
        return cast
    if unknown := re.match(r"unknown intrinsic '(.*)'", message):
        return unknown_intrinsic(unknown[1], span)
    if stray := _STRAY_CHARACTER.match(text, offset):
        span = module.rewrite.original_span(Span(*stray.span(1)))
        name = unicodedata.name(stray[1], "a control code, or not UTF-8").lower()
        message = f"U+{ord(stray[1]):04X} ({name}) may stand only in quotes and comments"
    elif message.startswith("use of undefined") and word[:1] in ("%", "@"):
        message += did_you_mean(word, _names_like(word, module, entity))
    elif message == NO_OPCODE and text.startswith(("}", f"{word}:"), offset):
        message = "the block before this has no terminator, such as `br` or `ret`"
    elif message == "invalid intrinsic signature":
        miscount = instruction and wrong_count(instruction)
        message = miscount or message + true_signature(word)
    elif message == NO_OPCODE and word.isalnum():
        message += did_you_mean(word, OPCODES)
    elif message == "floating point constant invalid for type":
        message += "; a literal must be exact in its type, so write its bits in hexadecimal"
    elif instruction and message.startswith(_WRONG_OPERANDS):
        message += instruction_form(instruction.opcode)
    return Diagnostic("syntax-error", message, span)


def _unfinished(message: str, last_word: str, instruction: Instruction | None) -> str:
    if last_word == "=":
        return "this line is unfinished: nothing follows `=`"
    form = instruction_form(instruction.opcode) if instruction and "'='" not in message else ""
    return f"this line is unfinished: {message}{form}"


def _bitcast_between_spaces(module: Module, offset: int, message: str) -> Diagnostic | None:
    text = module.outline.text
    start = text.rfind("bitcast", text.rfind("\n", 0, offset) + 1, offset + len("bitcast"))
    if start < 0 or not re.fullmatch(
        "invalid cast opcode for cast from 'ptr.*' to 'ptr.*'", message
    ):
        return None
    span = module.rewrite.original_span(Span(start, start + len("bitcast")))
    fix = Fix("Use `addrspacecast`", (Edit(*span, "addrspacecast"),))
    advice = "`bitcast` cannot change a pointer's address space; use `addrspacecast`"
    return Diagnostic("syntax-error", advice, span, fixes=(fix,))


def _names_like(word: str, module: Module, entity: Entity | None) -> Iterator[str]:
    if word[1:].isdigit():
        return
    yield from (name for name in module.outline.by_name if name[0] == word[0])
    if word[0] == "%" and entity and entity.kind is Kind.DEFINITION:
        yield from re.findall(f"%{NAME}", entity.head)
        for instruction in instructions(entity):
            yield from filter(None, (instruction.result, instruction.block))
