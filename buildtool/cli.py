"""The command line. A command's module is imported only when it runs, to keep start-up short."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module

from ptxbuild.buildtool.arguments import COMMANDS, Parser
from ptxbuild.buildtool.exits import Exit, UsageError
from ptxbuild.buildtool.terminal import complain_of
from ptxbuild.core.config.errors import SettingsError
from ptxbuild.core.config.options import InvalidOptionError


def main(argv: Sequence[str] | None = None) -> int:
    # Reading a large module makes many objects and little garbage.
    gc.set_threshold(50_000)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # The caller has closed it.
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
    arguments = _parse(argv)
    try:
        command = import_module(f"ptxbuild.buildtool.commands.{arguments.command}")
        status: int = command.run(arguments)
        sys.stdout.flush()
        if argv is None:  # Python's own tidying up would only make the user wait.
            sys.stderr.flush()
            os._exit(status)
        return status
    except (UsageError, InvalidOptionError, SettingsError) as error:
        complain_of(error)
        return Exit.USAGE
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            complain_of(error)
        # Python flushes once more as it exits, and would fail aloud.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.FAILURE


class _Version(argparse.Action):
    def __call__(self, parser: Parser, *_: object) -> None:
        from importlib.metadata import version

        print("ptxbuild", version("ptxbuild"))
        parser.exit()


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _parser(next(iter(sys.argv[1:] if argv is None else argv), None))
    arguments, rest = parser.parse_known_args(argv)
    # argparse finds no place for the path in `diff main --kernel k a.cu`.
    paths = [each for each in rest if each != "--"]
    if arguments.command == "diff" and not any(each.startswith("-") for each in paths):
        arguments.compared += paths
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return arguments


def _parser(wanted: str | None) -> Parser:
    """The parser, with only the `wanted` command if that is one. Making all takes a while."""
    # argparse makes a formatter for each option, and would import shutil to learn the width.
    fixed = partial(argparse.HelpFormatter, width=80)
    summary = "Builds GPU kernels, compiling only what changed."
    parser = Parser(prog="ptxbuild", description=summary, formatter_class=fixed)
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (summary, *option_groups) in COMMANDS.items():
        if name == wanted or wanted not in COMMANDS:
            own = commands.add_parser(
                name, help=summary, description=summary, formatter_class=fixed
            )
            for add_options in option_groups:
                add_options(own)
            own.formatter_class = argparse.HelpFormatter
    parser.formatter_class = argparse.HelpFormatter
    return parser
