"""What `[cuda]` may say. Only the flags written here ever reach nvcc's command line."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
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
    "device-debug": ("", "--device-debug"),
    "optimize-debug": ("", "--dopt=on"),
    "extra-vectorization": ("", "--extra-device-vectorization"),
    "keep-device-functions": ("", "--keep-device-functions"),
    "extensible-whole-program": ("", "--extensible-whole-program"),
    "per-thread-stream": ("", "--default-stream=per-thread"),
    "static-template-stubs": (
        "--static-global-template-stub=false",
        "--static-global-template-stub=true",
    ),
    "no-warnings": ("", "--disable-warnings"),
    "no-deprecation-warnings": ("", "--Wno-deprecated-declarations"),
}
# Each key's flag, and its least and greatest value.
NUMBERS = {
    "max-registers": ("--maxrregcount", 1, 255),
    "template-depth": ("--ftemplate-depth", 1, 100_000),
    "jump-table-density": ("--jump-table-density", 0, 101),
}
PATH_KEYS = ("include", "system-include", "pre-include")
_FLAG_KEYS = ("std", *SWITCHES, *NUMBERS)
CUDA_KEYS = [*PATH_KEYS, "define", "undefine", *_FLAG_KEYS, "suppress-warnings", "ptxas-options"]
TOOLKIT = "<cuda>/"  # At the start of a path, it stands for the toolkit in use.

_SEARCHED_HEADER = r"<(\w[\w./+-]*)>"

_Pairs = tuple[tuple[str, str], ...]
_Macros = tuple[tuple[str, str | None], ...]


class CudaSettings(NamedTuple):
    """How nvcc compiles a source. Paths lead from the project root, unless they are absolute."""

    include: tuple[str, ...] = ()
    define: _Macros = ()  # None undefines.
    chosen_flags: _Pairs = ()  # By the key that chose each, and for a list, the item too.
    system_include: tuple[str, ...] = ()
    pre_include: tuple[str, ...] = ()  # One such as `<cstdint>` is searched for.

    @classmethod
    def parse(cls, table: Mapping[str, object]) -> "CudaSettings":
        require_known_keys(table, CUDA_KEYS)
        flags = [(key, _flag(key, table[key])) for key in _FLAG_KEYS if key in table]
        flags += _suppression_flags(table.get("suppress-warnings", []))
        flags += _ptxas_flags(table["ptxas-options"]) if "ptxas-options" in table else ()
        include, system, pre, undefine = (
            parse_strings(key, table.get(key, [])) for key in (*PATH_KEYS, "undefine")
        )
        macros = (*((_macro(name), None) for name in undefine), *_defines(table.get("define", {})))
        return cls(include, _last_of_each(macros), tuple(dict(flags).items()), system, pre)

    @property
    def flags(self) -> list[str]:
        chosen = dict(self.chosen_flags)
        if chosen.get("device-debug"):  # It has lines too, and nvcc warns of both together.
            chosen.pop("line-info", None)
        return list(filter(None, chosen.values()))

    @property
    def folders(self) -> tuple[str, ...]:
        """Those outside the toolkit that are searched for headers, in that order."""
        return tuple(f for f in self.include + self.system_include if not f.startswith(TOOLKIT))

    @property
    def pre_included_files(self) -> list[str]:
        return [each for each in self.pre_include if not re.fullmatch(_SEARCHED_HEADER, each)]

    @property
    def defines_header(self) -> str:
        return "".join(
            f"#undef {name}\n" if value is None else f"#define {name} {value}\n"
            for name, value in self.define
        )

    def preprocessor_arguments(self, absolute: Callable[[str], str]) -> list[str]:
        """The host compiler's arguments. They reach it in a file, so a path may hold anything."""
        arguments = [f"-I{absolute(folder)}" for folder in self.include]
        arguments += (f"-isystem{absolute(folder)}" for folder in self.system_include)
        # nvcc puts its own header after these arguments, but before a user's `-include`.
        for header in ("<cuda_runtime.h>", *self.pre_include) if self.pre_include else ():
            searched = re.fullmatch(_SEARCHED_HEADER, header)
            arguments += ["-include", searched[1] if searched else absolute(header)]
        return arguments

    def values(self) -> Iterator[tuple[str, str]]:
        """Each single thing that is set, as its key and a text for people."""
        paths = (self.include, self.system_include, self.pre_include)
        for key, listed in zip(PATH_KEYS, paths, strict=True):
            yield from ((key, path) for path in listed)
        for name, value in self.define:
            yield ("undefine", name) if value is None else ("define", f"{name}={value}")
        for key, flag in self.chosen_flags:
            yield key.partition(" ")[0], flag or "false"

    def over(self, weaker: "CudaSettings") -> "CudaSettings":
        """Both together. Our folders are searched first, and our value for a name or key wins."""
        return CudaSettings(
            tuple(dict.fromkeys(self.include + weaker.include)),
            _last_of_each(weaker.define + self.define),
            tuple(dict(weaker.chosen_flags + self.chosen_flags).items()),
            tuple(dict.fromkeys(self.system_include + weaker.system_include)),
            tuple(dict.fromkeys(weaker.pre_include + self.pre_include)),
        )


