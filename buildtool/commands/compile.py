"""`ptxbuild compile`: compiles one file or a group, for another build system."""

import os
import sys
from argparse import Namespace
from contextlib import closing

from ptxbuild.buildtool import compiling
from ptxbuild.buildtool.batch import Batch
from ptxbuild.buildtool.depfile import depfile_text
from ptxbuild.buildtool.exits import Exit, UsageError
from ptxbuild.buildtool.request import read_request


def run(arguments: Namespace) -> int:
    if arguments.from_cmake or arguments.outputs or arguments.stamp or len(arguments.paths) > 1:
        return _compile_group(arguments)
    return _compile_one(arguments)


def _compile_group(arguments: Namespace) -> int:
    # A build system starts us for each single file, so those import no more than they need.
    from ptxbuild.buildtool.cmake_arguments import read_cmake_group
    from ptxbuild.buildtool.compile_group import compile_group, read_group

    return compile_group((read_cmake_group if arguments.from_cmake else read_group)(arguments))


def _compile_one(arguments: Namespace) -> Exit:
    request = read_request(arguments)
    (path,) = request.paths
    output, depfile = None if arguments.output == "-" else arguments.output, arguments.depfile
    compiling.require_one_artifact_each(request)
    _check_depfile(output, depfile)
    task = compiling.task_for(path, request.projects().of_file(path), request)
    with closing(Batch(request)) as batch:
        ((_, read, outcome, _),) = batch.build_all([task])
    if outcome.diagnostics:
        from ptxbuild.buildtool.report import print_diagnostics

        print_diagnostics(read, outcome.diagnostics)
    if outcome.failed:
        return Exit.FAILURE

    contents = compiling.artifact_of(task, outcome, request)
    if output is None:
        sys.stdout.buffer.write(contents)
        return Exit.SUCCESS
    used = compiling.files_used(task, outcome)
    compiling.refuse_to_overwrite(filter(None, (output, depfile)), [task], used)
    if depfile:
        compiling.write_output(depfile, depfile_text(depfile, output, arguments.paths[0], used))
    # Written even if the bytes are the same: Make would otherwise take it to be stale for ever.
    compiling.write_output(output, contents)
    return Exit.SUCCESS


def _check_depfile(output: str | None, depfile: str | None) -> None:
    if depfile and not output:
        raise UsageError("--depfile needs -o, to name what depends on the files")
    is_one_file = depfile and output and os.path.realpath(depfile) == os.path.realpath(output)
    if is_one_file and output != os.devnull:
        raise UsageError(f"-o and --depfile both name `{output}`")
