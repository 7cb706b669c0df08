"""Words and operands that LLVM has dropped, renamed or not yet learned."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ptxbuild.core.base.edits import Edit
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.instructions import instructions_with
from ptxbuild.core.ir.tokens import text_at, tokenize
from ptxbuild.core.ir.upgrades.upgrade import Upgrade, from_text_alone, insertion

_RENAMED = {
    "linker_private": "private",
    "linker_private_weak": "private",
    "singlethread": 'syncscope("singlethread")',
}
# The ordering of a failed exchange, given the only one that old IR states.
_FAILURE_ORDERING = {
    "monotonic": "monotonic",
    "acquire": "acquire",
    "release": "monotonic",
    "acq_rel": "acquire",
    "seq_cst": "seq_cst",
}


def _metadata_keywords(entity: Entity) -> Iterator[Edit]:
    tokens = tokenize(entity.text) if entity.kind is Kind.METADATA else []
    for token, following in pairwise(tokens):
        if token.text == "metadata":
            between = entity.text[token.end : following.start]
            yield Edit(token.start, following.start - len(between.lstrip(" \t")), "")


def _renamed_words(entity: Entity) -> Iterator[Edit]:
    tokens = tokenize(entity.text)
    for index, token in enumerate(tokens):
        if token.text in _RENAMED and text_at(tokens, index + 1) != ":":
            yield Edit(*token.span, _RENAMED[token.text])


def _exchanges(entity: Entity) -> Iterator[Edit]:
    """Rewrites a `cmpxchg` with one ordering, which gave the old value alone and not a pair."""
    for exchange in instructions_with(entity, "cmpxchg"):
        orderings = [token for token in exchange.tokens if token.text in _FAILURE_ORDERING]
        is_old = len(orderings) == 1 and "*" in exchange.text and len(exchange.operands) == 3
        if exchange.opcode != "cmpxchg" or not is_old:
            continue
        pair = f"%exchanged.{exchange.start}"
        assignment = entity.text[exchange.start : exchange.opcode_span.start]
        yield Edit(exchange.start, exchange.opcode_span.start, f"{pair} = ")
        yield insertion(orderings[0].end, " " + _FAILURE_ORDERING[orderings[0].text])
        extraction = f"extractvalue {{ {exchange.operands[1].type}, i1 }} {pair}, 0"
        yield insertion(exchange.span.end, f"\n  {assignment}{extraction}")


UPGRADES = (
    Upgrade(
        "metadata, which no longer has the word `metadata` before it",
        "metadata",
        r"metadata\s+!",
        from_text_alone(_metadata_keywords),
    ),
    *(
        Upgrade(f"`{word}`", word, rf'{re.escape(word)}(?!")', from_text_alone(_renamed_words))
        for word in ("linker_private", "singlethread")
    ),
    Upgrade(
        "`cmpxchg`, which now has two orderings", "cmpxchg", r"\*", from_text_alone(_exchanges)
    ),
)
