"""`ptxbuild compile`: compiles one file, for another build system."""

import os
import sys
from argparse import Namespace
from contextlib import closing

from ptxbuild.buildtool.batch import Batch
from ptxbuild.buildtool.cmake_arguments import read_cmake_request
from ptxbuild.buildtool.depfile import depfile_text
from ptxbuild.buildtool.exits import Exit, UsageError
from ptxbuild.buildtool.files import replace_file
from ptxbuild.buildtool.plan import Task
from ptxbuild.buildtool.report import print_diagnostics
from ptxbuild.buildtool.request import Request, read_request
from ptxbuild.buildtool.terminal import shown_path
from ptxbuild.core.artifacts.results import Build
from ptxbuild.core.base import source
from ptxbuild.core.config.inputs import gather_inputs
from ptxbuild.core.config.settings import settings_places
from ptxbuild.core.file_settings import triton_notes
from ptxbuild.core.registry import source_language
from ptxbuild.core.targets.target import Vendor, vendor_of_arch


def run(arguments: Namespace) -> int:
    request = (
        read_cmake_request(arguments) if arguments.cmake_arguments else read_request(arguments)
    )
    (path,) = request.paths
    output = None if arguments.output == "-" else arguments.output
    _check_usage(request, output, arguments.depfile)
    project = request.projects().of_file(path)
    settings = request.settings_for(path, project)._replace(first_arch_only=not request.fatbins)
    task = Task(path, source_language(path), project, gather_inputs(settings), None)
    with closing(Batch(request)) as batch:
        ((_, read, outcome, _),) = batch.build_all([task])
    print_diagnostics(read, outcome.diagnostics)
    if outcome.failed:
        return Exit.FAILURE

    request.report_unused_archs({path: outcome.artifacts})
    arch, text = next(iter(outcome.artifacts.items()))
    if request.fatbins and not outcome.fatbin:
        raise UsageError(f"--fatbin is for NVIDIA GPUs, and this file is for {arch}")
    contents = outcome.fatbin or outcome.cubins.get(arch) or source.encode(text)
    if output is None:
        sys.stdout.buffer.write(contents)
        return Exit.SUCCESS
    used = _files_used(task, outcome, arch)
    protected = [*used, *project.settings_and_libraries, *settings_places(os.path.dirname(path))]
    for written in filter(None, (output, arguments.depfile)):
        _refuse_to_overwrite(written, [path, *protected])
    if arguments.depfile:
        _write(arguments.depfile, depfile_text(arguments.depfile, output, arguments.file, used))
    # Written even if the bytes are the same: Make would otherwise take it to be stale for ever.
    _write(output, contents)
    return Exit.SUCCESS


def _files_used(task: Task, outcome: Build, arch: str) -> list[str]:
    """The inputs other than the source. Inlined libdevice code leaves no trace, so that counts."""
    used = [task.project.settings_path, *outcome.headers.read]
    if task.language.takes_compile_commands:
        used += task.project.command_files
    if kernel := triton_notes(task.path):
        used.append(kernel.path)
    if task.language.uses_llvm:
        used += task.inputs.settings.link
    if task.inputs.libdevice and vendor_of_arch(arch) is Vendor.NVIDIA:
        used.append(task.inputs.libdevice.path)
    return list(filter(None, used))


def _check_usage(request: Request, output: str | None, depfile: str | None) -> None:
    archs = request.options.arch or ()
    if os.path.isdir(request.paths[0]):
        raise UsageError("`compile` takes one file; use `build` for a folder")
    if request.cubins and request.fatbins:
        raise UsageError("`compile` writes one artifact; give either --cubin or --fatbin")
    if len(set(map(vendor_of_arch, archs))) < len(archs) and not request.fatbins:
        advice = "give one --arch, add --fatbin, or use `build`"
        raise UsageError(f"`compile` writes one artifact; {advice}")
    if depfile and not output:
        raise UsageError("--depfile needs -o, to name what depends on the files")
    is_one_file = depfile and output and os.path.realpath(depfile) == os.path.realpath(output)
    if is_one_file and output != os.devnull:
        raise UsageError(f"-o and --depfile both name `{output}`")


def _refuse_to_overwrite(written: str, inputs: list[str]) -> None:
    real_path = os.path.realpath(written)
    for each in filter(os.path.exists, inputs) if os.path.isfile(real_path) else ():
        if os.path.samefile(real_path, each):
            raise UsageError(f"writing `{written}` would destroy the input `{shown_path(each)}`")


def _write(path: str, data: bytes) -> None:
    if os.path.exists(path) and not os.path.isfile(path):  # Such as /dev/null, or a pipe.
        with open(path, "wb") as file:
            file.write(data)
    else:
        real_path = os.path.realpath(path)
        os.makedirs(os.path.dirname(real_path), exist_ok=True)
        replace_file(real_path, data)
