"""NVIDIA's assembler, as a second opinion on PTX."""

import os
import re
from typing import NamedTuple

from ptxbuild.core.base import source
from ptxbuild.core.base.diagnostics import Spot
from ptxbuild.core.base.fingerprints import digest
from ptxbuild.core.config import toolkit
from ptxbuild.core.runtime.pool import Pool
from ptxbuild.core.runtime.programs import ProgramStoppedError, run_program, scratch_folder
from ptxbuild.core.targets import nvptx
from ptxbuild.core.targets.target import Target
from ptxbuild.core.tools.versions import banner, release

_COMPLAINT = re.compile(r"(?m)^ptxas (?:.*, line (\d+); )?(?:error|fatal) *: *(.*)")
_LINE_IN_MESSAGE = re.compile(r" on line (\d+)$")


class PtxasOptions(NamedTuple):
    """All that ptxas is told, apart from the GPU and the files."""

    arguments: tuple[str, ...] = ()

    @property
    def is_relocatable(self) -> bool:
        """Whether its cubin is one for a linker."""
        return self._has("--compile-only", "-c", "--extensible-whole-program", "-ewp")

    @property
    def selects_kernels(self) -> bool:
        return self._has("--entry", "-e")

    def as_relocatable(self) -> "PtxasOptions":
        return self if self.is_relocatable else PtxasOptions((*self.arguments, "--compile-only"))

    def as_verbose(self) -> "PtxasOptions":
        return self if self._has("--verbose", "-v") else PtxasOptions((*self.arguments, "-v"))

    def _has(self, *names: str) -> bool:
        return any(each.partition("=")[0] in names for each in self.arguments)


class PtxCode(NamedTuple):
    """PTX with all else that decides its cubin."""

    text: str
    gpu: str
    options: PtxasOptions = PtxasOptions()

    def allowing_undefined_symbols(self) -> "PtxCode":
        """The code, made relocatable if a linker must supply any of its symbols."""
        from ptxbuild.core.ptx.outline import PtxOutline  # Not for a plain build.
        from ptxbuild.core.ptx.symbols import external_symbols

        has_any = ".extern" in self.text and external_symbols(PtxOutline(self.text))
        return self._replace(options=self.options.as_relocatable()) if has_any else self


class UnsupportedTargetError(Exception):
    """ptxas cannot assemble for a target. The message says why."""


class Complaint(NamedTuple):
    line: int | None  # Of the PTX, from 0.
    message: str

    @property
    def spot(self) -> Spot:
        return Spot(self.line, re.findall(r"'([^']+)'", self.message))


class Ptxas(NamedTuple):
    """An installed ptxas, and what it can assemble."""

    path: str
    identity: str
    archs: frozenset[str]
    newest_ptx: int

    def gpu_for(self, target: Target) -> str:
        """What to assemble the target's PTX for. Raises UnsupportedTargetError."""
        if not target.triple.startswith("nvptx64"):
            raise UnsupportedTargetError("it takes no PTX with 32-bit addresses")
        oldest = min(self.archs, key=nvptx.generation, default=None)
        if oldest and nvptx.generation(target.arch) < nvptx.generation(oldest):
            return oldest  # PTX for a GPU that it has dropped still assembles for a newer one.
        if target.arch not in self.archs:
            raise UnsupportedTargetError(f"this release does not know {target.arch}")
        return target.arch

    def run(self, code: PtxCode, pool: Pool) -> tuple[bytes | None, str]:
        """The cubin if it takes the PTX, and its log. Raises OSError, or ProgramStoppedError."""
        ptx, gpu, options = code
        command = [self.path, f"-arch={gpu}", *options.arguments, "input.ptx", "-o", "output"]
        with scratch_folder() as folder:
            source.write_bytes(os.path.join(folder, "input.ptx"), source.encode(ptx))
            status, log = run_program(command, folder, pool.limits.seconds_for(len(ptx)), pool)
            if status == 0:
                return source.read_bytes(os.path.join(folder, "output")), log
        if not read_complaints(log) or "Memory allocation failure" in log:
            raise ProgramStoppedError(f"ptxas ended with status {status}: {log.strip()[-200:]}")
        return None, log


def read_complaints(log: str) -> list[Complaint]:
    complaints = []
    for line, message in _COMPLAINT.findall(log):
        if not message.startswith("Ptx assembly aborted"):
            number = line or "".join(_LINE_IN_MESSAGE.findall(message))
            complaints.append(Complaint(int(number) - 1 if number else None, message.strip()))
    return complaints


def find_ptxas() -> Ptxas | None:
    """The ptxas that this environment leads to. None if there is none, or it does not run."""
    if (path := toolkit.ptxas_path()) is None:
        return None
    try:
        version, usage = banner(path), banner(path, "--help")
    except OSError:
        return None
    archs = frozenset(re.findall(r"'(sm_\d+[af]?)'", usage))
    # PTX 7.0 came with CUDA 11.0, and the two have kept nearly in step since.
    major, minor, _ = release(version)
    newest_ptx = (major - 4) * 10 + minor - (major == 12 and minor >= 6)
    return Ptxas(path, digest(version), archs, newest_ptx)
