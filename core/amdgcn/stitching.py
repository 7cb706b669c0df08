"""Takes LLVM's AMDGPU assembly apart into function bodies, and puts such bodies together again.

A body runs from a function's first directive to its last comment. A kernel's appendix is its entry
in the metadata, and its inset the line that leads back to its section after its descriptor.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

from ptxbuild.core.amdgcn.functions import BEGIN, KERNEL_NOTE
from ptxbuild.core.base.numbering import Counter, Numbering
from ptxbuild.core.base.stitching import (
    Body,
    BodyReader,
    Function,
    Skeleton,
    UnstitchableError,
    fill,
)

_NOTES = re.compile(r'\t\.section\t\.AMDGPU\.csdata,"",@progbits\n(?:;.*\n)*')
_INSET = re.compile(r"\t\.end_amdhsa_kernel\n(.*\n)")
_KERNELS = "\namdhsa.kernels:"
_ENTRIES = re.compile(r"\namdhsa\.kernels:((?>(?:\n .*)*))")
# Counts that only the whole module settles, and labels that nothing here renumbers.
_OF_WHOLE_MODULE = re.compile(r"amdgpu\.max_num_|\.L(?:tmp|func_begin|JTI|CPI)")
_COMMENTED_LABEL = re.compile(r"(\n\.LBB\d+_\d+:) +(?=;)")
_COMMENT_COLUMN = 40
_MAXIMUM = re.compile(r"(\t\.set amdgpu\.max_(\w+), )\d+")
_OWN_COUNT = re.compile(r"\t\.set \S+\.(num\w+), (?:max\()?(\d+)")

NUMBERING = Numbering(
    re.compile(
        r"(?=[;.= ])(?:;;#ASMSTART(?s:.*?)(?:;;#ASMEND|\Z)"
        r"|(\.L(?:BB|func_end|post_getpc)|[= ]BB(?=\d+_\d+ Depth))(\d{1,9})(?!\d))"
    ),
    {
        ".LBB": Counter.FUNCTION,
        "=BB": Counter.FUNCTION,
        " BB": Counter.FUNCTION,
        ".Lfunc_end": Counter.FUNCTION_END,
        ".Lpost_getpc": Counter.LONG_BRANCH,
    },
)


def take_apart(assembly: str) -> Skeleton:
    """A module's functions, each with its body as a template. Raises UnstitchableError."""
    if not (listed := _ENTRIES.search(assembly)):
        raise UnstitchableError
    entries = (f"\n  - {each}" for each in listed[1].split("\n  - ")[1:])
    reader = BodyReader(NUMBERING, {})
    functions = []
    position = 0
    for name, start, end in _functions(assembly):
        if _OF_WHOLE_MODULE.search(assembly, start, end):
            raise UnstitchableError
        if inset := _INSET.search(assembly, start, end):
            body = reader.read(assembly[start : inset.start(1)], assembly[inset.end(1) : end])
            body = body._replace(appendix=next(entries, ""))
        else:
            body = reader.read(assembly[start:end])
        if bool(body.appendix) != (KERNEL_NOTE in body.template):
            raise UnstitchableError
        functions.append(Function(name, assembly[position:start], inset[1] if inset else "", body))
        position = end
    return Skeleton(functions, assembly[position : listed.start(1)] + assembly[listed.end(1) :])


def stitch(skeleton: Skeleton, by_name: Mapping[str, Body]) -> str:
    """The module's text, with the bodies that the skeleton lacks taken from `by_name`."""
    text, bodies, _ = fill(skeleton, by_name)
    text = _COMMENTED_LABEL.sub(lambda label: label[1].ljust(_COMMENT_COLUMN + 1), text)
    maximums = _maximums([each for each in bodies if not each.appendix])
    ending = _MAXIMUM.sub(lambda line: f"{line[1]}{maximums.get(line[2], 0)}", skeleton.ending)
    return text + ending.replace(_KERNELS, _KERNELS + "".join(each.appendix for each in bodies))


def callees(body: str) -> set[str]:
    """The functions that a body calls, as its count of registers names them."""
    counted = body[body.rfind(".num_vgpr, max(") :].partition("\n")[0]
    return set(re.findall(r", (?:\.L)?([\w.$]+)\.num_vgpr", counted))


def _functions(assembly: str) -> Iterator[tuple[str, int, int]]:
    position = 0
    while (begin := assembly.find(BEGIN, position)) >= 0:
        if not (notes := _NOTES.search(assembly, begin)):
            raise UnstitchableError
        name = assembly[begin + len(BEGIN) : assembly.index("\n", begin)]
        position = notes.end()
        yield name, assembly.rfind("\n", 0, begin) + 1, position


def _maximums(bodies: Sequence[Body]) -> dict[str, int]:
    """The most registers of each kind that one of the functions takes by itself."""
    most: dict[str, int] = {}
    for body in bodies:
        for kind, count in _OWN_COUNT.findall(body.template, body.template.rfind("\t.size\t")):
            kind = kind.replace("numbered", "num")
            most[kind] = max(most.get(kind, 0), int(count))
    return most
