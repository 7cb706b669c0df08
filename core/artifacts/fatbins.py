"""Reads which GPUs a fat binary is for."""

import struct

_FILE_HEADER_BYTES = 16
# An image's header size, payload size, generation of GPU and flags.
_IMAGE_HEADER = struct.Struct("<4xIQ12xI8xQ")
_SUFFIX_FLAGS = {"a": 1 << 20, "f": 1 << 21}


def archs_in(fatbin: bytes) -> set[str]:
    archs, offset = set(), _FILE_HEADER_BYTES
    while offset + _IMAGE_HEADER.size <= len(fatbin):
        header_size, payload_size, generation, flags = _IMAGE_HEADER.unpack_from(fatbin, offset)
        suffix = "".join(letter for letter, flag in _SUFFIX_FLAGS.items() if flags & flag)
        archs.add(f"sm_{generation}{suffix}")
        offset += max(header_size, _IMAGE_HEADER.size) + payload_size
    return archs
