"""Brings output folders up to date."""

import os
from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import TYPE_CHECKING

from ptxbuild.buildtool.manifests import update_manifests
from ptxbuild.buildtool.outputs import OutputFolder, cubin_path, fatbin_path
from ptxbuild.buildtool.plan import Task, plan
from ptxbuild.buildtool.record import Contents
from ptxbuild.buildtool.request import Request
from ptxbuild.buildtool.scan import Sources, by_out_folder
from ptxbuild.buildtool.status import Status
from ptxbuild.buildtool.terminal import shown_path
from ptxbuild.core.base import source
from ptxbuild.core.config.finding import has_record

if TYPE_CHECKING:
    from ptxbuild.buildtool.batch import Batch, Result, Unconfirmed
    from ptxbuild.core.artifacts.results import Build, Headers

Drafts = list["Unconfirmed"]


class Scope(Enum):
    """What a build is for, which decides what it may remove."""

    WHOLE = auto()  # All that the request covers, so the artifacts of lost sources go.
    EDITED = auto()  # Some sources, whose unwanted artifacts go.
    RESTORE = auto()  # Nothing goes, or two watchers could undo each other's work for ever.
    CONFIRM = auto()  # A source that has a draft, for which all that had to go has gone.

    @property
    def removes(self) -> bool:
        return self in (Scope.WHOLE, Scope.EDITED)


