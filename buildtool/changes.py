"""Turns the file system's events into changes that are complete enough to build."""

import os
import queue
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Self

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver, ObservedWatch
from watchdog.observers.polling import PollingObserver

from ptxbuild.buildtool.terminal import write

# These two stand in for paths. No file can have a NUL in its name.
EVERYTHING = "\0everything"  # Events were lost.
SOME_FOLDER = "\0some folder"  # A folder came or went.

# How long to wait for more, in seconds, after each sign of a save.
_AFTER_CHANGE = 0.05
_AFTER_REMOVAL = 0.15  # Some editors move the old file away before they write the new one.
_WHILE_OPEN = 2.0  # Where the system will tell us that the writer has finished.
_WHILE_EMPTY = 1.0  # Truncating comes before writing.

_BETWEEN_LOOKS = 0.5  # Seconds at least, between looks for changes that raised no event.
_IDLE_PER_LOOK = 100  # Times as long as the last look took, so that looking costs 1% of a core.

# Opening and reading are left out: our own builds would wake us.
_KINDS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent, events.FileModifiedEvent, events.FileClosedEvent,
    events.FileAttribEvent, events.FileMovedEvent, events.FileDeletedEvent,
    events.DirCreatedEvent, events.DirMovedEvent, events.DirDeletedEvent, events.EventsLostEvent,
]  # fmt: skip

if sys.platform == "linux":
    from watchdog.observers.inotify_move_event_grouper import InotifyMoveEventGrouper

    # A move out of the tree holds up all events for this long, which is half a second by default.
    InotifyMoveEventGrouper.delay = 0.01


