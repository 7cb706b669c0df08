"""What symbols are called in an artifact."""

import re
from collections.abc import Mapping
from itertools import count

from ptxbuild.core.artifacts.formats import PTX
from ptxbuild.core.base.edits import Edit, Rewrite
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
from ptxbuild.core.ir.tokens import bare, canonical, text_at, tokenize
from ptxbuild.core.languages.ir.unnamed import with_placeholders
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
    return PTX.private_name(name) if has_local_linkage(symbol) else name


def artifact_name(symbol: Entity, target: Target) -> str:
    return ptx_name(symbol) if target.vendor is Vendor.NVIDIA else bare(symbol.name)


def library_renames(library: Outline, module: Outline) -> dict[str, str]:
    """New names for a library's symbols that clash with other symbols of the module.

    The linker would choose its own, and differently for each part of the module.
    """
    own = {PTX.private_name(bare(each.name)): each for each in all_symbols(module)}
    taken = {*own, *(PTX.private_name(bare(each.name)) for each in all_symbols(library))}
    renames = {}
    for symbol in all_symbols(library):
        rival = own.get(PTX.private_name(name := bare(symbol.name)))
        if rival and not _are_one_symbol(symbol, rival) and not _must_keep_name(symbol):
            candidates = (f"{PTX.private_name(name)}_{number}" for number in count(1))
            taken.add(new := next(each for each in candidates if each not in taken))
            renames[symbol.name] = canonical(f'@"{new}"')
    return renames


def displaces_symbol(library: Outline, module: Outline) -> bool:
    """Whether LLVM will rename a private symbol of the module, for one of the library's."""
    private = {ptx_name(each) for each in all_symbols(module) if has_local_linkage(each)}
    return any(PTX.private_name(bare(each.name)) in private for each in all_symbols(library))


def renamed(outline: Outline, renames: Mapping[str, str]) -> str:
    edits: list[Edit] = []
    for old, new in renames.items():
        for user in users(outline)[old]:
            places = mentions(user)[old]
            edits += (Edit(*place.span, new).shifted(outline.start(user)) for place in places)
        # Without a name, a comdat is that of its symbol.
        symbol = outline.by_name[old]
        tokens = tokenize(symbol.head) if "comdat" in symbol.head else []
        edits += (
            Edit(*token.span, f"comdat(${old[1:]})").shifted(outline.start(symbol))
            for index, token in enumerate(tokens)
            if token.text == "comdat" and text_at(tokens, index + 1) != "("
        )
    return Rewrite(outline.text, edits).text


def _are_one_symbol(first: Entity, second: Entity) -> bool:
    return first.name == second.name and not (has_local_linkage(first) or has_local_linkage(second))


def _must_keep_name(symbol: Entity) -> bool:
    """The host may look a variable up by name, and another module defines what is declared."""
    is_exported_variable = symbol.kind is Kind.VARIABLE and not has_local_linkage(symbol)
    return is_exported_variable or not is_defined(symbol) or is_intrinsic(symbol.name)
