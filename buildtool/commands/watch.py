"""`ptxbuild watch`: builds, and rebuilds on every change."""

import gc
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import cache, partial

from watchdog.events import FileSystemEvent

from ptxbuild.buildtool.builder import Builder, Drafts, Scope
from ptxbuild.buildtool.changes import EVERYTHING, SOME_FOLDER, Changes
from ptxbuild.buildtool.confirmations import Confirmations
from ptxbuild.buildtool.exits import Exit
from ptxbuild.buildtool.follow_up import FollowUp
from ptxbuild.buildtool.header_watch import HeaderWatch
from ptxbuild.buildtool.input_stamps import InputStamps
from ptxbuild.buildtool.outputs import OUTPUT_SUFFIXES
from ptxbuild.buildtool.request import SOURCE_SUFFIXES, Request, read_request
from ptxbuild.buildtool.scan import Sources, all_paths, scan
from ptxbuild.buildtool.status import Status
from ptxbuild.buildtool.terminal import complain_of, printable, write
from ptxbuild.core.config.database import database_places
from ptxbuild.core.config.errors import SettingsError
from ptxbuild.core.config.finding import STEERING_FILES
from ptxbuild.core.config.project import Project
from ptxbuild.core.config.settings import settings_places

_WATCHING = "Watching for changes. Press Ctrl-C to stop.\n"


def run(arguments: Namespace) -> int:
    request = read_request(arguments)
    # A shell starts background jobs with SIGINT ignored.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), closing(_Watch(request, arguments.exec)) as watch:
        watch.run()
    return Exit.SUCCESS


