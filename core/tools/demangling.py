"""Turns C++ symbols into the names that their source has, with binutils' c++filt."""

import re
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from ptxbuild.core.base.paths import program_on_path

# In relocatable code, nvcc puts this before the symbol of a function that is not exported.
_STATIC_PREFIX = re.compile(r"^__nv_static_\w*?_(?=_Z)")


def demangled(symbols: Sequence[str], with_parameters: bool = False) -> list[str]:
    """One name for each symbol. Without c++filt, that is the symbol."""
    plain = [_STATIC_PREFIX.sub("", each) for each in symbols]
    mangled = [each for each in plain if re.fullmatch(r"_Z[\w$.]+", each, re.ASCII)]
    names = _filtered(tuple(mangled), with_parameters) if mangled else {}
    return [names.get(each, each) for each in plain]


@lru_cache(maxsize=64)  # An editor asks for the same names after each edit.
def _filtered(mangled: tuple[str, ...], with_parameters: bool) -> dict[str, str]:
    if program := program_on_path("c++filt"):
        # By default it gives up on long symbols, such as CUTLASS's.
        command = [program, "--no-recurse-limit", *([] if with_parameters else ["--no-params"])]
        with suppress(OSError, ValueError, subprocess.SubprocessError):
            output = subprocess.check_output(
                command, input="\n".join(mangled), text=True, timeout=10
            )
            return dict(zip(mangled, output.splitlines(), strict=True))
    return {}
