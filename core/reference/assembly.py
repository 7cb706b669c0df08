"""The PTX version that inline assembly needs. LLVM copies the text without reading it."""

import re
from collections.abc import Iterator, Set
from functools import lru_cache
from itertools import pairwise

from ptxbuild.core.ptx.statements import Statement, statements
from ptxbuild.core.ptx.tokens import Kind, Token
from ptxbuild.core.reference.ptx_forms import declared_type_needs, find_variant
from ptxbuild.core.reference.ptx_needs import Needs, needs_of
from ptxbuild.core.reference.ptx_words import find_word
from ptxbuild.core.targets.nvptx import ARCHITECTURES

# `${0:x}` and `${:uid}`. A plain `$0` or `$$` already reads as part of a PTX identifier.
_BRACED_OPERAND = re.compile(r"\$\{[\w:]*\}")


@lru_cache(maxsize=4096)
def assembly_ptx_version(text: str, arch: str | None = None) -> int | None:
    """The lowest version that `text` needs (78 is 7.8), or None if it holds anything unknown.

    A few instructions came to one architecture later than to another. Without `arch`, the answer
    is high enough for all of them.
    """
    targets = {arch} if arch else ARCHITECTURES.keys()
    version = Needs().version
    for statement in statements(_BRACED_OPERAND.sub("$0", text)):
        for needs in _statement_needs(statement, targets):
            if needs is None:
                return None
            version = max(version, needs.version)
    return version


def _statement_needs(statement: Statement, targets: Set[str]) -> Iterator[Needs | None]:
    tokens = [statement.head, *statement.rest]
    if statement.head.kind is Kind.DIRECTIVE:
        facts = _directive_facts(tokens)
    else:
        facts = operand_facts(statement.operands())
        variant = find_variant(statement.head.text)
        if variant is None or variant.missing:
            yield None
        else:
            yield variant.needs(facts | targets)
    for token in tokens:
        if token.kind is Kind.DIRECTIVE:
            yield _directive_needs(token.text, facts)
        elif token.text.startswith("%") and (table := find_word(token.text.partition(".")[0])):
            yield needs_of(table)


def _directive_needs(directive: str, facts: Set[str]) -> Needs | None:
    if table := find_word(directive):
        return None if table.get("opaque") else needs_of(table, facts)
    return declared_type_needs(directive[1:])


def operand_facts(operands: list[list[Token]]) -> set[str]:
    facts = {f"operands={len(operands)}"}
    for position, operand in enumerate(operands, 1):
        if all(token.kind is not Kind.WORD for token in operand):
            facts.add(f"number@{position}")
    result = [token.text for token in operands[0]] if operands else []
    if result == ["_"]:
        facts.add("sink")
    if "|" in result:
        facts.add("pair")
    return facts


def _directive_facts(tokens: list[Token]) -> set[str]:
    """Each word, the first word of each string, `[]` for an unsized array, and `mask(`."""
    facts = {token.text.strip('"').partition(" ")[0] for token in tokens}
    for first, second in pairwise(tokens):
        if first.text + second.text == "[]":
            facts.add("[]")
        if first.kind is Kind.NUMBER and second.text == "(":
            facts.add("mask(")
    return facts
