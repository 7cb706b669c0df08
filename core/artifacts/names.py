"""What to call the functions of an artifact when showing them to people."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import product
from operator import eq

from ptxbuild.core.cpp.names import shortened
from ptxbuild.core.tools.demangling import demangled

NAME_WIDTH = 64  # For tables. A name is found by what they show of it, too.


def display_names(symbols: Iterable[str], width: int) -> dict[str, str]:
    """A name of about `width` characters at most for each symbol. No two are the same.

    Overloads show their parameters, and names that differ only in what was left out get numbers.
    """
    distinct = list(dict.fromkeys(symbols))
    names = dict(zip(distinct, demangled(distinct), strict=True))
    counts = Counter(names.values())
    if overloads := [symbol for symbol, name in names.items() if counts[name] > 1]:
        full = (name.removeprefix("void ") for name in demangled(overloads, with_parameters=True))
        names |= zip(overloads, full, strict=True)
    # A name that is not mangled is the one that the user wrote, and may look up.
    names = {
        symbol: shortened(name, width) if "_Z" in symbol else name for symbol, name in names.items()
    }
    counts, seen = Counter(names.values()), Counter[str]()
    for symbol, name in names.items():
        if counts[name] > 1:
            seen[name] += 1
            names[symbol] = f"{name} #{seen[name]}"
    return names


def readable_name(symbol: str) -> str:
    """What a message calls one function."""
    return display_names([symbol], NAME_WIDTH)[symbol]


def symbols_named(name: str, symbols: Sequence[str]) -> list[str]:
    """The symbols that a user means: by symbol, by readable name, or by a template's bare name.

    Namespaces may be left out.
    """
    if name in symbols:
        return [name]
    readable = demangled(symbols)
    full = [each.removeprefix("void ") for each in demangled(symbols, with_parameters=True)]
    listed = display_names(symbols, NAME_WIDTH)
    templates = [each.partition("<")[0] for each in readable]
    spellings = readable, full, [listed[each] for each in symbols], templates
    for is_meant, names in product((eq, _ends_in), spellings):
        pairs = zip(symbols, map(_unspaced, names), strict=True)
        if found := [symbol for symbol, own in pairs if is_meant(own, _unspaced(name))]:
            return found
    return []


def _ends_in(qualified: str, name: str) -> bool:
    """Whether only namespaces or classes come before the name."""
    return qualified.endswith(f"::{name}")


def _unspaced(name: str) -> str:
    return re.sub(r"\s", "", name)
