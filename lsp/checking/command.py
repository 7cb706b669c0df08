"""Runs `ptxbuild check`.

It is the command itself in a process of its own, so that the two cannot differ, and so that it
takes no time from the requests.
"""

import asyncio
import json
import sys
from asyncio.subprocess import PIPE

from ptxbuild.core.runtime.limits import core_count
from ptxbuild.lsp.checking.arguments import Selection
from ptxbuild.lsp.checking.outcome import Outcome

# Without -P, Python would look for our modules in the project's folder.
_PROGRAM = (sys.executable, "-P", "-m", "ptxbuild.lsp.checking.tethered")
_MOST_JOBS = 4


async def check(folder: str, selection: Selection, wants_ptxas: bool) -> Outcome:
    """The outcome of the command in a folder. Cancelling this ends the command."""
    jobs = min(max(core_count() // 2, 1), _MOST_JOBS)
    options = ["--output-format=json", f"--jobs={jobs}", *["--no-ptxas"] * (not wants_ptxas)]
    command = [*_PROGRAM, "check", *options, *selection.arguments]
    try:
        process = await asyncio.create_subprocess_exec(
            *command, cwd=folder, stdin=PIPE, stdout=PIPE, stderr=PIPE
        )
    except (OSError, ValueError) as error:
        return Outcome(failure=str(error))
    assert process.stdin
    assert process.stdout
    assert process.stderr
    try:
        output, log, _ = await asyncio.gather(
            process.stdout.read(), process.stderr.read(), process.wait()
        )
    finally:
        process.stdin.close()
    said = log.decode(errors="replace").splitlines()
    errors = [line for line in said if ": error: " in line]
    try:
        return Outcome(json.loads(output), "\n".join(errors))
    except ValueError:
        return Outcome(failure="\n".join(errors or said[-1:]) or "`ptxbuild check` was stopped")
