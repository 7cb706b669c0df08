"""What to call the functions of an artifact when showing them to people."""

from collections import Counter
from collections.abc import Iterable

from ptxbuild.core.cpp.names import shortened
from ptxbuild.core.tools.demangling import demangled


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
