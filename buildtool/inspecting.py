"""What `check` and `stats` have in common."""

import sys
from collections.abc import Iterable

from ptxbuild.buildtool.plan import Task, plan, without_hopeless
from ptxbuild.buildtool.request import Request
from ptxbuild.buildtool.scan import scan
from ptxbuild.buildtool.status import Status
from ptxbuild.buildtool.terminal import counted, printable, shown_path, write
from ptxbuild.buildtool.workshop import Result, Workshop
from ptxbuild.core.compiler.ptxas import Ptxas
from ptxbuild.core.resources.omissions import Gap, Omission


def plan_all(request: Request, status: Status) -> list[Task]:
    sources = scan(request).items()
    tasks = [task for project, paths in sources for task in plan(project, paths, request)]
    return without_hopeless(tasks, status.sources_left_out)


def check_together(tasks: list[Task], ptxas: Ptxas | None, workshop: Workshop) -> list[Result]:
    """In the tasks' order. Relocatable CUDA sources of one project are linked with each other."""
    by_path = {result.task.path: result for result in workshop.check_all(tasks, ptxas)}
    relocatable = [by_path[task.path] for task in tasks if by_path[task.path].outcome.relocatable]

    def link(result: Result) -> Result:
        task = result.task
        others = [
            code
            for other in relocatable
            if other is not result and other.task.project.root == task.project.root
            for code in other.outcome.relocatable
        ]
        if not others:
            return result
        outcome = workshop.compiler.check_linked(task.path, result.data, task.inputs, ptxas, others)
        return result._replace(outcome=outcome)

    unlinked = [r for r in relocatable if any(o.gap is Gap.LINKING for o in r.outcome.omissions)]
    by_path |= {r.task.path: r for r in workshop.compiler.runner.in_parallel(link, unlinked)}
    return [by_path[task.path] for task in tasks]


def mention_omissions(omissions: Iterable[tuple[Task, Omission]]) -> None:
    """One line for all the files that have the same one."""
    paths: dict[Omission, list[str]] = {}
    for task, omission in omissions:
        paths.setdefault(omission._replace(severity=None), []).append(task.path)
    for omission, listed in paths.items():
        files = counted(len(listed), "file") if len(listed) > 1 else shown_path(listed[0])
        write(printable(omission.describe(files)) + "\n", sys.stderr)
