"""What `check` and `stats` have in common."""

import sys
from collections.abc import Iterable

from ptxbuild.buildtool.batch import Batch, Result
from ptxbuild.buildtool.plan import Task, plan
from ptxbuild.buildtool.request import Request
from ptxbuild.buildtool.scan import scan
from ptxbuild.buildtool.status import Status
from ptxbuild.buildtool.terminal import counted, printable, shown_path, write
from ptxbuild.core.artifacts.omissions import Gap, Omission
from ptxbuild.core.artifacts.results import Check
from ptxbuild.core.workspace import Ptxas

Checked = Result[Check]


def check_request(
    request: Request, ptxas: Ptxas | None, batch: Batch, status: Status
) -> list[Checked]:
    """Checks each source in turn. Relocatable ones of one project are linked with each other."""
    tasks = batch.compilable(list(plan(scan(request), request)), status)
    by_path = {result.task.path: result for result in batch.check_all(tasks, ptxas)}
    results = [by_path[task.path] for task in tasks]
    built = (each for each in results if each.outcome.is_for_gpu and each.task.language.is_built)
    request.report_unused_archs({each.task.path: each.outcome.archs for each in built})
    return linked(results, ptxas, batch)


def linked(results: list[Checked], ptxas: Ptxas | None, batch: Batch) -> list[Checked]:
    """The results, with figures from linking each project's relocatable sources together."""
    relocatable = [each for each in results if each.outcome.relocatable]

    def link(result: Checked) -> Checked:
        others = [
            code
            for other in relocatable
            if other is not result and other.task.project.root == result.task.project.root
            for code in other.outcome.relocatable
        ]
        if not others:
            return result
        return result._replace(outcome=batch.workspace.check(result.source, ptxas, others))

    unlinked = [
        r for r in relocatable if any(o.gap is Gap.LOWER_BOUNDS for o in r.outcome.omissions)
    ]
    by_path = {each.task.path: each for each in batch.threads.map(link, unlinked)}
    return [by_path.get(each.task.path, each) for each in results]


def mention_omissions(omissions: Iterable[tuple[Task, Omission]]) -> None:
    """Tells what was not checked, in one line for all the files with the same omission."""
    paths: dict[Omission, list[str]] = {}
    for task, omission in omissions:
        paths.setdefault(omission._replace(severity=None), []).append(task.path)
    for omission, listed in paths.items():
        files = counted(len(listed), "file") if len(listed) > 1 else shown_path(listed[0])
        write(printable(omission.describe(files)) + "\n", sys.stderr)
