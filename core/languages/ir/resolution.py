"""Decides, on their text, which library supplies each symbol and under what name.

LLVM's linker would go by linkage and comdats, and would choose names by what else it links.
"""

from collections.abc import Iterable, Iterator, Mapping

from ptxbuild.core.base.diagnostics import Diagnostic, SourceError
from ptxbuild.core.base.edits import Edit, Rewrite
from ptxbuild.core.config.inputs import Library
from ptxbuild.core.ir.entity import Entity, Kind, normal_form
from ptxbuild.core.ir.module import Module
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.symbols import (
    KEEP_LISTS,
    all_symbols,
    has_local_linkage,
    is_defined,
    is_imported,
    is_intrinsic,
    linkage,
)
from ptxbuild.core.ir.tokens import bare, text_at, tokenize
from ptxbuild.core.languages.ir.clashes import Meanings
from ptxbuild.core.languages.ir.naming import claim_name, is_shared, is_unnamed, renaming
from ptxbuild.core.ptx.tokens import private_name
from ptxbuild.core.targets.target import Target

# A library's flags would override the module's, and its keep-lists would pull in unused code.
_NOT_LINKED = ("!llvm.module.flags", *KEEP_LISTS)
# The linker takes a definition with this linkage only if something uses it and nothing else has it.
_ON_DEMAND = "linkonce_odr"


class Resolution:
    """The user's libraries, of which the first to export a name supplies it."""

    def __init__(self, modules: Mapping[Library, Module], target: Target) -> None:
        self._modules = modules
        self._target = target
        self._meanings = {each: Meanings(modules[each].outline, target) for each in modules}
        self.suppliers: dict[str, Library] = {}
        for library, module in modules.items():
            for symbol in filter(is_shared, filter(is_defined, all_symbols(module.outline))):
                self.suppliers.setdefault(symbol.name, library)

    def texts(self, needed: Iterable[str]) -> Iterator[str]:
        """Each library as IR from which LLVM links only these names and what they use."""
        reached = self._reached(needed)
        outlines = [module.outline for module in self._modules.values()]
        symbols = (each for outline in outlines for each in all_symbols(outline))
        taken = {private_name(bare(each.name)) for each in symbols if is_shared(each)}
        for number, module in enumerate(self._modules.values()):
            outline = module.outline
            left_out = [*outline.all(Kind.COMDAT), *map(outline.by_name.get, _NOT_LINKED)]
            text = module.for_llvm(self._target, dict.fromkeys(filter(None, left_out), "")).text
            names = {each.name for each in all_symbols(outline) if each in reached}
            yield _linkable(Outline(text), number, names, taken)

    def _reached(self, needed: Iterable[str]) -> set[Entity]:
        """The definitions that are linked. Raises SourceError if one is not what its user means."""
        pending = [(self.suppliers[name], name) for name in sorted(self.suppliers.keys() & needed)]
        for library, module in self._modules.items():  # Constructors are linked in any case.
            lists = (each.name for each in module.outline.all(Kind.VARIABLE))
            pending += ((library, n) for n in lists if is_intrinsic(n) and n not in _NOT_LINKED)
        reached: set[Entity] = set()
        seen: set[Entity] = set()
        for library, name in pending:  # It grows as we go.
            symbol = self._modules[library].outline.by_name.get(name)
            if symbol is None or symbol in seen:
                continue
            seen.add(symbol)
            supplier = self.suppliers.get(name, library) if is_shared(symbol) else library
            if supplier is library:
                reached.add(symbol)
                pending += ((library, each) for each in normal_form(symbol).symbols)
            elif clash := self._meanings[library].clash(name, self._meanings[supplier]):
                error = clash_error(self._modules[library], name, clash, supplier.path)
                raise SourceError(error._replace(path=library.path))
            else:
                pending.append((supplier, name))
        return reached


def clash_error(module: Module, name: str, clash: tuple[str, str], elsewhere: str) -> Diagnostic:
    message = (
        f"`{name}` is {clash[0]} here, but {clash[1]} in {elsewhere};"
        " make the two agree, or rename one"
    )
    return Diagnostic("link-error", message, module.name_span(module.outline.by_name[name]))


def with_yielding_aliases(library: Outline, module: Outline) -> str:
    """The library's text, with its aliases giving way to what the module defines."""
    rivals = ((each, module.by_name.get(each.name)) for each in library.all(Kind.ALIAS))
    edits = (
        _with_linkage(alias, _ON_DEMAND).shifted(library.start(alias))
        for alias, rival in rivals
        if rival and is_shared(alias) and is_shared(rival) and not is_imported(rival)
    )
    return Rewrite(library.text, edits).text


def _linkable(library: Outline, number: int, reached: set[str], taken: set[str]) -> str:
    """The text without comdats, and with our linkage and names. Those names join `taken`."""
    edits: list[Edit] = []
    renames = {}
    for symbol in filter(is_defined, all_symbols(library)):
        name, start = symbol.name, library.start(symbol)
        if is_intrinsic(name):
            continue
        edits += (each.shifted(start) for each in _comdat_removals(symbol))
        if not has_local_linkage(symbol):
            word = "" if name in reached else _ON_DEMAND
            edits.append(_with_linkage(symbol, word).shifted(start))
        if not is_shared(symbol):
            wish = f"__library{number}_unnamed_{name[1:]}" if is_unnamed(name) else bare(name)
            if (claimed := claim_name(wish, taken)) != name:
                renames[name] = claimed
    return Rewrite(library.text, [*edits, *renaming(library, renames)]).text


def _with_linkage(symbol: Entity, word: str) -> Edit:
    return Edit(*linkage(symbol).span, f" {word} ")


def _comdat_removals(symbol: Entity) -> Iterator[Edit]:
    """Takes a symbol out of its comdat, all of which the linker would drop for a namesake."""
    tokens = tokenize(symbol.head) if "comdat" in symbol.head else []
    for index, token in enumerate(tokens):
        if token.text == "comdat":
            first = index - (text_at(tokens, index - 1) == ",")
            last = index + 3 * (text_at(tokens, index + 3) == ")")
            yield Edit(tokens[first].start, tokens[last].end, " ")
