"""The phrases with which a message names the target that a source needs, and their readers.

An editor's fixes follow from these, also where a tool's own message is worded so.
"""

import re

NEEDS_ARCH = "needs {}"
SUCH_AS_ARCH = "such as {}"
COMPILES_FOR = "compiles for {}"
WITH_ARCH = "`arch` {}"
BUILT_FOR = "is built for {}"
FAILS_FOR = "fails for {}"
DOES_NOT_COMPILE_FOR = "does not compile for {}"
NEEDS_PTX = (
    "needs PTX {} or newer; this file is built with PTX {}, so raise or remove `ptx-version`"
)
_PTXAS_REQUIRES, _PTXAS_REFUSES = "requires .target {}", "not supported on .target '{}'"

_ARCH = r"(?:sm_|gfx)\w+"


def needed_archs(message: str) -> list[str]:
    """The architectures that a message advises, in its order."""
    phrases = NEEDS_ARCH, SUCH_AS_ARCH, COMPILES_FOR, WITH_ARCH, _PTXAS_REQUIRES
    return re.findall(_ARCH, _filling(message, f"{_ARCH}[^;:]*", *phrases) or "")


def failed_arch(message: str) -> str | None:
    """The processor that a message blames, without the features of an AMD target ID."""
    return _filling(message, _ARCH, BUILT_FOR, FAILS_FOR, DOES_NOT_COMPILE_FOR, _PTXAS_REFUSES)


def needed_ptx_version(message: str) -> str | None:
    return _filling(message, r"\d+\.\d", NEEDS_PTX)


def _filling(message: str, blank: str, *phrases: str) -> str | None:
    """What fills the first blank, in that one of the phrases that comes first in the message."""
    patterns = (f"({blank})".join(map(re.escape, each.split("{}"))) for each in phrases)
    match = re.search("|".join(patterns), message)
    return match and next(filter(None, match.groups()))
