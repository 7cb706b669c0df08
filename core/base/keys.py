"""Cache keys. Each covers the part of our own code that can change its result.

Our version number would not do, since it stands still in an install from git.
"""

import os
from collections.abc import Iterator
from enum import Enum
from functools import cache
from importlib.machinery import PathFinder

from ptxbuild.core.base.fingerprints import digest

_CORE = os.path.dirname(os.path.dirname(__file__))
_LLVM = "llvmlite"
# Text for hover, which decides no result.
_PROSE = tuple(
    os.path.join(_CORE, "reference", "data", each) for each in ("nvvm", "amdgcn", "ir", "sass")
)

_COMMON = ("base", "targets", "ptx", "config")
_TOOLS = (*_COMMON, "tools/ptxas.py", "tools/versions.py")
_IR = (*_COMMON, "amdgcn", "artifacts/formats.py", "ir", "reference", "tools/llvm", "languages/ir")
_RULE_PARTS = ("ir", "liveness.py", "catalog.py", "rule.py", "ir_context.py", "ir_running.py")
_IR_RULES = tuple(f"rules/{each}" for each in (*_RULE_PARTS, "misspellings.py"))
_KERNEL_RULES = ("rules/kernel", "rules/catalog.py", "rules/rule.py")


class Keys(Enum):
    """A kind of result, with the rooms of the core that have a part in making it."""

    NVCC = (
        *_TOOLS,
        "cpp",
        "tools/nvcc",
        "tools/preprocessor_logs.py",
        "languages/cpp",
        "languages/cuda",
    )
    CLANG = (*NVCC, "tools/clang", "languages/clang")
    # Figures, binaries and SASS.
    ARTIFACTS = (
        *_TOOLS,
        "amdgcn",
        "artifacts",
        "tools/fatbinary.py",
        "tools/nvdisasm.py",
        "tools/code_objects.py",
    )
    LLVM = (*_IR, _LLVM)
    # Rules can hold a whole file back, but change no function's code.
    IR_FILES = (*LLVM, *_IR_RULES)
    STUDIES = (*_COMMON, "flow", "artifacts/studies.py", *_KERNEL_RULES)
    CHECKS = (
        *LLVM,
        *ARTIFACTS,
        "tools/demangling.py",
        "cpp",
        "flow",
        "rules",
        "languages",
        "workspace.py",
    )

    def of(self, *parts: object) -> str:
        return digest(_identity(self), *parts)


@cache
def _identity(keys: Keys) -> str:
    return digest(*map(_room_digest, keys.value))


@cache
def _room_digest(room: str) -> str:
    return digest(*map(_contents, _files(room)))


def _files(room: str) -> Iterator[str]:
    top = os.path.join(_CORE, room)
    if room == _LLVM:
        if (package := PathFinder.find_spec(room)) and package.origin:
            yield os.path.join(os.path.dirname(package.origin), "_version.py")
    elif room.endswith(".py"):
        yield top
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__"})
        if not folder.startswith(_PROSE):
            yield from (os.path.join(folder, name) for name in sorted(names))


def _contents(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:  # Every build reads hundreds, so no checks.
        return file.readall()
