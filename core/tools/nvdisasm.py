"""NVIDIA's disassembler, which turns a cubin into SASS.

Each run first builds its tables of the GPU's instructions, which takes 0.2 s and which no option
spares. So callers give it many kernels at once, and keep what it says.
"""

from enum import Enum
from pathlib import Path
from typing import NamedTuple

from ptxbuild.core.base.fingerprints import digest
from ptxbuild.core.config import toolkit
from ptxbuild.core.runtime.pool import Pool
from ptxbuild.core.runtime.programs import run_program, scratch_folder
from ptxbuild.core.tools.versions import banner


class Notes(Enum):
    """What to print beside the code. One run cannot give both."""

    LIVE_REGISTERS = "--life-range-mode=count"
    PTX_LINES = "--print-line-info-ptx"


class DisassemblyError(Exception):
    """What an nvdisasm said that refused a cubin."""


class Nvdisasm(NamedTuple):
    """An installed nvdisasm."""

    path: str
    identity: str

    def run(self, cubin: bytes, notes: Notes, pool: Pool) -> str:
        """The cubin's code. Raises DisassemblyError, OSError or ProgramStoppedError."""
        command = [self.path, "--print-code", notes.value, "input.cubin"]
        with scratch_folder() as folder:
            Path(folder, "input.cubin").write_bytes(cubin)
            status, output = run_program(command, folder, pool.limits.seconds_for(len(cubin)), pool)
        if status != 0:
            raise DisassemblyError(" ".join(output.strip().rpartition("\n")[2].split()))
        return output


def find_nvdisasm() -> Nvdisasm | None:
    """The nvdisasm that this environment leads to. None if there is none, or it does not run."""
    path = toolkit.nvdisasm_path()
    try:
        return Nvdisasm(path, digest(banner(path))) if path else None
    except OSError:
        return None
