"""A module's outline as an editor shows it: its symbols, what folds, and the colours of names."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby

from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.facts import fact
from ptxbuild.core.editing.answers import Coloured, Fold, Passage, Role, Symbol
from ptxbuild.core.editing.comments import comment_folds
from ptxbuild.core.editing.ir.names import own_name_span, referent_of, role_of, written_names
from ptxbuild.core.editing.ir.scope import labelled_blocks
from ptxbuild.core.editing.markdown import shortened
from ptxbuild.core.ir.entity import Entity, Kind, normal_form
from ptxbuild.core.ir.kernels import find_kernels
from ptxbuild.core.ir.outline import Block, Outline
from ptxbuild.core.ir.symbols import is_intrinsic, signature, variable

_ROLE_OF_SIGIL = {"!": Role.METADATA, "#": Role.ATTRIBUTES, "$": Role.COMDAT, "%": Role.TYPE}
_FOLDED_TOGETHER = (Kind.METADATA, Kind.ATTRIBUTES, Kind.VARIABLE, Kind.TYPE, Kind.DECLARATION)


def symbols(outline: Outline, with_children: bool) -> Iterator[Symbol]:
    kernels = find_kernels(outline)
    for entity in outline.entities:
        if entity.name and entity.kind is not Kind.METADATA:
            start, whole = outline.start(entity), outline.span(entity)
            role = Role.KERNEL if entity.name in kernels else role_of(entity)
            children = [
                Symbol(b.label.name, Role.LABEL, b.span.shifted(start), b.label.span.shifted(start))
                for b in (labelled_blocks(entity) if with_children else ())
            ]
            name_span = own_name_span(entity).shifted(start)
            yield Symbol(entity.name, role, whole, name_span, type_text(entity), children)


def folds(outline: Outline) -> Iterator[Fold]:
    for kind, group in groupby(outline.entities, key=lambda entity: entity.kind):
        run = list(group)
        if kind in _FOLDED_TOGETHER:
            yield Fold(Span(outline.start(run[0]), outline.span(run[-1]).end))
        for entity in run if kind is Kind.DEFINITION else ():
            start = outline.start(entity)
            # The closing brace stays in view.
            yield Fold(Span(0, len(entity.text.removesuffix("\n}"))).shifted(start))
            yield from (Fold(block.span.shifted(start)) for block in labelled_blocks(entity))
    yield from comment_folds(outline.text, ";")


def passages(outline: Outline, span: Span) -> Iterator[tuple[int, Passage]]:
    context = tuple(each.name for each in outline.all(Kind.TYPE))
    for block in outline.blocks:
        start = outline.start(block.entities[0]) - block.entities[0].offset if block.entities else 0
        if block.entities and start <= span.end and span.start <= start + len(block.text):
            roles = tuple(_global_role(outline, name) for name in _used_symbols(block))
            yield start, Passage(block.text, (context, roles))


def colours(outline: Outline, span: Span) -> list[Coloured]:
    first, last = (bisect_left(outline.entities, edge, key=outline.start) for edge in span)
    return [each for entity in outline.entities[first:last] for each in _colours(outline, entity)]


def _colours(outline: Outline, entity: Entity) -> list[Coloured]:
    found = [Coloured(label.span, Role.LABEL, True) for label, _ in labelled_blocks(entity)]
    for name, span in written_names(entity):
        referent = referent_of(outline, entity, name, span)
        if referent.function:
            local = referent.local
            role, defined = (local.role, local.span) if local else (Role.VALUE, None)
        else:
            role, defined = _global_role(outline, name), own_name_span(entity)
        found.append(Coloured(span, role, span == defined))
    start = outline.start(entity)
    found.sort(key=lambda each: each.span)
    return [each._replace(span=each.span.shifted(start)) for each in found]


@fact
def type_text(entity: Entity) -> str:
    if entity.kind is Kind.VARIABLE and (declared := variable(entity)):
        space = f" addrspace({declared.space})" if declared.space else ""
        return shortened(f"{declared.type}{space}", 100)
    if entity.kind in (Kind.DEFINITION, Kind.DECLARATION) and (header := signature(entity)):
        return shortened(str(header.type), 100)
    return ""


@fact
def _used_symbols(block: Block) -> list[str]:
    return [name for entity in block.entities for name in normal_form(entity).symbols]


def _global_role(outline: Outline, name: str) -> Role:
    if name[0] != "@":
        return _ROLE_OF_SIGIL[name[0]]
    if entity := outline.by_name.get(name):
        return role_of(entity)
    return Role.INTRINSIC if is_intrinsic(name) else Role.GLOBAL
