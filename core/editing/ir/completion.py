"""What could come next in half-typed IR, judged from the line so far."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice

from ptxbuild.core.base.edits import Edit, Span
from ptxbuild.core.editing.answers import Completion, Completions, Role
from ptxbuild.core.editing.buffer import line_end, line_start
from ptxbuild.core.editing.ir.intrinsic_offers import aliases, offers
from ptxbuild.core.editing.ir.names import role_of
from ptxbuild.core.editing.ir.scope import Local, scope, usable_at
from ptxbuild.core.editing.ir.structure import type_text
from ptxbuild.core.editing.markdown import shortened
from ptxbuild.core.editing.matching import (
    Closeness,
    closeness,
    ends_line,
    ends_statement,
    first_completions,
    matching,
)
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.instructions import OPCODES, Instruction
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.symbols import Parameter
from ptxbuild.core.ir.tokens import COMMENT, NAME, STRING, tokenize
from ptxbuild.core.ir.types import Type, find_type
from ptxbuild.core.reference.ir import KEYWORDS, lookup
from ptxbuild.core.targets import amdgpu, nvptx, nvvm_annotations
from ptxbuild.core.targets.target import Target, Vendor

_NOT_IN_WORD = re.compile(r"[^-\w$.]")
_STRING_OR_COMMENT = re.compile(f"{STRING}|{COMMENT}")
_BEFORE_OPCODE = re.compile(rf"\s*(?:{NAME}:\s*)?(?:%{NAME}\s*=\s*)?(?:(?:must|no)?tail\s+)?")
_NUMBER = re.compile(r"[#!]?-?[0-9].*")
_CALL = re.compile(r"\b(?:call|invoke)\s([^@%]*(?:%[^@%\s]+\s*)?)$")
_LONGEST_LINE = 20_000
_MOST_RANKED = 150  # Of the intrinsics that fit a name.

_TYPES = "i32 i64 ptr float double half bfloat i1 i8 i16 i128 void"
_TOP_LEVEL = ("define", "declare", "attributes", "target triple", "target datalayout")
_TRIPLES = (nvptx.DEFAULT_TRIPLE, amdgpu.KERNEL_TRIPLE, "nvptx-nvidia-cuda")
_OPERAND_WORDS = """
    addrspace align label to true false null poison undef zeroinitializer asm sideeffect
    nuw nsw exact disjoint nneg inbounds volatile atomic syncscope
    unordered monotonic acquire release acq_rel seq_cst
    fast nnan ninf nsz arcp contract afn reassoc
"""
_HEADER_WORDS = """
    addrspace align global constant type internal private external weak linkonce_odr dso_local
    unnamed_addr poison undef zeroinitializer noalias noundef readonly writeonly byval
    convergent nounwind noinline alwaysinline
