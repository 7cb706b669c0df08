"""The diagnostics of one version of a document, from the quickest to the fullest."""

import os
from collections.abc import Hashable, Sequence
from functools import partial

from ptxbuild.core.artifacts.results import Check
from ptxbuild.core.base.diagnostics import Diagnostic, Severity, in_order
from ptxbuild.core.base.edits import Span
from ptxbuild.core.targets.target import Target
from ptxbuild.core.targets.usage import Usage
from ptxbuild.core.workspace import Compilation, Part, Ptxas, find_ptxas
from ptxbuild.lsp.jobs import Lane
from ptxbuild.lsp.version import Version

_IDLE_SECONDS = 0.3  # After a part, the whole waits this long for the next keystroke.


class Findings:
    """The diagnostics of one version, in steps. Each is worked out when wanted, and then kept."""

    def __init__(self, version: Version) -> None:
        self.checked: list[Diagnostic] | None = None  # For the first target, and later for all.
        self.drafted: list[Diagnostic] | None = None  # Before that, with the edited part's.
        self.usage: dict[str, Usage] = {}  # On the first target, by symbol, once that is checked.
        self.include_lines: dict[str, Span | None] = {}  # For the files that diagnostics are in.
        self._version = version
        self._jobs = version.jobs
        self._faulty = version.history.faulty
        self._found_ptxas: Ptxas | None = None
        self._names_read: frozenset[str] | None = None

    def may_read(self, path: str) -> bool:
        """Whether that file may have a part in the results. Until they are there, any may."""
        return self._names_read is None or not self._names_read.isdisjoint(_names_of(path))

    async def quick(self) -> list[Diagnostic]:
        await self._version.targets()
        if (compilation := self._version.compilation) is None:
            return self._version.refusal
        return await self._jobs.once(Lane.QUICK, (), compilation.quick_check)

    async def known(self) -> list[Diagnostic]:
        """The fullest that can be had without waiting for the back end."""
        quick = await self.quick()
        return next(each for each in (self.checked, self.drafted, quick) if each is not None)

    async def draft(self) -> list[Diagnostic] | None:
        """Those of the edited kernels, and the others' as they were. None if there is no part."""
        if part := await self._version.edited_part():
            await self._jobs.once(Lane.QUICK, Part, partial(self._check_part, part))
        return self.drafted

    async def first(self) -> list[Diagnostic]:
        """All for the shown target and those that had faults. The quick ones for the others."""
        found = quick = await self.quick()
        if compilation := self._version.compilation:
            if self.checked is None and await self.draft() is not None:
                await self._jobs.pause(_IDLE_SECONDS)
            prompt = [n for n in range(len(compilation.targets)) if self._is_prompt(compilation, n)]
            examined = [await self._examined(compilation, number) for number in prompt]
            found = self._reported(compilation, examined)
            found = in_order([*quick, *found]) if compilation.targets[1:] else found
        else:
            self._names_read = frozenset()
        if self.checked is None:
            self.checked = found
        return self.checked

    async def full(self) -> list[Diagnostic]:
        found = await self.first()
        if (compilation := self._version.compilation) and (count := len(compilation.targets)) > 1:
            examined = [await self._examined(compilation, number) for number in range(count)]
            found = self.checked = self._reported(compilation, examined)
            self._version.history.faulty = _with_own_faults(compilation.targets, examined)
        return found

    def _check_part(self, part: Part) -> None:
        check = part.check(self._ptxas())
        self.usage = {each.kernel: each for each in check.kernels}
        self._find_include_lines(check)
        self.drafted = self._with_omissions(check)

    def _is_prompt(self, compilation: Compilation, number: int) -> bool:
        """Whether a target is checked at once, so that what was shown for it does not vanish."""
        return number == 0 or compilation.targets[number] in self._faulty

    async def _examined(self, compilation: Compilation, number: int) -> Check:
        lane = Lane.BACKGROUND if self._is_prompt(compilation, number) else Lane.IDLE
        return await self._jobs.once(lane, number, partial(self._examine, compilation, number))

    def _examine(self, compilation: Compilation, number: int) -> Check:
        includer = compilation.source.includer
        places = [*compilation.header_places, *([includer.path] if includer else [])]
        self._version.follow(places)
        check = compilation.examine(compilation.targets[number], self._ptxas(), ())
        if number == 0:
            self.usage = {each.kernel: each for each in check.kernels}
        elsewhere = self._find_include_lines(check)
        self._version.follow([*compilation.headers.own, *elsewhere])
        paths = (*places, *compilation.headers.own, *compilation.headers.read)
        self._names_read = frozenset(name for path in paths for name in _names_of(path))
        return check

    def _find_include_lines(self, check: Check) -> list[str]:
        """Returns the other files that its diagnostics are in."""
        elsewhere = [each.path for each in check.diagnostics if each.path]
        if compilation := self._version.compilation:
            self.include_lines |= {path: compilation.include_line(path) for path in elsewhere}
        return elsewhere

    def _ptxas(self) -> Ptxas | None:
        if self._found_ptxas is None and self._version.environment.wants_ptxas:
            self._found_ptxas = find_ptxas()
        return self._found_ptxas

    def _reported(self, compilation: Compilation, examined: Sequence[Check]) -> list[Diagnostic]:
        return self._with_omissions(compilation.summary(examined))

    def _with_omissions(self, check: Check) -> list[Diagnostic]:
        wants_ptxas, has_ptxas = (
            self._version.environment.wants_ptxas,
            self._found_ptxas is not None,
        )
        omissions = (each.diagnostic for each in check.omissions if each.severity)
        shown = (o for o in omissions if shows_omission(o.severity, wants_ptxas, has_ptxas))
        return [*shown, *check.diagnostics]


def shows_omission(severity: Severity, wants_ptxas: bool, has_ptxas: bool) -> bool:
    """Whether to say what was not checked. Without ptxas, each file would have such a hint."""
    return wants_ptxas and (has_ptxas or severity is not Severity.HINT)


def _with_own_faults(targets: Sequence[Target], checks: Sequence[Check]) -> frozenset[Target]:
    """The targets that are the first to break some rule at some place."""
    first: dict[Hashable, Target] = {}
    for target, check in zip(targets, checks, strict=True):
        for each in check.diagnostics:
            first.setdefault((each.path, each.span, each.rule), target)
    return frozenset(first.values())


def _names_of(path: str) -> set[str]:
    """What a file is called, whichever folders lead to it."""
    real = os.path.realpath(path) if os.path.islink(path) else path
    return {os.path.basename(path), os.path.basename(real)}
