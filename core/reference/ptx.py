"""Entries for PTX: instructions decoded modifier by modifier, directives, spaces and registers."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ptxbuild.core.reference.entry import Entry, manual_link
from ptxbuild.core.reference.glossary import meaning_of
from ptxbuild.core.reference.ptx_forms import (
    INSTRUCTIONS,
    Operand,
    Variant,
    declared_type_needs,
    find_variant,
    forms_of,
    readings,
    variants,
)
from ptxbuild.core.reference.ptx_needs import least, needs_of
from ptxbuild.core.reference.ptx_syntax import operand_syntax, syntax
from ptxbuild.core.reference.ptx_words import find_word, word_names
from ptxbuild.core.reference.tables import Tables
from ptxbuild.core.targets.nvptx import ARCHITECTURES, NEWEST_PTX, format_version

GLOSSARY = Tables("ptx", "glossary.toml")
_MOST_MODIFIERS = 20  # No form has this many slots.
_OPERAND_KINDS = {"number": "a constant", "address": "", "label": "", "": ""}  # Others are types.


def lookup(name: str) -> Entry | None:
    """The page for an opcode with any of its modifiers, a `.directive`, `.type` or `%register`."""
    return _word_entry(name) or _type_entry(name) or _instruction_entry(name)


def names() -> list[str]:
    return [*INSTRUCTIONS.names(), *word_names()]


def modifier_meaning(modifier: str, table: Mapping[str, Any]) -> str | None:
    """What `modifier` means on the instruction that `table` describes."""
    return meaning_of(modifier, table.get("means", {}), GLOSSARY.get("modifiers"))


def operand_meanings(operand: Operand) -> Iterator[tuple[str, str]]:
    """Each name in an operand, such as both of `d|p`, and what it means."""
    glossary = GLOSSARY.get("operands")
    for name in filter(glossary.__contains__, re.findall(r"\w+", operand.text)):
        kind, meaning = glossary[name]
        kind = _OPERAND_KINDS.get(kind, f"`{kind}`")
        yield name, f"{meaning} ({kind})" if kind else meaning


def _word_entry(name: str) -> Entry | None:
    register, dot, axis = name.partition(".") if name.startswith("%") else (name, "", "")
    table = find_word(register)
    if table is None or (dot and not (table.get("axes") and axis in ("x", "y", "z"))):
        return None
    parts: tuple[tuple[str, str], ...] = ()
    signature = table.get("syntax") or f"mov.{table['type']} d, {name};"
    if table.get("axes"):
        signature = f"mov.{table['type']} d, {register}.{axis or 'x'};"
        parts = tuple((f".{each}", f"along {each}") for each in axis or "xyz")
    facts = (("Needs", needs_of(table).describe()),)
    return Entry(name, table["does"], signature, "ptx", parts, facts, manual_link(table["manual"]))


def _type_entry(name: str) -> Entry | None:
    """The page for a type or vector size. No other modifier has a meaning by itself."""
    if not name.startswith(".") or declared_type_needs(name[1:]) is None:
        return None
    summary = f"In a declaration or an instruction: {modifier_meaning(name[1:], {})}."
    return Entry(name, summary, language="ptx", link=manual_link("fundamental-types"))


def _instruction_entry(opcode: str) -> Entry | None:
    best = find_variant(opcode)
    if best is None or all(map(_lacks_only_passed_slots, variants(opcode))):
        return _invalid_entry(opcode)
    if best.missing:
        # Until the modifiers settle on one form, show each that could be meant.
        candidates = _candidates(opcode) or [best]
        shown = [piece for each in candidates for piece in each.by_operands()]
        signature, facts = syntax(candidates), _incomplete_facts(candidates)
    else:
        shown = [best]
        signature, facts = f"{opcode}{operand_syntax(best)};", [("Needs", _needs(best))]
    if not shown[0].is_listed:
        facts.append(("Caution", shown[0].table["caution"]))
    parts = [part for read in (_modifier_parts, _operand_parts) for v in shown for part in read(v)]
    link = manual_link(best.table["manual"])
    return Entry(
        opcode, _summary(shown), signature, "ptx", tuple(dict.fromkeys(parts)), tuple(facts), link
    )


def _lacks_only_passed_slots(variant: Variant) -> bool:
    """Whether it is past completing: `fma.rn.sat.bf16` is no start of `fma.rn.sat.f32.bf16`."""
    missing = variant.missing
    return bool(variant.filled and missing) and not any(map(variant.is_open, missing))


def _invalid_entry(opcode: str) -> Entry | None:
    """The page for an opcode with modifiers that all exist, but do not go together."""
    name, modifiers = next(readings(opcode), ("", []))
    if not name or len(modifiers) > _MOST_MODIFIERS:
        return None
    tables = INSTRUCTIONS.get(name)
    if not all(any(modifier_meaning(word, table) for table in tables) for word in modifiers):
        return None
    shortened = ([name, *modifiers[:at], *modifiers[at + 1 :]] for at in range(len(modifiers)))
    near = [variant for words in shortened for variant in _candidates(".".join(words))]
    near = near or [variant for variant in forms_of(name) if variant.is_listed]
    verdict = (
        f"No form of `{name}` in PTX {format_version(NEWEST_PTX)} is written this way, on any"
        f" architecture. These are the nearest:\n```ptx\n{syntax(near)}\n```"
    )
    link = manual_link(near[0].table["manual"])
    return Entry(opcode, _summary(near), language="ptx", facts=(("Invalid", verdict),), link=link)


def _candidates(opcode: str) -> list[Variant]:
    best = find_variant(opcode)
    return [each for each in variants(opcode) if best and each.name == best.name and each.is_listed]


def _summary(shown: list[Variant]) -> str:
    return "\n\n".join(dict.fromkeys(variant.table["does"] for variant in shown))


def _incomplete_facts(candidates: list[Variant]) -> list[tuple[str, str]]:
    needs = least(piece.needs() for each in candidates for piece in each.by_needs())
    remark = ("Incomplete", "It is no instruction until the rest of a form above is filled in.")
    return [remark] * bool(candidates[0].filled) + [("Needs at least", needs.describe())]


def _needs(variant: Variant) -> str:
    """Its needs in words, with each architecture that got it in a later version than the rest."""
    general = variant.needs()
    clauses = [general.describe()]
    for arch in dict.fromkeys(re.findall(r"sm_\w+", " ".join(variant.table.get("when", ())))):
        if (version := variant.needs({arch}).version) > max(general.version, ARCHITECTURES[arch]):
            clauses.append(f"PTX {format_version(version)} on {arch}")
    return "; ".join(clauses)


def _modifier_parts(variant: Variant) -> Iterator[tuple[str, str]]:
    name_words = [(word, "") for word in variant.name.split(".")[1:]]
    written = [(variant.form[at].choices[0], variant.form[at].role) for at in variant.filled]
    for modifier, role in name_words + written:
        if meaning := modifier_meaning(modifier, variant.table):
            subject = f"`{role}`" if len(role) == 1 else role
            yield f".{modifier}", f"{subject}: {meaning}" if role else meaning


def _operand_parts(variant: Variant) -> Iterator[tuple[str, str]]:
    return (part for operand in variant.operands() for part in operand_meanings(operand))
