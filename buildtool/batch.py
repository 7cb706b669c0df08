"""Takes many sources through the workspace at once."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Generic, NamedTuple, NoReturn, TypeVar

from ptxbuild.buildtool.exits import UsageError
from ptxbuild.buildtool.plan import Task
from ptxbuild.buildtool.request import Request
from ptxbuild.buildtool.status import Status
from ptxbuild.buildtool.terminal import warn
from ptxbuild.core.artifacts.results import Build, Check
from ptxbuild.core.base.diagnostics import Diagnostic
from ptxbuild.core.base.source import read_bytes
from ptxbuild.core.config.inputs import Source
from ptxbuild.core.config.toolkit import INSTALL_ADVICE
from ptxbuild.core.targets.target import Vendor, vendor_of_arch
from ptxbuild.core.workspace import Ptxas, Workspace, find_fatbinary, find_ptxas

if TYPE_CHECKING:  # A warm build starts no thread, and these are slow to import.
    from concurrent.futures import Future, ThreadPoolExecutor

_WAVE_SECONDS = 0.03
_FILES_PER_WAVE = 24  # For each worker, as are the bytes.
_BYTES_PER_WAVE = 200_000

T = TypeVar("T", Build, Check)


class Result(NamedTuple, Generic[T]):
    """What came of a task, and the version of its source that was read."""

    task: Task
    source: Source
    outcome: T
    started: float


class Unconfirmed(NamedTuple):
    """A result that is a draft, and the way to the compiler's own."""

    draft: Result[Build]
    finish: Callable[[], Build]


class Batch:
    """A workspace, with threads that keep its workers busy."""

    def __init__(self, request: Request) -> None:
        self._assembler = self._packer = None
        self._wants_cubins = request.cubins
        self._amd_obstacle = Workspace.code_object_obstacle() if request.cubins else None
        self._lacks_code_objects = False
        if request.cubins or request.fatbins:
            option = "--fatbin" if request.fatbins else "--cubin"
            self._assembler = find_ptxas()
            if not self._assembler and (request.fatbins or self._amd_obstacle):
                _refuse(option, "ptxas", self._amd_obstacle)
        if request.fatbins:
            self._packer = find_fatbinary() or _refuse("--fatbin", "fatbinary")
        self.workspace = Workspace.open(request.limits, request.jobs)
        self._threads: ThreadPoolExecutor | None = None

    @property
    def threads(self) -> "ThreadPoolExecutor":
        from concurrent.futures import ThreadPoolExecutor

        self._threads = self._threads or ThreadPoolExecutor(self._room_for(0))
        return self._threads

    def close(self) -> None:
        if self._threads:
            self._threads.shutdown(wait=False, cancel_futures=True)
        self.end_round()
        self.workspace.close()

    def end_round(self) -> None:
        for trouble in self.workspace.end_round():
            warn(trouble)
        if self._lacks_code_objects:
            warn(f"--cubin wrote no code objects for AMD; {self._amd_obstacle}")
            self._lacks_code_objects = False

    def compilable(self, tasks: list[Task], status: Status) -> list[Task]:
        """The tasks whose compiler can run. Of each other language it says so once."""
        for language, count in Counter(task.language for task in tasks).items():
            if obstacle := self.workspace.obstacle(language):
                status.sources_left_out(count, language.name, obstacle)
                tasks = [task for task in tasks if task.language is not language]
        return tasks

    def build_all(
        self, tasks: Sequence[Task], drafts: list[Unconfirmed] | None = None
    ) -> Iterator[Result[Build]]:
        """The builds. Given `drafts`, those without binaries may be such, and are added there."""
        if self._wants_cubins or self._packer:
            return self._process(tasks, Build, lambda _: None, self._build_binaries)
        if drafts is not None:
            return self._draft_all(tasks, drafts)
        return self._process(tasks, Build, self.workspace.recall_build, self.workspace.build)

    def check_all(self, tasks: Sequence[Task], ptxas: Ptxas | None) -> Iterator[Result[Check]]:
        recall = partial(self.workspace.recall_check, ptxas=ptxas)
        return self._process(tasks, Check, recall, partial(self.workspace.check, ptxas=ptxas))

    def _draft_all(
        self, tasks: Sequence[Task], drafts: list[Unconfirmed]
    ) -> Iterator[Result[Build]]:
        finishers: dict[str, Callable[[], Build] | None] = {}

        def draft(source: Source) -> Build:
            build, finishers[source.path] = self.workspace.draft(source)
            return build

        for result in self._process(tasks, Build, self.workspace.recall_build, draft):
            if finish := finishers.get(result.task.path):
                drafts.append(Unconfirmed(result, finish))
            yield result

    def _build_binaries(self, source: Source) -> Build:
        for_amd = self._wants_cubins and not self._amd_obstacle
        build = self.workspace.build_binaries(source, self._assembler, self._packer, for_amd)
        if self._amd_obstacle and Vendor.AMD in map(vendor_of_arch, build.artifacts):
            self._lacks_code_objects = True
        if not self._assembler and build.artifacts.keys() - build.cubins.keys():
            _refuse("--cubin", "ptxas")  # Only now is it clear that AMD's tools will not do.
        return build

    def _process(
        self,
        tasks: Sequence[Task],
        failure: Callable[[list[Diagnostic]], T],
        recall: Callable[[Source], T | None],
        work: Callable[[Source], T],
    ) -> Iterator[Result[T]]:
        """The results as they come. Threads would only slow down what is cached."""
        missed = []
        wanted_workers = 0
        for task in tasks:
            started, outcome = time.monotonic(), None
            try:
                source = Source(task.path, read_bytes(task.path), task.inputs)
            except OSError as error:
                source = Source(task.path, b"", task.inputs)
                message = f"cannot read this file: {error.strerror}"
                outcome = failure([Diagnostic("unreadable-file", message)])
            if outcome := outcome or recall(source):
                yield Result(task, source, outcome, started)
                continue
            missed.append((task, source))
            wanted_workers += task.language.uses_llvm
            self.workspace.warm_up(wanted_workers)  # LLVM loads while we read.
        if len(missed) == 1:
            yield _timed(work, *missed[0])
        elif missed:
            yield from self._in_waves(missed, work)

    def _in_waves(
        self, waiting: list[tuple[Task, Source]], work: Callable[[Source], T]
    ) -> Iterator[Result[T]]:
        """Starts many small files together, which takes half the time of one after another."""
        from concurrent.futures import wait

        # The largest go first, so that none is left to run alone at the end.
        waiting.sort(key=lambda each: len(each[1].content))
        running: set[Future[Result[T]]] = set()
        while waiting or running:
            while waiting and len(running) < self._room_for(len(waiting[-1][1].content)):
                running.add(self.threads.submit(partial(_timed, work, *waiting.pop())))
            done, running = wait(running, _WAVE_SECONDS)
            yield from (future.result() for future in done)

    def _room_for(self, size: int) -> int:
        """How many sources of this size to have under way, to keep the workers fed for a wave."""
        return self.workspace.size * min(max(_BYTES_PER_WAVE // (size + 1), 2), _FILES_PER_WAVE)


def _timed(work: Callable[[Source], T], task: Task, source: Source) -> Result[T]:
    started = time.monotonic()
    return Result(task, source, work(source), started)


def _refuse(option: str, tool: str, amd_obstacle: str | None = None) -> NoReturn:
    for_amd = f". For AMD, {amd_obstacle}" if amd_obstacle else ""
    raise UsageError(f"{option} needs {tool}, and none was found; {INSTALL_ADVICE}{for_amd}")
