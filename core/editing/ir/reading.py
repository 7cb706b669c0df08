"""One version of an IR text, and who answers each question about it."""

from functools import cached_property

from ptxbuild.core.base.edits import Edit, Span
from ptxbuild.core.editing.answers import (
    CallHelp,
    Coloured,
    Completions,
    Fold,
    Hover,
    Mention,
    Need,
    Passage,
    Products,
    Reading,
    Symbol,
)
from ptxbuild.core.editing.ir import calls, completion, hover, names, renaming, structure
from ptxbuild.core.editing.ir.renumbering import renumbering
from ptxbuild.core.ir.formatting import formatting_edits
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.symbols import has_local_linkage, is_defined, is_intrinsic


class IrReading(Reading):
    def __init__(self, text: str, previous: Reading | None = None) -> None:
        super().__init__(text)
        self._newest: Outline | None = previous._newest if isinstance(previous, IrReading) else None

    @cached_property
    def outline(self) -> Outline:
        self._newest = Outline(self.text, self._newest)
        return self._newest

    def definition(self, offset: int) -> Span | None:
        found = names.referent_at(self.outline, offset)
        return found and names.definition_span(self.outline, found[0])

    def mentions(self, offset: int) -> list[Mention]:
        found = names.referent_at(self.outline, offset)
        return names.mentions(self.outline, found[0]) if found else []

    def linker_name(self, offset: int) -> str | None:
        found = names.referent_at(self.outline, offset)
        return found[0].name if found and self.linker_symbol(found[0].name) else None

    def linker_symbol(self, name: str) -> Mention | None:
        entity = self.outline.by_name.get(name)
        if not entity or name[0] != "@" or is_intrinsic(name) or has_local_linkage(entity):
            return None
        span = names.own_name_span(entity).shifted(self.outline.start(entity))
        return Mention(name, span, is_defined(entity))

    def renameable_at(self, offset: int) -> Span | None:
        found = names.referent_at(self.outline, offset)
        return found[1] if found and renaming.is_renameable(found[0].name) else None

    def rename(self, offset: int, new_name: str) -> list[Edit]:
        if found := names.referent_at(self.outline, offset):
            return renaming.rename(self.outline, found[0], new_name)
        return super().rename(offset, new_name)

    def symbols(self, with_children: bool) -> list[Symbol]:
        return list(structure.symbols(self.outline, with_children))

    def folds(self) -> list[Fold]:
        return list(structure.folds(self.outline))

    def passages(self, span: Span) -> list[tuple[int, Passage]]:
        return list(structure.passages(self.outline, span))

    def colours(self, start: int, passage: Passage) -> list[Coloured]:
        return structure.colours(self.outline, Span(start, start + len(passage.text)))

    def hover(self, offset: int, products: Products) -> Hover | None:
        return hover.hover(self.outline, offset, products)

    def hover_needs(self, offset: int) -> Need:
        return hover.needs(self.outline, offset)

    def completions(self, offset: int, products: Products) -> Completions | None:
        return completion.completions(self.outline, offset, products.target)

    def call_help(self, offset: int) -> CallHelp | None:
        return calls.call_help(self.outline, offset)

    def formatting(self) -> list[Edit]:
        return formatting_edits(self.text)

    def renumbering(self, offset: int) -> list[Edit]:
        function = self.outline.entity_at(offset)
        if function is None or not function.body_start:
            return []
        start = self.outline.start(function)
        return [edit.shifted(start) for edit in renumbering(self.outline, function)]
