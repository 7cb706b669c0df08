"""What NVIDIA's own tools say of a cubin, to hold our figures against."""

import re
import struct
from pathlib import Path

from ptxbuild.core.artifacts.elf import sections

_HAS_PAYLOAD = 4
_PARAMETER, _LARGE_PARAMETER = 0x17, 0x45


def parameter_places(path):
    """The offset and size of each kernel's parameters."""
    found = sections(Path(path).read_bytes())
    kernels = (name.removeprefix(".nv.constant0.") for name in found if ".nv.constant0." in name)
    return {
        kernel: [each[1:] for each in sorted(_parameters(found[f".nv.info.{kernel}"]))]
        for kernel in kernels
    }


def _parameters(records):
    position = 0
    while position < len(records):
        form, attribute, length = struct.unpack_from("<BBH", records, position)
        if attribute in (_PARAMETER, _LARGE_PARAMETER):
            ordinal, offset, size = struct.unpack_from("<4xHHI", records, position + 4)
            yield ordinal, offset, size >> 18 if attribute == _PARAMETER else size & 0xFFFF
        position += 4 + (length if form == _HAS_PAYLOAD else 0)


def logged_figures(log):
    """By kernel, from `ptxas -v`."""
    figures = {}
    for section in log.split("Compiling entry function '")[1:]:

        def numbers(unit, section=section):
            return [0, *map(int, re.findall(rf"(\d+) {unit}", section))]

        figures[section.partition("'")[0]] = {
            "registers": sum(numbers("registers")),
            "spill_bytes": sum(numbers("bytes spill stores")),
            "spill_load_bytes": sum(numbers("bytes spill loads")),
            "stack_bytes": max(numbers("bytes (?:stack frame|cumulative stack)")),
            "shared_bytes": sum(numbers("bytes smem")),
            "barriers": sum(numbers("barriers")),
        }
    return figures
