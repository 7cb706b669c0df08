"""The text of a SASS view, in which opcodes and registers can be explained."""

import re

from ptxbuild.core.base.edits import Span
from ptxbuild.core.editing.answers import Hover, Products, Reading
from ptxbuild.core.editing.buffer import match_at
from ptxbuild.core.reference import sass

_WORD = re.compile(r"//.*|`\(.*|(?<![\w.$])(?:[A-Z][\w.]*|c(?=\[)|desc(?=\[))")


class SassReading(Reading):
    def hover(self, offset: int, products: Products) -> Hover | None:
        word = match_at(_WORD, self.text, offset)
        entry = word and (sass.lookup(word[0]) or sass.lookup(f"{word[0]}[]"))
        return Hover(entry.markdown(), Span(*word.span())) if word and entry else None
