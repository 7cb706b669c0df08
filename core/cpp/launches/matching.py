"""Tells which of a source's launches are those of which kernel in its artifact."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ptxbuild.core.cpp.launches.sites import Site
from ptxbuild.core.targets.launch import Launch

_NAME = re.compile(r"(?P<scope>(?:[\w ()]+::)*)(?P<name>\w+)(?:<(?P<arguments>.*)>)?")
_NUMBER = re.compile(r"(?:\((?:unsigned |signed )?(?:char|short)\))?([0-9]{1,12})[ul]{0,3}")
_BUILT_IN_TYPES = frozenset({"float", "double", "int", "unsigned int", "char", "bool", "__half"})


class _Kernel(NamedTuple):
    symbol: str
    scope: str
    arguments: tuple[int | str, ...] | None  # None if it is no template.


def launches_by_kernel(names: Mapping[str, str], sites: Sequence[Site]) -> dict[str, list[Launch]]:
    """The launches that are sure to be each kernel's. `names` has the demangled name by symbol."""
    namesakes = defaultdict[str, list[_Kernel]](list)
    for symbol, demangled in names.items():
        if parts := _NAME.fullmatch(demangled):
            arguments = parts["arguments"] and _arguments(parts["arguments"])
            namesakes[parts["name"]].append(_Kernel(symbol, parts["scope"], arguments or None))
    found: dict[str, list[Launch]] = {}
    for name, kernels in namesakes.items():
        own = [each for each in sites if each.name == name]
        if own and not _are_overloads(kernels):
            found |= {each.symbol: _launches(each, own) for each in kernels}
    return found


def _arguments(listed: str) -> tuple[int | str, ...]:
    if "<" in listed:  # Commas may then belong to an inner list.
        return (listed,)
    numbers = {"false": "0", "true": "1"}
    words = (numbers.get(each, each) for each in listed.split(", "))
    return tuple(int(n[1]) if (n := _NUMBER.fullmatch(each)) else each for each in words)


def _are_overloads(kernels: Sequence[_Kernel]) -> bool:
    """Whether they are other than one function, or the instantiations of one template."""
    kinds = {(each.scope, each.arguments is None) for each in kernels}
    return len(kinds) > 1 or len({each.arguments for each in kernels}) < len(kernels)


def _launches(kernel: _Kernel, sites: Sequence[Site]) -> list[Launch]:
    if kernel.arguments is None:
        return list(dict.fromkeys(each.launch for each in sites))
    possible = [each for each in sites if not _differ(each.template_arguments, kernel.arguments)]
    # Something made the compiler instantiate it, so if all that can have agree, that is right.
    if len(agreed := list(dict.fromkeys(each.launch for each in possible))) == 1:
        return agreed
    is_exact = all(map(_is_definite, kernel.arguments))
    launches = (
        each.launch if is_exact and each.template_arguments == kernel.arguments else Launch()
        for each in possible
    )
    return list(dict.fromkeys(launches))


def _differ(written: Sequence[int | str], actual: Sequence[int | str]) -> bool:
    pairs = zip(written, actual, strict=False)
    return any(a != b and _is_definite(a) and _is_definite(b) for a, b in pairs)


def _is_definite(argument: int | str) -> bool:
    """Whether it can be neither a template's parameter nor another name for something."""
    return isinstance(argument, int) or argument in _BUILT_IN_TYPES
