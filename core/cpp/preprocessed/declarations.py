"""A preprocessed text as a list of declarations, in which no macro or header hides anything."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import cached_property
from itertools import groupby

from ptxbuild.core.base.edits import Span
from ptxbuild.core.cpp.preprocessed.dividing import Extent, UnreadableError, extents
from ptxbuild.core.cpp.preprocessed.heads import folded, marks_in
from ptxbuild.core.cpp.preprocessed.stretches import (
    ENCODING,
    CodeLine,
    code_lines,
    paths_worth_reading,
    read_stretches,
)
from ptxbuild.core.cpp.preprocessed.tokens import without_literals, words

_CONSTANT = re.compile(r"const(?:expr|eval)\b")
_BRACES = re.compile(r"\{[^{}]*\}")
_KEYWORDS = frozenset(
    words(
        "__attribute__ auto bool char class const constant constexpr device double extern float"
        " global host inline int long shared short signed sizeof size_t static struct template"
        " typedef typename unsigned using void volatile"
    )
)


class Kind(IntEnum):
    KERNEL = 0
    FUNCTION = 1  # A plain function that device code may call, or that has some in it.
    HOST = 2  # Any other plain function.
    PROTOTYPE = 3  # Of a plain function.
    LIBRARY = 4  # Headers that are not worth reading, whoever wrote them.
    OTHER = 5  # A type, a variable, a member, an operator, or anything not understood.


class Declaration:
    """One declaration outside classes and functions."""

    def __init__(self, text: str, extent: Extent, lines: list[CodeLine], is_library: bool) -> None:
        self.span, head, body_start = extent
        self.text = text[slice(*self.span)]
        self.lines = lines
        is_plain = not is_library and "#pragma pack" not in self.text  # That outlasts a function.
        self.name = (is_plain and head and head.name) or ""
        self.marks = head.marks if head else frozenset()
        self.is_scope_or_pragma = head is None and not is_library
        self.head = self.text if body_start is None else text[self.span.start : body_start]
        if not self.name:
            self.kind = Kind.LIBRARY if is_library else Kind.OTHER
        elif body_start is None:
            self.kind = Kind.PROTOTYPE
        elif "global" in self.marks:
            self.kind = Kind.KERNEL
        else:
            self.kind = Kind.FUNCTION if self.is_for_device else Kind.HOST

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(() if self.kind is Kind.LIBRARY else words(self.text))

    @cached_property
    def is_for_device(self) -> bool:
        return bool(_CONSTANT.search(self.text) or marks_in(self.text) - {"host"})

    @property
    def is_generic(self) -> bool:
        """Whether it is a function template, or one whose body decides its type."""
        return not {"template", "auto"}.isdisjoint(words(self.head))

    @property
    def declared_words(self) -> set[str]:
        """The words that may be names which it declares, if it is not a plain function."""
        is_open = "enum" in self.words  # An enumeration's names are in its braces.
        found = self.words if is_open else words(folded(_BRACES, " ", without_literals(self.text)))
        return {word for word in found if not word[0].isdigit()} - _KEYWORDS


class Unit:
    """A preprocessed text. One that cannot be divided is a single declaration, not understood."""

    def __init__(self, preprocessed: bytes, is_installed: Callable[[str], bool]) -> None:
        self.text = "\n" + preprocessed.decode(ENCODING)
        self.stretches = read_stretches(self.text)
        self.read_paths = paths_worth_reading(self.stretches, is_installed)
        self.library_paths = {each.path for each in self.stretches} - self.read_paths
        try:
            self.declarations = list(self._read())
        except UnreadableError:
            self.declarations = []
        if not self.declarations or self.stretches[0].start:
            self.declarations = [self._library(Span(0, len(self.text)))]
        self._find_unmarked_functions()

    @cached_property
    def kernels(self) -> list[Declaration]:
        return [each for each in self.declarations if each.kind is Kind.KERNEL]

    def may_library_use(self, function: str) -> bool:
        """Whether a header that was not read may use a function of the project's.

        Before it is declared, only a template's call can find it.
        """
        word = rf"{re.escape(function)}(?<!\w{re.escape(function)})(?!\w)"
        use = re.compile(rf"{word}\s*[(<#]")  # A line marker may follow it.
        for each in self.declarations:
            if each.name == function:
                use = re.compile(word)
            elif each.kind is Kind.LIBRARY and use.search(each.text):
                return True
        return False

    @staticmethod
    def encoded(text: str) -> bytes:
        """A text like `text`, as the compiler takes it."""
        return text.removeprefix("\n").encode(ENCODING)

    def _find_unmarked_functions(self) -> None:
        """What device code names is no host function: a definition need not repeat its marks."""
        hosts = [each for each in self.declarations if each.kind is Kind.HOST]
        own = (each for each in self.declarations if hosts and each.kind is not Kind.LIBRARY)
        named = {word for each in own if each.is_for_device for word in each.words}
        for each in hosts:
            if each.name in named:
                each.kind = Kind.FUNCTION

    def _read(self) -> Iterator[Declaration]:
        for is_read, group in groupby(self.stretches, lambda each: each.path in self.read_paths):
            stretches = list(group)
            span = Span(stretches[0].start, stretches[-1].end)
            if not is_read:
                yield self._library(span)
                continue
            lines = [line for each in stretches for line in code_lines(self.text, each)]
            starts = [line.start for line in lines]
            for extent in extents(self.text, *span):
                first = bisect_left(starts, extent.span.start + 1) - 1
                own = lines[first : bisect_left(starts, extent.span.end)]
                yield Declaration(self.text, extent, own, is_library=False)

    def _library(self, span: Span) -> Declaration:
        return Declaration(self.text, Extent(span, None), [], is_library=True)
