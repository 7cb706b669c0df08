"""Sums up the code of one line in a few words, starting with what costs the most."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

from ptxbuild.core.artifacts.formats import AssemblyFormat, is_instruction, without_tabs
from ptxbuild.core.editing.markdown import shortened


class _Weight(IntEnum):
    NOTABLE = 0
    ORDINARY = 1
    PLUMBING = 2


# Each pattern has PTX's opcodes and then AMD's.
_PLUMBING = r"(?:ld|st)\.param|mov\b|cvta|cvt\.[su]\d+\.[su]\d|[sv]_mov_|s_(?:wait|nop|delay)"
_NOTABLE = {
    "barrier": r"(?:bar|barrier|mbarrier|membar|fence)\b|s_barrier",
    "call": r"call\b|s_swap_?pc",
    "atomic": r"(?:atom|red|sured)\b|\w+_atomic_",
    "store": r"(?:st|stmatrix|sust|cp)\b|\w+_store|ds_write",
    "load": r"(?:ld|ldu|ldmatrix|tex|tld4|suld)\b|(?!s_)\w+_load|ds_|image_",
    "warp": r"(?:shfl|vote|match|redux|mma|wmma|wgmma|tcgen05)\b|v_(?:mfma|wmma|smfmac)",
    "division": r"(?:div|rem|rcp)\b|v_(?:div|rcp)_",
    "function": r"(?:sqrt|rsqrt|sin|cos|ex2|lg2|tanh)\b|v_(?:sqrt|rsq|sin|cos|exp|log)_",
    "double": r"(?:add|sub|mul|fma|mad)\b.*\.f64|v_(?:add|mul|fma|fmac)_f64",
}


def summary(lines: Sequence[str], form: AssemblyFormat, length: int) -> str:
    """One instruction in full, or opcodes: as many as fit, and then the number of all."""
    opcodes = list(form.opcodes(form.only_code("\n".join(lines))).values())
    if len(opcodes) < 2:
        own = [line for line in lines if is_instruction(line)] or lines
        return shortened(" ".join(without_tabs(own).partition(";")[0].split()), length)
    is_plain = all(_kind(each)[0] is not _Weight.NOTABLE for each in opcodes)
    if is_plain and len(listed := "; ".join(opcodes)) <= length:
        return listed
    counts = Counter(opcodes)
    if len(listed := _listed(list(counts), counts)) <= length:
        return listed
    ending = f" … ({len(opcodes)})"
    first, *others = _by_merit(list(counts))
    chosen = [first]
    for opcode in others:
        if len(_listed([*chosen, opcode], counts) + ending) > length:
            break
        chosen.append(opcode)
    return shortened(_listed(chosen, counts), length - len(ending)) + ending


@lru_cache(maxsize=1024)
def _kind(opcode: str) -> tuple[_Weight, str]:
    if re.match(_PLUMBING, opcode):
        return _Weight.PLUMBING, ""
    kind = next((name for name, pattern in _NOTABLE.items() if re.match(pattern, opcode)), "")
    return _Weight.NOTABLE if kind else _Weight.ORDINARY, kind


def _by_merit(opcodes: Sequence[str]) -> list[str]:
    """The weightiest first, and among those one of each kind before a second of any."""
    seen, merits = Counter[str](), {}
    for opcode in opcodes:
        weight, kind = _kind(opcode)
        merits[opcode] = weight, seen[kind]
        seen[kind] += 1
    return sorted(opcodes, key=merits.__getitem__)


def _listed(chosen: Sequence[str], counts: Counter[str]) -> str:
    """The chosen opcodes by their weight, and within that in the order of the code."""
    ordered = sorted((each for each in counts if each in chosen), key=lambda each: _kind(each)[0])
    return "; ".join(f"{counts[each]}x {each}" if counts[each] > 1 else each for each in ordered)