"""
_KERNEL_WORDS = {Vendor.NVIDIA: ["ptx_kernel", "ptx_device"], Vendor.AMD: ["amdgpu_kernel"]}
_AFTER_OPCODE = {
    "icmp": "eq ne slt sle sgt sge ult ule ugt uge",
    "fcmp": "oeq one olt ole ogt oge ord ueq une ult ule ugt uge uno",
    "atomicrmw": "add sub xchg and or xor min max umin umax fadd fsub fmin fmax uinc_wrap",
}


def completions(outline: Outline, offset: int, target: Target | None) -> Completions | None:
    text = outline.text
    start = line_start(text, offset)
    if offset - start > _LONGEST_LINE or ends_statement(text, offset):
        return None
    line = text[start:offset]
    word_start = offset - len(_NOT_IN_WORD.split(line)[-1])
    word_start -= word_start > start and text[word_start - 1] in "%@#!"
    typed, before = text[word_start:offset], text[start:word_start]
    entity = outline.entity_at(offset)

    items: Iterable[Completion]
    if (opened := _open_string_or_comment(line)) is not None:
        items = _plain(typed, _keys(opened, before, entity, target), Role.ANNOTATION)
    elif not typed and line.endswith('"'):
        return None  # The quote that brings the keys of a string has closed one.
    elif typed.startswith("@"):
        items = _symbols(outline, typed, before, offset, target)
    elif typed.startswith("#"):
        items = _entities(typed, outline.all(Kind.ATTRIBUTES))
    elif typed.startswith("!"):
        items = _metadata(outline, typed, before, target)
    elif re.search(r"addrspace\(\s*$", before):
        items = _spaces(typed, target)
    elif entity and _is_in_body(entity, offset - outline.start(entity)):
        items = _in_body(outline, entity, typed, before, offset)
    else:
        items = _outside_bodies(outline, typed, before, target)
    found = first_completions(Span(word_start, offset), items)
    if typed and opened is None and ends_line(text, offset) and not _must_go_on(before):
        found = found._replace(items=_safe_before_enter(typed, found.items, entity))
    return found._replace(is_ranked=typed.startswith("@"))


def _must_go_on(before: str) -> bool:
    """Whether the line cannot end with the word that follows."""
    return _names_function(before) or before.rstrip().endswith("(")


def _safe_before_enter(
    typed: str, items: Sequence[Completion], entity: Entity | None
) -> list[Completion]:
    """The offers, unless the word may be meant as it stands. Enter would accept one of them."""
    is_local = entity and entity.body_start and typed in scope(entity).locals
    is_offered = any(each.text == typed for each in items)
    if is_local or is_offered or _NUMBER.fullmatch(typed) or typed in KEYWORDS.names():
        return []
    # A label or symbol may be defined further down, as `%loop` is after `%loop.body`.
    begun = re.compile(rf"{re.escape(typed)}(?:(?<=[%@._])|[A-Za-z])")
    may_be_new = (Role.LABEL, Role.GLOBAL, Role.CONSTANT, Role.FUNCTION, Role.INTRINSIC)
    return [each for each in items if each.role not in may_be_new or begun.match(each.text)]


def _open_string_or_comment(line: str) -> str | None:
    """The string or comment that the line ends in, if any."""
    last = "".join(_STRING_OR_COMMENT.findall(line)[-1:])
    is_closed = len(last) > 1 and last.endswith('"' if last[0] == '"' else "*/")
    return last if last and line.endswith(last) and not is_closed else None


def _is_in_body(entity: Entity, place: int) -> bool:
    return 0 < entity.body_start < place and (place < len(entity.text) or entity.is_unclosed)


def _plain(typed: str, words: Iterable[str], role: Role) -> Iterator[Completion]:
    return (Completion(word, role) for word in matching(typed, words))


def _entities(typed: str, entities: Iterable[Entity]) -> Iterator[Completion]:
    by_name = {entity.name: entity for entity in entities if entity.name}
    for entity in map(by_name.__getitem__, matching(typed, by_name)):
        detail = type_text(entity) or shortened(entity.text[:200].partition("=")[2].strip(), 80)
        yield Completion(entity.name, role_of(entity), detail)


def _keys(opened: str, before: str, entity: Entity | None, target: Target | None) -> list[str]:
    """What a string can hold, if it is a triple, a scope, or an annotation's or attribute's key."""
    if re.fullmatch(r'\s*target\s+triple\s*=\s*"', before):
        return list(_TRIPLES)
    if not re.fullmatch(r'"[-\w.]*', opened) or entity is None or target is None:
        return []
    is_nvidia = target.vendor is Vendor.NVIDIA
    if before.endswith('!"'):
        return sorted(nvvm_annotations.KEYS) if is_nvidia else []
    if before.endswith('syncscope("'):
        scopes = (name for name in KEYWORDS.names() if name.startswith('syncscope("'))
        return [s.split('"')[1] for s in scopes if '""' not in s and lookup(s, target.vendor)]
    has_attributes = entity.kind in (Kind.ATTRIBUTES, Kind.DEFINITION, Kind.DECLARATION)
    if has_attributes and before.endswith(' "') and "asm " not in before:
        amd_keys = [name for name in KEYWORDS.names() if name.startswith("amdgpu-")]
        own = sorted(nvvm_annotations.ATTRIBUTES) if is_nvidia else amd_keys
        return [*own, "target-cpu", "target-features"]
    return []


def _names_function(before: str) -> bool:
    """Whether the `@` that follows is a callee's, or that of a declaration."""
    is_callee = _CALL.search(before) and before.count("(") == before.count(")")
    return bool(is_callee) or (before.lstrip().startswith("declare") and "@" not in before)


def _symbols(
    outline: Outline, typed: str, before: str, offset: int, target: Target | None
) -> list[Completion]:
    is_declaration = before.lstrip().startswith("declare")
    if not before.strip() or before.lstrip().startswith("define"):
        return []  # A new name is being made up.
    functions = outline.all(Kind.DEFINITION, Kind.DECLARATION, Kind.ALIAS)
    if not _names_function(before):
        return list(_entities(typed, [*outline.all(Kind.VARIABLE), *functions]))
    found = [] if is_declaration else list(_entities(typed, functions))
    own = {each.text for each in found}
    for name, line in islice(offers(typed, target), _MOST_RANKED):
        is_new = name not in outline.by_name
        if name not in own and (is_new or name == typed or not is_declaration):
            edit = _declaring(outline, line, offset) if is_new and not is_declaration else None
            found.append(Completion(name, Role.INTRINSIC, line.removeprefix("declare "), edit))
    stated = find_type(tokenize(call[1] if (call := _CALL.search(before)) else before))
    return sorted(found, key=partial(_rank, typed, stated and stated.type))


