"""Finds what PTX declares, in any text. A function's body is read only when something asks."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from string import digits
from typing import NamedTuple

from ptxbuild.core.base.edits import Span
from ptxbuild.core.ptx.functions import functions, with_linkage
from ptxbuild.core.ptx.tokens import COMMENT_OR_STRING, NAME, Kind, Token, tokenize

_SPACES = frozenset({".reg", ".param", ".local", ".shared", ".global", ".const", ".tex"})
_SPACE = re.compile(rf"(?<![\w$.])(?:{'|'.join(map(re.escape, _SPACES))})(?![\w:])")
_LABEL = re.compile(rf"(?<![\w$%.:])({NAME})[ \t]*+:(?!:)")
_BRACE = re.compile("[{}]")
_INITIALISER_MARK = re.compile(r"[{}();]|\.(?:global|const|shared|reg)\b")
_DEEPEST_SCOPE = 64  # A name is sought in this many blocks around it.

_Counted = tuple[Token, int | None]  # A name, with the 4 of `%r<4>`.


class Declaration(NamedTuple):
    name: str
    kind: str  # A state space such as `.reg`, or `.entry`, `.func` or `label`.
    name_span: Span
    span: Span  # The statement that makes it; a function's takes in the body.
    scope: Span
    registers: int | None = None  # `%r<4>` declares `%r0` to `%r3`.

    def declares(self, name: str) -> bool:
        if self.registers is None:
            return name == self.name
        number = name.removeprefix(self.name)
        is_numbered = name.startswith(self.name) and re.fullmatch("[0-9]{1,9}", number)
        return bool(is_numbered) and int(number) < self.registers


class Function:
    def __init__(self, code: str, declaration: Declaration, body_start: int | None) -> None:
        self._code = code
        self.declaration = declaration
        self.body_start = body_start  # None for a prototype.

    @cached_property
    def blocks(self) -> list[Span]:
        """Each pair of braces, an outer one before those in it."""
        span = self.declaration.span
        blocks, opened = [], []
        for brace in _BRACE.finditer(self._code, *span):
            if brace[0] == "{":
                opened.append(brace.start())
            elif opened:
                blocks.append(Span(opened.pop(), brace.end()))
        return sorted([*blocks, *(Span(start, span.end) for start in opened)])

    @cached_property
    def locals(self) -> list[Declaration]:
        """Parameters, registers, variables and labels."""
        span = self.declaration.span
        found = list(_variables(self._code, span))
        for label in _LABEL.finditer(self._code, self.body_start or span.end, span.end):
            name, statement = Span(*label.span(1)), Span(*label.span())
            found.append(Declaration(label[1], "label", name, statement, span))
        found.sort(key=lambda each: each.name_span)
        return [each._replace(scope=self._scopes_around(each.name_span.start)[0]) for each in found]

    def local(self, name: str, offset: int) -> Declaration | None:
        """The declaration of a name in the innermost block around `offset` that has one."""
        named = self._by_stem.get(name.rstrip(digits), {})
        for scope in self._scopes_around(offset):
            for each in named.get(scope, ()):
                if each.declares(name) or each.name_span.start == offset:
                    return each
        return None

    @cached_property
    def _by_stem(self) -> dict[str, dict[Span, list[Declaration]]]:
        """The locals by name without final digits, so that `%r7` finds `%r<9>`, then by scope."""
        index: dict[str, dict[Span, list[Declaration]]] = {}
        for each in self.locals:
            index.setdefault(each.name.rstrip(digits), {}).setdefault(each.scope, []).append(each)
        return index

    @cached_property
    def _scope_changes(self) -> list[tuple[int, tuple[Span, ...]]]:
        """Each place where the scopes change, and those that hold from there, innermost first."""
        span = self.declaration.span
        by_start = {block.start: block for block in self.blocks}
        opened: list[tuple[Span, ...]] = [(span,)]
        changes = [(span.start, opened[0])]
        for brace in _BRACE.finditer(self._code, *span):
            if brace[0] == "{":
                opened.append((by_start[brace.start()], *opened[-1][:_DEEPEST_SCOPE]))
                changes.append((brace.start(), opened[-1]))
            elif len(opened) > 1:
                opened.pop()
                changes.append((brace.end(), opened[-1]))
        return changes

    def _scopes_around(self, offset: int) -> tuple[Span, ...]:
        index = bisect_right(self._scope_changes, offset, key=lambda change: change[0])
        return self._scope_changes[index - 1][1]


class PtxOutline:
    """A module's functions and variables. `code` is its text without comments and strings."""

    def __init__(self, text: str) -> None:
        # Blanks in their place keep every offset and line, and no pattern need know of them.
        self.code = COMMENT_OR_STRING.sub(_blanked, text)
        whole = Span(0, len(text))
        self.functions = [
            Function(self.code, Declaration(name, kind, name_span, span, whole), body_start)
            for name, kind, name_span, span, body_start in functions(self.code)
        ]
        edges = (edge for each in self.functions for edge in each.declaration.span)
        bounds = [0, *edges, len(text)]
        self.variables = [
            variable._replace(scope=whole)
            for gap in zip(bounds[::2], bounds[1::2], strict=True)
            for variable in _variables(self.code, Span(*gap))
        ]
        self.globals = {each.name: each for each in self.variables}
        # A definition wins over a prototype.
        for function in sorted(self.functions, key=lambda each: each.body_start is not None):
            self.globals[function.declaration.name] = function.declaration

    def function_at(self, offset: int) -> Function | None:
        index = bisect_right(self.functions, offset, key=lambda each: each.declaration.span.start)
        last = self.functions[index - 1] if index else None
        return last if last and offset <= last.declaration.span.end else None

    def visible_at(self, offset: int) -> list[Declaration]:
        """The local declarations that hold at `offset`, from the innermost block outward."""
        function = self.function_at(offset)
        own = function.locals if function else ()
        inside = (each for each in own if each.scope.start <= offset <= each.scope.end)
        return sorted(inside, key=lambda each: -each.scope.start)

    def resolve(self, name: str, offset: int) -> Declaration | None:
        function = self.function_at(offset)
        return (function and function.local(name, offset)) or self.globals.get(name)


