"""Cuts from a module the least that gives one function the code that it has in the whole."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.attributes import function_has
from ptxbuild.core.ir.entity import Entity, Kind, normal_form, total_length
from ptxbuild.core.ir.kernels import find_kernels
from ptxbuild.core.ir.linked import Linked
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.symbols import (
    KEEP_LISTS,
    address_taken,
    all_symbols,
    has_local_linkage,
    is_defined,
    space_of,
)
from ptxbuild.core.languages.ir.closure import (
    Dependencies,
    common_roots,
    in_file_order,
    module_lines,
)
from ptxbuild.core.languages.ir.dividing import has_unstable_names, shares_with_unoptimized_code
from ptxbuild.core.runtime.limits import LARGE_SOURCE_BYTES
from ptxbuild.core.targets.nvptx import Space
from ptxbuild.core.targets.target import Target, Vendor


class Excerpt(NamedTuple):
    """A module of its own, made of some entities of another."""

    text: str  # As a job has it.
    functions: Sequence[Entity]


def cut_excerpt(
    outline: Outline, function: Entity, linked: Linked, target: Target
) -> Excerpt | None:
    """The function, a kernel that runs it, and what decides their code. None if that is most."""
    if len(outline.text) < LARGE_SOURCE_BYTES or _is_inseparable(outline, linked, target):
        return None
    uses = _Uses(outline, linked, target)
    if (kernel := uses.nearest_kernel(function.name)) is None:
        return None
    dependencies, names = Dependencies(outline), {function.name, kernel}
    while True:
        names = uses.deciding(names)
        roots = [each for each in all_symbols(outline) if each.name in names]
        functions = [each for each in roots if each.kind is Kind.DEFINITION]
        if 2 * total_length(functions) > total_length(outline.definitions):
            return None
        needed = dependencies.closure([*roots, *common_roots(outline)])
        if not (named_by_metadata := {name for name in needed if name[0] == "@"} - names):
            break
        names |= named_by_metadata
    lines = [
        *(each.text for each in outline.all(Kind.MODULE_ASM)),
        *module_lines(outline, in_file_order(outline, needed), target),
        *_keep_lists(outline, names),
    ]
    return Excerpt("\n".join(lines), functions)


class _Uses:
    """Which symbols of a module and its libraries name which. Keep lists do not count."""

    def __init__(self, outline: Outline, linked: Linked, target: Target) -> None:
        self._kernels = find_kernels(outline)
        self._used: dict[str, Sequence[str]] = {}
        self._users: dict[str, list[str]] = {}
        self._shaped = set(_shaped_by_users(outline, linked, target))
        for each in filter(None, (outline, linked.outline)):
            for user in each.all(Kind.DEFINITION, Kind.VARIABLE, Kind.ALIAS):
                if user.name not in KEEP_LISTS:
                    used = normal_form(user).symbols
                    self._used[user.name] = (*self._used.get(user.name, ()), *used)
                    for name in used:
                        self._users.setdefault(name, []).append(user.name)

    def nearest_kernel(self, function: str) -> str | None:
        return next(filter(self._kernels.__contains__, self._with_users(function, set())), None)

    def deciding(self, roots: set[str]) -> set[str]:
        """The roots, what they use, and all users of whatever among those its users shape."""
        found, lifted, pending = set[str](), set[str](), list(roots)
        while pending:
            if (name := pending.pop()) not in found:
                found.add(name)
                pending += self._used.get(name, ())
                pending += self._with_users(name, lifted) if name in self._shaped else ()
        return found

    def _with_users(self, name: str, seen: set[str]) -> Iterator[str]:
        """A symbol, its users and theirs, the nearest first. Inlining makes users of them all."""
        pending = [name]
        for each in pending:  # It grows as we go.
            if each not in seen:
                seen.add(each)
                yield each
                pending += self._users.get(each, ())


def _shaped_by_users(outline: Outline, linked: Linked, target: Target) -> Iterator[str]:
    """The symbols that LLVM fits to all their uses, so that one user bears on another's code."""
    crosses_calls = target.optimize_ir or target.vendor is Vendor.AMD
    for module in filter(None, (outline, linked.outline)):
        for each in module.all(Kind.VARIABLE):
            # One user can raise its alignment for all. A sole one gets to declare it.
            if is_defined(each) and (target.optimize_ir or _is_shared(each)):
                yield each.name
        taken = address_taken(module)
        for each in module.definitions:
            if module is not outline or has_local_linkage(each):
                is_fitted = crosses_calls and not _dissolves(each, module)
                yield from [each.name] if is_fitted or each.name in taken else ()


def _dissolves(function: Entity, outline: Outline) -> bool:
    """Whether it is inlined with the same result, however it was fitted to its callers before."""
    return not _has_branches(function) and function_has(function, "alwaysinline", outline)


@fact
def _has_branches(function: Entity) -> bool:
    return re.search(r"\b(?:br|switch)\b", function.text) is not None


def _is_inseparable(outline: Outline, linked: Linked, target: Target) -> bool:
    """Whether something other than a use ties its functions together, or we may misread it."""
    modules = list(filter(None, (outline, linked.outline)))
    return (
        outline.has_duplicates
        or any(each.is_unclosed for each in outline.definitions)
        or linked.displaces_symbol
        or has_unstable_names(outline)
        or shares_with_unoptimized_code(*modules)
        or (target.vendor is Vendor.AMD and any(map(_has_common_amd_tables, modules)))
    )


def _has_common_amd_tables(outline: Outline) -> bool:
    """Whether it has what AMD lays out for all kernels: formats, indirect calls or callees' LDS."""
    if "@printf" in outline.by_name:
        return True
    kernels, taken = find_kernels(outline), address_taken(outline)
    lds = {each.name for each in outline.all(Kind.VARIABLE) if _is_shared(each)}
    callees = (each for each in outline.definitions if each.name not in kernels)
    return any(f.name in taken or not lds.isdisjoint(normal_form(f).symbols) for f in callees)


def _keep_lists(outline: Outline, kept: set[str]) -> Iterator[str]:
    for name in filter(outline.by_name.__contains__, KEEP_LISTS):
        listed = map(outline.by_name.get, normal_form(outline.by_name[name]).symbols)
        if items := [_as_pointer(each) for each in listed if each and each.name in kept]:
            array = f"[{len(items)} x ptr] [{', '.join(items)}]"
            yield f'{name} = appending global {array}, section "llvm.metadata"'


def _as_pointer(symbol: Entity) -> str:
    if space := space_of(symbol):
        return f"ptr addrspacecast (ptr addrspace({space}) {symbol.name} to ptr)"
    return f"ptr {symbol.name}"


def _is_shared(symbol: Entity) -> bool:
    return space_of(symbol) == Space.SHARED
