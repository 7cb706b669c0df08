"""The options that a project may give ptxas. Each shapes the code, and none names a file."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_NO_VALUE = ""
_BOOLEAN = "true|false"
_CACHE = "ca|cg|cs|cv|lu|wb|wt"
_REGISTERS = r"[0-9]{1,3}|archmax|archmin"

# Each long name, with the short one and the pattern of its value.
PTXAS_OPTIONS = {
    "--opt-level": ("-O", "[0-4]"),
    "--Ofast-compile": ("-Ofc", "0|min|mid|max"),
    "--allow-expensive-optimizations": ("-allow-expensive-optimizations", _BOOLEAN),
    "--def-load-cache": ("-dlcm", _CACHE),
    "--def-store-cache": ("-dscm", _CACHE),
    "--force-load-cache": ("-flcm", _CACHE),
    "--force-store-cache": ("-fscm", _CACHE),
    "--fmad": ("-fmad", _BOOLEAN),
    "--maxrregcount": ("-maxrregcount", _REGISTERS),
    "--device-function-maxrregcount": ("-func-maxrregcount", _REGISTERS),
    "--register-usage-level": ("-regUsageLevel", "[0-9]|10"),
    "--minnctapersm": ("-minnctapersm", "[0-9]{1,3}"),
    "--maxntid": ("-maxntid", "[0-9]{1,4}"),
    "--position-independent-code": ("-pic", _BOOLEAN),
    "--override-directive-values": ("-override-directive-values", _NO_VALUE),
    "--disable-optimizer-constants": ("-disable-optimizer-consts", _NO_VALUE),
    "--dont-merge-basicblocks": ("-no-bb-merge", _NO_VALUE),
    "--optimize-float-atomics": ("-opt-fp-atomics", _NO_VALUE),
    "--return-at-end": ("-ret-end", _NO_VALUE),
    "--sp-bounds-check": ("-sp-bounds-check", _NO_VALUE),
}
_LONG_NAMES = {name: long for long, (short, _) in PTXAS_OPTIONS.items() for name in (long, short)}


class PtxasOption(NamedTuple):
    text: str  # With its long name if it is allowed, and else as it was written.
    is_allowed: bool


def read_ptxas_options(words: Iterable[str]) -> Iterator[PtxasOption]:
    """The options in ptxas's arguments. A value follows `=`, or is the next word."""
    remaining = iter(words)
    for word in remaining:
        name, has_value, value = re.sub(r"^-O(?=\d)", "-O=", word).partition("=")
        if (long := _LONG_NAMES.get(name)) is None:
            yield PtxasOption(word, False)
            continue
        pattern = PTXAS_OPTIONS[long][1]
        if pattern and not has_value:
            value = next(remaining, "")
            word = f"{word} {value}".rstrip()
        if re.fullmatch(pattern, value):
            yield PtxasOption(f"{long}={value}" if pattern else long, True)
        else:
            yield PtxasOption(word, False)