class Changes(events.FileSystemEventHandler):
    """The changes in some folders.

    `matters` is asked about each event and each of its paths.
    `look` is called now and then, for the paths that have changed without an event.
    """

    def __init__(
        self,
        matters: Callable[[events.FileSystemEvent, str], bool],
        look: Callable[[], Iterable[str]],
    ) -> None:
        self._matters = matters
        self._look = look
        self._next_look = 0.0
        self._removals_end = 0.0
        self._new_folders: set[str] = set()
        self._events: queue.SimpleQueue[events.FileSystemEvent | None] = queue.SimpleQueue()
        self._observer: BaseObserver = Observer()
        self._reports_closing = sys.platform == "linux"
        self._watches: dict[tuple[str, bool, int], ObservedWatch] = {}
        self._folders: Mapping[str, bool] = {}
        self._due: dict[str, float] = {}
        self._seen_empty: set[str] = set()
        self._is_woken = False

    def __enter__(self) -> Self:
        self._observer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._observer.stop()

    def dispatch(self, event: events.FileSystemEvent) -> None:
        self._events.put(event)

    def wake(self) -> None:
        """Makes `wait` return, with no changes if there are none. Any thread may call it."""
        self._events.put(None)

    def watch(self, folders: Mapping[str, bool]) -> None:
        """Watches just these folders. Each comes with whether to watch those below it too."""
        self._folders = folders
        wanted = set()
        for folder, is_recursive in folders.items():
            with suppress(OSError):  # A folder that was replaced has another number.
                wanted.add((folder, is_recursive, os.stat(folder).st_ino))
        self._unwatch(self._watches.keys() - wanted)
        try:
            for key in wanted - self._watches.keys():
                with suppress(FileNotFoundError, NotADirectoryError):
                    self._watches[key] = self._schedule(*key[:2])
            self._confirm_new_folders()
        except OSError as error:
            if isinstance(self._observer, PollingObserver):
                raise
            self._poll_instead(error.strerror or str(error))

    def _schedule(self, folder: str, is_recursive: bool) -> ObservedWatch:
        return self._observer.schedule(self, folder, recursive=is_recursive, event_filter=_KINDS)

    def _unwatch(self, keys: Iterable[tuple[str, bool, int]]) -> None:
        for key in keys:
            with suppress(KeyError):
                self._observer.unschedule(self._watches.pop(key))

    def _confirm_new_folders(self) -> None:
        """Raises OSError if the system had no watches left for the folders that have appeared.

        watchdog goes on in silence when it fails to add one by itself, but not when it is asked to.
        """
        new, self._new_folders = self._new_folders, set()
        if sys.platform != "linux" or isinstance(self._observer, PollingObserver):
            return
        trees = tuple(os.path.join(path, "") for path, deep in self._folders.items() if deep)
        for folder in new - self._folders.keys():
            if folder.startswith(trees) and os.path.dirname(folder) not in new:
                with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                    self._observer.unschedule(self._schedule(folder, is_recursive=True))

    def _poll_instead(self, reason: str) -> None:
        write(f"Looking for changes twice a second instead: {reason}\n", sys.stderr)
        self._observer.stop()
        self._observer, self._watches = PollingObserver(timeout=0.5), {}
        self._reports_closing = False
        self._observer.start()
        self.watch(self._folders)
        self._due[SOME_FOLDER] = time.monotonic()  # For what came before the first poll.

    @property
    def unfinished(self) -> set[str]:
        """Files that are still being saved. `wait` will name them."""
        return set(self._due)

    def wait(self) -> set[str]:
        """Sleeps until some changes are complete."""
        while True:
            timeout = max(min([self._next_look, *self._due.values()]) - time.monotonic(), 0)
            with suppress(queue.Empty):
                self._note(self._events.get(timeout=timeout))
            for _ in range(self._events.qsize()):
                self._note(self._events.get())
            if (ready := self._take_ready(time.monotonic())) or self._is_woken:
                self._is_woken = False
                return ready
            if time.monotonic() >= self._next_look:
                self._look_around()

    def _look_around(self) -> None:
        started = time.thread_time()
        for path in self._look():
            self._due.setdefault(path, time.monotonic() + _AFTER_REMOVAL)
        pause = max(_BETWEEN_LOOKS, _IDLE_PER_LOOK * (time.thread_time() - started))
        self._next_look = time.monotonic() + pause

    def _take_ready(self, now: float) -> set[str]:
        ready = set()
        for path in [path for path, due in self._due.items() if due <= now]:
            if now < self._removals_end and not os.path.exists(path):
                # Restoring outputs in the middle of an `rm -r` would make that fail.
                self._due[path] = self._removals_end
            elif path not in self._seen_empty and _is_empty(path):
                self._seen_empty.add(path)
                self._due[path] = now + _WHILE_EMPTY
            else:
                self._seen_empty.discard(path)
                del self._due[path]
                ready.add(path)
        return ready

    def _note(self, event: events.FileSystemEvent | None) -> None:
        if event is None:
            self._is_woken = True
            return
        source, destination = os.fsdecode(event.src_path), os.fsdecode(event.dest_path)
        now = time.monotonic()
        if isinstance(event, events.FileDeletedEvent | events.DirDeletedEvent):
            self._removals_end = now + _AFTER_REMOVAL
        if isinstance(event, events.EventsLostEvent):
            self._due[EVERYTHING] = now
        elif event.is_directory:
            if isinstance(event, events.DirDeletedEvent):
                # Its watch has ended, and a new folder there may get the same number.
                self._unwatch([key for key in self._watches if key[0] == source])
            else:
                self._new_folders.add(destination or source)
            if any(self._matters(event, path) for path in (source, destination) if path):
                self._due.setdefault(SOME_FOLDER, now + _AFTER_REMOVAL)
        else:
            if destination and self._matters(event, destination):
                self._due[destination] = now
            if self._matters(event, source):
                self._seen_empty.discard(source)
                self._due[source] = now + self._delay_after(event)

    def _delay_after(self, event: events.FileSystemEvent) -> float:
        if isinstance(event, events.FileClosedEvent):
            return 0
        if isinstance(event, events.FileDeletedEvent | events.FileMovedEvent):
            return _AFTER_REMOVAL
        is_open = self._reports_closing and isinstance(event, events.FileModifiedEvent)
        return _WHILE_OPEN if is_open else _AFTER_CHANGE


def _is_empty(path: str) -> bool:
    with suppress(OSError):
        return os.path.isfile(path) and os.path.getsize(path) == 0
    return False