class Builder:
    """Builds the sources of a request, once or again and again."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._batch: Batch | None = None
        self._failures: dict[str, str] = {}  # What each source that had errors was made from.
        self.failing: set[str] = set()  # The sources whose last build left them out of date.
        self.headers: dict[str, Headers] = {}  # Of each source that has any, when it last compiled.
        self._outputs_by_folder: dict[str, list[str]] = {}  # As our last turn left them.
        self._records: dict[str, Contents] = {}  # Likewise.

    def close(self) -> None:
        if self._batch:
            self._batch.close()

    @property
    def batch(self) -> "Batch":
        if self._batch is None:
            # Importing the compiler takes longer than a whole build that finds nothing to do.
            from ptxbuild.buildtool.batch import Batch

            self._batch = Batch(self._request)
        return self._batch

    def build(
        self,
        sources: Sources,
        status: Status,
        scope: Scope = Scope.WHOLE,
        drafts: Drafts | None = None,
    ) -> None:
        """Brings the outputs up to date. Given `drafts`, it may write such, and adds them there."""
        if scope is Scope.WHOLE:
            self.failing.clear()
            self._outputs_by_folder.clear()
        try:
            for folder, group in by_out_folder(sources, self._request).items():
                self._build_folder(folder, group, status, scope, drafts)
        finally:
            if self._batch:
                self._batch.end_round()

    def confirm(self, results: "list[Result[Build]]", status: Status) -> None:
        """Writes the whole builds that have followed drafts."""
        try:
            for result in (each for each in results if os.path.exists(each.task.path)):
                project = result.task.project
                folder = self._request.out_folder(project)
                with self._open(folder, [project.root], status.waiting) as outputs:
                    outputs.claim()
                    self._store(result, outputs, status, Scope.CONFIRM)
                    update_manifests(outputs, status.folder_error)
        finally:
            self.batch.end_round()

    def has_lost_outputs(self) -> bool:
        """Whether a file that the last build left is gone, and no other build is replacing it."""
        for folder, paths in self._outputs_by_folder.items():
            if not has_record(folder):
                return True
            with self._open(folder, [], on_wait=lambda: None):
                if _present(folder, paths) != paths:
                    return True
        return False

    def _open(self, folder: str, roots: list[str], on_wait: Callable[[], None]) -> OutputFolder:
        outputs = OutputFolder(folder, roots, on_wait, self._records.get(folder))
        self._records[folder] = outputs.contents
        return outputs

    def _build_folder(
        self, folder: str, sources: Sources, status: Status, scope: Scope, drafts: Drafts | None
    ) -> None:
        tasks = list(plan(sources, self._request))
        self._outputs_by_folder.pop(folder, None)
        if not tasks and not has_record(folder):
            return
        with self._open(folder, [each.root for each in sources], status.waiting) as outputs:
            outputs.claim()
            for root in {task.project.root for task in tasks}:
                outputs.ownership.register(root)
            if scope is Scope.WHOLE:
                status.removed(outputs.remove_orphans([task.path for task in tasks]))
            self._run_tasks(tasks, outputs, status, scope, drafts)
            update_manifests(outputs, status.folder_error)
            paths = list(outputs.artifacts)
            # What is still missing after a restore is not ours to bring back.
            if paths := _present(folder, paths) if scope is Scope.RESTORE else paths:
                self._outputs_by_folder[folder] = paths

    def _run_tasks(
        self,
        tasks: list[Task],
        outputs: OutputFolder,
        status: Status,
        scope: Scope,
        drafts: Drafts | None,
    ) -> None:
        stale = []
        for task in _without_clashes(tasks, status):
            archs = outputs.current_archs(task.path, task.made_from) if task.made_from else []
            status.archs[task.path] = archs
            if archs:
                status.current += 1
                self.failing.discard(task.path)
            elif task.made_from and self._failures.get(task.path) == task.made_from:
                status.failed += 1
                self.failing.add(task.path)
            else:
                stale.append(task)
        self.failing.update(task.path for task in stale)
        if stale and (stale := self.batch.compilable(stale, status)):
            status.expect(len(stale))
            for result in self.batch.build_all(stale, drafts):
                try:
                    self._store(result, outputs, status, scope)
                except OSError as error:
                    status.source_error(result.task.path, error)

    def _store(
        self, result: "Result[Build]", outputs: OutputFolder, status: Status, scope: Scope
    ) -> None:
        task, outcome = result.task, result.outcome
        contents = {
            task.artifact_path(arch): source.encode(text)
            for arch, text in outcome.artifacts.items()
        }
        for arch, cubin in outcome.cubins.items() if self._request.cubins else ():
            contents[cubin_path(task.artifact_path(arch))] = cubin
        if outcome.fatbin:  # Last, since writing any PTX removes the one before.
            contents[fatbin_path(next(iter(contents)))] = outcome.fatbin
        if outcome.headers.read:
            self.headers[task.path] = outcome.headers
        elif outcome.headers.own:  # The preprocessor gave up, so it told of only a few.
            known = self.headers.get(task.path, outcome.headers)
            own = tuple({*known.own, *outcome.headers.own})
            self.headers[task.path] = known._replace(own=own)
        by_request = self._request.options.arch is not None
        has_failed = outcome.failed and outcome.is_for_gpu
        made_from = task.flags_digest or (None if has_failed else task.made_from)
        has_changed = outputs.store(task.path, contents, made_from, by_request)
        if task.flags_digest and not has_failed and scope.removes:
            status.removed(outputs.remove_outdated_binaries(task.path, task.flags_digest))
        if has_failed:
            self._failures[task.path] = task.made_from or ""
            kept = outputs.existing(task.path, other_than=contents)
            status.source_failed(result, kept)
            return
        self.failing.discard(task.path)
        # That an error has gone is news, even if the artifact is the one from before it.
        is_news = self._failures.pop(task.path, None) is not None or has_changed
        if scope is Scope.CONFIRM and not is_news:
            status.source_confirmed(result)
        elif outcome.is_for_gpu:
            status.source_built(result, is_news)
        else:
            status.source_skipped(task.path)
        if not by_request and scope.removes:
            status.removed(outputs.remove_unwanted(task.path, contents))


def _present(folder: str, paths: list[str]) -> list[str]:
    return [path for path in paths if os.path.lexists(os.path.join(folder, path))]


def _without_clashes(tasks: list[Task], status: Status) -> Iterator[Task]:
    """The tasks whose artifacts no other would write. Only another suffix or project can clash."""
    suffix = os.path.splitext(tasks[0].path)[1] if tasks else ""
    if all(task.project is tasks[0].project and task.path.endswith(suffix) for task in tasks):
        yield from tasks
        return
    by_stem: dict[str, list[Task]] = {}
    for task in tasks:
        by_stem.setdefault(task.stem, []).append(task)
    for first, *others in by_stem.values():
        if not others:
            yield first
        for other in others:
            message = f"this and {shown_path(first.path)} would share an output"
            status.source_error(other.path, OSError(message))
