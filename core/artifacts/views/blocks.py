"""Divides the lines of a function into basic blocks, going by its labels and branches alone."""

import re
from collections.abc import Iterator, Sequence
from itertools import count, pairwise
from typing import NamedTuple

from ptxbuild.core.artifacts.formats import AssemblyFormat
from ptxbuild.core.base.source import Lines

MARK = "%bb."  # LLVM's comments call a block without a label by this and its number.
_MARK = re.compile(rf"(?://|;) ({re.escape(MARK)}\d+):")
_NUMBERED = re.compile(rf"(?:BB\d+_|{re.escape(MARK)})(\d{{1,9}})$")

_Scope = tuple[int, ...]  # The braces around a place, by their offsets.


class Block(NamedTuple):
    """Lines that run from the first to the last."""

    name: str  # Its label, or else a mark.
    lines: range
    successors: dict[int, str]  # The index of each, and the condition on which it follows.


class _Jump(NamedTuple):
    line: int
    guard: str
    target: str  # Empty if it leaves the function.
    scope: _Scope


class _Flow:
    """The labels and jumps of one function."""

    def __init__(self, code: Lines, form: AssemblyFormat) -> None:
        self.jumps: list[_Jump] = []
        self._labels: dict[tuple[_Scope, str], int] = {}
        self._tables: dict[str, list[str]] = {}
        scope: _Scope = ()
        for match in re.finditer(form.flow, code.text):
            found, line = match.groupdict(""), code.position(match.start())[0]
            if found.get("open") or found.get("close"):
                scope = (*scope, match.start()) if found["open"] else scope[:-1]
            elif found.get("table"):
                self._tables[found["label"]] = found["table"].replace(",", " ").split()
            elif found["label"]:
                self._labels[scope, found["label"]] = line
            else:
                self.jumps.append(_Jump(line, found["guard"], found["target"], scope))

    def targets(self, jump: _Jump) -> Iterator[tuple[int, str]]:
        """The line and name of each label that it may lead to. Inline assembly repeats names."""
        scopes = [jump.scope[:depth] for depth in range(len(jump.scope), -1, -1)]
        for name in self._tables.get(jump.target, [jump.target]):
            lines = (self._labels.get((scope, name)) for scope in scopes)
            if (line := next((each for each in lines if each is not None), None)) is not None:
                yield line, name


def find_blocks(lines: Sequence[str], form: AssemblyFormat) -> list[Block]:
    """The blocks in order. The lines before the first declare the function and its registers."""
    code = Lines(form.without_prose("\n".join(lines)))
    flow = _Flow(code, form)
    instructions = [code.position(_start(e))[0] for e in re.finditer(form.instruction, code.text)]
    names = {n: mark[1] for n, line in enumerate(lines) if (mark := _MARK.match(line))}
    names |= (target for jump in flow.jumps for target in flow.targets(jump))
    starts = sorted({*names, *_unnamed_starts(instructions, flow.jumps, sorted(names), code)})
    ranges = [range(*pair) for pair in pairwise([*starts, len(lines)])]
    index_at = {line: index for index, own in enumerate(ranges) for line in own}

    successors: list[dict[int, str]] = [{} for _ in starts]
    closed = set()
    for jump in (each for each in flow.jumps if each.line in index_at):
        index = index_at[jump.line]
        for line, _ in flow.targets(jump):
            successors[index].setdefault(index_at[line], jump.guard)
        if not jump.guard:
            closed.add(index)
    for index in set(range(len(starts) - 1)) - closed:
        successors[index][index + 1] = ""
    return list(map(Block, _numbered([names.get(each) for each in starts]), ranges, successors))


def _start(instruction: re.Match[str]) -> int:
    return instruction.end() - len(instruction[0].lstrip(";{}: \t"))


def _unnamed_starts(
    instructions: Sequence[int], jumps: Sequence[_Jump], named: Sequence[int], code: Lines
) -> Iterator[int]:
    """Where the blocks start that no label does: the entry, and what follows a branch."""
    branches = {jump.line: jump for jump in jumps if jump.target or not jump.guard}
    if instructions and not (named and named[0] <= instructions[0]):
        yield instructions[0]
    labelled = set(named)
    for line, following in pairwise(instructions):
        if line not in branches or not labelled.isdisjoint(range(line + 1, following + 1)):
            continue
        # A branch and the jump that is its other way end one block together.
        other_way = branches.get(following)
        is_pair = branches[line].guard and other_way and other_way.target and not other_way.guard
        if line < following and not is_pair:
            yield next(each for each in count(line + 1) if code[each].strip())


def _numbered(names: Sequence[str | None]) -> Iterator[str]:
    """A name for each block. One that lacks it gets the next number that no label has."""
    numbers = [int(m[1]) if name and (m := _NUMBERED.search(name)) else None for name in names]
    taken, last = set(numbers), -1
    for name, number in zip(names, numbers, strict=True):
        last = next(n for n in count(last + 1) if n not in taken) if number is None else number
        taken.add(last)
        yield name or f"{MARK}{last}"
