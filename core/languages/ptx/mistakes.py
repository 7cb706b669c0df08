"""The mistakes in PTX that need no assembler: unknown names, and lines that are not finished.

A name passes if anything in its function or at the top level may declare it.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ptxbuild.core.base.diagnostics import Diagnostic
from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.suggestions import did_you_mean
from ptxbuild.core.ptx.bodies import Written, written_statements
from ptxbuild.core.ptx.header import read_header
from ptxbuild.core.ptx.outline import Function, PtxOutline
from ptxbuild.core.ptx.tokens import WORD, Kind, Token
from ptxbuild.core.reference.ptx_forms import instruction_heads, is_opcode
from ptxbuild.core.reference.ptx_words import is_predefined, word_names
from ptxbuild.core.targets.nvptx import NEWEST_PTX

RULE = "invalid-ptx"

_MOST_MISTAKES = 100
_UNFINISHED = "this line is unfinished"
_NEXT_DECLARATION = re.compile(
    r"[ \t,=]*+\n\s*+\.(?:visible|extern|weak|entry|func|global|const|shared)\b"
)
# The end of a parameter that lacks its comma before the next, or its name before the `)`.
_UNFINISHED_PARAMETER = re.compile(
    r"[^\s,(](?=[ \t]*+\n\s*+\.param\b)|(?:\.\w++|\.align\s++\d++)(?=[ \t]*+\n\s*+\))"
)


class Mistake(NamedTuple):
    diagnostic: Diagnostic
    is_unfinished_line: bool = False  # ptxas notices that only on the next.


def find_mistakes(text: str) -> list[Mistake]:
    return list(islice(_Module(text).mistakes(), _MOST_MISTAKES))


class _Module:
    def __init__(self, text: str) -> None:
        self.outline = outline = PtxOutline(text)
        self.is_newer = read_header(text).version > NEWEST_PTX  # It may have more of everything.
        self.names = set(outline.globals)
        end = 0
        for start, following in [*(f.declaration.span for f in outline.functions), (len(text), 0)]:
            self.names.update(WORD.findall(outline.code, end, start))
            end = following

    def mistakes(self) -> Iterator[Mistake]:
        for span in dict.fromkeys(each.span for each in self.outline.variables):
            if _NEXT_DECLARATION.match(self.outline.code, span.end):
                yield _unfinished(Span(span.end - 1, span.end), "a `;` is missing")
        for function in self.outline.functions:
            if function.body_start is not None:
                yield from self._unfinished_parameters(function, function.body_start)
                yield from _Body(self, function).mistakes()

    def _unfinished_parameters(self, function: Function, end: int) -> Iterator[Mistake]:
        start = function.declaration.span.start
        for match in _UNFINISHED_PARAMETER.finditer(self.outline.code, start, end):
            yield _unfinished(Span(*match.span()), "a name, a `,` or a `(` is missing")


class _Body:
    def __init__(self, module: _Module, function: Function) -> None:
        self._module = module
        self._function = function
        self._names = {each.name for each in function.locals if each.registers is None}
        self._families = [each for each in function.locals if each.registers is not None]
        code, start = module.outline.code, function.declaration.span.start
        self._names.update(WORD.findall(code, start, function.body_start or start))

    def mistakes(self) -> Iterator[Mistake]:
        code = self._module.outline.code
        statements = list(written_statements(code, self._function, self._starts_instruction))
        for each in statements:
            if each.tokens and each.tokens[0].kind is Kind.DIRECTIVE:
                self._names.update(_declarable(each.tokens))
        for each in statements:
            if not each.is_finished:
                last = [*each.guard, *each.tokens][-1]
                lack = "an operand" if last.text in ",[{(+-|" else "a `;`"
                lack = lack if each.tokens else "the instruction"
                yield _unfinished(Span(last.start, last.end), f"{lack} is missing")
            elif each.tokens and each.tokens[0].kind is Kind.WORD:
                yield from map(Mistake, self._unknown_names(each))

    def _starts_instruction(self, word: Token) -> bool:
        name, dot, _ = word.text.partition(".")
        return name[0] != "%" and bool(dot or is_opcode(name)) and not self._is_known(name, word)

    def _unknown_names(self, statement: Written) -> Iterator[Diagnostic]:
        head, *operands = statement.tokens
        opcode = head.text.partition(".")[0]
        if not (is_opcode(opcode) or self._module.is_newer):
            message = f"PTX has no instruction `{opcode}`"
            yield _error(head, opcode, message + did_you_mean(opcode, instruction_heads()))
            return
        for word in (each for each in [*statement.guard, *operands] if each.kind is Kind.WORD):
            name = word.text.partition(".")[0]
            is_new_register = self._module.is_newer and name[0] == "%" and not name[-1].isdigit()
            if not (self._is_known(name, word) or is_new_register):
                is_target = opcode == "bra" and word.start > head.start
                yield _error(word, name, self._why_unknown(name, is_target))

    def _is_known(self, name: str, word: Token) -> bool:
        return (
            name in self._names
            or self._function.local(name, word.start) is not None
            or name in self._module.names
            or is_predefined(name)
        )

    def _why_unknown(self, name: str, is_target: bool) -> str:
        own = self._function.locals
        if is_target:
            labels = (each.name for each in own if each.kind == "label")
            return f"this function has no label `{name}`{did_you_mean(name, labels)}"
        for family in self._families:
            stem, count = family.name, family.registers or 0
            if re.fullmatch(rf"{re.escape(stem)}\d+", name) and not family.declares(name):
                last = f"ends at `{stem}{count - 1}`" if count else "is empty"
                return f"`{name}` is not declared: `{stem}<{count}>` {last}"
        known = [each.name for each in own if each.registers is None and each.kind != "label"]
        known += [*self._module.outline.globals, *(w for w in word_names() if w[0] == "%")]
        number = name[len(name.rstrip("0123456789")) :]
        known += (e.name + number for e in self._families if e.declares(e.name + number))
        advice = did_you_mean(name, (each for each in known if each != name))
        return f"`{name}` is not declared here{advice}"


def _declarable(directive: list[Token]) -> Iterator[str]:
    return (each.text for each in directive if each.kind is Kind.WORD)


def _error(word: Token, name: str, message: str) -> Diagnostic:
    return Diagnostic(RULE, message, Span(word.start, word.start + len(name)))


def _unfinished(span: Span, lack: str) -> Mistake:
    return Mistake(Diagnostic(RULE, f"{_UNFINISHED}: {lack}", span), is_unfinished_line=True)
