"""What a PTX module defines, what it needs from others, and which symbol uses which."""

from collections.abc import Iterable, KeysView, Mapping
from functools import lru_cache
from typing import TypeVar

from ptxbuild.core.ptx.outline import PtxOutline
from ptxbuild.core.ptx.tokens import WORD
from ptxbuild.core.targets.nvptx import DRIVER_FUNCTIONS

Name = TypeVar("Name", str, str | None)

# For ASCII, this and a split find the words several times as quickly as a pattern does.
_ONLY_WORDS = {code: code if WORD.match(chr(code)) else " " for code in range(128)}


class Symbols:
    """The names of one module's functions and variables, by what is true of them."""

    def __init__(self, ptx: str) -> None:
        outline = PtxOutline(ptx)
        texts = {name: outline.code[slice(*each.span)] for name, each in outline.globals.items()}
        defined = {name: text for name, text in texts.items() if not text.startswith(".extern")}
        words = {name: symbol_words(text) for name, text in defined.items()}
        self.references = {name: texts.keys() & used for name, used in words.items()}
        self.weak = {name for name in defined if texts[name].startswith(".weak")}
        self.exported = self.weak | {name for name in defined if texts[name].startswith(".visible")}
        self.indirect_callers = {name for name in defined if ".callprototype" in texts[name]}
        self.stack_allocators = {name for name in defined if "alloca" in words[name]}
        self.undefined = external_symbols(outline) & set[str]().union(*self.references.values())
        # In relocatable code, only the linker adds these to a kernel's figures.
        self.counted_by_linker = {
            name for name, each in outline.globals.items() if each.kind in (".func", ".shared")
        }.difference(DRIVER_FUNCTIONS)


symbols_of = lru_cache(maxsize=256)(Symbols)


@lru_cache(maxsize=2048)
def symbol_words(code: str) -> frozenset[str]:
    """The words of some code that may name functions and variables."""
    return frozenset(word for word in set(code.translate(_ONLY_WORDS).split()) if word[0] != "%")


def external_symbols(outline: PtxOutline) -> set[str]:
    """Those that are declared for a linker to supply, and not for the driver or a launch."""
    return {
        name
        for name, each in outline.globals.items()
        if outline.code.startswith(".extern", each.span.start) and each.kind != ".shared"
    }.difference(DRIVER_FUNCTIONS)


def reached_from(roots: Iterable[Name], references: Mapping[Name, Iterable[str]]) -> KeysView[Name]:
    """The roots, what they name, and so on, in the order of first mention."""
    reached = dict.fromkeys(roots)
    waiting = list(reached)
    for name in waiting:
        for each in references.get(name, ()):
            if each not in reached:
                reached[each] = None
                waiting.append(each)
    return reached.keys()
