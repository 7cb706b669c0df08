"""Compiles a group of files in one process, as one step of another build system.

It keeps no record: the cache answers for the sources that have not changed. Outputs that stay the
same keep their times, so a stamp file tells the build system when the group was last up to date.
"""

import os
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from itertools import groupby
from typing import NamedTuple

from ptxbuild.buildtool import compiling
from ptxbuild.buildtool.batch import Batch, Result
from ptxbuild.buildtool.depfile import depfile_text
from ptxbuild.buildtool.exits import Exit, UsageError
from ptxbuild.buildtool.request import Request, read_request
from ptxbuild.buildtool.status import Status
from ptxbuild.buildtool.terminal import counted
from ptxbuild.core.artifacts.results import Build
from ptxbuild.core.base.source import read_bytes
from ptxbuild.core.config.inputs import gather_inputs

_FILE_CLOCK_LAG_NS = 20_000_000


class Job(NamedTuple):
    """One artifact to make."""

    source: str
    output: str
    request: Request


class Group(NamedTuple):
    """The jobs of one step, and the files that tell the build system of it."""

    jobs: list[Job]
    stamp: str | None
    depfile: str | None
    also_depends_on: tuple[str, ...] = ()


def read_group(arguments: Namespace) -> Group:
    if arguments.output:
        raise UsageError("-o is for one file without --stamp; use --outputs")
    if arguments.depfile and not arguments.stamp:
        raise UsageError("--depfile needs --stamp, to name what depends on the files")
    jobs = jobs_for([read_request(arguments)], arguments.outputs or [])
    return Group(jobs, arguments.stamp, arguments.depfile)


def jobs_for(requests: list[Request], outputs: list[str]) -> list[Job]:
    """Pairs the outputs with the sources of each request in turn."""
    for request in requests:
        compiling.require_one_artifact_each(request)
    sources = [(path, request) for request in requests for path in request.paths]
    if len(sources) != len(outputs):
        counts = f"{counted(len(outputs), 'name')} for {counted(len(sources), 'source')}"
        raise UsageError(f"--outputs needs a name for each source, and has {counts}")
    pairs = zip(sources, outputs, strict=True)
    return [Job(path, output, request) for (path, request), output in pairs]


def compile_group(group: Group) -> Exit:
    written = [*(job.output for job in group.jobs), *filter(None, (group.stamp, group.depfile))]
    _require_distinct(written)
    while True:
        status, started = Status(), time.time_ns() - _FILE_CLOCK_LAG_NS
        done = list(_compile(group.jobs))
        used = {path for _, each in done for path in compiling.files_used(each.task, each.outcome)}
        # The build system would take a save in the meantime to be older than the stamp.
        if not any(_written_since(started, path) for path in used | {j.source for j in group.jobs}):
            break
    compiling.refuse_to_overwrite(written, [result.task for _, result in done], used)

    # Without its stamp, a step that ends halfway runs again even if its cause is undone.
    if group.stamp and os.path.isfile(group.stamp):
        os.remove(group.stamp)
    for job, result in done:
        _store(job, result, status)
    status.summarize()
    if status.has_errors:
        return Exit.FAILURE
    if group.stamp and group.depfile:
        inputs = [*sorted(used), *group.also_depends_on]
        text = depfile_text(group.depfile, group.stamp, None, inputs)
        compiling.write_output(group.depfile, text)
    if group.stamp:
        compiling.write_output(group.stamp, b"")
    return Exit.SUCCESS


def _require_distinct(paths: list[str]) -> None:
    seen = set()
    for path in paths:
        if (real_path := os.path.realpath(path)) in seen and path != os.devnull:
            raise UsageError(f"`{path}` would be written twice")
        seen.add(real_path)


def _compile(jobs: list[Job]) -> Iterator[tuple[Job, Result[Build]]]:
    projects, gather = jobs[0].request.projects(), cache(gather_inputs)
    for _, run in groupby(
        jobs, lambda job: job.request.cubins
    ):  # A batch makes all cubins or none.
        alike = list(run)
        tasks = [
            compiling.task_for(job.source, projects.of_file(job.source), job.request, gather)
            for job in alike
        ]
        with closing(Batch(alike[0].request)) as batch:
            results = {id(result.task): result for result in batch.build_all(tasks)}
        yield from zip(alike, (results[id(task)] for task in tasks), strict=True)


def _written_since(start_ns: int, path: str) -> bool:
    return os.path.isfile(path) and start_ns <= os.stat(path).st_mtime_ns <= time.time_ns()


def _store(job: Job, result: Result[Build], status: Status) -> None:
    exists = os.path.isfile(job.output)
    if result.outcome.failed:
        status.source_failed(result, [os.path.abspath(job.output)] if exists else [])
        return
    contents = compiling.artifact_of(result.task, result.outcome, job.request)
    has_changed = not exists or read_bytes(job.output) != contents
    if has_changed:
        compiling.write_output(job.output, contents)
    status.source_built(result, has_changed)
