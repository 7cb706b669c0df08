"""Puts the kernels of a slice into the PTX of an earlier version of their source."""

import re
from collections.abc import Iterator, Mapping
from itertools import count

from ptxbuild.core.languages.cuda.ptx_module import Function, PtxModule
from ptxbuild.core.ptx.numbering import Counter, renumbered

# The compiler numbers these through the module: strings, and other constants without a name.
_NUMBERED = re.compile(r"(?<![\w$])(?:\$str(?:\$\d+)?|__unnamed_\d+|__const_\$\d+)(?![\w$])")
_DEMOTED = re.compile(r"\t// demoted variable\n\t(.* ([\w$]+)(?:\[\d+\])?;)\n")
_CALL_SITE = re.compile(r"// callseq (\d+)")


class DoubtError(Exception):
    """The result might not be right as it stands. The message says why."""


def require_spliceable(module: PtxModule) -> Mapping[str, str]:
    """The module's declarations, if its kernels are known to be independent. Raises DoubtError."""
    if module.declarations is None:
        raise DoubtError("the module has line information, or other tables")
    for function in module.functions:
        if function.text.startswith(("\n.visible .func", "\n.weak .func")):
            raise DoubtError("the module exports a function")
        if ".callprototype" in function.text:
            raise DoubtError("the module has indirect calls")
    return module.declarations


def spliced(earlier: PtxModule, part: PtxModule) -> str:
    """`earlier` with the kernels that `part` has not left out. Raises DoubtError."""
    known = require_spliceable(earlier)
    fresh = {each.name: each for each in part.functions if each.is_kernel}
    if fresh.keys() != set(earlier.kernel_names):
        raise DoubtError("kernels came or went")
    # The compiler fits such a function to the callers that it sees.
    if len(fresh) < len(part.functions):
        raise DoubtError("a function is not inlined")
    names = _matched_names(require_spliceable(part), known)
    callees = [each.name for each in earlier.functions if not each.is_kernel]

    def newest(number: int, old: Function) -> Function:
        if (new := fresh.get(old.name)) is None or new.is_left_out:
            return old
        if any(name in old.text for name in callees):
            raise DoubtError("a function was not inlined")
        return old._replace(text=_fitted(new.text, number, names, known))

    functions = [newest(*each) for each in enumerate(earlier.functions)]
    return earlier.text_of(list(_with_calls_counted(functions)))


def _with_calls_counted(functions: list[Function]) -> Iterator[Function]:
    """The functions, with their call sites numbered through the module."""
    numbers = count()
    for function in functions:
        parts = _CALL_SITE.split(function.text)
        new = {old: str(next(numbers)) for old in sorted(set(parts[1::2]), key=int)}
        parts[1::2] = (f"// callseq {new[old]}" for old in parts[1::2])
        yield function._replace(text="".join(parts))


def _matched_names(wanted: Mapping[str, str], known: Mapping[str, str]) -> dict[str, str]:
    """For each name that a slice declares, that of the same declaration in the module."""

    def unnumbered(declaration: str) -> str:
        return _NUMBERED.sub("", declaration, count=1)

    by_text = {unnumbered(text): name for name, text in reversed(list(known.items()))}
    names = {}
    for name, text in wanted.items():
        if (match := by_text.get(unnumbered(text))) is None:
            raise DoubtError("the module's declarations change")
        if _NUMBERED.search(text.partition(" = ")[2]):
            raise DoubtError("a variable points to a constant without a name")
        names[name] = match
    return names


def _fitted(kernel: str, number: int, names: Mapping[str, str], known: Mapping[str, str]) -> str:
    """A kernel as it would be written at that place in the module."""
    kernel = _NUMBERED.sub(lambda each: names.get(each[0], each[0]), kernel)
    # A shared variable is declared in its kernel while that is its only user.
    kernel = _DEMOTED.sub(lambda each: each[0] * (known.get(each[2]) != each[1]), kernel)
    return renumbered(kernel, lambda e: number if e.counter is Counter.FUNCTION else e.value)
