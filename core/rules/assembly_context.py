"""What a rule on inline assembly is given, and what it gives back."""

import re
from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.inline_assembly import PLACEHOLDER, InlineAssembly
from ptxbuild.core.targets.target import Vendor

_COMMENTS = {
    Vendor.NVIDIA: re.compile(r"//.*|/\*(?s:.*?)(?:\*/|\Z)"),
    Vendor.AMD: re.compile(r"(?://|;).*|/\*(?s:.*?)(?:\*/|\Z)"),
}
_SEPARATORS = {Vendor.NVIDIA: ";", Vendor.AMD: "\n"}
_INSTRUCTION = re.compile(
    r"(?s)(?>(?:[\s{}]|[\w$.«»]++:(?!:))*)(?P<guard>@\s*+!?\s*+[\w$%«»]++\s*+)?"
    r"(?P<opcode>[a-z][\w.:«»]*+)(?P<operands>.*)"
)
_BLOCK = re.compile(
    r"(?s)(?:// begin inline asm|;;#ASMSTART)(.*?)(?:// end inline asm|;;#ASMEND|\Z)"
)
_VALUE = r"([vsa]\[\d++:\d++\]|-?[\w%$]++)"


class AssemblyFinding(NamedTuple):
    message: str
    related: Sequence[tuple[Span, str]] = ()  # In the statement's own file.


class AssemblyInstruction(NamedTuple):
    guard: str
    opcode: str  # With its modifiers.
    operands: str


class Copy(NamedTuple):
    """One place where the compiler has put a statement."""

    span: Span  # In the artifact.
    registers: dict[int, str]  # What stands for each operand that the template names.


class GeneratedCode:
    """An artifact's text, and the inline assembly in it."""

    def __init__(self, text: str, vendor: Vendor) -> None:
        self.text = text
        self.vendor = vendor
        self.copies_of = cache(self._find_copies)

    def _find_copies(self, template: str) -> list[Copy]:
        """Where the compiler has put a template. Statements that have the same one share them."""
        parts = PLACEHOLDER.split(" ".join(template.split()))
        pattern = re.compile(_VALUE.join(map(re.escape, parts[::2])))
        matches = ((span, pattern.fullmatch(text)) for span, text in self._blocks)
        return [
            Copy(span, {int(n): v for n, v in zip(parts[1::2], match.groups(), strict=True) if n})
            for span, match in matches
            if match
        ]

    @cached_property
    def _blocks(self) -> list[tuple[Span, str]]:
        """Each piece of inline assembly, with single blanks between its words."""
        return [(Span(*m.span()), " ".join(m[1].split())) for m in _BLOCK.finditer(self.text)]


class AssemblyContext:
    """One statement, and the code that it became part of."""

    def __init__(self, statement: InlineAssembly, code: GeneratedCode) -> None:
        self.statement = statement
        self.code = code

    @cached_property
    def instructions(self) -> list[AssemblyInstruction]:
        """The template's instructions in order, without its declarations."""
        vendor = self.code.vendor
        pieces = _COMMENTS[vendor].sub(" ", self.statement.template).split(_SEPARATORS[vendor])
        found = filter(None, map(_INSTRUCTION.match, pieces))
        return [AssemblyInstruction(m["guard"] or "", m["opcode"], m["operands"]) for m in found]

    @property
    def copies(self) -> list[Copy]:
        return self.code.copies_of(self.statement.template)
