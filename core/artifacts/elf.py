"""Reads the sections of a cubin, which is a 64-bit little-endian ELF file."""

import struct

_TABLE = struct.Struct("<40xQ12xHH")  # Its offset, its length, and which section has the names.
_SECTION = struct.Struct("<I20xQQI20x")  # The offset of its name, its own offset, size and link.
_TOO_LARGE = 0xFFFF


def sections(cubin: bytes) -> dict[str, bytes]:
    """Each section's bytes, by name. They mean nothing for one that takes no room in the file."""
    start, count, names_index = _TABLE.unpack_from(cubin)
    # What does not fit in 16 bits is kept in the first section's header.
    _, _, large_count, large_index = _SECTION.unpack_from(cubin, start)
    end = start + (count or large_count) * _SECTION.size
    headers = list(_SECTION.iter_unpack(cubin[start:end]))
    names = headers[large_index if names_index == _TOO_LARGE else names_index][1]
    return {
        cubin[names + name : cubin.index(0, names + name)].decode(): cubin[offset : offset + size]
        for name, offset, size, _ in headers
    }
