"""Runs every upgrade over a module."""

from collections.abc import Iterator
from typing import NamedTuple

from ptxbuild.core.base.edits import Edit
from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.outline import Block, Outline
from ptxbuild.core.ir.upgrades import (
    debug_info,
    denormal_modes,
    float_literals,
    global_loads,
    keywords,
    pointee_types,
    retired_names,
    warp_modes,
)
from ptxbuild.core.ir.upgrades.upgrade import Upgrade

_UPGRADES = (
    *pointee_types.UPGRADES,
    *keywords.UPGRADES,
    *denormal_modes.UPGRADES,
    *float_literals.UPGRADES,
    *retired_names.UPGRADES,
    *global_loads.UPGRADES,
    *warp_modes.UPGRADES,
)


class Upgraded(NamedTuple):
    edit: Edit  # In the module's text.
    what: str


def find_upgrades(outline: Outline) -> list[Upgraded]:
    found = {edit.shifted(outline.start(entity)): what for entity, what, edit in _upgrades(outline)}
    return [Upgraded(edit, what) for edit, what in found.items()]


def _upgrades(outline: Outline) -> Iterator[tuple[Entity, str, Edit]]:
    for block in outline.blocks:
        for upgrade, entity in _suspects(block):
            for edit in upgrade.find(entity, outline):
                yield entity, upgrade.what, edit
    if debug_info.is_obsolete(outline):
        for entity in outline.entities:
            for edit in debug_info.removals(entity):
                yield entity, debug_info.WHAT, edit


@fact
def _suspects(block: Block) -> list[tuple[Upgrade, Entity]]:
    return [
        (upgrade, entity)
        for upgrade in _UPGRADES
        if block.entities and upgrade.suspects(block.text)
        for entity in block.entities
        if upgrade.suspects(entity.text)
    ]
