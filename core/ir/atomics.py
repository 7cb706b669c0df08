"""Finds the atomics that LLVM 22 would weaken."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import read_operand
from ptxbuild.core.ir.layout import without_aliases
from ptxbuild.core.ir.metadata import listed_nodes
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.tokens import Token, closing_index, split_commas, text_at, tokenize, unquote
from ptxbuild.core.ir.types import Type
from ptxbuild.core.targets import nvptx
from ptxbuild.core.targets.target import Target

_ORDERINGS = ("monotonic", "acquire", "release", "acq_rel", "seq_cst")
# Any other scope is taken for the widest.
_SCOPES = {"singlethread": "", "block": "cta", "cluster": "cluster", "device": "gpu"}
# NVIDIA's libdevice names this release, and so does whatever a front end has linked it into.
_CLANG = re.compile(r"clang version (?!3\.8\.0 )")
_LONGEST_OPERANDS = 2000  # In tokens. It bounds the search in half-typed code.


class Atomic(NamedTuple):
    """An `atomicrmw` or a `cmpxchg`."""

    span: Span
    operation: str  # Such as `add`, or `cmpxchg`.
    pointer: Type
    value: Type
    ordering: str
    ordering_span: Span
    syncscope: str  # Empty for the whole system.

    @property
    def scope(self) -> str:
        """The scope as PTX calls it. Empty for a single thread."""
        return _SCOPES.get(self.syncscope, "sys")


def weakened_atomics(function: Entity, outline: Outline, target: Target) -> Iterator[Atomic]:
    """The atomics that need more than a bare `atom`, which is relaxed and covers one GPU."""
    has_ordering = nvptx.generation(target.arch) >= nvptx.FIRST_WITH_ORDERING
    opcodes = ("atomicrmw",) if has_ordering else ("atomicrmw", "cmpxchg")
    # By tokens, so that none is missed however the instructions are spread over lines.
    tokens = tokenize(function.text) if any(each in function.text for each in opcodes) else []
    for index, token in enumerate(tokens):
        if token.text in opcodes and (atomic := _read(tokens, index, outline)) and atomic.scope:
            is_system_wide = atomic.scope == "sys" and atomic.pointer.space != nvptx.Space.SHARED
            if is_system_wide or atomic.ordering != "monotonic":
                yield atomic


def is_meant_relaxed(atomic: Atomic, outline: Outline) -> bool:
    """Whether it is how clang writes CUDA's `atomicAdd` and the like, which are relaxed."""
    is_default = atomic.ordering == "seq_cst" and not atomic.syncscope
    return is_default and atomic.operation != "cmpxchg" and _is_from_clang(outline)


@fact
def _is_from_clang(outline: Outline) -> bool:
    return any(_CLANG.search(node.text) for node in listed_nodes(outline, "!llvm.ident"))


def _read(tokens: list[Token], opcode: int, outline: Outline) -> Atomic | None:
    following = range(opcode + 1, min(opcode + _LONGEST_OPERANDS, len(tokens)))
    first = next((index for index in following if tokens[index].text in _ORDERINGS), None)
    if first is None or tokens[opcode + 1].text == ":":
        return None
    operands = list(filter(None, map(read_operand, split_commas(tokens[opcode + 1 : first]))))
    if len(operands) < 2:
        return None
    # A `cmpxchg` has a second ordering, for when it fails.
    last = first + (text_at(tokens, first + 1) in _ORDERINGS)
    weaker, stronger = sorted((tokens[first].text, tokens[last].text), key=_ORDERINGS.index)
    operation = tokens[opcode + 1 + (tokens[opcode + 1].text == "volatile")].text
    start = opcode - 2 if text_at(tokens, opcode - 1) == "=" else opcode
    return Atomic(
        Span(tokens[start].start, _end_of_attachments(tokens, last)),
        "cmpxchg" if tokens[opcode].text == "cmpxchg" else operation,
        without_aliases(operands[0].type, outline),
        without_aliases(operands[1].type, outline),
        "acq_rel" if (weaker, stronger) == ("acquire", "release") else stronger,
        tokens[first].span,
        unquote(tokens[first - 2].text) if tokens[first - 4].text == "syncscope" else "",
    )


def _end_of_attachments(tokens: list[Token], last: int) -> int:
    """The offset past each `, align N` and `, !kind node` after the token at `last`."""
    while text_at(tokens, last + 1) == ",":
        last += 3
        if text_at(tokens, last + 1) in ("(", "{"):
            last = closing_index(tokens, last + 1)
    return tokens[min(last, len(tokens) - 1)].end
