"""Takes LLVM's PTX apart into function bodies, and puts bodies from many runs together again."""

import re
from collections.abc import Mapping

from ptxbuild.core.base.stitching import (
    Body,
    BodyReader,
    Function,
    Skeleton,
    UnstitchableError,
    fill,
)
from ptxbuild.core.ptx.functions import bodies
from ptxbuild.core.ptx.numbering import ASSEMBLY_BEGIN, ASSEMBLY_END, NUMBERING

_FILE = re.compile(r"\t\.file\t(\d+) (.*)\n")
# Shared variables that only one function uses are declared in it, after its registers.
_SHARED_DECLARATIONS = re.compile(
    r"(?:(?:\t\.(?:local|reg) .*\n)+|\n)(?:\$L__func_begin\d+:\n(?:\t\.loc\t.*\n)?)?"
    r"((?:\t// demoted variable\n.*\n)+|\n)"
)


def take_apart(ptx: str) -> Skeleton:
    """A module's functions, each with its body as a template. Raises UnstitchableError."""
    listed = list(bodies(ptx))
    ending = ptx[listed[-1][1].end if listed else 0 :]
    files = dict(_FILE.findall(ending))
    reader = BodyReader(NUMBERING, files)
    functions = []
    files_in_order: dict[str, None] = {}
    position = 0
    for name, (start, end) in listed:
        preamble = ptx[position:start]
        declarations = _SHARED_DECLARATIONS.match(ptx, start)
        # An odd brace in inline assembly ends a body early, or hides it.
        is_whole = ptx.count(ASSEMBLY_BEGIN, start, end) == ptx.count(ASSEMBLY_END, start, end)
        # A comment that it leaves open hides the functions after it.
        is_whole &= ptx.rfind("/*", start, end) <= ptx.rfind("*/", start, end)
        if not declarations or not is_whole or ASSEMBLY_BEGIN in preamble:
            raise UnstitchableError
        body = reader.read(ptx[start : declarations.start(1)], ptx[declarations.end(1) : end])
        functions.append(Function(name, preamble, declarations[1], body))
        files_in_order |= dict.fromkeys(body.files)
        position = end
    if list(files_in_order) != list(files.values()) or ASSEMBLY_BEGIN in ending:
        raise UnstitchableError
    return Skeleton(functions, _FILE.sub("", ending))


def stitch(skeleton: Skeleton, by_name: Mapping[str, Body]) -> str:
    """The module's text, with the bodies that the skeleton lacks taken from `by_name`."""
    text, _, file_numbers = fill(skeleton, by_name)
    files = (f"\t.file\t{number} {file}\n" for file, number in file_numbers.items())
    return "".join([text, skeleton.ending, *files])
