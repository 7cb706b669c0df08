"""The commands, and the options of each."""

import argparse
from collections.abc import Callable

Parser = argparse.ArgumentParser
OptionGroup = Callable[[Parser], None]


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
    add("-I", dest="include", action="append", metavar="DIR", help="search for headers there")
    add("-D", dest="define", action="append", metavar="NAME[=VALUE]", help="define a macro")
    summary = "a compile_commands.json or its folder; default: in the root or its build/"
    add("--compile-commands", metavar="PATH", help=summary)
    add("-j", "--jobs", type=_count, metavar="N", help="worker processes; default: one per core")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("must be a whole number, 1 or more")
    return int(text)


def _follow_up(parser: Parser) -> None:
    parser.add_argument("--exec", metavar="CMD", help="run this after each successful rebuild")


def _binaries(parser: Parser) -> None:
    parser.add_argument("--cubin", action="store_true", help="also write cubins, or AMD's .hsaco")
    parser.add_argument("--fatbin", action="store_true", help="also write fat binaries")


def _compile(parser: Parser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="FILE")
    add("-o", "--output", metavar="OUT", help="for one FILE; default: standard output")
    add("--outputs", nargs="+", metavar="OUT", help="one for each FILE, written if it changes")
    add("--stamp", metavar="S", help="with --outputs, write this once all are up to date")
    add("--depfile", metavar="F", help="write what OUT or S depends on, for Make or Ninja")
    add("--cubin", action="store_true", help="write a cubin, or AMD's .hsaco")
    add("--fatbin", action="store_true", help="write one file for all --arch")
    add("--from-cmake", action="store_true", help=argparse.SUPPRESS)  # FILE describes a target.


def _check(parser: Parser) -> None:
    add = parser.add_argument
    add("--fix", action="store_true", help="apply the fixes that keep the meaning")
    add("--diff", action="store_true", help="show those fixes instead")
    add("--no-ptxas", action="store_true", help="do not ask ptxas")
    add("--performance", action="store_true", help="add the performance hints")
    add("--output-format", choices=("full", "concise", "json", "github", "sarif"), default="full")


def _format(parser: Parser) -> None:
    parser.add_argument("--check", action="store_true", help="only list the files that differ")
    parser.add_argument("--diff", action="store_true", help="show the changes instead")


def _stats(parser: Parser) -> None:
    add = parser.add_argument
    add("--output-format", choices=("table", "json"), default="table")
    add("--block-size", type=_count, metavar="N", help="threads in a block, for the occupancy")


def _show(parser: Parser) -> None:
    parser.add_argument("file", metavar="FILE")


def _diff(parser: Parser) -> None:
    add = parser.add_argument
    add("revision", nargs="?", metavar="REV", help="default: HEAD")
    add("compared", nargs="*", metavar="PATH", help="default: the project's sources")
    add("--output-format", choices=("text", "json", "markdown"), default="text")


def _explain(parser: Parser) -> None:
    parser.add_argument("name", metavar="NAME")


def _cache(parser: Parser) -> None:
    parser.add_argument("action", nargs="?", choices=("show", "prune", "clear"), default="show")
    parser.add_argument("--max-size", metavar="SIZE", help="what to prune down to, such as 200M")


def _cmake(parser: Parser) -> None:
    parser.add_argument(
        "--list-archs", choices=("all", "all-major"), help="list those GPUs instead"
    )


def _doctor(parser: Parser) -> None:
    parser.add_argument("file", nargs="?", metavar="FILE")


# Each has a module of its name in `commands`.
COMMANDS: dict[str, tuple[str, *tuple[OptionGroup, ...]]] = {
    "build": ("build the sources that changed", _paths, _target, _out_dir, _binaries),
    "watch": (
        "build, then rebuild on every change",
        _paths,
        _target,
        _out_dir,
        _follow_up,
        _binaries,
    ),
    "compile": ("compile given files, for other build systems", _target, _compile),
    "check": ("report mistakes, without writing artifacts", _paths, _target, _check),
    "format": ("lay IR out as LLVM prints it, and keep its comments", _paths, _format),
    "stats": ("show each kernel's registers, memory and occupancy", _paths, _target, _stats),
    "show": ("print a file's code; with two --arch, how it differs", _target, _view, _show),
    "diff": ("list the kernels that differ from a git revision", _target, _view, _diff),
    "explain": ("explain a rule, intrinsic, register, or PTX or SASS instruction", _explain),
    "clean": ("remove the outputs that ptxbuild wrote", _out_dir),
    "cache": ("show, prune or clear the cache", _cache),
    "cmake": ("print the path of the CMake module", _cmake),
    "doctor": ("show which tools were found, or how a file is compiled", _target, _doctor),
}
