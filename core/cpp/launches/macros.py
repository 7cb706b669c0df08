"""Enough of a preprocessor to read launches, which says where it is in doubt.

It sees only the project's own files, so any condition on a library's macros stays open.
The compiler's own output would not do: that is the device's pass, whose conditions may hide the
host's launches, and a result from the cache comes without it.
"""

import os
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from ptxbuild.core.cpp.launches.constants import evaluate
from ptxbuild.core.cpp.tokenizing import Token, closing_index, split, tokenize, word_at

_MAX_WORK = 2_000_000  # Tokens to look at in all.
_MAX_DEPTH = 60  # Of includes, and of macros.
_LIBRARY_MACRO = re.compile(r"_|CU|NV|THRUST|CCCL|linux$|unix$")
_DEFINED = re.compile(r"define[ \t]+(\w+)")
_KNOWN = "#define __CUDACC__ 1\n#define __NVCC__ 1\n"

Truth = bool | None  # None where we cannot tell.


class TooComplexError(Exception):
    pass


class Code(NamedTuple):
    """A translation unit after preprocessing."""

    words: list[str]
    is_certain: list[bool]  # For each word, whether the compiler is sure to see it.


class _Macro(NamedTuple):
    parameters: tuple[str, ...] | None
    body: tuple[str, ...]


class _Branch(NamedTuple):
    is_taken: Truth
    was_any_taken: Truth  # This one, or one before it in its group.


class SourceTexts(NamedTuple):
    """A source with what it includes."""

    path: str
    files: Mapping[str, str]  # The texts to read by their paths, its own too.
    predefined: str = ""  # The `#define` lines that come before it.
    libraries: Sequence[str] = ()  # The texts of other headers, which only may define macros.


def preprocess(texts: SourceTexts) -> Code:
    """The words of a source, with its includes and macros expanded. Raises TooComplexError."""
    preprocessor = _Preprocessor(texts)
    preprocessor.read("", _KNOWN + texts.predefined, True, 0)
    preprocessor.read(texts.path, texts.files[texts.path], True, 0)
    return preprocessor.code


