"""Makes an artifact from its parts in the cache, without reading its source."""

from typing import Any, NamedTuple

from ptxbuild.core.runtime.cache import Cache


class Recipe(NamedTuple):
    """Where the cache keeps an artifact: whole, or as a skeleton and the bodies that fill it."""

    key: str
    bodies: dict[str, str] | None = None  # Keys by the names that the artifact has.


def follow_recipe(recipe: Recipe, arch: str, cache: Cache) -> str:
    """The artifact, or nothing if a part of it has left the cache."""
    keys = [recipe.key, *(recipe.bodies or {}).values()]
    stored = cache.get_many(keys)
    if any(key not in stored for key in keys):
        return ""
    if recipe.bodies is None:
        return str(stored[recipe.key])
    return put_together(recipe.key, recipe.bodies, stored, arch)


def put_together(
    skeleton_key: str, body_keys: dict[str, str], stored: dict[str, Any], arch: str
) -> str:
    from ptxbuild.core.artifacts.formats import format_of_arch  # A small file is never divided.
    from ptxbuild.core.base.stitching import Skeleton
    from ptxbuild.core.languages.ir.unnamed import numbered

    bodies = {name: stored[key][0] for name, key in body_keys.items()}
    text = format_of_arch(arch).stitch(Skeleton(*stored[skeleton_key]), bodies)
    return numbered(text, next(iter(bodies), ""))
