"""Warm worker processes. LLVM ends its process on bad input, so it never runs in ours."""

import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from ptxbuild.core.runtime.limits import Limits
from ptxbuild.core.runtime.pool import Pool, PoolClosedError
from ptxbuild.core.tools.llvm.jobs import FailureKind, Job, JobError, WorkerLostError

if TYPE_CHECKING:  # A build from the cache starts none.
    from ptxbuild.core.tools.llvm.worker_process import Worker


class WorkerPool(Pool):
    """A pool with up to `size` workers, each started when first needed. Any thread may use it."""

    def __init__(self, size: int, limits: Limits, reserved: int = 0) -> None:
        super().__init__(size, limits, reserved)
        self._lock = threading.Lock()
        self._workers: set[Worker] = set()
        self._idle: list[Worker] = []
        self._is_timing = False

    def warm_up(self, count: int) -> None:
        """Lets workers load LLVM while the caller prepares their jobs."""
        with self._lock, suppress(OSError):
            while not self.is_closed and len(self._workers) < min(count, self.size):
                self._idle.insert(0, self._start())

    def run(self, job: Job) -> str:
        """The answer to a job. Raises JobError with LLVM's reason, or OutdatedError."""
        with self.turn() as ticket:
            try:
                return self._run_once(job)
            except WorkerLostError:
                ticket.require_current()
                return self._run_once(job)

    def close(self) -> None:
        with self._lock:
            super().close()
            for worker in self._workers:
                worker.kill()  # A busy one is disposed of by the thread that waits for it.
            while self._idle:
                self._idle.pop().dispose()

    def _start(self) -> "Worker":
        from ptxbuild.core.tools.llvm.worker_process import Worker

        worker = Worker(self.limits)
        self.set_priority(worker.pid)
        self._workers.add(worker)
        return worker

    def _run_once(self, job: Job) -> str:
        with self._lock:
            if self.is_closed:
                raise PoolClosedError
            try:
                worker = self._idle.pop() if self._idle else self._start()
            except OSError as error:
                raise JobError(
                    FailureKind.LIMIT, f"cannot start a process for LLVM: {error}"
                ) from None
            if not self._is_timing:
                self._is_timing = True
                threading.Thread(target=self._enforce_deadlines, daemon=True).start()
        is_reusable = False
        try:
            answer = worker.run(job)
            is_reusable = True
            return answer
        except JobError:
            is_reusable = worker.is_alive
            raise
        finally:
            self._release(worker, is_reusable)

    def _enforce_deadlines(self) -> None:
        """Kills overdue workers until none is busy, so that an idle pool never wakes."""
        while True:
            time.sleep(0.2)
            with self._lock:
                for worker in self._workers:
                    worker.kill_if_overdue()
                if self.is_closed or len(self._idle) == len(self._workers):
                    self._is_timing = False
                    return

    def _release(self, worker: "Worker", is_reusable: bool) -> None:
        with self._lock:
            if is_reusable and not self.is_closed:
                self._idle.append(worker)
            else:
                self._workers.remove(worker)
                worker.dispose()
