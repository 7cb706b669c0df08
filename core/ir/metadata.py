"""Metadata tuples, and the `nvvm.annotations` made of them."""

from typing import NamedTuple

from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.entity import Entity, normal_form
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.tokens import Token, bracketed, canonical, integer, tokenize, unquote

ANNOTATIONS = "!nvvm.annotations"


class Annotation(NamedTuple):
    node: Entity
    target: str  # The symbol's name; empty for a null target.
    key: Token | None  # None where something other than a string stands in a key's place.
    value: list[Token]  # Empty when the value is missing.

    @property
    def name(self) -> str:
        return unquote(self.key.text) if self.key else ""

    @property
    def number(self) -> int | None:
        return integer(self.value[-1].text) if self.value else None


@fact
def elements(node: Entity) -> list[list[Token]]:
    """The operands of a tuple such as `!0 = !{...}`. Specialised nodes have none."""
    tokens = tokenize(node.text)
    opening = next((index for index, token in enumerate(tokens[:6]) if token.text == "{"), None)
    return bracketed(tokens, opening) if opening else []


def listed_nodes(outline: Outline, name: str) -> list[Entity]:
    """The nodes of a named list such as `!llvm.module.flags`."""
    named = outline.by_name.get(name)
    numbers = normal_form(named).numbered if named else ()
    return [outline.by_name[number] for number in numbers if number in outline.by_name]


def annotations(outline: Outline) -> list[Annotation]:
    return [each for node in listed_nodes(outline, ANNOTATIONS) for each in _annotations(node)]


@fact
def _annotations(node: Entity) -> list[Annotation]:
    subject, *rest = elements(node) or [[]]
    target = next((canonical(token.text) for token in subject if token.text[0] == "@"), "")
    return [
        Annotation(node, target, key[-1] if key[-1].text[0] == '"' else None, value)
        for key, value in zip(rest[::2], [*rest[1::2], []], strict=False)
    ]
