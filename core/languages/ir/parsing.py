"""Finds the true place of each mistake that LLVM's parser stops at. It stops at the first."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ptxbuild.core.base import source
from ptxbuild.core.base.edits import Edit, Rewrite, Span
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.instructions import STATEMENT_START
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.tokens import NAME, Token, tokenize
from ptxbuild.core.languages.ir.broken_statements import ends_block, removal, statement_at
from ptxbuild.core.targets.target import Target
from ptxbuild.core.tools.llvm.jobs import FailureKind, JobError, Verify
from ptxbuild.core.tools.runner import Runner

NO_OPCODE = "expected instruction opcode"

_MOST_IN_FUNCTION = 10  # Each costs a parse.
_PARSE_ERROR = re.compile(r"<string>:(\d+):(\d+): error: (.*)")
_LEAD = re.compile(rf"[%@$!]{NAME}\s*=|\S")


class Mistake(NamedTuple):
    """What the parser objects to. Offsets count in the outline's text."""

    entity: Entity | None
    offset: int
    message: str  # Mostly LLVM's.
    is_unfinished: bool = False  # More should follow the token at `offset`.


class Parser:
    """Has LLVM parse variants of one module."""

    def __init__(self, outline: Outline, target: Target, runner: Runner) -> None:
        self._outline = outline
        self._target = target
        self._runner = runner

    def mistake(self, error: JobError, variant: Rewrite) -> Mistake:
        """What an error in a variant means for the module."""
        offset, message = _place(error, variant)
        found = Mistake(self._outline.entity_at(offset), offset, message)
        return self._unfinished_line(found, variant) or found

    def further(self, first: Mistake, function: Entity, variant: Rewrite) -> Iterator[Mistake]:
        """The function's other mistakes. `variant` has its body, and stubs for all others."""
        start, mistake = self._outline.start(function), first
        for _ in range(1, _MOST_IN_FUNCTION):
            if not (edits := self._way_past(mistake, function)):
                return
            shifted = (each.shifted(start) for each in edits)
            variant = Rewrite(self._outline.text, [*variant.edits, *shifted])
            if (error := self._parse(variant)) is None:
                return
            last, mistake = mistake, self.mistake(error, variant)
            if (
                mistake.entity is not function
                or mistake == last
                or _may_follow_from_removal(mistake, function)
            ):
                return
            yield mistake

    def _way_past(self, mistake: Mistake, function: Entity) -> Sequence[Edit] | None:
        place = mistake.offset - self._outline.start(function)
        if mistake.message == NO_OPCODE and ends_block(function, place):
            return [Edit(place, place, "unreachable ")]
        statement = statement_at(function, place)
        if statement is None or self._defines_type_name(function, statement):
            return None
        return removal(function, statement)

    def _defines_type_name(self, function: Entity, statement: Span) -> bool:
        return tokenize(function.text, *statement)[0].text in self._outline.by_name

    def _unfinished_line(self, found: Mistake, variant: Rewrite) -> Mistake | None:
        """The line before, if that is at fault. LLVM reads on into the next, and objects there.

        It is given something that can only follow a whole statement, and so decides itself.
        """
        before = self._token_before_statement(found)
        if before is None or any(e.start <= before.start < e.end for e in variant.edits):
            return None
        entity = self._outline.entity_at(before.start)
        is_in_body = entity is found.entity
        if entity and is_in_body and not entity.body_start:  # A header cannot hold a statement.
            return Mistake(entity, before.start, found.message, is_unfinished=True)
        follower = " unreachable " if is_in_body else ' source_filename = "" '
        # It takes the place of the token, so that an error in it leads back there.
        probe = Edit(*before.span, before.text + follower)
        probed = Rewrite(self._outline.text, [*variant.edits, probe])
        if error := self._parse(probed):
            offset, message = _place(error, probed)
            if offset == before.start or (before.text == "=" and offset < before.start):
                return Mistake(entity, before.start, message, is_unfinished=True)
        return None

    def _token_before_statement(self, found: Mistake) -> Token | None:
        """The last token of the line before, if the error is at the very start of a statement."""
        outline, text = self._outline, self._outline.text
        line = text.rfind("\n", 0, found.offset) + 1
        lead = _LEAD.search(text, line)
        if found.entity is None or lead is None or found.offset >= lead.end():
            return None
        start, end = outline.span(found.entity)
        is_function = found.entity.kind is Kind.DEFINITION
        if lead.start() == start:
            earlier = outline.entity_at(start - 1)
            if earlier is None or earlier.body_start:
                return None
            start = outline.start(earlier)
        elif not (is_function and STATEMENT_START.match(text, lead.start(), end)):
            return None
        tokens = tokenize(text, start, line)
        return tokens[-1] if tokens else None

    def _parse(self, variant: Rewrite) -> JobError | None:
        error = self._runner.failure(Verify(variant.text, self._target))
        return error if error and error.kind is FailureKind.PARSE else None


def _may_follow_from_removal(mistake: Mistake, function: Entity) -> bool:
    """Whether a removal may have caused it, by shifting silent numbers or taking a name along."""
    if re.search(r"'%\d+'", mistake.message):
        return "to be numbered" not in mistake.message
    missed = re.fullmatch("use of undefined value '%(.*)'", mistake.message)
    name = re.escape(missed[1]) if missed else ""
    return bool(missed and re.search(rf"%{name}\s*=|(?<!\S){name}:", function.text))


def _place(error: JobError, variant: Rewrite) -> tuple[int, str]:
    match = _PARSE_ERROR.search(error.reason)
    if match is None:
        return 0, error.reason.strip()
    lines = source.Lines(variant.text)
    line = min(max(int(match[1]) - 2, 0), len(lines.starts) - 1)  # The worker adds a line.
    before = source.encode(lines[line])[: int(match[2]) - 1].decode(errors="surrogateescape")
    return variant.origin(lines.offset(line, len(before))), match[3]
