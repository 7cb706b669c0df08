"""What the command line asks for, checked."""

import os
from argparse import Namespace
from collections.abc import Collection
from typing import NamedTuple

from ptxbuild.buildtool.exits import UsageError
from ptxbuild.core.cuda.settings import CudaSettings
from ptxbuild.core.limits import Limits
from ptxbuild.core.options import OPTION_PARSERS, Options
from ptxbuild.core.project import FileSettings, Project
from ptxbuild.core.source import CUDA_SUFFIX, PTX_SUFFIX
from ptxbuild.core.targets.target import Vendor, vendor_of_arch

FOUND_SUFFIXES = (".ll", CUDA_SUFFIX)
SOURCE_SUFFIXES = (*FOUND_SUFFIXES, ".bc")  # Bitcode is usually a product, so it must be named.
HEADER_SUFFIXES = (".cuh", ".h", ".hpp", ".hh", ".hxx", ".inl", ".inc")

_COMMANDS_THAT_READ_PTX = ("check", "stats")


class Request(NamedTuple):
    paths: tuple[str, ...]  # Absolute.
    options: Options
    limits: Limits
    jobs: int | None = None
    out_dir: str | None = None
    force_exclude: bool = False
    found_suffixes: tuple[str, ...] = FOUND_SUFFIXES
    cuda: CudaSettings = CudaSettings()  # Its folders are absolute.
    cubins: bool = False

    def settings_for(self, path: str, project: Project) -> FileSettings:
        settings = project.settings_for(path, self.options)
        include = tuple(os.path.relpath(folder, project.root) for folder in self.cuda.include)
        return settings._replace(cuda=self.cuda._replace(include=include).over(settings.cuda))

    def refuse_unused_archs(self, paths: Collection[str]) -> None:
        """One vendor's sources pass over the other's GPUs, unless that leaves `--arch` idle."""
        archs = self.options.arch or ()
        is_only_cuda = paths and all(path.endswith(CUDA_SUFFIX) for path in paths)
        # A hook is given only the files of one commit.
        if (
            is_only_cuda
            and set(map(vendor_of_arch, archs)) == {Vendor.AMD}
            and not self.force_exclude
        ):
            raise UsageError(f"CUDA is for NVIDIA GPUs, so it cannot be built for {archs[0]}")

    def out_folder(self, project: Project) -> str:
        return self.out_dir or os.path.normpath(os.path.join(project.root, project.out_dir))


def read_request(arguments: Namespace) -> Request:
    given = {key: value for key, value in vars(arguments).items() if value is not None}
    names = {key: key.replace("-", "_") for key in OPTION_PARSERS}
    options = Options.parse({key: given[name] for key, name in names.items() if name in given})
    paths = [given["file"]] if "file" in given else given.get("paths", [])
    ptx = (PTX_SUFFIX,) if given["command"] in _COMMANDS_THAT_READ_PTX else ()
    for path in paths:
        _require_source(path, (*SOURCE_SUFFIXES, *ptx), takes_any_name="file" in given)
    return Request(
        tuple(map(os.path.abspath, paths)),
        options,
        Limits.from_environment(),
        given.get("jobs"),
        os.path.abspath(given["out_dir"]) if "out_dir" in given else None,
        given.get("force_exclude", False),
        (*FOUND_SUFFIXES, *ptx),
        _cuda_settings(given.get("include", []), given.get("define", [])),
        given.get("cubin", False),
    )


def _require_source(path: str, suffixes: tuple[str, ...], takes_any_name: bool) -> None:
    if not os.path.exists(path):
        raise UsageError(f"`{path}` does not exist")
    if os.path.isdir(path) or path.endswith(suffixes):
        return
    if path.endswith(PTX_SUFFIX):
        raise UsageError(f"`{path}` is PTX already; `check` and `stats` read it")
    if path.lower().endswith((CUDA_SUFFIX, PTX_SUFFIX)):
        raise UsageError(f"`{path}` needs its suffix in lower case, which tells its language")
    if takes_any_name and path.endswith(HEADER_SUFFIXES):
        raise UsageError(f"`{path}` is a header; compile a source that includes it")
    if not takes_any_name and not path.endswith(HEADER_SUFFIXES):
        raise UsageError(f"`{path}` is not a folder, a header or a {' or '.join(suffixes)} file")


def _cuda_settings(folders: list[str], definitions: list[str]) -> CudaSettings:
    parts = (each.partition("=") for each in definitions)
    define = {name: value if has_value else 1 for name, has_value, value in parts}
    return CudaSettings.parse({"include": list(map(os.path.abspath, folders)), "define": define})
