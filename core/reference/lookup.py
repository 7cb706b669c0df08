"""Looks a name up in the reference, loading only the topics that may hold it."""

from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from typing import Protocol

from ptxbuild.core.reference.entry import Entry

_MOST_MATCHES = 12

# The modules that may explain a name, by how the name starts. The first that fits is used.
_TOPICS = {
    "llvm.nvvm.": ("nvvm", "nvvm_retired"),
    "llvm.amdgcn.": ("amdgcn",),
    "llvm.": ("ir",),
    "__nv_": ("libdevice",),
    "": ("ir", "ptx", "sass", "amd_instructions", "cuda_names"),
}


class Topic(Protocol):
    def lookup(self, name: str) -> Entry | None: ...
    def names(self) -> Iterable[str]: ...


def lookup(name: str) -> Entry | None:
    """The entry for a name in IR, PTX, CUDA or machine code, with or without its `@`."""
    return next(entries(name), None)


def entries(name: str) -> Iterator[Entry]:
    """Every meaning of a name: `add` and a few others have one in IR and then one in PTX."""
    name = name.strip().removeprefix("@")
    current = _current_entries(name)
    if first := next(current, None) or _renamed_entry(name):
        yield first
        yield from current


def near_matches(name: str) -> list[str]:
    """Names that contain a partial name, or else that resemble a misspelled one; best first."""
    from difflib import get_close_matches

    # The comparison is quadratic, and no name in the reference is this long.
    wanted = name.strip().removeprefix("@").lower()[:200]
    if not wanted:
        return []
    pieces = set(wanted.split("."))
    known = _known_names()
    partial = [each for each in known if wanted in each or pieces <= set(each.split("."))]
    partial.sort(key=lambda each: (wanted not in each, len(each), each))
    if not partial:
        # Prefixes that thousands of names share would make them all look alike.
        by_tail: dict[str, list[str]] = {}
        for each in known:
            by_tail.setdefault(_tail(each), []).append(each)
        tails = get_close_matches(_tail(wanted), by_tail, _MOST_MATCHES, cutoff=0.75)
        partial = [each for tail in tails for each in by_tail[tail]]
    return [known[each] for each in partial[:_MOST_MATCHES]]


def _topic(module_name: str) -> Topic:
    return import_module(f"{__package__}.{module_name}")


def _current_entries(name: str) -> Iterator[Entry]:
    module_names = next(modules for start, modules in _TOPICS.items() if name.startswith(start))
    return filter(None, (_topic(module_name).lookup(name) for module_name in module_names))


def _renamed_entry(name: str) -> Entry | None:
    if not name.startswith("llvm."):
        return None
    from ptxbuild.core.ir.upgrades.retired_names import current_name

    current = current_name(name)
    entry = next(_current_entries(current), None) if current else None
    if entry is None:
        return None
    remark = ("Retired", f"`{name}` is an old name, which ptxbuild reads as `{current}`.")
    return entry._replace(facts=(remark, *entry.facts))


@cache
def _known_names() -> dict[str, str]:
    """Every name in the reference, under its lower-case spelling."""
    module_names = sorted({module_name for modules in _TOPICS.values() for module_name in modules})
    return {
        name.lower(): name for module_name in module_names for name in _topic(module_name).names()
    }


def _tail(name: str) -> str:
    return name.removeprefix("llvm.").removeprefix("nvvm.").removeprefix("amdgcn.")
