"""What could come next in half-typed PTX, judged from the statement so far."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from ptxbuild.core.base.edits import Span
from ptxbuild.core.editing.answers import Completion, Completions, Role
from ptxbuild.core.editing.buffer import line_start
from ptxbuild.core.editing.markdown import shortened
from ptxbuild.core.editing.matching import ends_line, ends_statement, first_completions, matching
from ptxbuild.core.ptx.header import read_header
from ptxbuild.core.ptx.outline import Declaration, PtxOutline
from ptxbuild.core.reference.ptx_forms import INSTRUCTIONS, declared_type_needs
from ptxbuild.core.reference.ptx_needs import Platform, needs_of
from ptxbuild.core.reference.ptx_offers import has_instruction, next_modifiers
from ptxbuild.core.reference.ptx_words import find_word, word_names
from ptxbuild.core.targets.nvptx import ARCHITECTURES

_ROLES = {
    ".entry": Role.KERNEL,
    ".func": Role.FUNCTION,
    ".reg": Role.VALUE,
    ".param": Role.PARAMETER,
    ".const": Role.CONSTANT,
    "label": Role.LABEL,
}

_WORD_BACKWARDS = re.compile(r"(?:[\w$.]|::)*%?")
_BEFORE_OPCODE = re.compile(r"[\s{}]*(?:[\w$%]+:\s*)?(?:@!?[\w$%]+\s+)?")
_TYPES = ".b8 .b16 .b32 .b64 .b128 .u8 .u16 .u32 .u64 .s8 .s16 .s32 .s64 .f16 .f32 .f64 .pred"
_MOST_REGISTERS = 10_000  # Of one declaration.
_MOST_NAMES = 100_000


def role_of(declaration: Declaration) -> Role:
    return _ROLES.get(declaration.kind, Role.GLOBAL)


def completions(text: str, outline: PtxOutline, offset: int) -> Completions | None:
    start = max(line_start(text, offset), offset - 500)
    line = text[start:offset]
    if line != outline.code[start:offset]:  # A comment or a string has begun.
        return None
    typed = "".join(_WORD_BACKWARDS.findall(line[::-1])[:1])[::-1]
    if not typed and ends_statement(text, offset):
        return None
    before = line[: len(line) - len(typed)]
    function = outline.function_at(offset)
    is_in_body = function and function.body_start is not None and function.body_start < offset
    platform = _platform(outline)

    items: Iterable[Completion]
    if typed[:1].isdigit() or (typed[:1] not in "." and not is_in_body):
        return None  # A number, or a name that is being made up.
    if typed.startswith(".") or not is_in_body:
        items = (Completion(word, Role.KEYWORD) for word in matching(typed, _directives(platform)))
    elif _BEFORE_OPCODE.fullmatch(before.rpartition(";")[2]):
        items = _opcodes(typed, platform)
    else:
        items = _operands(outline, offset, typed, before)
    found = first_completions(Span(offset - len(typed), offset), items)
    is_complete = any(each.text == typed for each in found.items)
    return None if is_complete and ends_line(text, offset) else found


def _platform(outline: PtxOutline) -> Platform:
    header = read_header(outline.code)
    return Platform(header.arch if header.arch in ARCHITECTURES else None, header.version or None)


def _directives(platform: Platform) -> Iterator[str]:
    for word in _TYPES.split():
        if (needs := declared_type_needs(word[1:])) and needs.is_met_by(platform):
            yield word
    yield from (name for name, _ in _words(".", platform))


def _opcodes(typed: str, platform: Platform) -> Iterator[Completion]:
    """The modifiers that can follow those already written, then whole names."""
    written, dot, _ = typed.rpartition(".")
    modifiers = next_modifiers(written, platform) if dot else {}
    meanings = {f"{written}.{modifier}": meaning for modifier, meaning in modifiers.items()}
    for opcode in matching(typed, meanings):
        yield Completion(opcode, Role.KEYWORD, shortened(meanings[opcode], 80))
    for name in matching(typed, INSTRUCTIONS.names()):
        fits = name.startswith(written + dot or typed[:1]) and name not in meanings
        if fits and has_instruction(name, platform):
            yield Completion(name, Role.KEYWORD)


def _operands(outline: PtxOutline, offset: int, typed: str, before: str) -> Iterator[Completion]:
    wants_label = re.search(r"\bbra(?:\.uni)?\s+$", before) is not None
    declared = [*outline.visible_at(offset), *outline.globals.values()]
    fitting = (each for each in declared if (each.kind == "label") == wants_label)
    by_name = dict(islice(((name, each) for each in fitting for name in _names(each)), _MOST_NAMES))
    for name in matching(typed, by_name):
        detail = " ".join(outline.code[slice(*by_name[name].span)][:200].partition("(")[0].split())
        yield Completion(name, role_of(by_name[name]), shortened(detail, 80))
    if not wants_label:
        registers = _special_registers(_platform(outline))
        yield from (Completion(name, Role.INTRINSIC) for name in matching(typed, registers))


def _names(declaration: Declaration) -> Iterable[str]:
    if declaration.registers is None:
        return [declaration.name]
    return (f"{declaration.name}{n}" for n in range(min(declaration.registers, _MOST_REGISTERS)))


def _special_registers(platform: Platform) -> Iterator[str]:
    for name, table in _words("%", platform):
        yield from (f"{name}.{axis}" for axis in "xyz") if table.get("axes") else [name]


def _words(sigil: str, platform: Platform) -> Iterator[tuple[str, dict[str, Any]]]:
    for name in word_names():
        if name[0] == sigil and (table := find_word(name)) and needs_of(table).is_met_by(platform):
            yield name, table
