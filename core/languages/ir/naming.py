"""What symbols are called in an artifact."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain, count

from ptxbuild.core.base.edits import Edit
from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.symbols import (
    all_symbols,
    has_local_linkage,
    is_defined,
    is_intrinsic,
    mentions,
    users,
)
from ptxbuild.core.ir.tokens import bare, spelled
from ptxbuild.core.languages.ir.unnamed import with_placeholders
from ptxbuild.core.ptx.tokens import private_name
from ptxbuild.core.targets.target import Target, Vendor

# LLVM and we make names of these forms.
_RESERVED = re.compile(r"\$L__|^__(?:local_depot|unnamed_)\d|__ptxbuild_")


def is_unnamed(name: str) -> bool:
    return name[1:].isdigit()


@fact
def is_reserved(symbol: Entity) -> bool:
    return not is_unnamed(symbol.name) and _RESERVED.search(ptx_name(symbol)) is not None


@fact
def ptx_name(symbol: Entity) -> str:
    name = bare(with_placeholders(symbol.name))
    return private_name(name) if has_local_linkage(symbol) else name


def artifact_name(symbol: Entity, target: Target) -> str:
    return ptx_name(symbol) if target.vendor is Vendor.NVIDIA else bare(symbol.name)


def is_shared(symbol: Entity) -> bool:
    """Whether its name means the same symbol in every file."""
    return not (has_local_linkage(symbol) or is_unnamed(symbol.name) or is_intrinsic(symbol.name))


def claim_name(wish: str, taken: set[str]) -> str:
    """The wish as a name in IR, with a suffix if its name in PTX is taken. It then takes that."""
    candidates = chain([wish], (f"{private_name(wish)}_{number}" for number in count(1)))
    name = next(each for each in candidates if private_name(each) not in taken)
    taken.add(private_name(name))
    return spelled("@", name)


def library_renames(library: Outline, module: Outline) -> dict[str, str]:
    """New names for a library's symbols that clash with other symbols of the module.

    The linker would choose its own, and differently for each part of the module.
    """
    own = {private_name(bare(each.name)): each for each in all_symbols(module)}
    unnamed = (each for each in all_symbols(module) if is_unnamed(each.name))
    own |= {f"__unnamed_{number}": each for number, each in enumerate(unnamed, 1)}
    taken = {*own, *(private_name(bare(each.name)) for each in all_symbols(library))}
    renames = {}
    for symbol in all_symbols(library):
        rival = own.get(private_name(name := bare(symbol.name)))
        if rival and not are_one_symbol(symbol, rival) and not _must_keep_name(symbol):
            renames[symbol.name] = claim_name(name, taken)
    return renames


def displaces_symbol(library: Outline, module: Outline) -> bool:
    """Whether LLVM will rename a private symbol of the module, for one of the library's."""
    private = {ptx_name(each) for each in all_symbols(module) if has_local_linkage(each)}
    return any(private_name(bare(each.name)) in private for each in all_symbols(library))


def renaming(outline: Outline, renames: Mapping[str, str]) -> Iterator[Edit]:
    """The edits that give symbols new names, wherever they are named."""
    for old, new in renames.items():
        for user in users(outline)[old]:
            places = mentions(user)[old]
            yield from (Edit(*place.span, new).shifted(outline.start(user)) for place in places)


def are_one_symbol(first: Entity, second: Entity) -> bool:
    return first.name == second.name and is_shared(first) and is_shared(second)


def _must_keep_name(symbol: Entity) -> bool:
    """Whether others know it by its name: the host a variable, another module a declaration."""
    is_exported_variable = symbol.kind is Kind.VARIABLE and not has_local_linkage(symbol)
    return is_exported_variable or not is_defined(symbol) or is_intrinsic(symbol.name)
