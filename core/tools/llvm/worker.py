"""The main program of a worker process: jobs on standard input, answers on standard output.

Standard error shares the pipe of standard output. Each answer follows a marker line, and what
comes before that, or instead of it, is what LLVM had to say.
"""

import os
import pickle
import queue
import signal
import sys
import threading
from contextlib import suppress

from ptxbuild.core.tools.llvm.jobs import FailureKind, Job, JobError


def main(marker: bytes, memory_limit: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on.
    _set_limits(memory_limit)
    from ptxbuild.core.tools.llvm import binding  # Only once a crash leaves no core file.

    binding.initialize()
    jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(jobs,), daemon=True).start()
    with open(sys.stdout.fileno(), "wb") as answers:
        while True:
            answer: str | JobError
            try:
                answer = binding.perform(jobs.get())
            except JobError as error:
                answer = JobError(error.kind, error.reason)  # A traceback would pin the module.
            except Exception as error:
                answer = JobError(FailureKind.CRASH, f"{type(error).__name__}: {error}")
            answers.write(b"\n" + marker + b"\n" + pickle.dumps(answer))
            answers.flush()


def _receive(jobs: "queue.SimpleQueue[Job]") -> None:
    """Queues the jobs, and ends the process, even in mid-job, once the parent is gone."""
    try:
        while True:
            jobs.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _set_limits(memory_limit: int) -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # A lower limit is already in force.
            resource.setrlimit(resource.RLIMIT_DATA, (memory_limit, memory_limit))


if __name__ == "__main__":
    main(sys.argv[1].encode(), int(sys.argv[2]))
