"""Compiles the working tree and a revision, and pairs their kernels."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import chdir
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from ptxbuild.buildtool.batch import Batch, Result
from ptxbuild.buildtool.plan import Task, plan
from ptxbuild.buildtool.request import Request
from ptxbuild.buildtool.scan import Sources, all_paths, scan
from ptxbuild.buildtool.status import Status
from ptxbuild.core.artifacts.kernel_pairs import KernelVersion, Pair, paired, versions_in
from ptxbuild.core.artifacts.results import Build, Check
from ptxbuild.core.config.inputs import gather_inputs
from ptxbuild.core.revisions.snapshot import Snapshot
from ptxbuild.core.targets.usage import Usage
from ptxbuild.core.workspace import find_ptxas


class Side(NamedTuple):
    """One version's sources, by their paths in the working tree."""

    builds: dict[str, Result[Build]]
    checks: dict[str, Result[Check]]

    def kernels(self, left_out: Collection[str]) -> Iterator[KernelVersion]:
        for path in sorted(self.builds.keys() - left_out):
            yield from versions_in(path, self.builds[path].outcome)

    def measured(self, kernel: KernelVersion | None) -> KernelVersion | None:
        """The kernel with its figures. Its source must be among `checks`."""
        return kernel and replace(kernel, usage=_usage_of(kernel, self.checks[kernel.path].outcome))

    @property
    def failures(self) -> dict[str, Result[Build]]:
        outcomes = ((path, each, each.outcome) for path, each in sorted(self.builds.items()))
        return {path: each for path, each, build in outcomes if build.is_for_gpu and build.failed}


class Comparison(NamedTuple):
    before: Side
    after: Side
    pairs: list[Pair]  # Also kernels without a change.
    uncompared: list[str]  # The sources that do not compile on some side.


def compare_trees(request: Request, snapshot: Snapshot, batch: Batch, status: Status) -> Comparison:
    """The kernels of both versions, in pairs. Only those that may differ are measured."""
    sources = _scan_existing(request)
    tasks = [*plan(sources, request), *_earlier_tasks(request, snapshot, all_paths(sources))]
    before, after = Side({}, {}), Side({}, {})
    compilable = batch.compilable(tasks, status)
    for result in _build_all(compilable, batch):
        path = snapshot.path(result.task.path)
        (after if path == result.task.path else before).builds[path] = result
    without_compiler = {each.path for each in tasks} - {each.path for each in compilable}
    uncompared = sorted({*before.failures, *after.failures, *map(snapshot.path, without_compiler)})

    in_both = before.builds.keys() & after.builds.keys()
    equal = {path for path in in_both if _is_equal(before.builds[path], after.builds[path])}
    left_out = equal.union(uncompared)
    pairs = paired(before.kernels(left_out), after.kernels(left_out))
    suspects = {each for each in pairs if each.change or _has_other_flags(each, before, after)}
    _assemble({pair.before.path for pair in suspects if pair.before}, before, batch)
    _assemble({pair.after.path for pair in suspects if pair.after}, after, batch)
    pairs = [
        Pair(e.latest, before.measured(e.before), after.measured(e.after)) if e in suspects else e
        for e in pairs
    ]
    return Comparison(before, after, pairs, uncompared)


def _scan_existing(request: Request) -> Sources:
    """The sources of one side, which may lack the paths that the other has."""
    existing = tuple(filter(os.path.exists, request.paths))
    return scan(request._replace(paths=existing)) if existing or not request.paths else {}


def _earlier_tasks(request: Request, snapshot: Snapshot, current: Sequence[str]) -> list[Task]:
    """The revision's sources, as the same command would find them there."""
    earlier = request._replace(
        paths=tuple(map(snapshot.place, request.paths)),
        cuda=request.cuda._replace(include=tuple(map(snapshot.place, request.cuda.include))),
        database=request.database and snapshot.place(request.database),
    )
    with chdir(snapshot.place(os.getcwd())):  # Without settings, that is the project's root.
        found = map(snapshot.path, all_paths(_scan_existing(earlier)))
        paths = {*filter(snapshot.tracks, found), *filter(snapshot.has, current)}
        projects = earlier.projects()
        sources: Sources = {}
        for place in sorted(map(snapshot.place, paths)):
            sources.setdefault(projects.of_file(place), []).append(place)
        tasks = list(plan(sources, earlier))
    gather = cache(gather_inputs)

    def rebased(task: Task) -> Task:
        settings = snapshot.rebased(task.inputs.settings)
        return task if settings == task.inputs.settings else task._replace(inputs=gather(settings))

    return list(map(rebased, tasks))


def _build_all(tasks: Sequence[Task], batch: Batch) -> Iterator[Result[Build]]:
    """Both sides' code. Links to the working tree go last, when the cache mostly has theirs."""
    links = {each.path for each in tasks if os.path.islink(each.path)}
    yield from batch.build_all([each for each in tasks if each.path not in links])
    yield from batch.build_all([each for each in tasks if each.path in links])


def _is_equal(old: Result[Build], new: Result[Build]) -> bool:
    has_same_flags = old.task.flags_digest == new.task.flags_digest
    return has_same_flags and old.outcome.artifacts == new.outcome.artifacts


def _has_other_flags(pair: Pair, before: Side, after: Side) -> bool:
    """Whether ptxas may be told something else about the same code."""
    old = pair.before and before.builds[pair.before.path].task.flags_digest
    return old != (pair.after and after.builds[pair.after.path].task.flags_digest)


def _assemble(paths: Collection[str], side: Side, batch: Batch) -> None:
    """Adds the sources to the side's `checks`."""
    if tasks := {side.builds[path].task.path: path for path in sorted(paths)}:
        for result in batch.check_all([side.builds[p].task for p in tasks.values()], find_ptxas()):
            side.checks[tasks[result.task.path]] = result


def _usage_of(kernel: KernelVersion, check: Check) -> Usage | None:
    usages = [each for each in check.kernels if each.kernel == kernel.symbol]
    if len(usages) == len(check.archs):  # One that ptxas has dropped goes by a newer one's name.
        return dict(zip(check.archs, usages, strict=True)).get(kernel.arch)
    return next((each for each in usages if each.arch == kernel.arch), None)
