"""Runs the `ptxbuild` command in the background, and ends it once its input is closed.

That also happens when the server is killed.
"""

import os
import runpy
import signal
import sys
import threading

_NICENESS = 10  # Below the compilers that work on open documents.


def _end_with_input() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(_NICENESS)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # The work so far reaches the cache.
    threading.Thread(target=_end_with_input, daemon=True).start()
    runpy.run_module("ptxbuild.buildtool", run_name="__main__")
