"""Finds the loops among a function's blocks."""

from collections.abc import Sequence

from ptxbuild.core.artifacts.views.blocks import Block


class Loops:
    """The natural loops of one function. Each is known by the index of its header."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        order, self.back_edges = _depth_first(blocks)
        predecessors: dict[int, list[int]] = {index: [] for index in order}
        for index in order:
            for successor in blocks[index].successors:
                predecessors[successor].append(index)
        self._around: list[list[int]] = [[] for _ in blocks]
        self.headers: list[int] = []
        for header in order:  # An outer header comes before those in its loop.
            latches = [each for each in predecessors[header] if (each, header) in self.back_edges]
            bodies = (_leading_to(latch, header, predecessors) for latch in latches)
            # Where the entry gets to a latch without the header, the cycle is no natural loop.
            if body := set[int]().union(*(e for e in bodies if header == 0 or 0 not in e)):
                self.headers.append(header)
                for index in body:
                    self._around[index].append(header)

    def around(self, block: int) -> list[int]:
        """The loops that a block is part of, the outermost first."""
        return self._around[block]

    def is_header(self, block: int) -> bool:
        return self._around[block][-1:] == [block]

    def inside(self, header: int) -> list[int]:
        """The loops within one, each followed by those within itself."""
        inner = (each for each in self.headers if header in self._around[each][:-1])
        return sorted(inner, key=self.around)


def _depth_first(blocks: Sequence[Block]) -> tuple[list[int], set[tuple[int, int]]]:
    """The blocks that the entry reaches, in reverse postorder, and the edges that close cycles."""
    finished: list[int] = []
    back_edges, seen = set(), set[int]()
    entry_reaches = None
    for root in (each for each in range(len(blocks)) if each not in seen):
        path = {root: iter(blocks[root].successors)}
        seen.add(root)
        while path:
            index = next(reversed(path))
            if (successor := next(path[index], None)) is None:
                finished.append(path.popitem()[0])
            elif successor in path:
                back_edges.add((index, successor))
            elif successor not in seen:
                seen.add(successor)
                path[successor] = iter(blocks[successor].successors)
        entry_reaches = entry_reaches or len(finished)
    return finished[:entry_reaches][::-1], back_edges


def _leading_to(latch: int, header: int, predecessors: dict[int, list[int]]) -> set[int]:
    """The header, and the blocks that get to the latch without passing it."""
    found, waiting = {header}, [latch]
    while waiting:
        if (index := waiting.pop()) not in found:
            found.add(index)
            waiting += predecessors[index]
    return found
