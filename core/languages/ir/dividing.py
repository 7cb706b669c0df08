"""Whether a module's functions can be compiled apart with the result that they give together."""

import re

from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.attributes import function_has
from ptxbuild.core.ir.entity import Entity, Kind, normal_form, total_length
from ptxbuild.core.ir.linked import Linked
from ptxbuild.core.ir.metadata import listed_nodes
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.symbols import address_taken, all_symbols, is_defined, is_imported
from ptxbuild.core.ir.tokens import STRING, unquote
from ptxbuild.core.languages.ir.coupling import Coupling
from ptxbuild.core.languages.ir.naming import is_reserved, is_unnamed, ptx_name
from ptxbuild.core.languages.ir.ptx_coupling import PtxCoupling
from ptxbuild.core.targets.target import Target, Vendor

_MANY_FUNCTIONS = 500
_TINY_LENGTH = 200
_STRUCTORS = ("@llvm.global_ctors", "@llvm.global_dtors")
# A number that LLVM counts through the module, or the comments that it puts around assembly.
_UNSTITCHABLE_ASSEMBLY = re.compile(
    r"\$\{:uid\}|inline asm|;;#ASM|Begin function|\.LBB|\.AMDGPU|amdhsa|\.amdgpu_metadata"
)


def can_divide(outline: Outline, linked: Linked, target: Target) -> bool:
    functions = outline.definitions
    if target.vendor is Vendor.AMD and not target.triple.endswith("-amdhsa"):
        return False  # The other runtimes' metadata is not by kernel.
    if len(functions) < 2 or outline.has_duplicates or not all(f.body_start for f in functions):
        return False
    types, library = outline.all(Kind.TYPE), linked.outline
    return not (
        _has_debug_table(outline)
        or has_unstable_names(outline)
        or _has_foreign_text(outline)
        or shares_with_unoptimized_code(outline)
        or any(name in outline.by_name for name in _STRUCTORS)
        or any(map(_reaches_across, all_symbols(outline)))
        # Whether a type is complete where a function uses it depends on the order.
        or (types and outline.start(types[-1]) > outline.start(functions[0]))
        or (library and (linked.displaces_symbol or _is_entangled(library, outline)))
    )


def has_many_tiny_functions(outline: Outline) -> bool:
    """Whether keeping track of its many functions costs more than compiling them all."""
    functions = outline.definitions
    count = len(functions)
    return count > _MANY_FUNCTIONS and total_length(functions) < _TINY_LENGTH * count


def coupling_of(outline: Outline, linked: Linked, target: Target) -> Coupling:
    """Raises UnstitchableError where the target's back end needs the whole module."""
    if target.vendor is Vendor.NVIDIA:
        return PtxCoupling(outline, linked)
    from ptxbuild.core.languages.ir.amd_coupling import AmdCoupling

    return AmdCoupling(outline, linked)


def _has_debug_table(outline: Outline) -> bool:
    """Whether it has full debug information, which is one table for the module."""
    units = listed_nodes(outline, "!llvm.dbg.cu")
    is_full = any(not re.search("DebugDirectivesOnly|NoDebug", unit.text) for unit in units)
    return is_full or len(units) > 1


@fact
def has_unstable_names(outline: Outline) -> bool:
    """Whether what LLVM calls a symbol depends on which others are there."""
    symbols = all_symbols(outline)
    unnamed = sorted((each for each in symbols if is_unnamed(each.name)), key=outline.start)
    numbers = [(len(symbol.name), symbol.name) for symbol in unnamed]
    return (
        not all(symbol.name for symbol in symbols)
        or numbers != sorted(numbers)
        or len(set(map(ptx_name, symbols))) < len(symbols)
    )


def _has_foreign_text(outline: Outline) -> bool:
    """Whether the PTX could have text of the user's that stitching would take for LLVM's."""
    assembly = "".join(unquote(each.text) for each in outline.all(Kind.MODULE_ASM))
    return bool("{" in assembly or _UNSTITCHABLE_ASSEMBLY.search(assembly)) or any(
        is_reserved(each) or _has_unstitchable_assembly(each) for each in all_symbols(outline)
    )


@fact
def _has_unstitchable_assembly(symbol: Entity) -> bool:
    has_assembly = symbol.kind is Kind.DEFINITION and "asm" in symbol.text
    strings = set(re.findall(rf"{STRING}|;.*", symbol.text)) if has_assembly else ()
    return any(_UNSTITCHABLE_ASSEMBLY.search(unquote(each)) for each in strings if each[0] == '"')


def shares_with_unoptimized_code(*outlines: Outline) -> bool:
    """Whether an `optnone` function and another use the address of one symbol.

    Inferring a variable's address space in the other also rewrites the `optnone` one.
    """
    heads = (e.head for each in outlines for e in each.all(Kind.ATTRIBUTES, Kind.DEFINITION))
    if not any("optnone" in head for head in heads):
        return False
    used: dict[bool, set[str]] = {False: set(), True: set()}
    for outline in outlines:
        for function in outline.definitions:
            used[function_has(function, "optnone", outline)].update(normal_form(function).addressed)
    return not used[False].isdisjoint(used[True])


@fact
def _reaches_across(symbol: Entity) -> bool:
    """Whether it has a body without code of its own, or names another function's block."""
    return (symbol.kind is Kind.DEFINITION and is_imported(symbol)) or "blockaddress" in symbol.text


def _is_entangled(library: Outline, module: Outline) -> bool:
    """Whether a library's code and the module's shape each other."""
    held = {name for each in library.all(Kind.VARIABLE) for name in normal_form(each).addressed}
    return (
        _has_foreign_text(library)
        or shares_with_unoptimized_code(library, module)
        or not address_taken(library).isdisjoint(each.name for each in library.definitions)
        # LLVM folds loads from constants, and would find the library's own symbol in a part.
        or any(is_defined(module.by_name[name]) for name in held if name in module.by_name)
    )
