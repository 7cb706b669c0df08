"""Runs every upgrade over a module."""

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


def find_upgrades(outline: Outline) -> dict[Edit, str]:
    """Each edit that the module's text needs for LLVM 22, with what it is about."""
    suspects = [each for block in outline.blocks for each in _suspects(block)]
    if debug_info.is_obsolete(outline):
        suspects += ((debug_info.UPGRADE, entity) for entity in outline.entities)
    return {
        edit.shifted(outline.start(entity)): upgrade.what
        for upgrade, entity in suspects
        for edit in upgrade.find(entity, outline)
    }


@fact
def _suspects(block: Block) -> list[tuple[Upgrade, Entity]]:
    return [
        (upgrade, entity)
        for upgrade in _UPGRADES
        if block.entities and block.holds(upgrade.needle) and upgrade.suspects(block.text)
        for entity in block.entities
        if upgrade.suspects(entity.text)
    ]
