"""The values of those variables in C++ that are given a constant and never change."""

import re
from bisect import bisect_left
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from ptxbuild.core.cpp.launches.constants import INTEGER_TYPE, Value, as_shape, evaluate
from ptxbuild.core.cpp.launches.macros import Code, TooComplexError
from ptxbuild.core.cpp.tokenizing import CLOSERS, OPENERS, word_at

_QUALIFIERS = frozenset({"const", "constexpr", "static", "inline"})
_BEFORE_AN_EXPRESSION = frozenset({"return", "else", "case", "do", "sizeof", "throw"})
_NEAR = 40  # Words from the start of a launch to its arguments.
_CHANGES = re.compile(r"(?:[-+*/%&|^]|<<|>>)?=|\+\+|--")
# What is sure to take its arguments by value.
_READER = re.compile(
    r"dim3|min|max|ceil|f?printf|if|while|switch|(?i:\w*div(?:ide)?(?:_?(?:up|ceil))?)"
)


class _Scope(NamedTuple):
    start: int
    end: int
    is_class: bool = False


class Variables:
    """Looks names up as the compiler would. Wherever it might not, the answer is None."""

    def __init__(self, code: Code) -> None:
        self._words, self._is_certain = code
        self._file = _Scope(-1, len(self._words))
        self._openers: list[int] = []  # For each word, the bracket around it, or -1.
        self._statement_starts: list[int] = []  # For each word.
        self._closers: dict[int, int] = {}
        self.uses: defaultdict[str, list[int]] = defaultdict(list)
        stack = [-1]
        starts = {-1: 0}  # Of the latest statement within each bracket.
        for index, word in enumerate(self._words):
            if word in CLOSERS:
                if len(stack) == 1:
                    raise TooComplexError  # Both sides of an open `#if` may have the same bracket.
                self._closers[stack.pop()] = index
            self._openers.append(stack[-1])
            self._statement_starts.append(starts[stack[-1]])
            if word in OPENERS:
                stack.append(index)
                starts[index] = index + 1
            elif word in (";", ":") or (word == "}" and word_at(self._words, index + 1) != ","):
                starts[stack[-1]] = index + 1
            self.uses[word].append(index)
        if len(stack) > 1:
            raise TooComplexError
        self._declared_value = cache(self._evaluate_declaration)
        self._declarations = cache(lambda name: list(filter(self._may_declare, self.uses[name])))
        self._member_count = cache(lambda name: sum(map(self._is_member, self._declarations(name))))
        self._scope = cache(self._find_scope)

    def value(self, part: range) -> Value | None:
        """The value of the expression with those words."""
        if not all(self._is_certain[part.start : part.stop]):
            return None
        words = self._words[part.start : part.stop]
        return evaluate(words, lambda name: self._lookup(name, part.start))

    def callee(self, index: int) -> str:
        """The word before the parenthesis that is around a word."""
        opener = self._openers[index]
        return word_at(self._words, opener - 1) if word_at(self._words, opener) == "(" else ""

    def share_a_block(self, one: int, other: int) -> bool:
        """Whether the block that one of two words is in holds them both."""
        scopes = (self._scope(each) for each in (one, other))
        return any(
            s != self._file and s.start < min(one, other) <= max(one, other) < s.end for s in scopes
        )

    def _lookup(self, name: str, at: int) -> Value | None:
        declared = self._declarations(name)
        earlier = (declared[each] for each in reversed(range(bisect_left(declared, at))))
        nearest = next((each for each in earlier if at < self._scope(each).end), None)
        # Which namespace or class is meant takes more than we read.
        if nearest is None or (self._is_member(nearest) and self._member_count(name) > 1):
            return None
        return self._declared_value(nearest)

    def _is_member(self, declaration: int) -> bool:
        """Whether it belongs to a namespace or a class."""
        scope = self._scope(declaration)
        return scope == self._file or scope.is_class

    def _may_declare(self, index: int) -> bool:
        before, after = word_at(self._words, index - 1), word_at(self._words, index + 1)
        if before.isidentifier():
            return before not in _BEFORE_AN_EXPRESSION
        if before in ("{", ",") and "enum" in self._head(index):
            return True
        if before == ",":  # In a list of declarators, or of structured bindings.
            return word_at(self._words, self._openers[index]) != "(" and after in (
                "=",
                "(",
                "{",
                ";",
                "]",
            )
        if before == "[":
            return word_at(self._words, index - 2) in ("auto", "&") or after == "="
        return before in ("&", "&&", ">") and after in ("=", "(", "{", ",", ")", ":")

    def _find_scope(self, index: int) -> _Scope:
        """How far a name reaches that is declared there."""
        words, opener = self._words, self._openers[index]
        if word_at(words, opener) == "(":
            return _Scope(index, self._statement_end(self._closers[opener]))
        if words[self._statement_starts[index]] == "template":
            return _Scope(index, self._statement_end(index))
        if opener < 0:
            return self._file
        head = self._head(index)
        if words[opener] == "[" or "enum" in head:
            return self._scope(opener)
        if "namespace" in head or head[-1:] == ['"C"']:
            return self._file
        is_class = "(" not in head and not {"struct", "class", "union"}.isdisjoint(head)
        return _Scope(opener, self._closers[opener], is_class)

    def _head(self, index: int) -> list[str]:
        """The words of the statement that opened the bracket around a word."""
        opener = self._openers[index]
        return self._words[self._statement_starts[opener] : opener] if opener >= 0 else []

    def _statement_end(self, at: int) -> int:
        words = self._words
        while at < len(words):
            is_last, at = words[at] in ("{", ";"), self._closers.get(at, at) + 1
            if is_last and word_at(words, at) not in ("else", ",", "{"):
                break
        return at

    def _evaluate_declaration(self, index: int) -> Value | None:
        words, scope = self._words, self._scope(index)
        if scope.start == index or not self._is_certain[index]:  # A parameter, or under `#if`.
            return None
        start, end = self._statement_starts[index], index
        while word_at(words, end) not in (",", ";", "", *CLOSERS):
            end = self._closers.get(end, end) + 1
        first = next(
            at
            for at in range(start, end + 1)
            if word_at(words, at + 1) in ("=", "(", "{", ",", ";", "")
        )
        specifiers = words[start:first]
        type_name = " ".join(each for each in specifiers if each not in _QUALIFIERS)
        if {"const", "constexpr"}.isdisjoint(specifiers):
            if self._is_member(index) or self._may_change(index, scope):
                return None
        elif scope.is_class and "static" not in specifiers:
            return None  # A constructor may give it another value.
        value = self._initial_value(range(index + 1, end), index, type_name == "dim3")
        is_taken_as_it_is = type_name == "auto" or (
            INTEGER_TYPE.fullmatch(type_name) and isinstance(value, int)
        )
        return value if is_taken_as_it_is or type_name == "dim3" else None

    def _initial_value(self, initializer: range, name: int, is_shape: bool) -> Value | None:
        words = self._words[initializer.start : initializer.stop]
        if not words or not all(self._is_certain[initializer.start : initializer.stop]):
            return None
        if self._words[name] in words:
            return None
        if words[0] == "=" and word_at(words, 1) != "{":
            words = words[1:]
        else:
            words = ["dim3" if is_shape else "int", *words[words[0] == "=" :]]
        value = evaluate(words, lambda other: self._lookup(other, name))
        return as_shape(value) if is_shape and value is not None else value

    def _may_change(self, declaration: int, scope: _Scope) -> bool:
        uses = self.uses[self._words[declaration]]
        later = uses[bisect_left(uses, declaration + 1) : bisect_left(uses, scope.end)]
        return not all(map(self._only_reads, later))

    def _only_reads(self, index: int) -> bool:
        words = self._words
        end = index + (3 if word_at(words, index + 1) == "." else 1)
        before, after = word_at(words, index - 1), word_at(words, end)
        if before in (".", "->", "::"):
            return True  # It is another thing of the same name.
        if _CHANGES.fullmatch(after) or before in ("++", "--", "&", ">>", "?") or after == "(":
            return False
        if before in ("=", ":", "{") and after in (";", ",", "}", ")"):
            return "&" not in words[self._statement_starts[index] : index]  # Or it is a reference.
        is_argument = before in ("(", ",") and after in (",", ")")
        return not is_argument or self._is_passed_by_value(index)

    def _is_passed_by_value(self, index: int) -> bool:
        """Whether what takes this argument is sure to have no reference to it."""
        words, opener, callee = self._words, self._openers[index], self.callee(index)
        if word_at(words, opener) != "(" or "<<<" in words[max(opener, index - _NEAR) : index]:
            return True
        if (
            not callee.isidentifier()
        ):  # An operator, or the end of a launch or of a template's name.
            is_assigned = _CHANGES.fullmatch(word_at(words, self._closers[opener] + 1))
            return callee not in (">", ">>", ")", "]") and not is_assigned
        is_declared = words[self._statement_starts[opener]] == "dim3" and words[opener - 2] in (
            "dim3",
            ",",
        )
        return is_declared or _READER.fullmatch(callee) is not None
