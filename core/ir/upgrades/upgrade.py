"""What every upgrade has in common."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ptxbuild.core.base.edits import Edit
from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.outline import Outline

Finder = Callable[[Entity, Outline], Iterable[Edit]]


class Upgrade(NamedTuple):
    """A kind of rewrite. `find` edits an entity, and runs only if `needle` and `pattern` occur."""

    what: str  # Completes "LLVM 22 has another form for ...".
    needle: str
    pattern: str
    find: Finder

    def suspects(self, text: str) -> bool:
        return self.needle in text and re.search(self.pattern, text) is not None


def from_text_alone(find: Callable[[Entity], Iterable[Edit]]) -> Finder:
    """A finder whose edits are worked out once, and kept while the rest of the file changes."""
    remembered: fact[Entity, list[Edit]] = fact(lambda entity: list(find(entity)))
    return lambda entity, _outline: remembered(entity)


def insertion(offset: int, text: str) -> Edit:
    return Edit(offset, offset, text)
