"""Decides, from stamps alone, which sources may need work."""

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ptxbuild.buildtool.ownership import artifact_stem
from ptxbuild.buildtool.request import Request
from ptxbuild.core import toolkit
from ptxbuild.core.fingerprints import settled_stamp
from ptxbuild.core.inputs import Inputs, gather_inputs
from ptxbuild.core.project import FileSettings, Project
from ptxbuild.core.source import CUDA_SUFFIX
from ptxbuild.core.targets.target import artifact_suffix


class Task(NamedTuple):
    path: str
    project: Project
    inputs: Inputs
    made_from: str | None  # None if no stamp can vouch for the source: it is too fresh, or CUDA.

    @property
    def stem(self) -> str:
        return artifact_stem(self.project.relative(self.path))

    def artifact_path(self, arch: str) -> str:
        return f"{arch}{os.sep}{self.stem}{artifact_suffix(arch)}"


def without_hopeless(tasks: list[Task], complain: Callable[[int, str], None]) -> list[Task]:
    """If nvcc cannot run, says so once for all CUDA sources, and leaves those out."""
    others = [task for task in tasks if not task.path.endswith(CUDA_SUFFIX)]
    if len(others) < len(tasks):
        from ptxbuild.core.cuda.nvcc import NvccUnavailableError, inspect_nvcc

        try:
            inspect_nvcc()
        except NvccUnavailableError as error:
            complain(len(tasks) - len(others), str(error))
            return others
    return tasks


def plan(project: Project, paths: list[str], request: Request) -> Iterator[Task]:
    """A task for each source that exists."""
    gathered: dict[FileSettings, Inputs] = {}
    inputs = None
    assembler = f" {settled_stamp(toolkit.find_ptxas() or os.devnull)}" if request.cubins else ""
    for path in paths:
        stamp = settled_stamp(path)
        if stamp is None and not os.path.exists(path):
            continue
        if inputs is None or project.has_overrides:
            settings = request.settings_for(path, project)
            inputs = gathered[settings] = gathered.get(settings) or gather_inputs(settings)
        # The last part changes when the root does, and with it the artifacts' paths.
        made_from = stamp and f"{stamp} {inputs.digest} {len(path) - len(project.root)}{assembler}"
        yield Task(path, project, inputs, None if path.endswith(CUDA_SUFFIX) else made_from)
