"""A source, read and rewritten to LLVM 22, and the GPUs it is for."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from ptxbuild.core.base import source
from ptxbuild.core.base.diagnostics import WHOLE_FILE, refuse_nul_bytes
from ptxbuild.core.base.edits import Edit, Rewrite, Span
from ptxbuild.core.ir.entity import Entity, Kind, normal_form
from ptxbuild.core.ir.metadata import listed_nodes
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.promotion import generic_managed_variables, move
from ptxbuild.core.ir.retargeting import retargeted
from ptxbuild.core.ir.symbols import all_symbols, is_imported, mentions, users
from ptxbuild.core.ir.tokens import COMMENT, NAME, STRING
from ptxbuild.core.ir.upgrades.all import find_upgrades
from ptxbuild.core.targets.nvptx import Space
from ptxbuild.core.targets.target import Target, Vendor


class Module:
    """One version of a text of IR. `written` is as the user has it, `outline` as LLVM gets it.

    Whatever an edit left alone is taken over from `previous`, with all that is known about it.
    """

    def __init__(self, verbatim: str, previous: "Module | None" = None) -> None:
        text = source.with_plain_line_ends(verbatim)
        refuse_nul_bytes(text)
        self.written: Outline = Outline(text, previous.written if previous else None)
        self.upgrades = find_upgrades(self.written)
        edits = [*self.upgrades, *_line_table_edits(self.written), *_promotions(self.written)]
        edits += _quoted_returns(verbatim, text)
        self.rewrite = Rewrite(text, edits)
        self.outline: Outline = self.written
        if edits:
            self.outline = Outline(self.rewrite.text, previous.outline if previous else None)
        # Results about one function hold for as long as this object stays the same.
        is_alike = previous and previous.outline.surroundings == self.outline.surroundings
        self.epoch: object = previous.epoch if previous and is_alike else object()

    def written_span(self, entity: Entity, span: Span | None = None) -> Span:
        """Where a span within an entity, or all of it, lies in the user's text."""
        inner = span or Span(0, len(entity.text))
        if entity in self.written:
            return inner.shifted(self.written.start(entity))
        return self.rewrite.original_span(inner.shifted(self.outline.start(entity)))

    def function_at(self, offset: int) -> Entity | None:
        """The definition around an offset of the user's text, as LLVM gets it."""
        written = self.written.entity_at(offset)
        if written and offset < self.written.span(written).end:
            function = self.outline.by_name.get(written.name)
            return function if function and function.kind is Kind.DEFINITION else None
        return None

    @cached_property
    def used_symbols(self) -> frozenset[str]:
        entities = self.outline.all(Kind.DEFINITION, Kind.VARIABLE, Kind.ALIAS)
        return frozenset().union(*(normal_form(entity).symbols for entity in entities))

    @cached_property
    def imports(self) -> frozenset[str]:
        """The symbols that it uses and leaves to another module to define."""
        imported = {each.name for each in all_symbols(self.outline) if is_imported(each)}
        return self.used_symbols & imported

    def written_edit(self, entity: Entity | None, edit: Edit) -> Edit | None:
        """The same change to the user's text. None if it touches what an upgrade has rewritten."""
        if entity is None:
            return Edit(len(self.written.text), len(self.written.text), edit.text)
        start, end = self.written_span(entity, Span(edit.start, edit.end))
        is_intact = self.written.text[start:end] == entity.text[edit.start : edit.end]
        return Edit(start, end, edit.text) if is_intact else None

    def name_span(self, entity: Entity) -> Span:
        """Where a symbol's name is in the user's text, or the first line of any other entity."""
        name = re.search(f"@{NAME}", entity.text) if entity.name.startswith("@") else None
        first_line = Span(0, len(entity.text.partition("\n")[0]))
        return self.written_span(entity, Span(*name.span()) if name else first_line)

    def first_use(self, symbol: str) -> Span:
        """Where a function first names a symbol in the user's text, or else its declaration."""
        callers = (e for e in users(self.outline).get(symbol, ()) if e.kind is Kind.DEFINITION)
        for entity in filter(None, (next(callers, None), self.outline.by_name.get(symbol))):
            for token in mentions(entity).get(symbol, ()):
                return self.written_span(entity, token.span)
        return WHOLE_FILE

    def for_llvm(self, target: Target, replaced: Mapping[Entity, str] | None = None) -> Rewrite:
        """The text of a job, with other text in place of some entities."""
        outline = self.outline
        replacements = dict.fromkeys(outline.all(Kind.TRIPLE, Kind.DATA_LAYOUT), "")
        replacements |= replaced or {}
        if target.vendor is Vendor.AMD:
            for entity in outline.all(Kind.ATTRIBUTES, Kind.DEFINITION):
                if '"target-' in entity.head:
                    replacements[entity] = retargeted(replacements.get(entity, entity.text), target)
        edits = (Edit(*outline.span(entity), text) for entity, text in replacements.items())
        return Rewrite(outline.text, edits)


def _line_table_edits(outline: Outline) -> Iterator[Edit]:
    """Turns line tables into directives, which give the same `.loc` lines.

    Line tables mark the PTX as a debug build, and ptxas then all but stops optimising.
    """
    if not (outline.target_string(Kind.TRIPLE) or "").startswith("amd"):
        for unit in listed_nodes(outline, "!llvm.dbg.cu"):
            if kind := re.search(r"emissionKind:\s*(LineTablesOnly)", unit.text):
                yield Edit(*kind.span(1), "DebugDirectivesOnly").shifted(outline.start(unit))


def _quoted_returns(verbatim: str, text: str) -> Iterator[Edit]:
    """Escapes the carriage returns in strings. They are data, unless all lines end that way."""
    line_ends = list(re.finditer(r"\r\n?|\n", verbatim)) if "\r" in verbatim else []
    if len({each[0] for each in line_ends}) < 2:
        return
    usual = "\r\n" if all(each[0] != "\n" for each in line_ends) else "\n"
    lines = source.Lines(text)
    for string in re.finditer(rf"({STRING})|{COMMENT}", text):
        for line in range(*(lines.position(at)[0] for at in string.span(1))) if string[1] else ():
            if (written := line_ends[line][0]) != usual:
                escaped = "".join(f"\\{ord(character):02X}" for character in written)
                yield Edit(lines.starts[line + 1] - 1, lines.starts[line + 1], escaped)


def _promotions(outline: Outline) -> Iterator[Edit]:
    for entity, declared in generic_managed_variables(outline).items():
        for user, edit in move(entity, declared, users(outline)[entity.name], Space.GLOBAL.value):
            yield edit.shifted(outline.start(user))
