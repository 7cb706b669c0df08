"""`ptxbuild show`: prints a view of one file's code, or how it differs between two GPUs."""

import os
import sys
from argparse import Namespace
from contextlib import closing

from ptxbuild.buildtool.batch import Batch
from ptxbuild.buildtool.exits import Exit, UsageError
from ptxbuild.buildtool.report import print_diagnostics
from ptxbuild.buildtool.request import Request, read_request
from ptxbuild.buildtool.terminal import complain, shown_path, write
from ptxbuild.buildtool.view_text import difference_text, view_text
from ptxbuild.core.artifacts.views.differences import compare
from ptxbuild.core.artifacts.views.view import UnknownFunctionError, View, ViewError, ViewKind
from ptxbuild.core.base.diagnostics import SourceError
from ptxbuild.core.base.source import Lines, read_bytes
from ptxbuild.core.config.inputs import Source, gather_inputs
from ptxbuild.core.registry import includers_of, source_language


def run(arguments: Namespace) -> int:
    request = read_request(arguments)
    (path,) = request.paths
    if os.path.isdir(path) or includers_of(path):
        raise UsageError("`show` takes one source; for a header, name a source that includes it")
    if len(set(request.options.arch or ())) > 2:
        raise UsageError("`show` takes one --arch, or two to compare")
    settings = request.settings_for(path, request.projects().of_file(path))
    source = Source(path, read_bytes(path), gather_inputs(settings))
    try:
        views = _views(source, request, ViewKind(arguments.view), arguments.kernel or [])
    except SourceError as error:
        print_diagnostics(source, error.diagnostics)
        return Exit.FAILURE
    except ViewError as error:
        complain(str(error), path)
        return Exit.USAGE if isinstance(error, UnknownFunctionError) else Exit.FAILURE
    write(_text(views, source), sys.stdout)
    return Exit.SUCCESS


def _views(source: Source, request: Request, kind: ViewKind, names: list[str]) -> list[View]:
    """One for each `--arch`, or else for the file's first architecture."""
    asked = set(request.options.arch or ())
    with closing(Batch(request)) as batch:
        compilation = batch.workspace.read(source, source_language(source.path), None)
        archs = [target.arch for target in compilation.targets]
        if missing := sorted(asked.difference(archs)):
            raise UsageError(f"{shown_path(source.path)} cannot be built for {missing[0]}")
        targets = compilation.targets[: len(asked) or 1]
        return list(batch.threads.map(lambda each: compilation.view(each, kind, names), targets))


def _text(views: list[View], source: Source) -> str:
    lines, first, last = Lines(source.text), views[0], views[-1]
    if first is last:
        return view_text(first, lines, source_language(source.path).is_built, sys.stdout)
    archs = first.target.arch, last.target.arch
    if hunks := compare(first, last):
        return difference_text(hunks, archs, lines, sys.stdout)
    return f"No difference between {archs[0]} and {archs[1]}\n"
