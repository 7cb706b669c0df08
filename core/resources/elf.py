"""Reads the sections of a cubin, which is a 64-bit little-endian ELF file."""

import struct

_TABLE = struct.Struct("<40xQ12xHH")  # Its offset, its length, and which section has the names.
_SECTION = struct.Struct("<I20xQQ24x")  # The offset of its name, its own offset, and its size.


def sections(cubin: bytes) -> dict[str, bytes]:
    """By name. One that takes no room in the file, such as shared memory, has no true contents."""
    start, count, names_index = _TABLE.unpack_from(cubin)
    headers = list(_SECTION.iter_unpack(cubin[start : start + count * _SECTION.size]))
    _, names, _ = headers[names_index]
    return {
        cubin[names + name : cubin.index(0, names + name)].decode(): cubin[offset : offset + size]
        for name, offset, size in headers
    }
