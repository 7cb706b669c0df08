"""`ptxbuild format`: lays IR out as LLVM prints it."""

import os
import sys
from argparse import Namespace

from ptxbuild.buildtool.exits import Exit, UsageError
from ptxbuild.buildtool.fixer import rewrite_source, show_diff
from ptxbuild.buildtool.request import read_request
from ptxbuild.buildtool.scan import all_paths, scan
from ptxbuild.buildtool.terminal import complain, counted, printable, shown_path, write
from ptxbuild.core.base import source
from ptxbuild.core.base.diagnostics import SourceError
from ptxbuild.core.ir.formatting import formatting_edits
from ptxbuild.core.registry import IR, language_of


def run(arguments: Namespace) -> int:
    writes = not (arguments.check or arguments.diff)
    changed = same = failed = 0
    for path in _files(arguments):
        try:
            old = source.read_bytes(path)
            new = _formatted(old)
            if new != old and writes:
                rewrite_source(path, old, new, "formatted")
        except FileNotFoundError:
            continue  # git lists a deleted file for as long as it tracks it.
        except OSError as error:
            complain(error.strerror or str(error), path)
            failed += 1
        except SourceError as error:
            _complain_of_text(path, old, error)
            failed += 1
        else:
            if new == old:
                same += 1
                continue
            changed += 1
            if arguments.diff:
                show_diff(path, old, new)
            elif arguments.check:
                write(printable(shown_path(path)) + "\n", sys.stdout)

    parts = [f"{'Formatted' if writes else 'Would format'} {counted(changed, 'file')}"]
    parts += [f"{same:,} unchanged"] if same else []
    parts += [f"{failed:,} left alone"] if failed else []
    write("; ".join(parts) + "\n", sys.stderr if arguments.diff else sys.stdout)
    return Exit.FAILURE if failed or (changed and not writes) else Exit.SUCCESS


def _files(arguments: Namespace) -> list[str]:
    """The files of IR. A hook may name others too, which are passed over."""
    named = arguments.paths
    others = [path for path in named if os.path.isfile(path) and language_of(path) is not IR]
    if others and not arguments.force_exclude:
        raise UsageError(f"`{others[0]}` is not IR by its name, and only IR is formatted")
    arguments.paths = [path for path in named if path not in others]
    if named and not arguments.paths:
        return []
    found = all_paths(scan(read_request(arguments)._replace(languages=(IR,))))
    return [path for path in found if language_of(path) is IR]


def _formatted(data: bytes) -> bytes:
    if source.is_bitcode(data):
        return data
    edits = formatting_edits(source.decode(data))
    return source.edited(data, edits) if edits else data


def _complain_of_text(path: str, data: bytes, error: SourceError) -> None:
    fault = error.diagnostics[0]
    line, column = source.Lines(source.decode(data)).position(fault.span.start)
    complain(f"not formatted: {fault.message}", f"{path}:{line + 1}:{column + 1}")