def _blanked(match: re.Match[str]) -> str:
    return "\n".join(" " * len(line) for line in match[0].split("\n"))


def _variables(code: str, span: Span) -> Iterator[Declaration]:
    position = span.start
    while space := _SPACE.search(code, position, span.end):
        position = space.end()
        if _follows_opcode(code, space.start()):
            continue
        names, position = _declared_names(code, position, span.end)
        statement = Span(max(with_linkage(code, space.start()), span.start), position)
        for name, count in names:
            name_span = Span(name.start, name.end)
            yield Declaration(name.text, space[0], name_span, statement, span, count)


def _follows_opcode(code: str, offset: int) -> bool:
    """Whether a state space is an instruction's modifier, as in `ld .global`."""
    words = code[max(offset - 80, 0) : offset].rpartition("\n")[2].split()
    return bool(words) and words[-1][0].isalpha() and words[-1][-1].isalnum()


def _declared_names(code: str, start: int, limit: int) -> tuple[list[_Counted], int]:
    """The names that one declaration makes, and where it ends."""
    names: list[_Counted] = []
    end, depth, wants_name = start, 0, True
    tokens = tokenize(code, start, limit)
    while token := next(tokens, None):
        if depth == 0 and (token.text in ";){}" or (names and token.kind is Kind.DIRECTIVE)):
            break
        if token.text == "=":
            end = _initialiser_end(code, token.end, limit)
            tokens = tokenize(code, end, limit)
            continue
        if token.kind is Kind.WORD and depth == 0:
            if not wants_name:
                break
            names.append((token, None))
        elif token.kind is Kind.NUMBER and names and code[end - 1] == "<":
            names[-1] = names[-1][0], int(token.text[:9]) if token.text.isdecimal() else 0
        depth += (token.text in "([") - (token.text in ")]")
        wants_name = token.text == "," or not names
        end = end if token.text == "," else token.end
    return names, end


def _initialiser_end(code: str, position: int, limit: int) -> int:
    """Where an initial value ends. It may run to megabytes, so it is not split into tokens."""
    depth = 0
    for mark in _INITIALISER_MARK.finditer(code, position, limit):
        if depth == 0 and (comma := code.find(",", position, mark.start())) >= 0:
            return comma
        depth += (mark[0] in "{(") - (mark[0] in "})")
        if depth < 0 or mark[0] not in "{}()":
            return mark.start()
        position = mark.end()
    return limit