class _Watch:
    """The loop of rebuilds. Events carry real paths, so it keeps what each of those stands for."""

    def __init__(self, request: Request, command: str | None) -> None:
        self._request = request
        self._builder = builder = Builder(request)
        self._follow_up = FollowUp(command)
        self._headers = HeaderWatch(builder)
        self._changes = Changes(self._matters, self._look)
        self._stamps = InputStamps(request, builder.batch.workspace)
        self._confirmations = Confirmations(builder.batch.workspace.size, self._changes.wake)
        self._start_folder = os.getcwd()
        self._found: list[str] = []  # The sources of the last whole build.
        self._scan_error: str | None = None  # Why the last scan failed, if it did.
        self._sources: dict[str, list[str]] = {}  # The build's names for each real path.
        self._projects: dict[str, Project] = {}  # Of each source, by the build's name.
        self._shared_inputs: set[str] = set()  # Libraries, settings and compile commands.
        self._listed: set[str] = set()  # What compile commands name. It need not exist.
        self._stamped: set[str] = set()  # What matters to all sources, by the build's names.
        self._out_folders: tuple[str, ...] = ()
        self._folders: dict[str, bool] = {}
        self._is_follow_up_due = True

    def close(self) -> None:
        with closing(self._builder), closing(self._confirmations):
            self._follow_up.close()

    def run(self) -> None:
        with self._changes:
            self._builder.batch.workspace.warm_up(1)
            status = Status()
            self._build(self._rescan(), status, Scope.WHOLE)
            self._request.report_unused_archs(status.archs)
            status.summarize()
            write(_WATCHING, sys.stdout)
            self._follow_up_on(status)
            while True:
                if changed := self._changes.wait():
                    self._rebuild(changed)
                if finished := self._confirmations.take_finished():
                    self._report("Rebuilding\n", partial(self._builder.confirm, finished))

    def _rebuild(self, changed: set[str]) -> None:
        try:
            work = self._work_for(changed)
        except (SettingsError, OSError) as error:
            self._pause(error)
            return
        if work is None:
            return
        sources, scope = work
        paths = all_paths(sources)
        is_one = scope is Scope.EDITED and len(paths) == 1
        if scope is Scope.EDITED:
            self._confirmations.cancel(paths)
        else:
            self._confirmations.cancel_all()
        heading = f"Rebuilding {printable(paths[0])}\n" if is_one else "Rebuilding\n"
        drafts: Drafts = []
        self._report(heading, partial(self._build, sources, scope=scope, drafts=drafts))
        self._confirmations.start(drafts)  # Any sooner, one would hold up the other drafts.
        if self._builder.headers:  # The tracebacks of cancelled runs hold whole preprocessed texts.
            gc.collect()

    def _report(self, heading: str, build: Callable[[Status], None]) -> None:
        """Runs one rebuild, and what is to follow it."""
        _tell_vscode(heading)
        status = Status()
        try:
            build(status)
        except BrokenPipeError:
            raise
        except OSError as error:
            status.folder_error(error)
        status.erase_progress()
        self._follow_up_on(status)
        _tell_vscode(_WATCHING)

    def _work_for(self, changed: set[str]) -> tuple[Sources, Scope] | None:
        """What to build for the changes, if anything. Folders and outputs alone are no cause."""
        self._enter_start_folder()
        inputs = {path for path in changed - {SOME_FOLDER} if not self._is_output(path)}
        edited = self._edited_sources(changed) if inputs == changed else {}
        # With compile commands, an `#include` can turn a source into a header, or back.
        may_differ = any(each.database and each.database.tables for each in edited)
        may_differ = may_differ and self._headers.has_other_includes(changed)
        if edited and not (may_differ and all_paths(scan(self._request)) != self._found):
            return edited, Scope.EDITED
        sources = self._rescan()
        has_other_sources = self._scan_error or all_paths(sources) != self._found
        if inputs or has_other_sources or self._stamps.changed():
            return sources, Scope.WHOLE
        return (sources, Scope.RESTORE) if self._builder.has_lost_outputs() else None

    def _build(
        self, sources: Sources, status: Status, scope: Scope, drafts: Drafts | None = None
    ) -> None:
        if scope is Scope.WHOLE:
            self._found, self._scan_error = all_paths(sources), None
            self._stamps.start_over()
            self._headers.forget_includes()
        self._stamps.stamp_sources(sources, self._builder.headers)
        self._builder.build(sources, status, scope, drafts)
        self._stamps.add_headers(self._builder.headers)
        if self._headers.learn():
            with suppress(SettingsError):  # The change that broke them will wake us.
                self._rescan()

    def _pause(self, error: SettingsError | OSError) -> None:
        """Stops building until the settings are mended, or the folder is back."""
        is_repeated = str(error) == self._scan_error
        self._sources, self._projects, self._scan_error = {}, {}, str(error)
        if is_repeated and isinstance(error, OSError):
            return
        _tell_vscode("Rebuilding\n")
        complain_of(error)
        _tell_vscode(_WATCHING)

    def _look(self) -> set[str]:
        """What has changed without an event: behind a link, or where nothing could be watched."""
        if self._scan_error is None:
            return self._stamps.changed()
        try:
            self._enter_start_folder()
            scan(self._request)
        except (SettingsError, OSError) as error:
            if str(error) == self._scan_error:
                return set()
        return {EVERYTHING}

    def _enter_start_folder(self) -> None:
        """Goes to the folder that we started in, or to another that has taken its place."""
        try:
            os.chdir(self._start_folder)
        except FileNotFoundError as error:
            message = "this folder is gone; waiting for it to return"
            raise OSError(error.errno, message, self._start_folder) from None

    def _follow_up_on(self, status: Status) -> None:
        self._is_follow_up_due |= bool(status.built or status.removals)
        if self._is_follow_up_due and not status.has_errors and not self._builder.failing:
            self._is_follow_up_due = False
            self._follow_up.restart()

    def _edited_sources(self, changed: set[str]) -> Sources:
        """The sources that the changes touch. Empty where they may change which sources exist."""
        touched: set[str] = set()
        for real in changed:
            users = self._headers.users_of(real) | self._stamps.users_of(real)
            if real in self._sources and os.path.isfile(real) and not os.path.islink(real):
                users.update(self._sources[real])
            elif real.endswith(SOURCE_SUFFIXES) or not users:
                return {}
            if real in self._shared_inputs or self._stamps.is_shared(real):
                return {}
            touched |= users
        # One that shares its output with another must not win just by being saved.
        stems = [os.path.splitext(path)[0] for path in touched]
        touched |= {stem + suffix for stem in stems for suffix in SOURCE_SUFFIXES}
        edited: Sources = {}
        for path in sorted(touched & self._projects.keys()):
            edited.setdefault(self._projects[path], []).append(path)
        return edited

    def _rescan(self) -> Sources:
        """Scans again until all is watched and stamped beforehand, or a change could be lost."""
        while True:
            self._stamps.before_scan(self._stamped)
            sources = scan(self._request)
            known = self._folders, self._stamped
            self._learn(sources)
            self._changes.watch(self._folders)
            if (self._folders, self._stamped) == known:
                break
        being_saved = {
            path for real in self._changes.unfinished for path in self._sources.get(real, ())
        }
        return {
            project: [path for path in paths if path not in being_saved]
            for project, paths in sources.items()
        }

    def _learn(self, sources: Sources) -> None:
        self._sources = {}
        self._projects = {path: project for project, paths in sources.items() for path in paths}
        real_folder = cache(os.path.realpath)
        for path in self._projects:
            folder, name = os.path.split(path)
            real = os.path.join(real_folder(folder), name)
            real = os.path.realpath(real) if os.path.islink(real) else real
            self._sources.setdefault(real, []).append(path)
        shared = (path for project in sources for path in _shared_inputs(project))
        self._shared_inputs = set(map(os.path.realpath, shared))
        databases = filter(None, (project.database for project in sources))
        self._listed = {file for each in databases if each.tables for file in each.files}
        self._stamped = {*self._project_files(sources), *self._trees(sources)}
        out_folders = (self._request.out_folder(project) for project in sources)
        self._out_folders = tuple(os.path.join(os.path.realpath(each), "") for each in out_folders)

        trees = {os.path.realpath(tree) for tree in self._trees(sources) if os.path.isdir(tree)}
        below = tuple(os.path.join(tree, "") for tree in trees)
        folders = {os.path.dirname(path) for path in (*self._sources, *self._shared_inputs)}
        folders |= self._headers.folders
        self._folders = {
            tree: True for tree in trees if not tree.startswith(below) or tree in below
        }
        self._folders |= {each: False for each in folders if not (each + os.sep).startswith(below)}

    def _trees(self, sources: Sources) -> Iterator[str]:
        """The folders in which new sources and headers count. Some may be files, or missing."""
        yield from (*self._request.paths, *self._request.cuda.include)
        for project in sources:
            yield project.root
            included = project.include_folders
            for prefix in (*project.sources.fixed_prefixes(), *included):
                yield os.path.join(project.root, prefix)

    def _project_files(self, sources: Sources) -> Iterator[str]:
        for project in sources:
            yield from (*_shared_inputs(project), *database_places(project.root))
            yield os.path.join(project.root, ".gitignore")
            if project.settings_path is None:
                yield from settings_places(project.root)

    def _is_output(self, path: str) -> bool:
        return path.startswith(self._out_folders) and path.endswith(OUTPUT_SUFFIXES)

    def _matters(self, event: FileSystemEvent, path: str) -> bool:
        if f"{os.sep}.git{os.sep}" in path:
            return False
        if event.is_directory:
            return True
        if self._is_output(path):
            return event.event_type == "deleted"
        is_known = path in self._sources or path in self._shared_inputs or path in self._listed
        has_our_name = path.endswith(SOURCE_SUFFIXES) or os.path.basename(path) in STEERING_FILES
        return is_known or has_our_name or bool(self._headers.users_of(path))


def _shared_inputs(project: Project) -> list[str]:
    return [*project.settings_and_libraries, *project.command_files]


def _tell_vscode(line: str) -> None:
    """Marks the start or end of a rebuild. Only between those does VS Code forget old errors."""
    if os.environ.get("TERM_PROGRAM") == "vscode" and sys.stdout.isatty():
        write(line, sys.stdout)