def _flag(key: str, value: object) -> str:
    if key == "std":
        standard = f"c++{value}" if isinstance(value, int) else value
        if standard not in STANDARDS:
            raise InvalidOptionError(f"`std` must be one of {', '.join(STANDARDS)}", key)
        return f"--std={standard}"
    if key in NUMBERS:
        flag, least, most = NUMBERS[key]
        if type(value) is not int or not least <= value <= most:
            raise InvalidOptionError(f"`{key}` must be a number from {least} to {most:,}", key)
        return f"{flag}={value}"
    if not isinstance(value, bool):
        raise InvalidOptionError(f"`{key}` must be true or false", key)
    return SWITCHES[key][value]


def _suppression_flags(value: object) -> Iterator[tuple[str, str]]:
    for warning in value if isinstance(value, list) else [value]:
        if type(warning) not in (int, str) or not re.fullmatch(r"[0-9a-z_]{1,80}", str(warning)):
            message = "`suppress-warnings` must list nvcc's numbers or names of warnings"
            raise InvalidOptionError(message, "suppress-warnings")
        yield f"suppress-warnings {warning}", f"-Xcudafe=--diag_suppress={warning}"


def _ptxas_flags(value: object) -> Iterator[tuple[str, str]]:
    from ptxbuild.core.config.ptxas_settings import PTXAS_OPTIONS, read_ptxas_options  # Seldom.

    words = (word for item in parse_strings("ptxas-options", value) for word in item.split())
    for text, is_allowed in read_ptxas_options(words):
        if not is_allowed:
            message = f"`{text}` cannot be given to ptxas; the options are "
            raise InvalidOptionError(message + ", ".join(PTXAS_OPTIONS), "ptxas-options")
        yield f"ptxas-options {text.partition('=')[0]}", f"--ptxas-options={text}"


def _last_of_each(macros: Iterable[tuple[str, str | None]]) -> _Macros:
    return tuple({macro[0].partition("(")[0]: macro for macro in macros}.values())


def _defines(table: object) -> _Pairs:
    if not isinstance(table, dict):
        raise InvalidOptionError("`define` must be a table, such as { TILE = 32 }", "define")
    parameters = r"(?:\([\w, .]*\))?"
    return tuple((_macro(name, parameters), _body(name, value)) for name, value in table.items())


def _macro(name: str, parameters: str = "") -> str:
    if not re.fullmatch(rf"[A-Za-z_]\w*{parameters}", name, re.ASCII):
        raise InvalidOptionError(f"`{name}` cannot be the name of a macro", name)
    return name


def _body(name: str, value: object) -> str:
    text = str(int(value) if isinstance(value, bool) else value)
    if not isinstance(value, str | int | float) or re.search(r"[\0\n\r]|\\\s*$", text):
        raise InvalidOptionError(f"`{name}` must be a number, a boolean or one line of text", name)
    return text
