"""`ptxbuild diff`: lists the kernels that differ from a git revision, or shows how one does."""

import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import closing

from ptxbuild.buildtool.batch import Batch
from ptxbuild.buildtool.diffing.report import as_json, as_markdown, as_table
from ptxbuild.buildtool.diffing.trees import Comparison, Side, compare_trees
from ptxbuild.buildtool.exits import Exit, UsageError
from ptxbuild.buildtool.inspecting import mention_omissions
from ptxbuild.buildtool.report import annotated, locate
from ptxbuild.buildtool.request import Request, read_request, require_source
from ptxbuild.buildtool.status import Status
from ptxbuild.buildtool.terminal import complain, shown_path, write
from ptxbuild.core.artifacts.kernel_pairs import KernelVersion, Pair
from ptxbuild.core.artifacts.names import symbols_named
from ptxbuild.core.artifacts.views.view import Line, Section, View, ViewError, ViewKind
from ptxbuild.core.base.diagnostics import Diagnostic, Severity, SourceError
from ptxbuild.core.base.paths import relative_path, upwards_from
from ptxbuild.core.base.source import Lines
from ptxbuild.core.config.errors import SettingsError
from ptxbuild.core.config.inputs import Source
from ptxbuild.core.editing.markdown import fenced
from ptxbuild.core.revisions.git import GitError, Repository
from ptxbuild.core.revisions.snapshot import Snapshot, open_snapshot

_REFUSALS = ("ptxas-error", "limit-exceeded")  # The errors that leave kernels without figures.


def run(arguments: Namespace) -> int:
    kind = ViewKind(arguments.view)
    request = read_request(arguments)._replace(follows_threads=False)
    if kind is not ViewKind.PTX and not arguments.kernel:
        raise UsageError("--view needs --kernel, to name the kernel whose code is compared")
    try:
        repository = Repository(os.getcwd())
        revision, paths = _revision_and_paths(arguments, repository)
        with open_snapshot(repository, revision) as snapshot, closing(Batch(request)) as batch:
            request = _with_paths(request, paths, snapshot)
            return _Diff(revision, snapshot, batch).run(request, arguments)
    except GitError as error:
        raise UsageError(str(error)) from None


def _revision_and_paths(arguments: Namespace, repository: Repository) -> tuple[str, list[str]]:
    """The revision and the paths that were given. A first word that is no revision is a path."""
    first, rest = arguments.revision, arguments.compared
    if first in (None, "HEAD") or repository.commit(first):
        return first or "HEAD", rest
    return "HEAD", [first, *rest]


def _with_paths(request: Request, given: Sequence[str], snapshot: Snapshot) -> Request:
    paths = tuple(map(os.path.abspath, given))
    for word, path in zip(given, paths, strict=True):
        if snapshot.top not in upwards_from(path):
            raise UsageError(f"`{word}` is outside the repository")
        if os.path.exists(path):
            require_source(word, request.languages, "diff")
        elif not os.path.exists(snapshot.place(path)):
            raise UsageError(f"`{word}` is neither a revision nor a path")
    return request._replace(paths=paths)


