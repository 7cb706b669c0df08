"""The intrinsics and libdevice functions that a call could name, each with its declaration."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from ptxbuild.core.editing.ir.descriptions import why_unavailable
from ptxbuild.core.editing.matching import matching
from ptxbuild.core.reference import amdgcn, ir, libdevice, nvvm
from ptxbuild.core.reference.intrinsics import (
    MEASUREMENTS,
    Intrinsic,
    find_intrinsic,
    intrinsic_names,
)
from ptxbuild.core.reference.overloads import declaration
from ptxbuild.core.targets.target import Target, Vendor

# The overloads to offer before a suffix is typed.
_USUAL_SUFFIXES = {
    "anyint": ("i32", "i64"),
    "anyfloat": ("f32", "f64", "f16"),
    "anyvector": ("v4f32", "v4i32"),
    "anyptr": ("p0", "p1", "p3"),
    "any": ("i32", "f32"),
}
# What CUDA calls things, in lower case, and the ends of their intrinsics' names for each vendor.
_CUDA_NAMES = {
    "threadidx": ("sreg.tid", "workitem.id"),
    "blockidx": ("sreg.ctaid", "workgroup.id"),
    "blockdim": ("sreg.ntid",),
    "griddim": ("sreg.nctaid",),
    "syncthreads": ("barrier.cta.sync.aligned.all", "amdgcn.s.barrier"),
    "syncwarp": ("bar.warp.sync", "wave.barrier"),
    "threadfence": ("membar.gl",),
}
_SHORTEST_ALIAS = 5
_OPEN_TYPE = re.compile(r"\b(?:any[a-z]*\b(?![.(])|(?:element|like|part|pointers)\()")


def offers(typed: str, target: Target | None) -> Iterator[tuple[str, str]]:
    """Each name with its `@`, and its `declare` line."""
    vendor = target.vendor if target else None
    seen = set()
    for name in _candidates(typed, vendor):
        intrinsic = find_intrinsic(name[1:])
        if name in seen or (intrinsic and target and why_unavailable(target, intrinsic)):
            continue
        seen.add(name)
        if line := _declaration(name[1:]):
            yield name, line


def aliases(typed: str) -> list[str]:
    """What to look for instead, if a name from CUDA is being typed, such as `@threadIdx.x`."""
    word, dot, axis = typed.lstrip("@_").lower().partition(".")
    meant = (ends for name, ends in _CUDA_NAMES.items() if name.startswith(word))
    return [f"@{end}{dot}{axis}" for ends in meant for end in ends] * (len(word) >= _SHORTEST_ALIAS)


def _candidates(typed: str, vendor: Vendor | None) -> Iterator[str]:
    if (begun := find_intrinsic(typed[1:])) and begun.overloaded:  # A suffix is being typed.
        yield from matching(typed, ("@" + name for name in _overloads(begun)))
        yield from [typed] * (not typed.endswith("."))
    names = _base_names(vendor)
    aliased = [name for alias in aliases(typed) for name in names if alias[1:] in name]
    for name in [*aliased, *matching(typed, names)]:
        intrinsic = find_intrinsic(name[1:])
        yield from ("@" + each for each in _overloads(intrinsic)) if intrinsic else [name]


@cache
def _base_names(vendor: Vendor | None) -> list[str]:
    """The names without suffixes. The shortest come first, ahead of thousands of matrix shapes."""
    names = list(ir.INTRINSICS.names())  # Most of LLVM's other common ones mean nothing on a GPU.
    if vendor is Vendor.NVIDIA:
        names += [*nvvm.names(), *libdevice.names()]
    elif vendor is Vendor.AMD:
        names += amdgcn.names()
    # The fourth axis of a register is always 0.
    ordered = sorted(names, key=lambda name: (len(name), name.endswith(".w"), name))
    return ["@" + name for name in ordered]


def _overloads(intrinsic: Intrinsic) -> list[str]:
    if not intrinsic.overloaded:
        return [intrinsic.name]
    if measured := _measured_overloads().get(intrinsic.name):
        return measured
    first, *others = (_USUAL_SUFFIXES.get(kind, ("i32",)) for kind in intrinsic.open_kinds)
    return [".".join([intrinsic.name, suffix, *(each[0] for each in others)]) for suffix in first]


@cache
def _measured_overloads() -> dict[str, list[str]]:
    overloads: dict[str, list[str]] = {}
    for name in sorted(set(MEASUREMENTS.first_column()) - set(intrinsic_names())):
        if intrinsic := find_intrinsic(name):
            overloads.setdefault(intrinsic.name, []).append(name)
    return overloads


@lru_cache(maxsize=4096)
def _declaration(name: str) -> str | None:
    if intrinsic := find_intrinsic(name):
        line = declaration(intrinsic, name)
        return None if _OPEN_TYPE.search(line.replace(name, "")) else line
    entry = libdevice.lookup(name)
    return entry.signature if entry else None
