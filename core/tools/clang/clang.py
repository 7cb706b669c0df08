"""Runs clang on one source, for one architecture."""

import json
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ptxbuild.core.base import source
from ptxbuild.core.base.fingerprints import digest, stamp
from ptxbuild.core.config.cuda_settings import CudaSettings
from ptxbuild.core.runtime.pool import Pool
from ptxbuild.core.runtime.programs import run_program, scratch_folder
from ptxbuild.core.targets.target import Target, Vendor
from ptxbuild.core.tools.clang.dialects import (
    ClangUnavailableError,
    Dialect,
    Platform,
    find_platform,
)
from ptxbuild.core.tools.clang.installation import INSTALL_CLANG, clang_path
from ptxbuild.core.tools.clang.messages import Message, read_messages
from ptxbuild.core.tools.clang.printing import with_vprintf
from ptxbuild.core.tools.nvcc.paths import Roots
from ptxbuild.core.tools.preprocessor_logs import files_read, folders_searched
from ptxbuild.core.tools.versions import banner

_STEERING_VARIABLES = re.compile(
    r"CPATH|C(?:PLUS)?_INCLUDE_PATH|CCC_OVERRIDE_OPTIONS|CLANG_NO_DEFAULT_CONFIG|SOURCE_DATE_EPOCH"
)
_PATIENCE = 20  # Times LLVM's limit: a short source may instantiate a whole library.
_OUTPUT = "output.ll"
_DEPENDENCIES = "dependencies"
_OVERLAY = "overlay.json"
# What `-MD` stands for. The driver does not pass that on for HIP's device code.
_LIST_HEADERS = ("-dependency-file", _DEPENDENCIES, "-MT", _OUTPUT, "-sys-header-deps")
_FIXED_ARGUMENTS = (
    *("-S", "-emit-llvm", "-o", _OUTPUT, "-v", "-ivfsoverlay", _OVERLAY),
    *(f"-Xclang={each}" for each in _LIST_HEADERS),
    *("-fno-caret-diagnostics", "-fno-color-diagnostics", "-fno-crash-diagnostics"),
    "-Wno-unused-command-line-argument",
)
# With a folder that no file lies in, clang leaves each path in one piece.
_LINE_INFO = ("-gline-tables-only", "-fdebug-compilation-dir=.")
_OWN_PATH = re.compile(r"(?m)^(?:; ModuleID|source_filename) = .*\n")


class Job(NamedTuple):
    """One source to compile for one target."""

    path: str  # From the project root.
    text: str
    target: Target
    settings: CudaSettings
    unsaved: tuple[tuple[str, str], ...] = ()  # Headers' texts, by each absolute path to them.
    has_lines: bool = False


class Emitted(NamedTuple):
    """What came of a run. Its paths are portable."""

    ir: str | None  # None after errors.
    messages: list[Message]
    headers: list[str]
    folders: list[str]
    started_ns: int  # By the file system's clock. Nothing was read before.


class Clang(NamedTuple):
    """A clang that runs. Its `identity` covers all but headers that can change a job's output."""

    path: str
    platform: Platform
    identity: str

    def roots(self, project: str) -> Roots:
        return Roots(project, os.path.dirname(os.path.dirname(os.path.realpath(self.path))))

    def emit_ir(self, job: Job, roots: Roots, pool: Pool) -> Emitted:
        """Raises OSError, or ProgramStoppedError."""
        with scratch_folder() as folder:
            started_ns = os.stat(folder).st_ctime_ns
            path = os.path.normpath(roots.absolute(job.path))
            # Even the source is laid over its file, so that what is compiled is what was keyed.
            _write_overlay(dict(job.unsaved) | {path: job.text}, folder)
            # The driver looks for its input on disk, where an editor's new file is not.
            inputs = [path] if os.path.isfile(path) else [*_including(path), os.devnull]
            command = [self.path, *_FIXED_ARGUMENTS, *self._arguments(job, roots), *inputs]
            status, log = run_program(command, folder, pool.limits.seconds * _PATIENCE, pool)
            messages = read_messages(log, status, roots.portable)
            if status != 0:
                return Emitted(None, messages, [], [], started_ns)
            ir = _OWN_PATH.sub("", source.decode(Path(folder, _OUTPUT).read_bytes()), count=2)
            ir = with_vprintf(ir) if job.target.vendor is Vendor.NVIDIA else ir
            rule = os.fsdecode(Path(folder, _DEPENDENCIES).read_bytes())
        read = set(files_read(rule)) - {path, os.devnull}
        headers = sorted(roots.portable(each) for each in read if os.path.isabs(each))
        folders = {roots.portable(os.path.join(each, "")) or "./" for each in folders_searched(log)}
        return Emitted(ir, messages, headers, sorted(folders), started_ns)

    def _arguments(self, job: Job, roots: Roots) -> Iterator[str]:
        """A project gives only absolute paths and macros, and none can pass for an option."""
        settings = job.settings
        yield from self.platform.arguments(job.target, job.path)
        yield from settings.flags
        yield from _LINE_INFO if job.has_lines else ()
        yield from (
            f"-U{name}" if body is None else f"-D{name}={body}" for name, body in settings.define
        )
        yield from (f"-I{roots.absolute(each)}" for each in settings.include)
        yield from (f"-isystem{roots.absolute(each)}" for each in settings.system_include)
        for header in settings.pre_include:
            is_file = header in settings.pre_included_files
            yield from _including(roots.absolute(header) if is_file else header[1:-1])
        for folder, prefix in reversed(roots.prefixes):  # The last that fits counts.
            yield from [f"-ffile-prefix-map={folder}={prefix}"] if can_map(folder) else ()


def _including(header: str) -> list[str]:
    """Goes past the driver, which would take a precompiled header that lies beside this one."""
    return ["-Xclang=-include", f"-Xclang={header}"]


def can_map(folder: str) -> bool:
    """Whether clang can be told to leave the folder out of `__FILE__` and line information."""
    return "=" not in folder


def inspect_clang(dialect: Dialect, vendor: Vendor) -> Clang:
    """The clang that this environment leads to. Raises ClangUnavailableError."""
    if (path := clang_path()) is None:
        raise ClangUnavailableError(f"clang was not found; {INSTALL_CLANG}")
    try:
        platform = find_platform(path, dialect, vendor)
        version = banner(path).partition("InstalledDir")[0]
        libraries = [_file_digest(each, stamp(os.stat(each))) for each in platform.libraries]
    except OSError as error:
        raise ClangUnavailableError(f"clang does not run: {error}") from None
    variables = sorted(e for e in os.environ.items() if _STEERING_VARIABLES.fullmatch(e[0]))
    return Clang(path, platform, digest(version, dialect, platform.hip_root, libraries, variables))


@lru_cache(maxsize=256)
def _file_digest(path: str, _stamp: str) -> str:
    return digest(source.read_bytes(path))


def _write_overlay(texts: dict[str, str], folder: str) -> None:
    """Describes a file system in which those paths have those texts."""
    copies = {text: os.path.join(folder, str(n)) for n, text in enumerate(texts.values())}
    for text, copy in copies.items():
        Path(copy).write_bytes(source.encode(text))
    files = [{"type": "file", "name": p, "external-contents": copies[t]} for p, t in texts.items()]
    overlay = {"version": 0, "use-external-names": False, "roots": files}
    Path(folder, _OVERLAY).write_bytes(source.encode(json.dumps(overlay, ensure_ascii=False)))
