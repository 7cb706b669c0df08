"""The command line. A command's module is imported only when it runs, to keep start-up short."""

import argparse
import gc
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module

from ptxbuild.buildtool.exits import Exit, UsageError
from ptxbuild.buildtool.terminal import complain_of
from ptxbuild.core.config.errors import SettingsError
from ptxbuild.core.config.options import InvalidOptionError

Parser = argparse.ArgumentParser


def main(argv: Sequence[str] | None = None) -> int:
    # Reading a large module makes many objects and little garbage.
    gc.set_threshold(50_000)
    arguments = _parse(argv)
    try:
        command = import_module(f"ptxbuild.buildtool.commands.{arguments.command}")
        status: int = command.run(arguments)
        sys.stdout.flush()
        gc.freeze()  # Collecting as Python exits would only make the user wait.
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
    parser = _parser()
    arguments, rest = parser.parse_known_args(argv)
    # argparse finds no place for the path in `diff main --kernel k a.cu`.
    paths = [each for each in rest if each != "--"]
    if arguments.command == "diff" and not any(each.startswith("-") for each in paths):
        arguments.compared += paths
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return arguments


def _parser() -> Parser:
    parser = Parser(prog="ptxbuild", description="Builds GPU kernels, compiling only what changed.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, *shared: Callable[[Parser], None]) -> Parser:
        parser = commands.add_parser(name, help=summary, description=summary)
        for add_options in shared:
            add_options(parser)
        return parser

    build = command("build", "build the sources that changed", _paths, _target, _out_dir)
    watch = command("watch", "build, then rebuild on every change", _paths, _target, _out_dir)
    watch.add_argument("--exec", metavar="CMD", help="run this after each successful rebuild")
    for each in (build, watch):
        each.add_argument("--cubin", action="store_true", help="also write cubins, or AMD's .hsaco")
        each.add_argument("--fatbin", action="store_true", help="also write fat binaries")

    add = command("compile", "compile given files, for other build systems", _target).add_argument
    add("paths", nargs="+", metavar="FILE")
    add("-o", "--output", metavar="OUT", help="for one FILE; default: standard output")
    add("--outputs", nargs="+", metavar="OUT", help="one for each FILE, written if it changes")
    add("--stamp", metavar="S", help="with --outputs, write this once all are up to date")
    add("--depfile", metavar="F", help="write what OUT or S depends on, for Make or Ninja")
    add("--cubin", action="store_true", help="write a cubin, or AMD's .hsaco")
    add("--fatbin", action="store_true", help="write one file for all --arch")
    add("--from-cmake", action="store_true", help=argparse.SUPPRESS)  # FILE describes a target.

    check = command("check", "report mistakes, without writing artifacts", _paths, _target)
    check.add_argument("--fix", action="store_true", help="apply the fixes that keep the meaning")
    check.add_argument("--diff", action="store_true", help="show those fixes instead")
    check.add_argument("--no-ptxas", action="store_true", help="do not ask ptxas")
    check.add_argument("--performance", action="store_true", help="add the performance hints")
    formats = ("full", "concise", "json", "github", "sarif")
    check.add_argument("--output-format", choices=formats, default="full")

    layout = command("format", "lay IR out as LLVM prints it, and keep its comments", _paths)
    layout.add_argument("--check", action="store_true", help="only list the files that differ")
    layout.add_argument("--diff", action="store_true", help="show the changes instead")

    stats = command("stats", "show each kernel's registers, memory and occupancy", _paths, _target)
    stats.add_argument("--output-format", choices=("table", "json"), default="table")
    stats.add_argument(
        "--block-size", type=_count, metavar="N", help="threads in a block, for the occupancy"
    )

    show = command("show", "print a file's code; with two --arch, how it differs", _target, _view)
    show.add_argument("file", metavar="FILE")

    diff = command("diff", "list the kernels that differ from a git revision", _target, _view)
    diff.add_argument("revision", nargs="?", metavar="REV", help="default: HEAD")
    diff.add_argument("compared", nargs="*", metavar="PATH", help="default: the project's sources")
    diff.add_argument("--output-format", choices=("text", "json", "markdown"), default="text")

    explain = command("explain", "explain a rule, intrinsic, register, or PTX or SASS instruction")
    explain.add_argument("name", metavar="NAME")

    command("clean", "remove the outputs that ptxbuild wrote", _out_dir)

    cache = command("cache", "show, prune or clear the cache")
    cache.add_argument("action", nargs="?", choices=("show", "prune", "clear"), default="show")
    cache.add_argument("--max-size", metavar="SIZE", help="what to prune down to, such as 200M")

    cmake = command("cmake", "print the path of the CMake module")
    cmake.add_argument("--list-archs", choices=("all", "all-major"), help="list those GPUs instead")
    doctor = command("doctor", "show which tools were found, or how a file is compiled", _target)
    doctor.add_argument("file", nargs="?", metavar="FILE")
    return parser


def _paths(parser: Parser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="default: the project's sources")
    summary = "apply `sources` and `exclude` to named files too"
    add("--force-exclude", action="store_true", help=summary)


def _view(parser: Parser) -> None:
    summary = "ptx is assembly for AMD, ir is what the back end receives, and cfg is for Graphviz"
    parser.add_argument("--view", choices=("ptx", "sass", "ir", "cfg"), default="ptx", help=summary)
    summary = "show the code of this kernel, by its symbol or readable name; may be repeated"
    parser.add_argument("--kernel", action="append", metavar="NAME", help=summary)


def _out_dir(parser: Parser) -> None:
    parser.add_argument("--out-dir", metavar="DIR", help="default: build/ptx in the project")


def _target(parser: Parser) -> None:
    add = parser.add_argument
    add("--arch", action="append", help="such as sm_80 or gfx90a; may be repeated")
    add("--triple", help="such as nvptx64-nvidia-cuda")
    add("--ptx-version", metavar="X.Y", help="default: the lowest that each file needs")
    add("-O", dest="opt_level", choices=("0", "1", "2", "3"), help="as for llc; default: 2")
    add("--optimize-ir", action=argparse.BooleanOptionalAction, help="run LLVM's middle end first")
    add("-I", dest="include", action="append", metavar="DIR", help="search for CUDA headers there")
    add("-D", dest="define", action="append", metavar="NAME[=VALUE]", help="define a CUDA macro")
    summary = "a compile_commands.json or its folder; default: in the root or its build/"
    add("--compile-commands", metavar="PATH", help=summary)
    add("-j", "--jobs", type=_count, metavar="N", help="worker processes; default: one per core")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("must be a whole number, 1 or more")
    return int(text)
