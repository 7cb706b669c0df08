"""Runs NVIDIA's compiler on one source, for one architecture."""

import os
import re
from contextlib import suppress
from typing import NamedTuple

from ptxbuild.core.base import source
from ptxbuild.core.base.fingerprints import digest
from ptxbuild.core.base.paths import program_on_path
from ptxbuild.core.config import toolkit
from ptxbuild.core.config.cuda_settings import CudaSettings
from ptxbuild.core.ptx.locations import with_files_renamed
from ptxbuild.core.runtime.pool import Pool
from ptxbuild.core.runtime.programs import CURRENT_FOLDER, run_program, scratch_folder
from ptxbuild.core.tools.nvcc.device_code import DeviceCode
from ptxbuild.core.tools.nvcc.libraries import library_folders
from ptxbuild.core.tools.nvcc.messages import Message, read_messages
from ptxbuild.core.tools.nvcc.options_files import expand_options_files
from ptxbuild.core.tools.nvcc.overlay import Overlay
from ptxbuild.core.tools.nvcc.paths import Roots, with_markers_renamed
from ptxbuild.core.tools.nvcc.staging import ScratchFolder, plain_name
from ptxbuild.core.tools.ptxas import Complaint, read_complaints
from ptxbuild.core.tools.versions import banner, release

_STEERING_VARIABLES = re.compile(
    r"NVCC_.*|CPATH|CPLUS_INCLUDE_PATH|(?:SYSTEM_)?INCLUDES|(?:CUDAFE|NVVM|PTXAS|OCG)_FLAGS"
    r"|GCC_EXEC_PREFIX|COMPILER_PATH|SOURCE_DATE_EPOCH"
)
# In those variables: another host compiler.
_HOST_OPTION = re.compile(r"""-(?:ccbin|-compiler-bindir)[=\s]+["']?([^\s"']+)""")
_FIRST_RELEASE_WITH_SEED = (12, 9)
_PATIENCE = 20  # Times LLVM's limit: a short source may instantiate a whole library.
_OUTPUT = ".ptxbuild-output"
_PREPROCESSED = "source.cup"  # By this suffix nvcc knows not to preprocess it again.
_NO_RUNTIME_HEADER = "-D__CUDA_RUNTIME_H__"  # With `-x cu` in its variables, it does all the same.


class NvccUnavailableError(Exception):
    """nvcc or its host compiler cannot run. The message says what to install."""


class Job(NamedTuple):
    """One source to compile for one architecture."""

    path: str  # From the project root.
    text: str
    arch: str
    settings: CudaSettings
    overlay: Overlay = Overlay()

    @property
    def flags(self) -> list[str]:
        return [f"--gpu-architecture={self.arch}", *self.settings.flags]


class Preprocessed(NamedTuple):
    """A source with its headers and macros expanded. Its paths are portable, in the text too."""

    text: bytes | None  # None after errors.
    messages: list[Message]
    headers: list[str]
    folders: list[str]
    started_ns: int  # By the file system's clock. Nothing was read before.


class Compiled(NamedTuple):
    """What nvcc made of a preprocessed text. Its paths are portable, those in the PTX too."""

    ptx: str | None
    messages: list[Message]
    complaints: list[Complaint]  # nvcc ends by having ptxas read the PTX.


