"""Runs nvcc and ptxas within the limits, and ends them and their children once unwanted."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import TYPE_CHECKING

from ptxbuild.core.base.paths import program_folders
from ptxbuild.core.runtime.pool import Pool, PoolClosedError

if TYPE_CHECKING:  # A build from the cache runs no program, and would wait a tenth longer.
    import subprocess

SCRATCH_PREFIX = "ptxbuild-"
# What a program takes its folder to be called, so that debug information is the same in each run.
CURRENT_FOLDER = "/proc/self/cwd"

_POLL_SECONDS = 0.1
_SHELL = "/bin/sh"
# Its input ends only if we die without a chance to clean up, as under SIGKILL.
_GUARD_SCRIPT = 'read group && { read _; kill -s KILL -- "-$group"; }; rm -rf -- "$1"'


class ProgramStoppedError(Exception):
    """A program did not end by itself, so it said nothing about its input."""


def scratch_folder() -> AbstractContextManager[str]:
    """A new folder for a program's files, which goes when the context ends."""
    import tempfile

    return tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX)


def run_program(command: list[str], folder: str, seconds: float, pool: Pool) -> tuple[int, str]:
    """The exit status and all output. `folder` is scratch, and is removed if we are killed."""
    import subprocess

    name = os.path.basename(command[0])
    with pool.turn() as ticket:
        if pool.is_closed:
            raise PoolClosedError
        deadline, log = time.monotonic() + seconds, None
        with _guard(folder) as entrust, _start(command, folder, pool.limits.memory) as process:
            try:
                pool.set_priority(process.pid)
                entrust(process.pid)
                while log is None and time.monotonic() < deadline and not pool.is_closed:
                    ticket.require_current()
                    with suppress(subprocess.TimeoutExpired):
                        log, _ = process.communicate(timeout=_POLL_SECONDS)
            finally:
                if process.returncode is None:
                    end_group(process)
    if log is None:
        reason = f"did not finish within {seconds:.0f} s; PTXBUILD_TIME_LIMIT raises that"
        raise ProgramStoppedError(f"{name} {reason}")
    if process.returncode < 0:
        raise ProgramStoppedError(f"{name} was ended by signal {-process.returncode}")
    return process.returncode, log.decode(errors="surrogateescape")


@contextmanager
def _guard(folder: str) -> Iterator[Callable[[int], object]]:
    """A shell that outlives us, to end the process group that it is given and remove `folder`."""
    import subprocess

    if sys.platform == "win32" or not os.path.exists(_SHELL):
        yield lambda _group: None
        return
    with subprocess.Popen(
        [_SHELL, "-c", _GUARD_SCRIPT, "ptxbuild-guard", folder],
        bufsize=0,
        env={"PATH": os.pathsep.join([os.defpath, *program_folders()])},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        process_group=0,
    ) as guard:
        try:
            yield lambda group: guard.stdin and guard.stdin.write(b"%d\n" % group)
        finally:
            guard.kill()


def _start(command: list[str], folder: str, memory: int) -> "subprocess.Popen[bytes]":
    import subprocess

    process = subprocess.Popen(
        command,
        cwd=folder,
        env=os.environ | {"TMPDIR": ".", "LC_ALL": "C", "PWD": CURRENT_FOLDER},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        process_group=0,  # In a session of its own, Linux would disregard its priority.
    )
    if sys.platform == "linux":
        import resource

        with suppress(OSError, ValueError):  # It has ended, or a lower limit is in force.
            resource.prlimit(process.pid, resource.RLIMIT_CORE, (0, 0))
            resource.prlimit(process.pid, resource.RLIMIT_DATA, (memory, memory))
    return process


def end_group(process: "subprocess.Popen[bytes]", is_gentle: bool = False) -> None:
    """Ends a process that leads a group, and all that it started."""
    import signal

    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGTERM if is_gentle else signal.SIGKILL)