class _Diff:
    """One run of the command."""

    def __init__(self, revision: str, snapshot: Snapshot, batch: Batch) -> None:
        self._revision = revision
        self._snapshot = snapshot
        self._batch = batch

    def run(self, request: Request, arguments: Namespace) -> int:
        try:
            comparison = compare_trees(request, self._snapshot, self._batch, Status())
        except SettingsError as error:
            raise SettingsError(self._shown(error.path), error.line, error.message) from None
        is_complete = self._report_gaps(comparison)
        pairs = _of_kernels(arguments.kernel, comparison) if arguments.kernel else comparison.pairs
        changes = [pair for pair in pairs if pair.change]
        write(self._report(changes, comparison.uncompared, arguments.output_format), sys.stdout)
        if arguments.kernel and arguments.output_format != "json":
            kind, is_markdown = ViewKind(arguments.view), arguments.output_format == "markdown"
            for pair in changes:
                is_complete &= self._show_code(pair, comparison, kind, is_markdown)
        return Exit.SUCCESS if is_complete else Exit.FAILURE

    def _report(self, changes: Sequence[Pair], uncompared: Sequence[str], form: str) -> str:
        if form == "markdown":
            return as_markdown(changes, self._revision, uncompared, self._snapshot.top)
        return as_json(changes) if form == "json" else as_table(changes, self._revision, uncompared)

    def _report_gaps(self, comparison: Comparison) -> bool:
        """Tells what could not be compiled or measured. Returns whether there was no error."""
        sides = comparison.before, comparison.after
        for result in (each for side in sides for each in side.failures.values()):
            self._print_errors(result.source, result.outcome.diagnostics)
        has_refusals = False
        for _, source, check, _ in (each for side in sides for each in side.checks.values()):
            refusals = [each for each in check.diagnostics if each.rule in _REFUSALS]
            self._print_errors(source, refusals)
            has_refusals |= bool(refusals)
        mention_omissions(
            (task._replace(path=self._shown(task.path)), omission._replace(has_budget=False))
            for side in sides
            for task, _, check, _ in side.checks.values()
            for omission in check.omissions
            if omission.gap.leaves_no_figures
        )
        return not (comparison.uncompared or has_refusals)

    def _print_errors(self, source: Source, diagnostics: Sequence[Diagnostic]) -> None:
        for each in locate(source, (d for d in diagnostics if d.severity is Severity.ERROR)):
            write(annotated(each._replace(path=self._shown(each.path)), sys.stderr), sys.stderr)

    def _show_code(self, pair: Pair, sides: Comparison, kind: ViewKind, is_markdown: bool) -> bool:
        from ptxbuild.buildtool.view_text import difference_text  # A plain list needs no views.
        from ptxbuild.core.artifacts.views.differences import compare

        try:
            before = self._view(pair.before, sides.before, kind) if pair.before else None
            after = self._view(pair.after, sides.after, kind) if pair.after else None
        except ViewError as error:
            complain(str(error), pair.latest.path)
            return False
        path, arch = pair.latest.path, pair.latest.arch
        new_path = relative_path(path, self._snapshot.top)
        old_path = self._shown(self._snapshot.place((pair.before or pair.latest).path))
        titles = f"{old_path} {arch}", f"{new_path} {arch}"
        source = Lines(sides.after.builds[path].source.text) if pair.after else None
        if not (hunks := compare(before, after)):
            text = f"For {arch}, the `{kind}` view shows no difference\n"
        elif is_markdown:
            text = fenced(difference_text(hunks, titles, source, None)[:-1], "diff") + "\n"
        else:
            text = difference_text(hunks, titles, source, sys.stdout)
        write(f"\n{text}", sys.stdout)
        return True

    def _view(self, kernel: KernelVersion, side: Side, kind: ViewKind) -> View:
        task, source, *_ = side.builds[kernel.path]
        try:
            compilation = self._batch.workspace.read(source, task.language, None)
            (target,) = (each for each in compilation.targets if each.arch == kernel.arch)
            view = compilation.view(target, kind, [kernel.symbol])
        except SourceError as error:
            raise ViewError(error.diagnostics[0].message) from None
        if kind is not ViewKind.PTX:
            return view
        data = Section(None, list(map(Line, kernel.variables)))
        return view._replace(sections=[data, *view.sections])

    def _shown(self, path: str) -> str:
        """A path as users see it. One in the snapshot is named as git would: `HEAD:k.cu`."""
        original = self._snapshot.path(path)
        if original == path:
            return shown_path(path)
        return f"{self._revision}:{relative_path(original, self._snapshot.top)}"


def _of_kernels(names: Sequence[str], comparison: Comparison) -> list[Pair]:
    """The pairs of the kernels that the names stand for."""
    kernels = (each for side in (comparison.before, comparison.after) for each in side.kernels(()))
    symbols, chosen = list({each.symbol: None for each in kernels}), set[str]()
    for name in names:
        if not (found := symbols_named(name, symbols)) and not comparison.uncompared:
            raise UsageError(f"neither side has a kernel named `{name}`")
        chosen.update(found)
    return [pair for pair in comparison.pairs if pair.latest.symbol in chosen]
