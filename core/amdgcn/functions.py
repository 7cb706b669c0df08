"""Finds the functions and variables in AMDGPU assembly."""

import re
from collections.abc import Iterator

from ptxbuild.core.base.edits import Span

BEGIN = "; -- Begin function "
KERNEL_NOTE = "\n; Kernel info:"  # It starts the comments that follow a kernel's code.
DESCRIPTOR_SUFFIX = ".kd"

_END = re.compile(r"\n\.Lfunc_end\d+:")
# One without its end runs to the end of the text, so that no scan starts over.
_DESCRIPTOR = re.compile(
    r'\t\.amdhsa_kernel "?(.+?)"?$(?s:.*?)(?:(?P<end>\.end_amdhsa_kernel)|\Z)', re.M
)
_OBJECT = re.compile(r"\t\.type\t(\S+),@object(?s:.*?)(?:(?P<end>\t\.size\t.*)|\Z)")
_DESCRIBED = r"(?s)(?<=\n\t\.amdhsa_kernel ).*?(?=\n\t\t\.amdhsa_)"


def bodies(assembly: str) -> Iterator[tuple[str, Span]]:
    """Each function's name, and the lines of its code."""
    position = 0
    while (begin := assembly.find(BEGIN, position)) >= 0:
        start = assembly.find("\n", begin) + 1
        if not (start and (label := _END.search(assembly, start))):
            return
        descriptor = assembly.rfind("\n\t.section\t.rodata", start, label.start())
        position = label.start() if descriptor < 0 else descriptor
        yield assembly[begin + len(BEGIN) : start - 1], Span(start, position)


def kernels(assembly: str) -> set[str]:
    """The names of the kernels and shaders."""
    functions = assembly.split(BEGIN)[1:]
    return {each.partition("\n")[0] for each in functions if KERNEL_NOTE in each}


def variables(assembly: str) -> Iterator[tuple[str, Span]]:
    """Each variable's name, and the lines of its data. A kernel's descriptor is one."""
    for pattern, suffix in ((_DESCRIPTOR, DESCRIPTOR_SUFFIX), (_OBJECT, "")):
        ended = (each for each in pattern.finditer(assembly) if each["end"])
        yield from ((each[1] + suffix, Span(*each.span())) for each in ended)


def with_kernels_quoted(assembly: str) -> str:
    """LLVM leaves the quotes off a name in `.amdhsa_kernel`, and its assembler then refuses it.

    A name with an escape is left to be refused, since that directive would misread it.
    """

    def quoted(function: str) -> str:
        label = re.search(r'\t\.type\t("[^\\\n]*"),@function\n|\t\.type\t', function)
        name = label and label[1]
        return re.sub(_DESCRIBED, lambda _: name, function, count=1) if name else function

    has_any = '",@function\n' in assembly
    return BEGIN.join(map(quoted, assembly.split(BEGIN))) if has_any else assembly
