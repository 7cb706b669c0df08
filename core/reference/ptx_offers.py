"""The opcodes and modifiers that lead to a whole instruction on a given target."""

from collections.abc import Iterator
from functools import lru_cache

from ptxbuild.core.reference.ptx import modifier_meaning
from ptxbuild.core.reference.ptx_forms import Variant, forms_of, variants
from ptxbuild.core.reference.ptx_needs import Platform


@lru_cache(maxsize=1024)
def has_instruction(name: str, platform: Platform) -> bool:
    return any(_can_finish(variant, platform) for variant in forms_of(name) if variant.is_listed)


@lru_cache(maxsize=256)
def next_modifiers(written: str, platform: Platform) -> dict[str, str]:
    """Each modifier that can follow the opcode so far, with its meaning."""
    found: dict[str, str] = {}
    barred: set[str] = set()  # These would end an instruction that the platform lacks.
    for variant in variants(written):
        missing = variant.missing
        if not variant.is_listed or not all(map(variant.is_open, missing)):
            continue
        for place in _next_places(variant):
            slot = variant.form[place]
            is_last = missing in ([], [place])
            for piece in variant.alike_in_needs(slot.narrowed(slot.choices)):
                if not is_last and all(choice in found for choice in piece.choices):
                    continue
                if _can_finish(variant.with_slot(place, piece), platform):
                    found |= {c: modifier_meaning(c, variant.table) or "" for c in piece.choices}
                elif is_last:
                    barred.update(piece.choices)
    return {modifier: meaning for modifier, meaning in found.items() if modifier not in barred}


def _next_places(variant: Variant) -> Iterator[int]:
    """The places that can be filled now without passing one that has to come first."""
    missing = variant.missing
    for place, slot in enumerate(variant.form):
        waits = any(variant.form[other].precedes(slot) for other in missing if other < place)
        if variant.is_open(place) and not waits:
            yield place


def _can_finish(variant: Variant, platform: Platform) -> bool:
    context = {platform.arch or ""}
    return any(each.needs(context).is_met_by(platform) for each in variant.by_needs())
