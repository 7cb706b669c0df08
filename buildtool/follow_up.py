"""The command that `watch --exec` runs after a rebuild."""

import subprocess
import sys
import threading
from contextlib import suppress

from ptxbuild.buildtool.terminal import printable, write
from ptxbuild.core.runtime.programs import end_group

_GRACE_SECONDS = 2


class FollowUp:
    """A shell command. It runs beside the watcher, so an endless one holds up no rebuild."""

    def __init__(self, command: str | None) -> None:
        self._command = command
        self._process: subprocess.Popen[bytes] | None = None

    def restart(self) -> None:
        if self._command:
            self.close()
            write(f"Running {printable(self._command)}\n", sys.stdout)
            self._process = subprocess.Popen(
                self._command, shell=True, stdin=subprocess.DEVNULL, start_new_session=True
            )
            threading.Thread(target=self._report, args=[self._process], daemon=True).start()

    def close(self) -> None:
        """Ends the last run and all that it started."""
        process, self._process = self._process, None
        if process and process.returncode is None:
            end_group(process, is_gentle=True)
            with suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE_SECONDS)
            end_group(process)

    def _report(self, process: subprocess.Popen[bytes]) -> None:
        if (status := process.wait()) and process is self._process:
            write(f"The command ended with status {status}\n", sys.stderr)
