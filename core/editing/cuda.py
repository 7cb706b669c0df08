"""One version of a CUDA text. Only its inline PTX is ours to explain; the C++ is clangd's."""

import re
from functools import cached_property

from ptxbuild.core.base.edits import Span
from ptxbuild.core.cpp.lexing import assembly_strings
from ptxbuild.core.editing.answers import Hover, Products, Reading
from ptxbuild.core.editing.ptx.hover import explain_word

# Each keeps its length, so that offsets hold.
_ESCAPES = {"\\n": "\n ", "\\t": "  ", "%%": " %"}
_ESCAPE = re.compile("|".join(map(re.escape, _ESCAPES)))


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
