"""The steps of `compile`, which are the same for one file and for a group."""

import os
from collections.abc import Callable, Iterable

from ptxbuild.buildtool.exits import UsageError
from ptxbuild.buildtool.files import replace_file
from ptxbuild.buildtool.plan import Task
from ptxbuild.buildtool.request import Request
from ptxbuild.buildtool.terminal import shown_path
from ptxbuild.core.artifacts.results import Build
from ptxbuild.core.base import source
from ptxbuild.core.config.inputs import Inputs, gather_inputs
from ptxbuild.core.config.project import FileSettings, Project
from ptxbuild.core.config.settings import settings_places
from ptxbuild.core.file_settings import triton_notes
from ptxbuild.core.registry import source_language
from ptxbuild.core.targets.target import Vendor, vendor_of_arch
from ptxbuild.core.workspace import Workspace


def require_one_artifact_each(request: Request) -> None:
    archs = request.options.arch or ()
    if any(map(os.path.isdir, request.paths)):
        raise UsageError("`compile` takes files; use `build` for a folder")
    if request.cubins and request.fatbins:
        raise UsageError("`compile` writes one artifact; give either --cubin or --fatbin")
    if len(set(map(vendor_of_arch, archs))) < len(archs) and not request.fatbins:
        advice = "give one --arch, add --fatbin, or use `build`"
        raise UsageError(f"`compile` writes one artifact; {advice}")


def task_for(
    path: str,
    project: Project,
    request: Request,
    gather: Callable[[FileSettings], Inputs] = gather_inputs,
) -> Task:
    settings = request.settings_for(path, project)._replace(first_arch_only=not request.fatbins)
    return Task(path, source_language(path), project, gather(settings), None)


def artifact_of(task: Task, outcome: Build, request: Request) -> bytes:
    """The one artifact that was asked for, of a build that did not fail."""
    request.report_unused_archs({task.path: outcome.artifacts})
    arch, text = next(iter(outcome.artifacts.items()))
    if request.fatbins and not outcome.fatbin:
        name = shown_path(task.path)
        raise UsageError(f"--fatbin is for NVIDIA GPUs, and {name} is for {arch}")
    if request.cubins and arch not in outcome.cubins:
        raise UsageError(f"to make a code object for {arch}, {Workspace.code_object_obstacle()}")
    return outcome.fatbin or outcome.cubins.get(arch) or source.encode(text)


def files_used(task: Task, outcome: Build) -> list[str]:
    """The inputs other than the source. Inlined libdevice code leaves no trace, so that counts."""
    used = [task.project.settings_path, *outcome.headers.read]
    if task.language.takes_compile_commands:
        used += task.project.command_files
    if kernel := triton_notes(task.path):
        used.append(kernel.path)
    if task.language.uses_llvm:
        used += task.inputs.settings.link
    if task.inputs.libdevice and Vendor.NVIDIA in map(vendor_of_arch, outcome.artifacts):
        used.append(task.inputs.libdevice.path)
    if Vendor.AMD in map(vendor_of_arch, outcome.artifacts):
        used += (each.path for each in task.inputs.device_libraries)
    return list(dict.fromkeys(filter(None, used)))


def refuse_to_overwrite(written: Iterable[str], tasks: list[Task], used: Iterable[str]) -> None:
    """Raises if a file to be written is, under any name, a source or another input."""
    inputs = [*(task.path for task in tasks), *used]
    for project in {task.project for task in tasks}:
        inputs += project.settings_and_libraries
    for folder in {os.path.dirname(task.path) for task in tasks}:
        inputs += settings_places(folder)
    by_identity = {_identity(each): each for each in reversed(inputs) if os.path.isfile(each)}
    for path in written:
        real_path = os.path.realpath(path)
        if os.path.isfile(real_path) and (victim := by_identity.get(_identity(real_path))):
            raise UsageError(f"writing `{path}` would destroy the input `{shown_path(victim)}`")


def _identity(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_dev, status.st_ino


def write_output(path: str, data: bytes) -> None:
    if os.path.exists(path) and not os.path.isfile(path):  # Such as /dev/null, or a pipe.
        with open(path, "wb") as file:
            file.write(data)
    else:
        real_path = os.path.realpath(path)
        os.makedirs(os.path.dirname(real_path), exist_ok=True)
        replace_file(real_path, data)
