"""What a piece of PTX needs, as the PTX data files write it.

`needs = "sm_80 7.0"` gives the lowest architecture and PTX version; either may be left out. Names
with a suffix, as in `"sm_100f sm_110a 8.6"`, list the only targets that have the feature, where
an `f` name stands for the `a` and `f` targets of its family. `"sm_30 removed sm_70 6.4"` adds
that PTX 6.4 and later lack the feature on sm_70 and later.

`when."CONDITION" = "sm_90 7.8"` adds to that. A condition holds if each of its space-separated
terms does. A term is `fact|fact|...`, and `!` before it negates it. The facts are the modifiers,
`role=modifier` for those that have a role, `operands=N`, `number@N` if operand N is a literal,
`sink` if the result is `_`, `pair` if it is `d|p`, and the target's name.
"""

from collections.abc import Iterable, Mapping, Set
from functools import cache
from typing import Any, NamedTuple

from ptxbuild.core.targets.nvptx import ARCHITECTURES, PTX_VERSIONS, format_version, generation

_OLDEST_GENERATION = 20


class Platform(NamedTuple):
    """What a piece of PTX is written for, as far as that is known."""

    arch: str | None = None
    version: int | None = None


class Needs(NamedTuple):
    """The oldest PTX version and GPU generation with a feature, or the `only` targets with it."""

    version: int = PTX_VERSIONS[0]
    generation: int = _OLDEST_GENERATION
    only: tuple[str, ...] = ()
    removed: "Needs | None" = None  # Wherever these are met, the feature is gone.

    def is_met_by(self, platform: Platform) -> bool:
        arch, version = platform
        if self.removed and version and self.removed.is_met_by(platform):
            return False
        return (not arch or self.allows(arch)) and (not version or version >= self.version)

    def allows(self, arch: str) -> bool:
        if not self.only:
            return generation(arch) >= self.generation
        # sm_101 was renamed sm_110.
        arch = arch.replace("sm_101", "sm_110")
        return arch in self.only or any(
            family.endswith("f")
            and arch.endswith(("a", "f"))
            and generation(family) <= generation(arch) < generation(family) // 10 * 10 + 10
            for family in self.only
        )

    def describe(self) -> str:
        if gone := self.removed:
            where = f" on sm_{gone.generation} or later" * (gone.generation > _OLDEST_GENERATION)
            rest = self._replace(removed=None).describe()
            return f"{rest}; removed in PTX {format_version(gone.version)}{where}"
        if self == Needs():
            return "any architecture and PTX version"
        if self.only:
            where = ", ".join(
                f"the {arch} family" if arch.endswith("f") else arch for arch in self.only
            )
        else:
            where = f"sm_{self.generation} or later"
        return f"{where}; PTX {format_version(self.version)}"


def needs_of(table: Mapping[str, Any], facts: Set[str] = frozenset()) -> Needs:
    rules = table.get("when", {}).items()
    texts = [table.get("needs", ""), *(text for when, text in rules if holds(when, facts))]
    return combine(map(_parse, texts))


def combine(all_needs: Iterable[Needs]) -> Needs:
    """What it takes to meet them all. Where several list their targets, the last one counts."""
    total = Needs()
    for needs in all_needs:
        total = Needs(
            max(total.version, needs.version),
            max(total.generation, needs.generation),
            needs.only or total.only,
            needs.removed or total.removed,
        )
    return total


def least(all_needs: Iterable[Needs]) -> Needs:
    """The lowest version among alternatives, and the targets of the one that has the most."""
    distinct = list(dict.fromkeys(all_needs))
    widest = max(distinct, key=lambda needs: (_count_architectures(needs), not needs.removed))
    return widest._replace(
        version=min(needs.version for needs in distinct),
        removed=widest.removed if all(needs.removed for needs in distinct) else None,
    )


def holds(condition: str, facts: Set[str]) -> bool:
    return all(facts.isdisjoint(words) == is_negated for is_negated, words in terms_of(condition))


@cache
def terms_of(condition: str) -> list[tuple[bool, list[str]]]:
    """For each term, whether it is negated, and its facts."""
    return [(term[0] == "!", term.lstrip("!").split("|")) for term in condition.split()]


@cache
def _count_architectures(needs: Needs) -> int:
    return sum(map(needs.allows, ARCHITECTURES))


@cache
def _parse(text: str) -> Needs:
    text, _, removed = text.partition("removed")
    words = text.split()
    archs = [word for word in words if word.startswith("sm_")]
    versions = [int(word.replace(".", "")) for word in words if word not in archs]
    return Needs(
        max(versions, default=PTX_VERSIONS[0]),
        min(map(generation, archs), default=_OLDEST_GENERATION),
        tuple(arch for arch in archs if not arch[-1].isdigit()),
        _parse(removed) if removed else None,
    )
