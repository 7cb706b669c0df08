"""Puts the kernels of a slice into the PTX of an earlier version of their source."""

import re
from collections.abc import Iterator, Mapping
from itertools import count

from ptxbuild.core.cpp.preprocessed.slicing import is_emptied
from ptxbuild.core.ptx.numbering import Counter, numbers, renumbered
from ptxbuild.core.ptx.nvcc_module import Function, PtxModule

# The compiler numbers these through the module: strings, and other constants without a name.
_NUMBERED = re.compile(r"(?<![\w$])(?:\$str(?:\$\d+)?|__unnamed_\d+|__const_\$\d+)(?![\w$])")
_DEMOTED = re.compile(r"\t// demoted variable\n\t(.* ([\w$]+)(?:\[\d+\])?;)\n")


class UnspliceableError(Exception):
    """Only a whole compile is sure to be right. The message is for whoever debugs that."""


def require_spliceable(module: PtxModule) -> Mapping[str, str]:
    """The module's declarations. Raises UnspliceableError unless its kernels are independent."""
    if module.declarations is None:
        raise UnspliceableError("the module has debug information, or other tables")
    for function in module.functions:
        if function.text.startswith(("\n.visible .func", "\n.weak .func")):
            raise UnspliceableError("the module exports a function")
        if ".callprototype" in function.text:
            raise UnspliceableError("the module has indirect calls")
    return module.declarations


def spliced(earlier: PtxModule, part: PtxModule) -> str:
    """`earlier` with the kernels that `part` has not emptied. Raises UnspliceableError."""
    known = require_spliceable(earlier)
    fresh = {each.name: each for each in part.functions if each.is_kernel}
    if fresh.keys() != set(earlier.kernel_names):
        raise UnspliceableError("kernels came or went")
    # The compiler fits such a function to the callers that it sees.
    if len(fresh) < len(part.functions):
        raise UnspliceableError("a function is not inlined")
    names = _matched_names(require_spliceable(part), known)
    callees = [each.name for each in earlier.functions if not each.is_kernel]

    def newest(number: int, old: Function) -> Function:
        if (new := fresh.get(old.name)) is None or is_emptied(new.text):
            return old
        if any(name in old.text for name in callees):
            raise UnspliceableError("a function was not inlined")
        return old._replace(text=_fitted(new.text, number, names, known))

    functions = [newest(*each) for each in enumerate(earlier.functions)]
    call_sites = count()
    return earlier.text_of([_with_calls_counted(each, call_sites) for each in functions])


def _with_calls_counted(function: Function, call_sites: Iterator[int]) -> Function:
    """The function, with the module's next numbers for its call sites."""
    if "// callseq" not in function.text:  # Most have none, and the search for numbers is slow.
        return function
    own = sorted(each for each in numbers(function.text) if each.counter is Counter.CALL_SITE)
    new = dict(zip(own, call_sites, strict=False))
    return function._replace(text=renumbered(function.text, lambda e: new.get(e, e.value)))


def _matched_names(wanted: Mapping[str, str], known: Mapping[str, str]) -> dict[str, str]:
    """For each name that a slice declares, that of the same declaration in the module."""

    def unnumbered(declaration: str) -> str:
        return _NUMBERED.sub("", declaration, count=1)

    by_text = {unnumbered(text): name for name, text in reversed(list(known.items()))}
    names = {}
    for name, text in wanted.items():
        if (match := by_text.get(unnumbered(text))) is None:
            raise UnspliceableError("the module's declarations change")
        if _NUMBERED.search(text.partition(" = ")[2]):
            raise UnspliceableError("a variable points to a constant without a name")
        names[name] = match
    return names


def _fitted(kernel: str, number: int, names: Mapping[str, str], known: Mapping[str, str]) -> str:
    """A kernel as it would be written at that place in the module."""
    kernel = _NUMBERED.sub(lambda each: names.get(each[0], each[0]), kernel)
    # A shared variable is declared in its kernel while that is its only user.
    if demoted := list(_DEMOTED.finditer(kernel)):
        own = "".join(each[0] for each in demoted if known.get(each[2]) != each[1])
        kernel = kernel[: demoted[0].start()] + (own or "\n") + kernel[demoted[-1].end() :]
    return renumbered(kernel, lambda e: number if e.counter is Counter.FUNCTION else e.value)
