"""Divides PTX into a module for each kernel, so that an edit leaves the others as they were."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from ptxbuild.core.base.code import blanked
from ptxbuild.core.base.fingerprints import digest
from ptxbuild.core.ptx.numbering import code_key
from ptxbuild.core.ptx.outline import PtxOutline
from ptxbuild.core.ptx.symbols import reached_from, symbol_words
from ptxbuild.core.ptx.tokens import COMMENT_OR_STRING
from ptxbuild.core.tools.ptxas import PtxCode

# ptxas must see all functions to tell where an indirect call leads, or to read debug tables.
_INDIVISIBLE = (".callprototype", ".calltargets", ".debug_info")
# A function's own constants count towards those of the whole module.
_CONSTANT_IN_FUNCTION = re.compile(r"[\s;{]\.const\s")
_SMALL_KERNEL_LENGTH = 8 << 10
_MAX_REPEATED_LENGTH = 256 << 10  # What is outside the functions goes into every piece.


class _Part(NamedTuple):
    """One function of the module, or what stands between two."""

    function: str | None
    start: int
    line: int
    text: str
    is_module: bool = False  # It is the whole of one, where no number may be set aside.

    @property
    def key(self) -> str:
        return digest(self.text) if self.is_module else code_key(self.text)


class Piece(NamedTuple):
    """A module of its own, made of some parts of a larger one."""

    kernels: Collection[str]  # Those that it is for. It may hold others that they launch.
    parts: list[_Part]

    @property
    def text(self) -> str:
        return "".join(part.text + "\n" for part in self.parts)

    @property
    def key(self) -> str:
        """A digest that is the same for pieces that differ only in how labels are numbered."""
        return digest(list(self.kernels), *(part.key for part in self.parts))

    @property
    def can_share_a_run(self) -> bool:
        """Whether it is small and calls nothing, so that other kernels cannot change its code."""
        own = [part for part in self.parts if part.function]
        is_small = sum(len(part.text) for part in own) < _SMALL_KERNEL_LENGTH
        return is_small and [p.function for p in own if "{" in p.text] == list(self.kernels)

    def original_lines(self) -> Iterator[int]:
        """The line of the whole module behind each line of `text`."""
        for part in self.parts:
            yield from range(part.line, part.line + part.text.count("\n") + 1)

    def original_line(self, line: int) -> int:
        """The line of the whole module behind a line of `text`. Both count from 0."""
        starts = accumulate((part.text.count("\n") + 1 for part in self.parts), initial=0)
        pairs = zip(self.parts, starts, strict=False)
        return [part.line + line - start for part, start in pairs if start <= max(line, 0)][-1]


def undivided(code: PtxCode, kernels: Collection[str] = ()) -> Piece:
    return Piece(kernels, [_Part(None, 0, 0, code.text, is_module=True)])


def divide(code: PtxCode) -> list[Piece]:
    """A piece for each kernel and one for what none reaches, or the whole where it must be."""
    ptx, outline = code.text, PtxOutline(code.text)
    defined = [each.declaration for each in outline.functions if each.body_start is not None]
    kernels = list(dict.fromkeys(each.name for each in defined if each.kind == ".entry"))
    whole = [undivided(code, kernels)]
    if len(kernels) < 2 or not ptx.isascii() or any(sign in ptx for sign in _INDIVISIBLE):
        return whole
    bodies = (each.span for each in defined) if ".const" in ptx else ()
    has_own_constants = any(_CONSTANT_IN_FUNCTION.search(outline.code, *each) for each in bodies)
    if has_own_constants or code.options.selects_kernels:
        return whole
    parts = list(_parts(ptx, outline))
    shared = [part for part in parts if part.function is None]
    if sum(len(part.text) for part in shared) > _MAX_REPEATED_LENGTH:
        return whole

    references: dict[str | None, set[str]] = {part.function: set() for part in parts}
    names = frozenset(filter(None, references))
    numbers: dict[str | None, list[int]] = {}
    for number, part in enumerate(parts):
        references[part.function] |= names & symbol_words(part.text)
        numbers.setdefault(part.function, []).append(number)

    def piece(own_kernels: list[str], roots: Iterable[str]) -> Piece:
        reached = reached_from([None, *roots], references)
        chosen = sorted(number for name in reached for number in numbers.get(name, ()))
        return Piece(own_kernels, [parts[number] for number in chosen])

    unreached = {each.name for each in defined} - reached_from([None, *kernels], references)
    pieces = [piece([kernel], [kernel]) for kernel in kernels]
    return [*pieces, piece([], unreached)] if unreached else pieces


def merged(pieces: Sequence[Piece]) -> Piece:
    parts = {part.start: part for piece in pieces for part in piece.parts}
    kernels = [kernel for piece in pieces for kernel in piece.kernels]
    return Piece(kernels, [parts[start] for start in sorted(parts)])


def _parts(ptx: str, outline: PtxOutline) -> Iterator[_Part]:
    position = line = 0
    declarations = [(each.declaration.name, *each.declaration.span) for each in outline.functions]
    for name, start, end in [*declarations, (None, len(ptx), len(ptx))]:
        between = COMMENT_OR_STRING.sub(_unless_string, ptx[position:start])
        if code := between.strip():
            blank_lines = between.count("\n", 0, between.index(code[0]))
            yield _Part(None, position, line + blank_lines, code)
        line += between.count("\n")
        if name:
            yield _Part(name, start, line, ptx[start:end])
        position, line = end, line + ptx.count("\n", start, end)


def _unless_string(match: re.Match[str]) -> str:
    return match[0] if match[0][0] == '"' else blanked(match[0])
