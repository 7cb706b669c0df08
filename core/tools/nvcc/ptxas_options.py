"""Asks nvcc which options it would give ptxas."""

import re
import shlex
from collections.abc import Sequence

from ptxbuild.core.base.diagnostics import Diagnostic, SourceError, interrupted
from ptxbuild.core.base.keys import Keys
from ptxbuild.core.runtime.pool import Pool
from ptxbuild.core.runtime.programs import ProgramStoppedError, run_program, scratch_folder
from ptxbuild.core.tools.nvcc.nvcc import Nvcc
from ptxbuild.core.tools.nvcc.options_files import expand_options_files
from ptxbuild.core.tools.ptxas import PtxasOptions
from ptxbuild.core.tools.runner import Runner

# The options, and then the input and the output, which nvcc quotes.
_PTXAS_COMMAND = re.compile(r'(?m)^#\$ ptxas (.*) "[^"]*\.ptx" +-o "')
_GPU = re.compile(r"(?<!\S)-arch=\S+")


def ptxas_options(nvcc: Nvcc, arch: str, flags: Sequence[str], runner: Runner) -> PtxasOptions:
    """The options, with those that nvcc takes from the environment. Raises SourceError."""
    key = Keys.NVCC.of("ptxas options", nvcc.identity, arch, flags)
    try:
        if (options := runner.cache.get(key)) is None:
            runner.cache.put(key, options := _dry_run(nvcc.path, arch, flags, runner.pool))
        return PtxasOptions(tuple(shlex.split(expand_options_files(options)[0])))
    except (ProgramStoppedError, OSError) as error:
        raise SourceError(interrupted(error)) from None
    except ValueError as error:
        message = f"cannot tell which options nvcc gives ptxas: {error}"
        raise SourceError(Diagnostic("nvcc-error", message)) from None


def _dry_run(nvcc: str, arch: str, flags: Sequence[str], pool: Pool) -> str:
    command = [nvcc, "--dryrun", "--cubin", f"--gpu-architecture={arch}", *flags, "input.cu"]
    with scratch_folder() as folder:
        status, log = run_program(command, folder, pool.limits.seconds, pool)
    if status != 0 or not (found := _PTXAS_COMMAND.search(log)):
        raise ValueError(log.strip().rpartition("\n")[2])
    return _GPU.sub("", found[1], count=1)
