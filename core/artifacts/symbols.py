"""The functions and variables of an artifact, and which of them uses which."""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache

from ptxbuild.core.artifacts.formats import AssemblyFormat
from ptxbuild.core.base.source import Lines

_NAME = re.compile(r"(?<![\w$%.])[A-Za-z_$.][\w$.]*")
OPENCL_BODY_PREFIX = "__clang_ocl_kern_imp_"  # clang makes a kernel call its body by this name.


class SymbolTable:
    """What a text of PTX or assembly defines. A function is read only when something asks."""

    def __init__(self, text: str, form: AssemblyFormat) -> None:
        self.text = text
        self.form = form
        self.symbols = {each.name: each for each in form.symbols(text)}
        self.functions = [name for name, each in self.symbols.items() if each.is_function]
        self.kernels = [name for name, each in self.symbols.items() if each.is_kernel]

    def text_of(self, name: str) -> str:
        return self.text[slice(*self.symbols[name].span)]

    def lines_of(self, name: str) -> range:
        """The numbers of its lines, from 0."""
        first, last = (self._lines.position(offset)[0] for offset in self.symbols[name].span)
        return range(first, last + 1)

    def reached_from(self, roots: Iterable[str]) -> list[str]:
        """The roots, what they name, and so on, in the order of first mention."""
        reached = list(dict.fromkeys(roots))
        seen = set(reached)
        for name in reached:
            named = (each for each in _names(self.text_of(name), self.form) if each in self.symbols)
            found = [each for each in named if each not in seen]
            seen.update(found)
            reached += found
        return reached

    def instruction_count(self, function: str) -> int:
        """Its own instructions, without those of what it calls, unless that is its OpenCL body."""
        text, body = self.text_of(function), OPENCL_BODY_PREFIX + function
        count = self.form.instruction_count(text)
        calls_body = body in self.symbols and body in _names(text, self.form)
        return count + self.instruction_count(body) if calls_body else count

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self.text)


@lru_cache(maxsize=1024)  # Two versions of a module have most functions in common.
def _names(text: str, form: AssemblyFormat) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_NAME.findall(form.only_code(text))))
