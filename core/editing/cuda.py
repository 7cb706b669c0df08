"""One version of a CUDA text. We explain its inline PTX and its accesses; the C++ is clangd's."""

import re
from functools import cached_property

from ptxbuild.core.base.edits import Span
from ptxbuild.core.cpp.lexing import assembly_strings
from ptxbuild.core.editing.answers import Hover, Products, Reading
from ptxbuild.core.editing.buffer import line_end, line_start
from ptxbuild.core.editing.ptx.hover import explain_word

# Each keeps its length, so that offsets hold.
_ESCAPES = {"\\n": "\n ", "\\t": "  ", "%%": " %"}
_ESCAPE = re.compile("|".join(map(re.escape, _ESCAPES)))

_ACCESS = re.compile(
    r"\b\w+(?:\.\w+)*\s*\[.*\]|\b\w+\s*->\s*\w+|\*\(*\w+|\b(?:atomic[A-Z]|__(?:ld|st)[a-z])\w*"
)
_WORD = re.compile(r"\w+|\S")
_REACH = 400  # A line may hold megabytes of data.


class CudaReading(Reading):
    @cached_property
    def _assembly(self) -> list[Span]:
        return [string for strings in assembly_strings(self.text) for string in strings]

    def hover(self, offset: int, products: Products) -> Hover | None:
        for start, end in self._assembly:
            if start <= offset <= end:
                ptx = _ESCAPE.sub(lambda escape: _ESCAPES[escape[0]], self.text[start:end])
                return explain_word(ptx, offset, start)
        return None

    def access_at(self, offset: int) -> Span | None:
        """The word under the cursor, in a subscript, a dereference, or an atomic's name."""
        start = max(line_start(self.text, offset), offset - _REACH)
        code = self.text[start : min(line_end(self.text, offset), offset + _REACH)].partition("//")[
            0
        ]
        access, word = (_holder(each, code, offset - start) for each in (_ACCESS, _WORD))
        return word.shifted(start) if access and word else None


def _holder(pattern: re.Pattern[str], code: str, offset: int) -> Span | None:
    spans = (Span(*each.span()) for each in pattern.finditer(code))
    return next((each for each in spans if each.start <= offset < each.end), None)
