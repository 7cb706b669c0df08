import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing

from ptxbuild.buildtool.exits import Exit
from ptxbuild.buildtool.fixer import rewrite_source, show_diff
from ptxbuild.buildtool.formats import FOR_PEOPLE, FORMATS
from ptxbuild.buildtool.inspecting import check_together, mention_omissions, plan_all
from ptxbuild.buildtool.report import Located, locate
from ptxbuild.buildtool.request import read_request
from ptxbuild.buildtool.status import Status
from ptxbuild.buildtool.terminal import complain, counted, printable, shown_path, write
from ptxbuild.buildtool.workshop import Result, Workshop
from ptxbuild.core import toolkit
from ptxbuild.core.compiler.ptxas import inspect_ptxas
from ptxbuild.core.compiler.repairing import repair
from ptxbuild.core.diagnostics import Diagnostic, Severity
from ptxbuild.core.resources.omissions import NOT_CHECKED, Gap


def run(arguments: Namespace) -> int:
    request = read_request(arguments)
    status = Status()
    tasks = plan_all(request, status)
    skips_ptxas = arguments.no_ptxas or arguments.diff
    ptxas = None if skips_ptxas else inspect_ptxas(toolkit.find_ptxas())
    with closing(Workshop(request)) as workshop:
        results = check_together(tasks, ptxas, workshop)
        if arguments.diff:
            return _show_fixes(results, workshop)
        fixed = [each.task for each in _fix(results, workshop)] if arguments.fix else []
        again = {each.task.path: each for each in workshop.check_all(fixed, ptxas)}

    results = [again.get(each.task.path, each) for each in results]
    checked = [each for each in results if each.outcome.is_for_gpu]
    if skips_ptxas:
        checked = [_without_ptxas(each) if each.outcome.omissions else each for each in checked]
    is_for_people = arguments.output_format in FOR_PEOPLE
    # Every user of a broken library reports it.
    found = list(dict.fromkeys(each for r in checked for each in _located(r, is_for_people)))
    write(FORMATS[arguments.output_format](found, sys.stdout), sys.stdout)

    diagnostics = [each.diagnostic for each in found]
    parts = _verdict(diagnostics, checked)
    parts += ["ptxas was not run"] if skips_ptxas else []
    parts += [f"fixed {counted(len(fixed), 'file')}"] if fixed else []
    parts += [f"skipped {n:,} not for a GPU"] if (n := len(tasks) - len(checked)) else []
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


def _without_ptxas(result: Result) -> Result:
    """The user asked for that, so it is news only for a file that nothing else reads."""
    omissions = tuple(
        each._replace(reason="--no-ptxas was given", severity=each.severity and Severity.HINT)
        for each in result.outcome.omissions
        if each.gap is Gap.EVERYTHING
    )
    return result._replace(outcome=result.outcome._replace(omissions=omissions))


def _located(result: Result, is_for_people: bool) -> Iterable[Located]:
    """People are told of omissions that fail nothing once, and not for every file."""
    omitted = [
        each.diagnostic
        for each in result.outcome.omissions
        if each.severity and not (is_for_people and each.severity is Severity.HINT)
    ]
    diagnostics = [*omitted, *result.outcome.diagnostics]
    return locate(result.task.path, result.data, diagnostics) if diagnostics else ()


def _is_fixable(diagnostic: Diagnostic) -> bool:
    return any(fix.keeps_meaning for fix in diagnostic.fixes)


def _repairs(results: list[Result], workshop: Workshop) -> Iterator[tuple[Result, bytes]]:
    for result in results:
        if any(map(_is_fixable, result.outcome.diagnostics)):
            repaired = repair(result.data, result.task.inputs, workshop.compiler.runner)
            if repaired.is_refused:
                path = printable(shown_path(result.task.path))
                write(
                    f"{path}: not fixed, because LLVM would refuse the result\n",
                    sys.stderr,
                )
            elif repaired.data != result.data:
                yield result, repaired.data


def _show_fixes(results: list[Result], workshop: Workshop) -> int:
    repairs = list(_repairs(results, workshop))
    for result, data in repairs:
        show_diff(result.task.path, result.data, data)
    write(f"--fix would change {counted(len(repairs), 'file')}\n", sys.stderr)
    return Exit.FAILURE if repairs else Exit.SUCCESS


def _fix(results: list[Result], workshop: Workshop) -> Iterator[Result]:
    for result, data in _repairs(results, workshop):
        try:
            rewrite_source(result.task.path, result.data, data)
        except OSError as error:
            complain(error.strerror or str(error), shown_path(result.task.path))
        else:
            yield result


def _verdict(found: list[Diagnostic], results: list[Result]) -> list[str]:
    """The start of the summary. Only files that were checked in full can have no problems."""
    gaps = [
        {
            each.gap
            for each in result.outcome.omissions
            if each.gap is not Gap.LINKING or each.severity
        }
        for result in results
    ]
    unchecked = sum(Gap.EVERYTHING in each for each in gaps)
    partial = sum(map(bool, gaps)) - unchecked
    severities = Counter(each.severity for each in found if each.rule != NOT_CHECKED)
    counts = ", ".join(counted(severities[each], each) for each in Severity if severities[each])
    verdict = counts or ("nothing found" if unchecked or partial else "no problems")
    parts = [f"Checked {counted(len(results) - unchecked, 'file')}: {verdict}"]
    parts += [f"{partial:,} only in part"] if partial else []
    return parts + ([f"{unchecked:,} not checked"] if unchecked else [])
