"""Reads the YAML that ends AMDGPU assembly, in the one layout that LLVM writes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_SECTION = re.compile(r"\namdhsa\.kernels:((?>(?:\n .*)*))")
_KERNEL_FIELD = re.compile(r"(?m)^(?:    )?\.(\w+): +(.*)")
_ARGUMENT_FIELD = re.compile(r"(?m)^(?: {8})?\.(\w+): +(.*)")
_ARGUMENTS = re.compile(r"\.args:((?>(?:\n {6}.*)*))")
_REQUIRED_THREADS = re.compile(r"\.reqd_workgroup_size:" + r"\s+- (\d{1,9})" * 3)
_ESCAPE = re.compile(r"\\(?:x([0-9A-F]{2})|u([0-9A-F]{4})|U(00(?:0[0-9A-F]|10)[0-9A-F]{4})|(.))")
_ESCAPED = dict(zip("0abtnvfreN_LP", "\0\a\b\t\n\v\f\r\x1b\x85\xa0\u2028\u2029", strict=True))


def _unescaped(escape: re.Match[str]) -> str:
    if letter := escape[4]:
        return _ESCAPED.get(letter, letter)
    return chr(int(escape[0][2:], 16))


class Fields(dict[str, str]):
    def text(self, key: str) -> str:
        scalar = self.get(key, "").removeprefix("!str ")
        if scalar.startswith("'"):
            return scalar[1:-1].replace("''", "'")
        return _ESCAPE.sub(_unescaped, scalar[1:-1]) if scalar.startswith('"') else scalar

    def number(self, key: str) -> int | None:
        """A field's number. None if it is missing, or an expression for the assembler."""
        return int(self[key]) if re.fullmatch(r"[0-9]{1,12}", self.get(key, "")) else None


class KernelMetadata(NamedTuple):
    fields: Fields
    arguments: list[Fields]
    required_threads: list[int]

    @property
    def name(self) -> str:
        """The symbol. In IR, a first byte of 1 only keeps LLVM from adding a prefix to it."""
        return self.fields.text("name").removeprefix("\x01")


def kernel_metadata(assembly: str) -> Iterator[KernelMetadata]:
    section = _SECTION.search(assembly)
    for text in section[1].split("\n  - ")[1:] if section else ():
        listed, required = _ARGUMENTS.search(text), _REQUIRED_THREADS.search(text)
        arguments = listed[1].split("\n      - ")[1:] if listed else []
        yield KernelMetadata(
            Fields(_KERNEL_FIELD.findall(text)),
            [Fields(_ARGUMENT_FIELD.findall(each)) for each in arguments],
            list(map(int, required.groups())) if required else [],
        )
