"""One process that runs LLVM, as its parent sees it."""

import math
import os
import pickle
import signal
import subprocess
import sys
import time
from collections import deque
from contextlib import suppress
from typing import IO, cast

from ptxbuild.core.runtime.limits import Limits
from ptxbuild.core.runtime.tickets import Ticket, current_ticket
from ptxbuild.core.tools.llvm.jobs import FailureKind, Job, JobError, WorkerLostError

_OUT_OF_MEMORY = ("out of memory", "bad_alloc", "MemoryError", "Allocation failed")
_KILLED_FROM_OUTSIDE = (-9, -15)
_OUTDATED_JOB_SECONDS = 0.5  # Until then, letting it finish costs less than a new worker.
# LLVM frees and takes the same blocks all the time, such as a target machine's large ones.
# Keeping them at hand saves about 5%.
_MALLOC = {"tcache_count": 1024, "trim_threshold": 64 << 20, "mmap_threshold": 8 << 20}
_TUNING = {"GLIBC_TUNABLES": ":".join(f"glibc.malloc.{k}={v}" for k, v in _MALLOC.items())}


class Worker:
    """One process that runs LLVM, a job at a time."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._marker = os.urandom(12).hex()
        self._deadline = math.inf
        self._timed_out = False
        self._cancellation: tuple[Ticket, float] | None = None  # A ticket, and from when it counts.
        self._process = subprocess.Popen(
            # -P keeps a project's files off the import path.
            [sys.executable, "-P", "-m", f"{__package__}.worker", self._marker, str(limits.memory)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=_TUNING | dict(os.environ),
        )
        self.pid = self._process.pid
        self._jobs = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def run(self, job: Job) -> str:
        request = pickle.dumps(job)
        seconds = self._limits.seconds_for(len(request))
        log: deque[bytes] = deque(maxlen=200)
        self._deadline = time.monotonic() + seconds
        self._cancellation = current_ticket.get(), time.monotonic() + _OUTDATED_JOB_SECONDS
        try:
            answer = self._exchange(request, log)
        finally:
            self._deadline, self._cancellation = math.inf, None
        if answer is None:
            raise self._cause_of_death(b"".join(log).decode(errors="replace").strip(), seconds)
        if isinstance(answer, JobError):
            raise answer
        return answer

    def kill(self) -> None:
        self._process.kill()

    def kill_if_overdue(self) -> None:
        cancellation = self._cancellation
        if (now := time.monotonic()) > self._deadline:
            self._timed_out = True
            self.kill()
        elif cancellation and cancellation[0].is_outdated and now > cancellation[1]:
            self.kill()

    def dispose(self) -> None:
        self.kill()
        self._process.wait()
        with suppress(OSError):
            self._jobs.close()
        self._answers.close()

    def _exchange(self, request: bytes, log: deque[bytes]) -> str | JobError | None:
        with suppress(OSError):  # If it has died, its last words are still there to read.
            self._jobs.write(request)
            self._jobs.flush()
        marker = self._marker.encode() + b"\n"
        for line in self._answers:
            if line == marker:
                with suppress(EOFError, pickle.UnpicklingError):
                    return cast(str | JobError, pickle.load(self._answers))
            log.append(line[:2000])
        return None

    def _cause_of_death(self, log: str, seconds: float) -> JobError:
        status = self._process.wait()
        if self._timed_out:
            reason = f"LLVM did not finish within {seconds:.0f} s; PTXBUILD_TIME_LIMIT raises that"
            return JobError(FailureKind.LIMIT, reason)
        if any(sign in log for sign in _OUT_OF_MEMORY):
            limit = f"{self._limits.memory >> 20} MiB"
            reason = f"LLVM needed more than {limit} of memory; PTXBUILD_MEMORY_LIMIT raises that"
            return JobError(FailureKind.LIMIT, reason)
        if status in _KILLED_FROM_OUTSIDE:
            return WorkerLostError(FailureKind.LIMIT, "the process that runs LLVM was killed")
        ending = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return JobError(FailureKind.CRASH, log or f"LLVM crashed ({ending})")
