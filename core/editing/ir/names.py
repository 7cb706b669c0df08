"""Finds the names in IR, and what each refers to."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.facts import fact
from ptxbuild.core.editing.answers import Mention, Role
from ptxbuild.core.editing.buffer import line_start
from ptxbuild.core.editing.ir.scope import Local, labelled_blocks, scope
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.symbols import is_intrinsic, variable
from ptxbuild.core.ir.tokens import COMMENT, NAME, STRING, bare, canonical

_NAME = re.compile(
    rf"(?=[%@$!#\";/])(?:{COMMENT}|{STRING}|([%@]{NAME}|(?<![-\w$.])\${NAME}|![-\w$.\\]++|#\d++))"
)
_BEFORE_TYPE = re.compile(
    r"(?:(?<![-\w$.%@])(?:alloca|load|volatile|atomic|getelementptr|inbounds|nu[s]?w|to|x)\s+"
    r"|\b(?:byval|byref|sret|elementtype|inalloca|preallocated)\(\s*)\Z"
)
_AFTER_VALUE = re.compile(r"[ \t]*+(?:[,)\]}>=(;\n]|to\b|\Z)")
_ROLE_OF_KIND = {
    Kind.TYPE: Role.TYPE,
    Kind.ATTRIBUTES: Role.ATTRIBUTES,
    Kind.METADATA: Role.METADATA,
    Kind.NAMED_METADATA: Role.METADATA,
    Kind.COMDAT: Role.COMDAT,
}


class Referent(NamedTuple):
    """What a name refers to."""

    name: str
    function: Entity | None = None  # Set for a name that means something only there.

    @property
    def local(self) -> Local | None:
        return scope(self.function).locals.get(self.name) if self.function else None


def written_names(entity: Entity, start: int = 0) -> Iterator[tuple[str, Span]]:
    """Each name with a sigil, in canonical spelling. A label's definition has no sigil."""
    for match in _NAME.finditer(entity.text, start):
        if match[1]:
            yield canonical(match[1]), Span(*match.span())


def referent_of(outline: Outline, entity: Entity, name: str, span: Span) -> Referent:
    if name[0] != "%" or entity.kind not in (Kind.DEFINITION, Kind.DECLARATION):
        return Referent(name)
    # Types and values share a sigil, and may share a name.
    is_type = name in outline.by_name and (
        name not in scope(entity).locals or _stands_where_types_do(entity.text, span)
    )
    return Referent(name, None if is_type else entity)


def referent_at(outline: Outline, offset: int) -> tuple[Referent, Span] | None:
    if (entity := outline.entity_at(offset)) is None:
        return None
    start = outline.start(entity)
    place = offset - start
    # One line is enough to read, unless a comment may have begun on an earlier one.
    first = 0 if "/*" in entity.text else line_start(entity.text, place)
    for name, span in written_names(entity, first):
        if span.start > place:
            break
        if place <= span.end:
            return referent_of(outline, entity, name, span), span.shifted(start)
    for label, _ in labelled_blocks(entity):
        if label.span.start <= place <= label.span.end:
            return Referent(label.name, entity), label.span.shifted(start)
    return None


def definition_span(outline: Outline, referent: Referent) -> Span | None:
    if referent.function:
        local = referent.local
        return local.span.shifted(outline.start(referent.function)) if local else None
    entity = outline.by_name.get(referent.name)
    return own_name_span(entity).shifted(outline.start(entity)) if entity else None


def mentions(outline: Outline, referent: Referent) -> list[Mention]:
    defined = definition_span(outline, referent)
    spans = {defined} if defined else set()
    needle = bare(referent.name) if referent.name[0] in "%@$" else referent.name
    for entity in [referent.function] if referent.function else outline.entities:
        if needle in entity.text or "\\" in entity.text:  # A quoted name may have escapes.
            spans.update(
                span.shifted(outline.start(entity))
                for name, span in written_names(entity)
                if name == referent.name and referent_of(outline, entity, name, span) == referent
            )
    return [Mention(referent.name, span, span == defined) for span in sorted(spans)]


@fact
def own_name_span(entity: Entity) -> Span:
    spans = (span for name, span in written_names(entity) if name == entity.name)
    return next(spans, Span(0, 0))


def role_of(entity: Entity) -> Role:
    """What an entity is. A kernel counts as a function, since its header alone may not tell."""
    if entity.kind is Kind.VARIABLE:
        declared = variable(entity)
        return Role.CONSTANT if declared and declared.storage.text == "constant" else Role.GLOBAL
    if entity.kind is Kind.DECLARATION and is_intrinsic(entity.name):
        return Role.INTRINSIC
    return _ROLE_OF_KIND.get(entity.kind, Role.FUNCTION)


def _stands_where_types_do(text: str, span: Span) -> bool:
    is_announced = _BEFORE_TYPE.search(text, max(span.start - 40, 0), span.start)
    return bool(is_announced) or not _AFTER_VALUE.match(text, span.end)
