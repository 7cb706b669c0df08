"""Cuts a preprocessed text down to some kernels. What is left keeps its lines and columns."""

import re
from collections.abc import Collection, Iterator
from itertools import dropwhile

from ptxbuild.core.base.edits import Edit, Rewrite
from ptxbuild.core.cpp.preprocessed.declarations import Declaration, Kind, Unit
from ptxbuild.core.cpp.preprocessed.stretches import Stretch

_EMPTIED = "//~"  # The inline assembly by which a kernel's PTX tells that its body was emptied.
_EMPTY_BODY = f'{{asm("{_EMPTIED}");'
# Line markers stay, and so do the pragmas that outlast the function.
_KEPT_LINE = re.compile(r"#(?: \d|pragma (?:nv_diag|diag|pack|GCC diag))")
_MOST_LIBRARY_LENGTH = 2 << 20
_QUICK_TO_READ = re.compile(r"/usr/(?!.*/c\+\+/)|<cuda>/include/(?!cccl/|cuda/|cub/|thrust/)")


def slice_of(unit: Unit, kernels: Collection[Declaration]) -> bytes:
    """The text with the bodies of the project's other kernels emptied."""
    return unit.encoded(Rewrite(unit.text, _emptyings(unit, kernels)).text)


def bare_slice_of(unit: Unit, kernels: Collection[Declaration]) -> bytes | None:
    """The kernels and what they name, without the libraries that take long to read.

    None if there are few, or they are in use. The compiler may yet miss something.
    """
    if not (dropped := slow_libraries(unit)):
        return None
    needed = _named_by(unit, kernels)
    if any("::" in each.text or {"using", "namespace"} <= each.words for each in needed):
        return None
    edits = [Edit(each.start, each.end, "") for each in dropped]
    edits += (
        Edit(*each.span, _blanked(each.text))
        for each in unit.declarations
        if each not in needed and each.kind is not Kind.LIBRARY and not each.is_scope_or_pragma
    )
    return unit.encoded(Rewrite(unit.text, edits).text)


def is_emptied(kernel_ptx: str) -> bool:
    """Whether a kernel's code is what a slice leaves of it."""
    return f"\t{_EMPTIED}\n" in kernel_ptx


def slow_libraries(unit: Unit) -> list[Stretch]:
    """The headers that a bare slice leaves out. Empty if reading them takes no time to speak of."""
    # nvcc's own come before the source's first line, and stay.
    source = unit.stretches[-1].path if unit.stretches else ""
    included = dropwhile(lambda each: each.path != source or not each.first_line, unit.stretches)
    libraries = (each for each in included if each.path in unit.library_paths)
    slow = [each for each in libraries if not _QUICK_TO_READ.match(each.path)]
    return slow if sum(each.end - each.start for each in slow) > _MOST_LIBRARY_LENGTH else []


def _emptyings(unit: Unit, kept: Collection[Declaration]) -> Iterator[Edit]:
    for kernel in (each for each in unit.kernels if each not in kept):
        body = kernel.text[len(kernel.head) : -1]
        if "\n" in body or len(body) >= len(_EMPTY_BODY):
            start = kernel.span.start + len(kernel.head)
            blank = _blanked(body).removeprefix(" " * len(_EMPTY_BODY))
            yield Edit(start, kernel.span.end - 1, _EMPTY_BODY + blank)


def _blanked(text: str) -> str:
    *lines, last = text.split("\n")
    return "\n".join([*(e if _KEPT_LINE.match(e) else "" for e in lines), " " * len(last)])


def _named_by(unit: Unit, kernels: Collection[Declaration]) -> set[Declaration]:
    """The kernels, all that they name, and so on. Operators are in use without being named."""
    others = {
        each: {each.name} if each.name else each.declared_words
        for each in unit.declarations
        if each.kind is not Kind.LIBRARY and not each.is_scope_or_pragma
    }
    needed: set[Declaration] = set()
    names, found = {"operator", "namespace"}, list(kernels)
    while found:
        needed.update(found)
        names.update(*(each.words for each in found))
        found = [e for e, own in others.items() if e not in needed and not own.isdisjoint(names)]
    return needed
