"""The text of AMD's assembly, in which instructions, registers and modifiers can be explained."""

import re

from ptxbuild.core.base.edits import Span
from ptxbuild.core.editing.answers import Hover, Products, Reading
from ptxbuild.core.editing.buffer import match_at
from ptxbuild.core.reference import amd_instructions

_WORD = re.compile(r";.*|//.*|(?<![\w.$@])([a-z]\w*)(\[\d+:\d+\])?")


class AmdgcnReading(Reading):
    def hover(self, offset: int, products: Products) -> Hover | None:
        word = match_at(_WORD, self.text, offset)
        if not (word and word[1]):
            return None
        operand = amd_instructions.lookup_operand(word[1] + "[]" * bool(word[2]))
        entry = operand._replace(title=word[0]) if operand else amd_instructions.lookup(word[0])
        return Hover(entry.markdown(), Span(*word.span())) if entry else None
