"""`ptxbuild check`: reports mistakes in the sources, and mends some."""

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing

from ptxbuild.buildtool.batch import Batch
from ptxbuild.buildtool.exits import Exit
from ptxbuild.buildtool.fixer import rewrite_source, show_diff
from ptxbuild.buildtool.formats import FOR_PEOPLE, FORMATS
from ptxbuild.buildtool.inspecting import Checked, check_request, linked, mention_omissions
from ptxbuild.buildtool.report import Located, distinct, locate
from ptxbuild.buildtool.request import read_request
from ptxbuild.buildtool.status import Status
from ptxbuild.buildtool.terminal import complain, counted, printable, shown_path, write
from ptxbuild.core.artifacts.omissions import NOT_CHECKED, Gap
from ptxbuild.core.base.diagnostics import Diagnostic, Severity
from ptxbuild.core.workspace import find_ptxas


def run(arguments: Namespace) -> int:
    request = read_request(arguments)
    status = Status()
    skips_ptxas = arguments.no_ptxas or arguments.diff
    ptxas = None if skips_ptxas else find_ptxas()
    with closing(Batch(request)) as batch:
        results = check_request(request, ptxas, batch, status)
        if arguments.diff:
            return _show_fixes(results, batch)
        fixed = [each.task for each in _fix(results, batch)] if arguments.fix else []
        again = {each.task.path: each for each in batch.check_all(fixed, ptxas)}
        if again:
            results = linked([again.get(each.task.path, each) for each in results], ptxas, batch)

    checked = [each for each in results if each.outcome.is_for_gpu]
    if skips_ptxas:
        checked = list(map(_without_ptxas, checked))
    is_for_people = arguments.output_format in FOR_PEOPLE
    found = distinct(each for r in checked for each in _located(r, is_for_people))
    write(FORMATS[arguments.output_format](found, sys.stdout), sys.stdout)

    diagnostics = [each.diagnostic for each in found]
    parts = _verdict(diagnostics, checked)
    parts += ["ptxas was not run"] if skips_ptxas else []
    parts += [f"fixed {counted(len(fixed), 'file')}"] if fixed else []
    parts += [f"skipped {n:,} not for a GPU"] if (n := len(results) - len(checked)) else []
    if not arguments.fix and (fixable := sum(map(_is_fixable, diagnostics))):
        parts.append(f"--fix mends {fixable:,}")
    write("; ".join(parts) + "\n", sys.stdout if is_for_people else sys.stderr)
    mention_omissions(
        (result.task, each)
        for result in checked
        for each in result.outcome.omissions
        if each.severity is Severity.HINT
    )
    has_failed = any(each.severity is not Severity.HINT for each in diagnostics)
    return Exit.FAILURE if has_failed or status.failed else Exit.SUCCESS


def _without_ptxas(result: Checked) -> Checked:
    """The result of `--no-ptxas`. That is news only for a budget, or a file that nothing read."""
    omissions = [
        each._replace(reason="--no-ptxas was given", severity=each.severity and Severity.HINT)
        if each.gap.leaves_no_figures
        else each
        for each in result.outcome.omissions
        if each.gap is not Gap.ASSEMBLY or each.has_budget
    ]
    return result._replace(outcome=result.outcome._replace(omissions=omissions))


def _located(result: Checked, is_for_people: bool) -> Iterable[Located]:
    """What to list for a file. People are told of harmless omissions once, after the list."""
    omitted = [
        each.diagnostic
        for each in result.outcome.omissions
        if each.severity and not (is_for_people and each.severity is Severity.HINT)
    ]
    diagnostics = [*omitted, *result.outcome.diagnostics]
    return locate(result.source, diagnostics) if diagnostics else ()


def _is_fixable(diagnostic: Diagnostic) -> bool:
    return any(fix.keeps_meaning for fix in diagnostic.fixes)


def _repairs(results: list[Checked], batch: Batch) -> Iterator[tuple[Checked, bytes]]:
    for result in results:
        if any(map(_is_fixable, result.outcome.diagnostics)):
            repaired = batch.workspace.repair(result.source)
            if repaired is None:
                path = printable(shown_path(result.task.path))
                write(f"{path}: not fixed, because LLVM would refuse the result\n", sys.stderr)
            elif repaired != result.source.data:
                yield result, repaired


def _show_fixes(results: list[Checked], batch: Batch) -> int:
    repairs = list(_repairs(results, batch))
    for result, data in repairs:
        show_diff(result.task.path, result.source.data, data)
    write(f"--fix would change {counted(len(repairs), 'file')}\n", sys.stderr)
    return Exit.FAILURE if repairs else Exit.SUCCESS


def _fix(results: list[Checked], batch: Batch) -> Iterator[Checked]:
    for result, data in _repairs(results, batch):
        try:
            rewrite_source(result.task.path, result.source.data, data)
        except OSError as error:
            complain(error.strerror or str(error), result.task.path)
        else:
            yield result


def _verdict(found: list[Diagnostic], results: list[Checked]) -> list[str]:
    """The start of the summary. Only files that were checked in full can have no problems."""
    gaps = [
        {o.gap for o in result.outcome.omissions if o.gap is not Gap.LOWER_BOUNDS or o.severity}
        for result in results
    ]
    unchecked = sum(Gap.EVERYTHING in each for each in gaps)
    partial = sum(map(bool, gaps)) - unchecked
    severities = Counter(each.severity for each in found if each.rule != NOT_CHECKED)
    counts = ", ".join(counted(severities[each], each) for each in Severity if severities[each])
    verdict = counts or ("nothing found" if unchecked or partial else "no problems")
    verdict = verdict if results else "no GPU sources found"
    parts = [f"Checked {counted(len(results) - unchecked, 'file')}: {verdict}"]
    parts += [f"{partial:,} only in part"] if partial else []
    return parts + ([f"{unchecked:,} not checked"] if unchecked else [])
