"""The blocks of a function and the ways between them."""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.instructions import Instruction, instructions
from ptxbuild.core.ir.tokens import canonical


class ControlFlow:
    def __init__(self, function: Entity) -> None:
        self.blocks: dict[str, list[Instruction]] = {}
        for instruction in instructions(function):
            self.blocks.setdefault(instruction.block, []).append(instruction)
        self.successors = {
            name: [label for label in _labels(block[-1]) if label in self.blocks]
            for name, block in self.blocks.items()
        }
        self.predecessors: dict[str, list[str]] = {name: [] for name in self.blocks}
        for name, following in self.successors.items():
            for each in following:
                self.predecessors[each].append(name)

    def reachable(self, starts: Iterable[str], stop: str) -> set[str]:
        """The starts and all that follows them. `stop` may be reached, but not left."""
        return set(
            search(starts, lambda name: self.successors[name] if name != stop else ()).parents
        )

    def in_loops(self, without: str) -> set[str]:
        """The blocks that lead back to themselves by a way that avoids one. Kosaraju's method."""
        ahead = search(self.blocks, lambda name: self.successors[name] if name != without else ())
        placed, looping = {without}, set()
        for name in (each for each in reversed(ahead.finished) if each not in placed):
            group = search([name], lambda at: (p for p in self.predecessors[at] if p not in placed))
            placed.update(group.finished)
            if len(group.finished) > 1 or name in self.successors[name]:
                looping.update(group.finished)
        return looping

    @cached_property
    def dominators(self) -> dict[str, str]:
        """For each block but the entry, the nearest one that every path to it passes.

        By Lengauer and Tarjan's method, since simpler ones are quadratic on many early exits.
        """
        parents = search(list(self.blocks)[:1], self.successors.__getitem__).parents
        order = list(parents)
        semi = {name: index for index, name in enumerate(order)}
        ancestor: dict[str, str] = {}
        lowest = {name: name for name in order}  # Of least `semi`, from a block up to its ancestor.
        waiting: dict[str, list[str]] = {}
        nearest = {}

        def lowest_above(name: str) -> str:
            path = [name]
            while path[-1] in ancestor:
                path.append(ancestor[path[-1]])
            for above, below in pairwise(reversed(path[:-1])):
                lowest[below] = min(lowest[below], lowest[above], key=semi.__getitem__)
                ancestor[below] = path[-1]
            return lowest[name]

        for name in reversed(order[1:]):
            semi[name] = min(semi[lowest_above(p)] for p in self.predecessors[name] if p in semi)
            waiting.setdefault(order[semi[name]], []).append(name)
            parent = ancestor[name] = parents[name]
            for each in waiting.pop(parent, ()):
                found = lowest_above(each)
                nearest[each] = found if semi[found] < semi[each] else parent
        for name in order[1:]:
            if nearest[name] != order[semi[name]]:
                nearest[name] = nearest[nearest[name]]
        return nearest


class Search(NamedTuple):
    parents: dict[str, str]  # Whence each name was reached, in that order. A start is its own.
    finished: list[str]  # In postorder.


def search(starts: Iterable[str], following: Callable[[str], Iterable[str]]) -> Search:
    """A depth-first walk from each of the starts."""
    parents: dict[str, str] = {}
    finished = []
    for start in (each for each in starts if each not in parents):
        parents[start] = start
        stack = [(start, iter(following(start)))]
        while stack:
            name, rest = stack[-1]
            if (new := next((each for each in rest if each not in parents), None)) is None:
                finished.append(stack.pop()[0])
            else:
                parents[new] = name
                stack.append((new, iter(following(new))))
    return Search(parents, finished)


def _labels(terminator: Instruction) -> list[str]:
    pairs = pairwise(terminator.tokens)
    return [canonical(label.text) for word, label in pairs if word.text == "label"]
