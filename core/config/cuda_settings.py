"""What `[cuda]` may say. Only the flags written here ever reach nvcc's command line."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ptxbuild.core.config.options import InvalidOptionError, parse_strings, require_known_keys

STANDARDS = ("c++11", "c++14", "c++17", "c++20")
# Each key's flag when it is false, and when it is true.
SWITCHES = {
    "fast-math": ("", "--use_fast_math"),
    "ftz": ("--ftz=false", "--ftz=true"),
    "prec-div": ("--prec-div=false", "--prec-div=true"),
    "prec-sqrt": ("--prec-sqrt=false", "--prec-sqrt=true"),
    "fmad": ("--fmad=false", "--fmad=true"),
    "relaxed-constexpr": ("", "--expt-relaxed-constexpr"),
    "extended-lambda": ("", "--extended-lambda"),
    "restrict": ("", "--restrict"),
    "relocatable": ("", "--relocatable-device-code=true"),
    "line-info": ("", "--generate-line-info"),
}
CUDA_KEYS = ["include", "define", "std", *SWITCHES]

_Pairs = tuple[tuple[str, str], ...]


class CudaSettings(NamedTuple):
    include: tuple[str, ...] = ()  # From the project root, unless absolute.
    define: _Pairs = ()
    chosen_flags: _Pairs = ()  # By the key that chose each.

    @classmethod
    def parse(cls, table: Mapping[str, object]) -> "CudaSettings":
        require_known_keys(table, CUDA_KEYS)
        flags = [(key, _flag(key, table[key])) for key in ("std", *SWITCHES) if key in table]
        include = parse_strings("include", table.get("include", []))
        return cls(include, _defines(table.get("define", {})), tuple(flags))

    @property
    def flags(self) -> list[str]:
        return [flag for _, flag in self.chosen_flags if flag]

    @property
    def defines_header(self) -> str:
        return "".join(f"#define {name} {value}\n" for name, value in self.define)

    def preprocessor_arguments(self, absolute: Callable[[str], str]) -> list[str]:
        """The host compiler's arguments. They reach it in a file, so a path may hold anything."""
        return [f"-I{absolute(folder)}" for folder in self.include]

    def over(self, weaker: "CudaSettings") -> "CudaSettings":
        """Both together. Our folders are searched first, and our value for a name or key wins."""
        return CudaSettings(
            tuple(dict.fromkeys(self.include + weaker.include)),
            tuple(dict(weaker.define + self.define).items()),
            tuple(dict(weaker.chosen_flags + self.chosen_flags).items()),
        )


def _flag(key: str, value: object) -> str:
    if key == "std":
        standard = f"c++{value}" if isinstance(value, int) else value
        if standard not in STANDARDS:
            raise InvalidOptionError(f"`std` must be one of {', '.join(STANDARDS)}", key)
        return f"--std={standard}"
    if not isinstance(value, bool):
        raise InvalidOptionError(f"`{key}` must be true or false", key)
    return SWITCHES[key][value]


def _defines(table: object) -> _Pairs:
    if not isinstance(table, dict):
        raise InvalidOptionError("`define` must be a table, such as { TILE = 32 }", "define")
    return tuple((name, _definition(name, value)) for name, value in table.items())


def _definition(name: str, value: object) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*(?:\([\w, .]*\))?", name, re.ASCII):
        raise InvalidOptionError(f"`{name}` cannot be the name of a macro", name)
    text = str(int(value) if isinstance(value, bool) else value)
    if not isinstance(value, str | int | float) or re.search(r"[\0\n\r]|\\\s*$", text):
        raise InvalidOptionError(f"`{name}` must be a number, a boolean or one line of text", name)
    return text
