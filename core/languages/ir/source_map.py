"""Traces each line of an artifact to the instruction, function or global behind it."""

import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from ptxbuild.core.artifacts.formats import AssemblyFormat, format_of
from ptxbuild.core.base.diagnostics import Place, Spot
from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.facts import fact
from ptxbuild.core.base.source import Lines
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.instructions import instruction_at, instructions
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.symbols import all_symbols
from ptxbuild.core.ir.trails import where_pointer_is_made
from ptxbuild.core.languages.ir.excerpts import Excerpt
from ptxbuild.core.languages.ir.listings import Lister, Listing
from ptxbuild.core.languages.ir.marks import HEADER
from ptxbuild.core.languages.ir.naming import artifact_name
from ptxbuild.core.languages.ir.steps import Steps
from ptxbuild.core.targets.target import Target

_SYMBOL = re.compile(r"(?<![\w$.%])[A-Za-z_$][\w$]*")


class _Body(NamedTuple):
    """The places behind the lines of one function's code, from the start of its own text."""

    code: str
    listing: Listing | None
    offsets: list[int | None]
    lines: list[int | None]
    # A line whose origin is elsewhere: its number, the symbol's name and the index there.
    foreign: list[tuple[int, str, int]]


class IrSourceMap:
    """The origin of each line of an artifact, learnt from the functions' listings."""

    def __init__(
        self, steps: Steps, text: str, target: Target, excerpt: Excerpt | None = None
    ) -> None:
        """`text` is the code of the module, or of that excerpt of it."""
        self._steps = steps
        self._text = text
        self._target = target
        self._excerpt = excerpt
        self._symbols = {
            artifact_name(each, target): each for each in all_symbols(steps.module.outline)
        }

    def lines(self, source: Lines, only: Collection[int] | None = None) -> list[int | None]:
        return self._trace(only, source)

    def offsets(self, only: Collection[int] | None = None) -> list[int | None]:
        """For each line of the artifact, an offset in the user's text.

        With `only`, the functions that hold none of those lines are not traced, which saves time.
        """
        return self._trace(only, None)

    def places(self, spots: Sequence[Spot]) -> Iterator[Place]:
        module = self._steps.module
        lines = {e for spot in spots for e in (spot.line, spot.pointer_of) if e is not None}
        offsets = dict(enumerate(self.offsets(lines) if lines else []))
        for spot in spots:
            access = None if spot.pointer_of is None else offsets.get(spot.pointer_of)
            if access is not None and (made := where_pointer_is_made(module.written, access)):
                yield Place(made)
            elif spot.line is not None and (offset := offsets.get(spot.line)) is not None:
                yield Place(_span_at(module.written, offset))
            else:
                blamed = next(self._suspects(spot), None)
                yield Place(module.name_span(blamed)) if blamed else Place()

    def _trace(self, only: Collection[int] | None, lines: Lines | None) -> list[int | None]:
        """For each line of the artifact, one of `lines` if they are given, or else an offset."""
        module, text, symbols = self._steps.module, self._text, self._symbols
        form = format_of(self._target)

        def place(offset: int) -> int:
            written = module.rewrite.origin(offset)
            return lines.position(written)[0] if lines else written

        @cache
        def place_of(symbol: Entity, index: int = HEADER) -> int:
            return place(module.outline.start(symbol) + _start(symbol, index))

        places: list[int | None] = []
        wanted: dict[Entity, tuple[int, str]] = {}
        position = 0
        for name, (start, end) in form.bodies(text):
            declared = _declared(text[position:start].split("\n")[:-1], symbols)
            places += (place_of(symbol) if symbol else None for symbol in declared)
            first = len(places)
            places += [None] * (text.count("\n", start, end) + 1)
            is_wanted = only is None or any(first <= line < len(places) for line in only)
            if is_wanted and name in symbols and symbols[name].kind is Kind.DEFINITION:
                wanted[symbols[name]] = first, text[start:end]
            position = end + 1
        declared = _declared(text[position:].split("\n"), symbols)
        places += (place_of(symbol) if symbol else None for symbol in declared)

        listings = Lister(self._steps, self._target, self._excerpt).listings(list(wanted))
        for function, (first, code) in wanted.items():
            body = _body(function, code, listings.get(function), symbols, form)
            start = module.outline.start(function)
            written = module.rewrite.origin(start)
            is_unchanged = module.outline is module.written
            if is_unchanged or module.written.text.startswith(function.text, written):
                base, steps = place(start), body.lines if lines else body.offsets
                own = [step if step is None else base + step for step in steps]
            else:
                own = [step if step is None else place(start + step) for step in body.offsets]
            for number, name, index in body.foreign:
                if symbol := module.outline.by_name.get(name):
                    own[number] = place_of(symbol, index)
            places[first : first + len(own)] = own
        return places

    def _suspects(self, spot: Spot) -> Iterator[Entity]:
        evidence, line = list(spot.names), spot.line
        if line is not None:
            evidence += self._text.split("\n", line + 1)[line : line + 1]
        words = re.split(r"[\s'(\[;,=]+", " ".join(evidence))
        yield from filter(None, map(self._symbols.get, [*spot.names, *words]))
        if line is not None:  # Assembly at the top of the module is all that has no origin.
            yield from self._steps.module.outline.all(Kind.MODULE_ASM)


def _span_at(outline: Outline, offset: int) -> Span:
    entity = outline.entity_at(offset)
    start = outline.start(entity) if entity else 0
    if entity and (instruction := instruction_at(entity, offset - start)):
        return instruction.span.shifted(start)
    word = re.compile(r"[^\s(]*").match(outline.text, offset)
    return Span(offset, word.end() if word else offset)


def _declared(lines: Iterable[str], symbols: Mapping[str, Entity]) -> Iterator[Entity | None]:
    """The symbol that each line declares: the first that its declaration names."""
    owner = None
    for line in lines:
        if owner is None:
            named = (symbols.get(match[0]) for match in _SYMBOL.finditer(line))
            owner = next(filter(None, named), None)
        yield owner
        if not line or line.endswith((";", "{")) or "//" in line:
            owner = None


def _body(
    function: Entity,
    code: str,
    listing: Listing | None,
    symbols: Mapping[str, Entity],
    form: AssemblyFormat,
) -> _Body:
    recent = _recent_bodies(function)
    for body in tuple(recent):
        if body.listing is listing and body.code == code:
            return body
    code_lines, listed = code.split("\n"), listing or Listing()
    owners = {number: name for name, numbers in listed.inlined.items() for number in numbers}
    offsets: list[int | None] = [None] * len(code_lines)
    foreign = []
    for number, match in form.align(code_lines, listed.lines).items():
        if match is not None and match in owners:
            foreign.append((number, owners[match], listed.origins[match]))
        else:
            offsets[number] = _start(function, HEADER if match is None else listed.origins[match])
    for number, line in enumerate(code_lines) if "\t.shared" in code else ():
        if line.startswith("\t.shared") and (variable := next(_declared([line], symbols))):
            foreign.append((number, variable.name, HEADER))
    own_lines = Lines(function.text)
    lines = [offset and own_lines.position(offset)[0] for offset in offsets]
    recent.appendleft(body := _Body(code, listing, offsets, lines, foreign))
    return body


@fact
def _recent_bodies(_function: Entity) -> deque[_Body]:
    return deque(maxlen=2)  # For two architectures side by side.


def _start(symbol: Entity, index: int) -> int:
    listed = instructions(symbol) if index != HEADER else ()
    return listed[index].start if 0 <= index < len(listed) else max(symbol.text.find("@"), 0)
