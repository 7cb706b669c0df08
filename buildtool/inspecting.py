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
from ptxbuild.core.base.diagnostics import SourceError
from ptxbuild.core.workspace import Ptxas

Checked = Result[Check]


def check_request(
    request: Request, ptxas: Ptxas | None, batch: Batch, status: Status
) -> list[Checked]:
    """Checks each source in turn. Relocatable ones of one project are linked with each other."""
    tasks = batch.feasible(list(plan(scan(request), request)), status)
    by_path = {result.task.path: result for result in batch.check_all(tasks, ptxas)}
    if request.options.arch:
        for_gpu = (each for each in by_path.values() if each.outcome.is_for_gpu)
        request.question_archs({each.task.path: _archs(each, batch) for each in for_gpu})
    relocatable = [by_path[task.path] for task in tasks if by_path[task.path].outcome.relocatable]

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
    by_path |= {each.task.path: each for each in batch.threads.map(link, unlinked)}
    return [by_path[task.path] for task in tasks]


def _archs(result: Checked, batch: Batch) -> list[str]:
    """The architectures that a source was checked for. None for code that is never built."""
    if not result.task.language.is_built:
        return []
    if result.outcome.kernels:  # That spares reading it again.
        return [kernel.arch for kernel in result.outcome.kernels]
    try:
        compilation = batch.workspace.frontend(result.task.language).read(result.source)
    except SourceError:
        return []
    return [target.arch for target in compilation.targets]


def mention_omissions(omissions: Iterable[tuple[Task, Omission]]) -> None:
    """Tells what was not checked, in one line for all the files with the same omission."""
    paths: dict[Omission, list[str]] = {}
    for task, omission in omissions:
        paths.setdefault(omission._replace(severity=None), []).append(task.path)
    for omission, listed in paths.items():
        files = counted(len(listed), "file") if len(listed) > 1 else shown_path(listed[0])
        write(printable(omission.describe(files)) + "\n", sys.stderr)
