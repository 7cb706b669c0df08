"""NVIDIA's packer, which puts the code for several GPUs into one file."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from ptxbuild.core.base import source
from ptxbuild.core.base.fingerprints import digest
from ptxbuild.core.config import toolkit
from ptxbuild.core.runtime.pool import Pool
from ptxbuild.core.runtime.programs import ProgramStoppedError, run_program, scratch_folder
from ptxbuild.core.tools.ptxas import PtxCode
from ptxbuild.core.tools.versions import banner


class Image(NamedTuple):
    """The code for one GPU: its PTX, and the cubin that ptxas made of that."""

    code: PtxCode
    cubin: bytes


class Fatbinary(NamedTuple):
    """An installed fatbinary."""

    path: str
    identity: str

    def run(self, images: Sequence[Image], pool: Pool) -> bytes:
        """The fat binary. Raises OSError, or ProgramStoppedError."""
        options = images[0].code.options
        # The driver assembles the PTX with these.
        for_driver = " ".join(each for each in options.arguments if each != "-m64")
        command = [self.path, "--create=output", "-64"]
        command += [f"--cmdline={for_driver}"] if for_driver else []
        command += ["--device-c"] if options.is_relocatable else []
        with scratch_folder() as folder:
            for code, cubin in images:
                for kind, data in (("elf", cubin), ("ptx", source.encode(code.text))):
                    name, number = f"{code.gpu}.{kind}", code.gpu.removeprefix("sm_")
                    source.write_bytes(os.path.join(folder, name), data)
                    command.append(f"--image3=kind={kind},sm={number},file={name}")
            size = sum(len(each.code.text) for each in images)
            status, log = run_program(command, folder, pool.limits.seconds_for(size), pool)
            if status == 0:
                return source.read_bytes(os.path.join(folder, "output"))
        raise ProgramStoppedError(f"fatbinary ended with status {status}: {log.strip()[-200:]}")


def find_fatbinary() -> Fatbinary | None:
    """The one that this environment leads to. None if there is none, or it does not run."""
    if (path := toolkit.fatbinary_path()) is None:
        return None
    try:
        return Fatbinary(path, digest(banner(path)))
    except OSError:
        return None
