"""The attributes of functions and calls, wherever they are written."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import Instruction
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.tokens import COMMENT, tokenize

_STRING_ATTRIBUTE = re.compile(rf'{COMMENT}|[@%]"[^"]*"|"([^"]*)"(?:\s*=\s*"([^"]*)")?')


class Attribute(NamedTuple):
    entity: Entity  # The function or the group whose text has it.
    span: Span
    key: str
    value: str


def string_attributes(function: Entity, outline: Outline) -> Iterator[Attribute]:
    """The `"key"="value"` attributes in a function's header and in the groups that it names."""
    groups = map(outline.by_name.get, re.findall(r"#\d+", function.head))
    for entity in filter(None, (function, *groups)):
        yield from written_attributes(entity)


@fact
def written_attributes(entity: Entity) -> list[Attribute]:
    matches = _STRING_ATTRIBUTE.finditer(entity.head) if '"' in entity.head else ()
    return [Attribute(entity, Span(*m.span()), m[1], m[2] or "") for m in matches if m[1]]


def function_has(function: Entity, keyword: str, outline: Outline) -> bool:
    return _has([token.text for token in tokenize(function.head)], keyword, outline)


def call_has(call: Instruction, keyword: str, outline: Outline) -> bool:
    words = [token.text for token in call.tokens[call.call.closing :]] if call.call else []
    return _has(words, keyword, outline)


def _has(words: list[str], keyword: str, outline: Outline) -> bool:
    groups = (outline.by_name.get(word) for word in words if word[0] == "#")
    return keyword in words or any(keyword in _keywords(group) for group in groups if group)


@fact
def _keywords(group: Entity) -> frozenset[str]:
    return frozenset(token.text for token in tokenize(group.text))