def _rank(typed: str, result: Type | None, item: Completion) -> tuple[int, bool, Closeness]:
    """Among the functions that fit the name well, those with the stated result come first."""
    fit = min(closeness(name, item.text) for name in (typed, *aliases(typed)))
    own = find_type(tokenize(item.detail.partition("@")[0].partition(" (")[0]))
    tier = (fit > Closeness.SAME) + (fit > Closeness.START_OF_PART)
    return tier, bool(result and own and str(result) != str(own.type)), fit


def _declaring(outline: Outline, line: str, offset: int) -> Edit:
    """The edit that adds a `declare` line: after the others, or else above the function."""
    if declared := outline.all(Kind.DECLARATION):
        end = line_end(outline.text, outline.span(declared[-1]).end)
        return Edit(end, end, f"\n{line}")
    entity = outline.entity_at(offset)
    start = line_start(outline.text, outline.start(entity) if entity else offset)
    # The comments directly above a function are about it.
    while start and outline.text[line_start(outline.text, start - 1) : start].startswith(";"):
        start = line_start(outline.text, start - 1)
    return Edit(start, start, f"{line}\n\n")


def _metadata(
    outline: Outline, typed: str, before: str, target: Target | None
) -> Iterator[Completion]:
    if before.strip():
        return _entities(typed, outline.all(Kind.METADATA))
    is_nvidia = target is not None and target.vendor is Vendor.NVIDIA
    return _plain(typed, ["!nvvm.annotations"] * is_nvidia + ["!llvm.module.flags"], Role.METADATA)


def _spaces(typed: str, target: Target | None) -> Iterator[Completion]:
    if target:
        for space in nvptx.Space if target.vendor is Vendor.NVIDIA else amdgpu.Space:
            if str(space.value).startswith(typed):
                yield Completion(str(space.value), Role.KEYWORD, space.name.lower())


def _in_body(
    outline: Outline, function: Entity, typed: str, before: str, offset: int
) -> Iterator[Completion]:
    known = scope(function).locals
    is_phi = re.search(r"=\s*phi\b", before)
    if re.search(r"\blabel\s+$", before) or (is_phi and re.search(r"\[[^\]]*,\s*$", before)):
        yield from _locals(typed, {n: each for n, each in known.items() if each.role is Role.LABEL})
        return
    if _BEFORE_OPCODE.fullmatch(before):
        yield from () if typed.startswith("%") else _plain(typed, sorted(OPCODES), Role.KEYWORD)
        return
    opcode = before.split()[-1] if before.strip() else ""
    yield from _plain(typed, _AFTER_OPCODE.get(opcode, "").split(), Role.KEYWORD)
    types = _types(outline, typed)
    if opcode in OPCODES:
        yield from types
    elif not typed or typed.startswith("%"):
        # A phi takes values from other blocks, wherever those stand.
        values = known.values() if is_phi else usable_at(function, offset - outline.start(function))
        yield from _locals(typed, {v.name: v for v in values if v.role is not Role.LABEL})
    yield from types
    yield from _plain(typed, _OPERAND_WORDS.split(), Role.KEYWORD)


def _locals(typed: str, by_name: Mapping[str, Local]) -> Iterator[Completion]:
    for local in map(by_name.__getitem__, matching(typed, by_name)):
        detail = ""
        if isinstance(local.origin, Instruction):
            detail = " ".join(local.origin.text[:200].partition("=")[2].split())
        elif isinstance(local.origin, Parameter):
            detail = str(local.origin.type)
        yield Completion(local.name, local.role, shortened(detail, 80))


def _types(outline: Outline, typed: str) -> Iterator[Completion]:
    yield from _plain(typed, _TYPES.split(), Role.TYPE)
    if not typed or typed.startswith("%"):
        yield from _entities(typed, outline.all(Kind.TYPE))


def _outside_bodies(
    outline: Outline, typed: str, before: str, target: Target | None
) -> Iterator[Completion]:
    if not before.strip():
        yield from _plain(typed, _TOP_LEVEL, Role.KEYWORD)
        return
    yield from _plain(typed, _KERNEL_WORDS[target.vendor] if target else (), Role.KEYWORD)
    yield from _types(outline, typed)
    yield from _plain(typed, _HEADER_WORDS.split(), Role.KEYWORD)
