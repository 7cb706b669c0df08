"""LLVM's assembler and linker, which turn AMD's assembly into a code object.

llvmlite cannot stand in for them: its LLVM is built without the parser for this assembly.
"""

import re
from pathlib import Path
from typing import NamedTuple

from ptxbuild.core.base import source
from ptxbuild.core.base.fingerprints import digest
from ptxbuild.core.config import rocm
from ptxbuild.core.runtime.pool import Pool
from ptxbuild.core.runtime.programs import run_program, scratch_folder
from ptxbuild.core.targets.target import Target
from ptxbuild.core.tools.versions import banner

_OLDEST_ASSEMBLER = 22  # An older one refuses directives that LLVM 22 writes.
_ERROR = re.compile(r"(?m)^(?:input\.s:(\d+):\d+|[^\n:]*(?::\d+)*): error: (.*)")


class Refusal(NamedTuple):
    """One error of the assembler or the linker."""

    message: str
    line: int | None = None  # From 0.


class RefusedError(Exception):
    def __init__(self, log: str) -> None:
        super().__init__(log)
        found = [Refusal(said, int(n) - 1 if n else None) for n, said in _ERROR.findall(log)]
        self.refusals = found or [Refusal(log.strip()[-200:] or "it gave no reason")]


class Assembler(NamedTuple):
    """An installed llvm-mc."""

    path: str
    identity: str

    def run(self, assembly: str, target: Target, pool: Pool) -> bytes:
        """The object file. Raises RefusedError, OSError or ProgramStoppedError."""
        command = [self.path, f"-triple={target.triple}", f"-mcpu={target.processor}"]
        command += [f"-mattr={target.features}", "-filetype=obj", "-no-warn"]
        return _convert(command, "input.s", source.encode(assembly), pool)


def find_assembler() -> Assembler | None:
    """The one that this environment leads to. None if it is missing, broken or too old."""
    if (path := rocm.assembler_path()) is None:
        return None
    try:
        description = banner(path)
    except OSError:
        return None
    version = re.search(r"LLVM version (\d+)\S*", description)
    if version and int(version[1]) >= _OLDEST_ASSEMBLER and "amdgcn" in description:
        return Assembler(path, digest(version[0]))
    return None


def obstacle() -> str | None:
    """What to install so that code objects can be made, if anything."""
    lacks = [] if find_assembler() else [rocm.ASSEMBLER_ADVICE]
    lacks += [] if rocm.linker_path() else [rocm.LINKER_ADVICE]
    return " and ".join(lacks) or None


def link(linker: str, object_file: bytes, pool: Pool) -> bytes:
    """A code object that the runtime can load. Raises as `Assembler.run` does."""
    command = [linker, "-m", "elf64_amdgpu", "--no-undefined", "-shared", "--threads=1"]
    return _convert(command, "input.o", object_file, pool)


def _convert(command: list[str], name: str, data: bytes, pool: Pool) -> bytes:
    with scratch_folder() as folder:
        Path(folder, name).write_bytes(data)
        seconds = pool.limits.seconds_for(len(data))
        status, log = run_program([*command, name, "-o", "output"], folder, seconds, pool)
        if status:
            raise RefusedError(log)
        return Path(folder, "output").read_bytes()
