"""Asks nvcc which options it would give ptxas."""

import re
import shlex
import tempfile
from collections.abc import Sequence

from ptxbuild.core.base.diagnostics import Diagnostic, SourceError, interrupted
from ptxbuild.core.base.keys import Keys
from ptxbuild.core.runtime.pool import Pool
from ptxbuild.core.runtime.programs import ProgramStoppedError, run_program
from ptxbuild.core.tools.nvcc.nvcc import Nvcc
from ptxbuild.core.tools.nvcc.options_files import expand_options_files
from ptxbuild.core.tools.ptxas import PtxasOptions
from ptxbuild.core.tools.runner import Runner

# The options, and then the input and the output, which nvcc quotes.
_PTXAS_COMMAND = re.compile(r'(?m)^#\$ ptxas (.*) "[^"]*\.ptx" +-o "')
_GPU = re.compile(r"(?<!\S)-arch=\S+")


def ptxas_options(nvcc: Nvcc, arch: str, flags: Sequence[str], runner: Runner) -> PtxasOptions:
    """Raises SourceError."""
    key = Keys.NVCC.of("ptxas options", nvcc.identity, arch, flags)
    if (options := runner.cache.get(key)) is None:
        runner.cache.put(key, options := _dry_run(nvcc.path, arch, flags, runner.pool))
    try:
        return PtxasOptions(tuple(shlex.split(expand_options_files(options)[0])))
    except ValueError as error:
        raise _cannot_tell(error) from None


def _dry_run(nvcc: str, arch: str, flags: Sequence[str], pool: Pool) -> str:
    """ptxas's arguments, with those that nvcc takes from the environment."""
    command = [nvcc, "--dryrun", "--cubin", f"--gpu-architecture={arch}", *flags, "input.cu"]
    try:
        with tempfile.TemporaryDirectory(prefix="ptxbuild-") as folder:
            status, log = run_program(command, folder, pool.limits.seconds, pool)
    except (ProgramStoppedError, OSError) as error:
        raise SourceError(interrupted(error)) from None
    if status != 0 or not (found := _PTXAS_COMMAND.search(log)):
        raise _cannot_tell(log.strip().rpartition("\n")[2])
    return _GPU.sub("", found[1], count=1)


def _cannot_tell(reason: object) -> SourceError:
    message = f"cannot tell which options nvcc gives ptxas: {reason}"
    return SourceError(Diagnostic("nvcc-error", message))