class _Preprocessor:
    def __init__(self, texts: SourceTexts) -> None:
        self.code = Code([], [])
        self._files = texts.files
        self._library_macros = {name for text in texts.libraries for name in _DEFINED.findall(text)}
        self._macros: dict[str, _Macro | None] = {}  # None for one that may be anything, or absent.
        self._included: set[str] = set()
        self._work = 0

    def read(self, path: str, text: str, is_seen: Truth, depth: int) -> None:
        branches: list[_Branch] = []
        parts = _parts(text)
        for index, (is_directive, tokens) in enumerate(parts):
            state = _all_of([is_seen, *(each.is_taken for each in branches)])
            words = [each.text for each in tokens]
            keyword = word_at(words, 1) if is_directive else ""
            if len(branches) > _MAX_DEPTH:
                raise TooComplexError
            if keyword in ("if", "ifdef", "ifndef"):
                is_guard = index == 0 and _is_guard(parts) and words[-1] not in self._macros
                truth = state is not False and (is_guard or self._truth(keyword, words[2:]))
                branches.append(_Branch(truth, truth))
            elif keyword.startswith("el") and branches:
                earlier = branches.pop().was_any_taken
                truth = keyword == "else" or self._truth(keyword[2:], words[2:])
                is_none_taken = _all_of([_not(earlier), _not(truth)])
                branches.append(_Branch(_all_of([_not(earlier), truth]), _not(is_none_taken)))
            elif keyword == "endif":
                del branches[-1:]
            elif state is False:
                continue
            elif not is_directive:
                self.code.words.extend(expanded := self._expanded(words, frozenset()))
                self.code.is_certain.extend([state is True] * len(expanded))
            elif keyword == "include":
                self._include(path, "".join(words[2:])[1:-1], state, depth)
            elif keyword == "define" and words[2:]:
                self._macros[words[2]] = _macro(tokens[2:]) if state else None
            elif keyword == "undef" and state:
                self._macros.pop(words[-1], None)
            elif keyword == "undef":
                self._macros[words[-1]] = None
            elif keyword == "pragma" and "pop_macro" in words:
                raise TooComplexError

    def _include(self, includer: str, name: str, is_seen: Truth, depth: int) -> None:
        beside = os.path.normpath(os.path.join(os.path.dirname(includer), name))
        ending = os.sep + re.sub(r"^(?:\.\./)+", "", os.path.normpath(name))
        found = (
            [beside] if beside in self._files else [f for f in self._files if f.endswith(ending)]
        )
        if len(found) > 1 or depth > _MAX_DEPTH:
            raise TooComplexError
        for path in found:
            text = self._files[path]
            if path not in self._included or not re.search(r"#\s*pragma\s+once", text):
                self._included.add(path)
                self.read(path, text, is_seen, depth + 1)

    def _truth(self, keyword: str, condition: list[str]) -> Truth:
        if keyword != "if":
            is_defined = self._is_defined(word_at(condition, 0))
            return is_defined if keyword == "ifdef" else _not(is_defined)

        def answer(match: re.Match[str]) -> str:
            is_defined = self._is_defined(match[1] or match[2])
            return "?" if is_defined is None else str(int(is_defined))

        asked = re.sub(r"\bdefined (?:\( (\w+) \)|(\w+))", answer, " ".join(condition))
        value = evaluate(self._expanded(asked.split(), frozenset()), lambda _: None)
        return bool(value) if isinstance(value, int) else None

    def _is_defined(self, name: str) -> Truth:
        if name in self._macros:
            return True if self._macros[name] else None
        return None if name in self._library_macros or _LIBRARY_MACRO.match(name) else False

    def _expanded(self, words: Sequence[str], active: frozenset[str]) -> list[str]:
        self._work += len(words) + 1
        if self._work > _MAX_WORK or len(active) > _MAX_DEPTH:
            raise TooComplexError
        result: list[str] = []
        index = 0
        while index < len(words):
            word, index = words[index], index + 1
            macro = None if word in active else self._macros.get(word)
            if macro and macro.parameters is None:
                result += self._expanded(self._substituted(macro, {}, active), active | {word})
            elif macro and macro.parameters is not None and word_at(words, index) == "(":
                end = closing_index(words, index)
                arguments = _arguments(macro.parameters, words, range(index + 1, end))
                body = self._substituted(macro, arguments, active)
                result += self._expanded(body, active | {word})
                index = end + 1
            else:
                result.append(word)
        return result

    def _substituted(
        self, macro: _Macro, arguments: Mapping[str, Sequence[str]], active: frozenset[str]
    ) -> list[str]:
        result: list[str] = []
        for index, word in enumerate(macro.body):
            before, after = word_at(macro.body, index - 1), word_at(macro.body, index + 1)
            words = list(arguments.get(word, [word]))
            if before == "#":
                result.append('""')
            elif before == "##" and result and words and result[-1] != ",":
                result[-1:] = [result[-1] + words[0], *words[1:]]
            elif word in arguments and after != "##":
                result += self._expanded(words, active)
            elif word not in ("#", "##"):
                result += words
        return result


@lru_cache(maxsize=64)
def _parts(text: str) -> list[tuple[bool, list[Token]]]:
    """The directives and the stretches of code between them, each with whether it is one."""
    groups = groupby(tokenize(text), lambda token: token.text == "\n")
    parts: list[tuple[bool, list[Token]]] = []
    for line in (list(tokens) for is_end, tokens in groups if not is_end):
        if line[0].text != "#" and parts and not parts[-1][0]:
            parts[-1][1].extend(line)
        else:
            parts.append((line[0].text == "#", line))
    return parts


def _is_guard(parts: list[tuple[bool, list[Token]]]) -> bool:
    """Whether a file starts as one does that guards against a second inclusion."""
    match [[each.text for each in tokens] for _, tokens in parts[:2]]:
        case [["#", "ifndef", tested], ["#", "define", defined]]:
            return tested == defined
    return False


def _macro(definition: list[Token]) -> _Macro:
    name, words = definition[0], tuple(each.text for each in definition[1:])
    if words[:1] != ("(",) or definition[1].start != name.start + len(name.text):
        return _Macro(None, words)
    end = closing_index(words, 0)
    return _Macro(tuple(word for word in words[1:end] if word != ","), words[end + 1 :])


def _arguments(
    names: Sequence[str], words: Sequence[str], listed: range
) -> dict[str, Sequence[str]]:
    arguments: dict[str, Sequence[str]] = {"__VA_ARGS__": ()}
    for name, part in zip(names, split(words, listed), strict=False):
        is_rest = name == "..."
        arguments["__VA_ARGS__" if is_rest else name] = words[
            part.start : (listed if is_rest else part).stop
        ]
    return arguments


def _not(truth: Truth) -> Truth:
    return None if truth is None else not truth


def _all_of(truths: Sequence[Truth]) -> Truth:
    return False if False in truths else None if None in truths else True