class Nvcc(NamedTuple):
    """An nvcc that runs. Its `identity` covers all outside a job that can change the output."""

    path: str
    identity: str
    takes_seed: bool
    options: str  # From the environment, with their files expanded.
    options_files: tuple[str, ...]
    wheel_folders: tuple[tuple[str, str], ...]  # As `Roots` takes them.

    @property
    def toolkit(self) -> str:
        return os.path.dirname(os.path.dirname(self.path))

    def preprocess(self, job: Job, roots: Roots, pool: Pool) -> Preprocessed:
        """Expands a job's headers and macros. Raises OSError, or ProgramStoppedError."""
        with scratch_folder() as folder:
            started_ns = os.stat(folder).st_ctime_ns
            scratch = ScratchFolder(folder, job.path, roots, job.overlay)
            arguments = ["--preprocess", *scratch.fill(job.text, job.settings)]
            status, log = self._run(job, arguments, folder, pool)
            messages = read_messages(log, status, scratch.portable, is_host_line=lambda *_: True)
            if status != 0:
                return Preprocessed(None, messages, [], [], started_ns)
            text = with_markers_renamed(_output_in(folder), scratch.portable)
            headers, folders = scratch.headers_read(), scratch.folders_searched(log)
            return Preprocessed(text, messages, headers, folders, started_ns)

    def compile(self, job: Job, preprocessed: bytes, pool: Pool) -> Compiled:
        """Makes PTX, reading none of the project's files. Raises as `preprocess` does."""
        with scratch_folder() as folder:
            prefix = os.path.join(os.path.realpath(folder), "")

            def portable(path: str) -> str:
                return path.removeprefix(prefix).removeprefix(f"{CURRENT_FOLDER}/")

            source.write_bytes(os.path.join(folder, _PREPROCESSED), preprocessed)
            status, log = self._run(job, ["--ptx", _NO_RUNTIME_HEADER, _PREPROCESSED], folder, pool)
            has_output = os.path.exists(os.path.join(folder, _OUTPUT))
            complaints = read_complaints(log) if status != 0 and has_output else []
            is_host_line = DeviceCode(preprocessed).is_host_line
            if status != 0 and not complaints:
                return Compiled(None, read_messages(log, status, portable, is_host_line), [])
            ptx = with_files_renamed(source.decode(_output_in(folder)), portable)
            return Compiled(ptx, read_messages(log, 0, portable, is_host_line), complaints)

    def _run(self, job: Job, arguments: list[str], folder: str, pool: Pool) -> tuple[int, str]:
        command = [self.path, "-o", _OUTPUT, *job.flags, *self._naming_flags(job.path), *arguments]
        return run_program(command, folder, pool.limits.seconds * _PATIENCE, pool)

    def _naming_flags(self, path: str) -> list[str]:
        """Options that keep the absolute path and the process id out of file-local names."""
        label = digest(path)[:7]
        seed = [f"--frandom-seed={int(label, 16)}"] if self.takes_seed else []
        names = f"--orig_src_path_name,{label},--orig_src_file_name,{plain_name(path)}"
        return ["-Xcicc", names, *seed]


def inspect_nvcc() -> Nvcc:
    """The nvcc that this environment leads to. Raises NvccUnavailableError."""
    if (found := toolkit.nvcc_path()) is None:
        raise NvccUnavailableError(f"nvcc was not found; {toolkit.INSTALL_ADVICE}")
    path = _where_it_runs(found)
    if re.search(r'[$`"\\]', path):
        message = f"nvcc cannot run from `{path}`, which its shell would misread; move the toolkit"
        raise NvccUnavailableError(message)
    variables = sorted(
        each for each in os.environ.items() if _STEERING_VARIABLES.fullmatch(each[0])
    )
    options, options_files = expand_options_files(" ".join(value for _, value in variables))
    host = [os.environ.get("NVCC_CCBIN") or "gcc", *_HOST_OPTION.findall(options)][-1]
    host_path = program_on_path(os.path.join(host, "gcc") if os.path.isdir(host) else host)
    if host_path is None:
        message = f"nvcc needs a C++ compiler and `{host}` was not found; install g++"
        raise NvccUnavailableError(f"{message}, or name another in NVCC_CCBIN")
    try:
        version, host_version = banner(path), banner(host_path)
    except OSError as error:
        raise NvccUnavailableError(f"nvcc or its C++ compiler does not run: {error}") from None
    root = os.path.dirname(os.path.dirname(path))
    takes_seed = release(version) >= _FIRST_RELEASE_WITH_SEED
    libraries = library_folders(root, release(version)[0])
    # A header's portable path has its library's layout, and not where that is installed.
    tools = (version, host_version, _back_end_identity(root), list(libraries))
    identity = digest(*tools, variables, options)
    return Nvcc(path, identity, takes_seed, options, tuple(options_files), tuple(libraries.items()))


def _output_in(folder: str) -> bytes:
    return source.read_bytes(os.path.join(folder, _OUTPUT))


def _where_it_runs(nvcc: str) -> str:
    """nvcc finds its parts by the profile beside it, so a toolkit made of links keeps its place."""
    folder, name = os.path.split(nvcc)
    has_profile = os.path.isfile(os.path.join(folder, "nvcc.profile"))
    return os.path.join(os.path.realpath(folder), name) if has_profile else os.path.realpath(nvcc)


def _back_end_identity(root: str) -> list[object]:
    """What tells one back end from another. cicc gives no version, and is too large to hash."""
    with suppress(OSError):
        libdevice = source.read_bytes(os.path.join(root, "nvvm", "libdevice", "libdevice.10.bc"))
        return [os.path.getsize(os.path.join(root, "nvvm", "bin", "cicc")), digest(libdevice)]
    return []
