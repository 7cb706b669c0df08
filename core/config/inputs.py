"""A source, and all else that decides its artifacts."""

import os
from functools import lru_cache
from typing import NamedTuple

from ptxbuild.core.base import source
from ptxbuild.core.base.fingerprints import digest, settled_stamp
from ptxbuild.core.config import rocm, toolkit
from ptxbuild.core.config.cuda_settings import CudaSettings
from ptxbuild.core.config.options import Options
from ptxbuild.core.config.project import FileSettings


class Library(NamedTuple):
    path: str
    data: bytes
    digest: str


class Inputs(NamedTuple):
    """Settings and libraries. Those are read once, so that what is linked is what was keyed."""

    settings: FileSettings
    libraries: tuple[Library, ...]
    libdevice: Library | None
    digest: str  # Holds no path, so that checkouts share results, and nothing about CUDA.
    device_libraries: tuple[Library, ...] = ()  # ROCm's.

    def for_arch(self, arch: str) -> "Inputs":
        """These inputs as they would be under `--arch`."""
        settings = self.settings._replace(command_line=Options(arch=(arch,)))
        return self._replace(settings=settings, digest=digest(self.digest, arch))

    def with_only(self, options: Options) -> "Inputs":
        """These inputs with no other options, for the IR that a front end has made."""
        settings = self.settings._replace(options=Options(), command_line=options)
        return self._replace(settings=settings, digest=digest(self.digest, "only", options))


class TextFile(NamedTuple):
    path: str  # Absolute.
    text: str


class AsHeader(NamedTuple):
    """Says that a file is compiled as a header."""

    includer: TextFile | None  # The source that it is compiled through, if it has one.


class Source(NamedTuple):
    """One version of a file, be it on disk or in an editor."""

    path: str  # Absolute.
    content: bytes | str
    inputs: Inputs  # For a header, those of its includer.
    open_files: tuple[TextFile, ...] = ()  # An editor's other texts. They stand in for their files.
    as_header: AsHeader | None = None

    @property
    def includer(self) -> TextFile | None:
        return self.as_header.includer if self.as_header else None

    @property
    def open_texts(self) -> dict[str, str]:
        """Its own text and those of the open files, by real path."""
        files = (*self.open_files, (self.path, self.text))
        return {os.path.realpath(path): text for path, text in files}

    @property
    def settings(self) -> FileSettings:
        return self.inputs.settings

    @property
    def data(self) -> bytes:
        return source.encode(self.content) if isinstance(self.content, str) else self.content

    @property
    def text(self) -> str:
        return self.content if isinstance(self.content, str) else source.decode(self.content)


def gather_inputs(settings: FileSettings) -> Inputs:
    """The settings with their libraries. Raises OSError if one cannot be read."""
    libraries = tuple(map(_read, settings.link))
    libdevice = _read(path) if (path := toolkit.libdevice_path()) else None
    folder = rocm.device_library_folder()
    of_rocm = tuple(_read(os.path.join(folder, name)) for name in rocm.DEVICE_LIBRARIES if folder)
    digests = [library and library.digest for library in (*libraries, libdevice, *of_rocm)]
    for_ir = settings._replace(link=(), cuda=CudaSettings(), root="")
    return Inputs(settings, libraries, libdevice, digest(for_ir, digests), of_rocm)


def _read(path: str) -> Library:
    stamp = settled_stamp(path)
    return _read_version(path, stamp) if stamp else _read_version.__wrapped__(path, "")


@lru_cache(maxsize=32)
def _read_version(path: str, _stamp: str) -> Library:
    data = source.read_bytes(path)
    return Library(path, data, digest(data))
