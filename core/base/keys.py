"""Cache keys. Each covers the part of our own code that can change its result.

Our version number would not do, since it stands still in an install from git.
"""

import os
from collections.abc import Iterator
from enum import Enum
from functools import cache
from importlib.machinery import PathFinder

from ptxbuild.core.base.fingerprints import digest
from ptxbuild.core.base.source import read_bytes

_CORE = os.path.dirname(os.path.dirname(__file__))
_LLVM = "llvmlite"
_EXPLANATIONS = tuple(os.path.join(_CORE, "reference", "data", each) for each in ("nvvm", "amdgcn"))

_COMMON = ("base", "targets", "ptx", "config", "tools/ptxas.py", "tools/versions.py")
_NVCC = (*_COMMON, "cpp", "tools/nvcc", "languages/cuda")
_ARTIFACTS = (*_COMMON, "amdgcn", "artifacts")
_CODE_GENERATION = (*_ARTIFACTS, "ir", "reference", "tools/llvm", "languages/ir", _LLVM)
_IR_FILES = (*_CODE_GENERATION, "rules", "languages/compilation.py")


class Keys(Enum):
    """A kind of result, with the rooms of the core that have a part in making it."""

    NVCC = _NVCC
    ARTIFACTS = _ARTIFACTS  # What is made from generated code: figures, cubins and manifests.
    LLVM = _CODE_GENERATION
    IR_FILES = _IR_FILES  # Rules can hold a whole file back, but change no function's code.
    CHECKS = (*_IR_FILES, "languages/ptx", "workspace.py")

    def of(self, *parts: object) -> str:
        return digest(_identity(self), *parts)


@cache
def _identity(keys: Keys) -> str:
    return digest(*map(_room_digest, keys.value))


@cache
def _room_digest(room: str) -> str:
    return digest(*map(read_bytes, _files(room)))


def _files(room: str) -> Iterator[str]:
    top = os.path.join(_CORE, room)
    if room == _LLVM:
        if (package := PathFinder.find_spec(room)) and package.origin:
            yield os.path.join(os.path.dirname(package.origin), "_version.py")
    elif room.endswith(".py"):
        yield top
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__"})
        if not folder.startswith(_EXPLANATIONS):
            yield from (os.path.join(folder, name) for name in sorted(names))
