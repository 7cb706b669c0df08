"""Asks nvcc which options it would give ptxas."""

import os
import re
import shlex
import tempfile
from collections.abc import Iterator, Sequence

from ptxbuild.core import source
from ptxbuild.core.compiler.pool import Pool
from ptxbuild.core.compiler.programs import ProgramStoppedError, run_program
from ptxbuild.core.compiler.ptxas import PtxasOptions
from ptxbuild.core.diagnostics import Diagnostic, SourceError

# The options, and then the input and the output, which nvcc quotes.
_PTXAS_COMMAND = re.compile(r'(?m)^#\$ ptxas (.*) "[^"]*\.ptx" +-o "')
_GPU = re.compile(r"(?<!\S)-arch=\S+")
_OPTIONS_FILE = ("--options-file", "-optf")
_DEEPEST_OPTIONS_FILE = 15


def ask_for_ptxas_options(nvcc: str, arch: str, flags: Sequence[str], pool: Pool) -> PtxasOptions:
    """Raises SourceError. A dry run also shows what nvcc takes from the environment."""
    command = [nvcc, "--dryrun", "--cubin", f"--gpu-architecture={arch}", *flags, "input.cu"]
    try:
        with tempfile.TemporaryDirectory(prefix="ptxbuild-") as folder:
            status, log = run_program(command, folder, pool.limits.seconds, pool)
    except (ProgramStoppedError, OSError) as error:
        raise SourceError(Diagnostic("limit-exceeded", str(error))) from None
    try:
        if status != 0 or not (found := _PTXAS_COMMAND.search(log)):
            raise ValueError(log.strip().rpartition("\n")[2])
        arguments = shlex.split(_GPU.sub("", found[1], count=1))
        return PtxasOptions(tuple(_expanded(arguments)))
    except (ValueError, OSError) as error:
        message = f"cannot tell which options nvcc gives ptxas: {error}"
        raise SourceError(Diagnostic("nvcc-error", message)) from None


def _expanded(arguments: list[str], depth: int = 0) -> Iterator[str]:
    """With the contents of each options file in its place, so that keys cover them."""
    if depth > _DEEPEST_OPTIONS_FILE:
        raise ValueError("its options files include each other")
    remaining = iter(arguments)
    for argument in remaining:
        name, _, paths = argument.partition("=")
        if name not in _OPTIONS_FILE:
            yield argument
            continue
        for path in (paths or next(remaining, "")).split(","):
            if not os.path.isabs(path):
                raise ValueError(f"the path of the options file `{path}` must be absolute")
            yield from _expanded(shlex.split(source.decode(source.read_bytes(path))), depth + 1)
