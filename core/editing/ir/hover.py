"""Decides what the cursor is on, and joins the reference's words to this file's facts."""

import re

from ptxbuild.core.base.edits import Span
from ptxbuild.core.editing.answers import Hover, Need, Products
from ptxbuild.core.editing.buffer import line_end, line_start
from ptxbuild.core.editing.ignoring import IGNORED_RULES
from ptxbuild.core.editing.ir.descriptions import (
    describe_global,
    describe_instruction,
    describe_local,
)
from ptxbuild.core.editing.ir.names import referent_at
from ptxbuild.core.editing.markdown import sections
from ptxbuild.core.editing.ptx.hover import explain_word
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.instructions import Instruction, instruction_at
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.tokens import Token, tokenize
from ptxbuild.core.reference import ir
from ptxbuild.core.rules.catalog import explain_rule

_WITH_ARGUMENT = re.compile(r'(?:addrspace|syncscope)\s*\(\s*(?:\d+|"[^"]*")\s*\)')
_REACH = 2000  # A line may hold megabytes of data.


def hover(outline: Outline, offset: int, products: Products) -> Hover | None:
    entity = outline.entity_at(offset)
    instruction, code = None, ""
    if entity and entity.kind is Kind.DEFINITION:
        start = outline.start(entity)
        if instruction := instruction_at(entity, offset - start):
            code = describe_instruction(outline, entity, instruction, products)

    if found := referent_at(outline, offset):
        referent, span = found
        if referent.function is None:
            is_callee = instruction and instruction.callee == referent.name
            call = code if is_callee else ""
            return _hover(describe_global(outline, referent.name, products, call), span)
        local = referent.local
        return local and _hover(describe_local(outline, referent.function, local, products), span)

    if entity and instruction and (word := _in_assembly(outline, entity, instruction, offset)):
        return _hover(sections(word.markdown, code), word.span)
    text = outline.text
    line = Span(line_start(text, offset), min(line_end(text, offset), offset + _REACH))
    if offset - line.start > _REACH:
        return None
    if (token := _word_at(text, line, offset)) is None:
        return _rule_hover(text, line, offset)
    vendor = products.target.vendor if products.target else None
    keyword = "".join(token.text.split())
    entry = ir.lookup(keyword, vendor) if _may_be_keyword(token, entity) else None
    return _hover(sections(entry and entry.markdown(), code), token.span)


def needs(outline: Outline, offset: int) -> Need:
    found = referent_at(outline, offset)
    entity = found and outline.by_name.get(found[0].name)
    return Need.CODE | (Need.ARTIFACT if entity and entity.kind is Kind.VARIABLE else Need.NOTHING)


def _hover(markdown: str, span: Span) -> Hover | None:
    return Hover(markdown, span) if markdown else None


def _word_at(text: str, line: Span, offset: int) -> Token | None:
    """The word under the cursor. `addrspace(3)` counts as one."""
    for match in _WITH_ARGUMENT.finditer(text, *line):
        if match.start() <= offset < match.end() and ";" not in text[line.start : offset]:
            return Token(match[0], match.start())
    return next((each for each in tokenize(text, *line) if each.start <= offset < each.end), None)


def _may_be_keyword(token: Token, entity: Entity | None) -> bool:
    """Whether to look the word up. Annotations' keys mean something else outside metadata."""
    if token.text in ("align", "kernel"):
        return False
    is_string = token.text.startswith('"')
    return not is_string or (entity is not None and entity.kind is not Kind.VARIABLE)


def _in_assembly(
    outline: Outline, function: Entity, instruction: Instruction, offset: int
) -> Hover | None:
    string = instruction.call and instruction.call.assembly
    start = outline.start(function) + string.start + 1 if string else 0
    if not string or not start <= offset < start + len(string.text) - 2:
        return None
    # Blanks in place of escapes keep each word where it is.
    assembly = re.sub(r"\\[0-9A-Fa-f]{2}", "\n  ", string.text[1:-1])
    return explain_word(assembly, offset, start)


def _rule_hover(text: str, line: Span, offset: int) -> Hover | None:
    if listed := IGNORED_RULES.search(text, *line):
        for name in re.compile(r"[\w-]+").finditer(text, *listed.span(1)):
            if name.start() <= offset < name.end():
                return _hover(explain_rule(name[0]) or "", Span(*name.span()))
    return None
