"""Translates nvcc's or clang's arguments into our settings.

A command is a project's text. Every value is parsed as if it stood in `[cuda]` or `[hip]`,
and what has no setting goes nowhere but into the list of what was left out.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ptxbuild.core.base.paths import is_really_within, relative_path
from ptxbuild.core.config import spellings, toolkit
from ptxbuild.core.config.clang_settings import CLANG_TABLES
from ptxbuild.core.config.command_words import split_command, split_list, with_options_files
from ptxbuild.core.config.cuda_settings import (
    CUDA_KEYS,
    NUMBERS,
    PATH_KEYS,
    STANDARDS,
    TOOLKIT,
    CudaSettings,
)
from ptxbuild.core.config.options import InvalidOptionError
from ptxbuild.core.config.ptxas_settings import read_ptxas_options

_COMPILER = re.compile(r"(?:.*[/-])?(?:(?P<nvcc>nvcc(?:_wrapper)?)|clang(?:\+\+)?)(?:-[\d.]+)?")
_ENDS_OF_COMMAND = frozenset({"&&", "||", ";", "|", ">", "2>&1"})
_ARCH = re.compile(r"(?:sm|compute|lto)_(?=\d)")
_TOOLKIT_HEADERS = ("cuda_runtime.h", "driver_types.h", "vector_types.h")
_DRAFT_STANDARDS = {"0x": "11", "1y": "14", "1z": "17", "2a": "20"}
_NEWER_STANDARDS = ("23", "2b", "26", "2c")

_NO_SETTING = "there is no setting for it"
_FOR_THE_HOST = "it is for the host compiler"
_OF_A_TOOLKIT = "it holds another toolkit's headers; CUDA_HOME chooses the toolkit"


_JOINED = re.compile(r"(?s)(-[IDU]|-iquote|-isystem|-idirafter)(.+)")
_NOT_WORTH_TELLING = {"-c", "--compile", "-MD", "-MMD", "-MP", "--", "-Xarch_device"}
_NOT_WORTH_TELLING |= {"-forward-unknown-to-host-compiler"}
_TRUTHS = {"true": True, "on": True, "per-thread": True}
_TRUTHS |= {"false": False, "legacy": False, "null": False}


class LeftOut(NamedTuple):
    text: str
    reason: str


class Command(NamedTuple):
    """What a compiler's arguments say in our terms."""

    archs: tuple[str, ...]  # Unchecked. nvcc's `native`, `all` and `all-major` stay as they are.
    cuda: CudaSettings
    left_out: tuple[LeftOut, ...]
    opt_level: int | None = None  # Only for HIP: nvcc's is that of the host's code.


class _Option(NamedTuple):
    meaning: str | None  # None unless it takes a value.
    value: str
    text: str


def read_command(
    words: list[str],
    locate: Callable[[str], str],
    root: str,
    read_file: Callable[[str], str],
    table: str = "cuda",
) -> Command:
    """Reads a command for the project at `root`. Raises CommandError.

    `locate` makes one of its paths absolute, and `read_file` gives one of its files of options.
    `table` is that of its language in the settings.
    """
    start, compiler = _find_compiler(words)
    end = next((i for i in range(start, len(words)) if words[i] in _ENDS_OF_COMMAND), len(words))
    arguments = with_options_files(words[start + 1 : end], read_file)
    names_gpu_as_clang = (
        spellings.CLANG_VALUES.get(each.partition("=")[0]) == "arch" for each in arguments
    )
    is_nvcc = bool(compiler["nvcc"]) if compiler else not any(names_gpu_as_clang)

    reader = _Reader(locate, root, is_nvcc and table not in CLANG_TABLES, read_file, table)
    reader.leave_out(" ".join(words[: start + 1]), "only the environment chooses the compiler")
    reader.read(arguments)
    reader.leave_out(" ".join(words[end:]), "it is for the shell")
    return reader.result()


def _find_compiler(words: list[str]) -> tuple[int, re.Match[str] | None]:
    """Where nvcc or clang stands, after any launcher such as ccache. Else it is the first word."""
    for index, (before, word) in enumerate(pairwise(["", *words])):
        is_option = word.startswith("-") or before.startswith("-")
        if not is_option and (found := _COMPILER.fullmatch(word)):
            return index, found
    return 0, None


def _options(words: Iterable[str], meanings: dict[str, str]) -> Iterator[_Option]:
    remaining = iter(words)
    for word in remaining:
        name, has_value, value = word.partition("=")
        if name in meanings:
            value = value if has_value else next(remaining, "")
            yield _Option(meanings[name], value, word if has_value else f"{word} {value}")
        elif word.startswith("-Wp,"):  # Options for the preprocessor, as distributions give them.
            yield from _options(word.split(",")[1:], meanings)
        elif word.startswith("-Xarch_sm_"):  # Settings hold for all architectures.
            yield _Option("unknown", "", f"{word} {next(remaining, '')}")
        elif joined := _JOINED.fullmatch(word):
            yield _Option(meanings[joined[1]], joined[2], word)
        else:
            yield _Option(None, "", word)


class _Reader:
    """Gathers the settings of one command, option by option."""

    def __init__(
        self,
        locate: Callable[[str], str],
        root: str,
        is_nvcc: bool,
        read_file: Callable[[str], str],
        table: str,
    ) -> None:
        self._table = table
        self._keys = CLANG_TABLES[table].keys if table in CLANG_TABLES else CUDA_KEYS
        self._opt_level: int | None = None
        self._locate = locate
        self._root = root
        self._is_nvcc = is_nvcc
        self._read_file = read_file
        self._archs: list[str] = []
        self._paths: dict[str, list[str]] = {key: [] for key in ("quote-include", *PATH_KEYS)}
        self._ptxas_words: list[str] = []
        self._settings: list[CudaSettings] = []  # One for each option.
        self._left_out: list[LeftOut] = []

    def read(self, arguments: list[str]) -> None:
        options = list(
            _options(arguments, spellings.NVCC_VALUES if self._is_nvcc else spellings.CLANG_VALUES)
        )
        if self._is_nvcc:
            self._read_host_options(options)  # nvcc puts them before its own.
        else:  # clang allows both without being asked.
            self._set("relaxed-constexpr", True, "")
            self._set("extended-lambda", True, "")
        for option in options:
            self._take(option)
        for text, is_allowed in read_ptxas_options(self._ptxas_words):
            if is_allowed:
                self._set("ptxas-options", text, text)
            else:
                self.leave_out(f"-Xptxas {text}", _NO_SETTING)

    def leave_out(self, text: str, reason: str) -> None:
        self._left_out += [LeftOut(text, reason)] if text else []

    def result(self) -> Command:
        folders = self._folders("quote-include") + self._folders("include")
        system = self._folders("system-include")
        headers = (self._header(name, folders + system) for name in self._paths["pre-include"])
        lists = (list(map(self._from_root, paths)) for paths in (folders, system, headers))
        paths = CudaSettings.parse(dict(zip(PATH_KEYS, lists, strict=True)))
        cuda = paths.over(_combined(tuple(self._settings)))
        return Command(
            tuple(dict.fromkeys(self._archs)), cuda, tuple(self._left_out), self._opt_level
        )

    def _read_host_options(self, options: list[_Option]) -> None:
        items = (item for each in options if each.meaning == "host" for item in _items(each))
        words = (word for item in items for word in split_command(item))
        for option in _options(with_options_files(words, self._read_file), spellings.HOST_VALUES):
            if option.meaning:
                self._take_item(option.meaning, option.value, option.text)
            else:
                self.leave_out(f"-Xcompiler {option.text}", _FOR_THE_HOST)

    def _take(self, option: _Option) -> None:
        meaning, value, text = option
        match meaning:
            case None:
                self._take_switch(text)
            case "host" | "nothing":
                pass
            case "unknown":
                self.leave_out(text, _NO_SETTING)
            case "arch":
                self._archs += (_ARCH.sub("sm_", name) for name in value.split(","))
            case "no-arch":
                self._archs = [each for each in self._archs if value not in (each, "all")]
            case "gencode":  # Its `arch` decides the PTX. Its `code` is made from that.
                self._archs += re.findall(r"\barch=\W*(\w+)", _ARCH.sub("sm_", value))
            case "ptxas":
                self._ptxas_words += (word for item in _items(option) for word in item.split())
            case "front-end":
                self._take_front_end_options(option)
            case "std":
                self._set("std", _standard(value, self._table), text)
            case "suppress-warnings":
                self._set(meaning, tuple(_items(option)), text)
            case _ if meaning in spellings.PREPROCESSOR:
                for item in _items(option) if self._is_nvcc else [value]:
                    self._take_item(meaning, item, text)
            case _ if meaning in NUMBERS:
                self._set(meaning, int(value) if re.fullmatch("[0-9]{1,9}", value) else value, text)
            case _:
                self._set(meaning, _TRUTHS.get(value, value), text)

    def _take_switch(self, word: str) -> None:
        if key := (spellings.NVCC_SWITCHES if self._is_nvcc else spellings.CLANG_SWITCHES).get(
            word
        ):
            self._set(key.lstrip("!"), not key.startswith("!"), word)
        elif self._table in CLANG_TABLES and re.fullmatch("-O[0-3]", word):
            self._opt_level = int(word[2])
        elif word.startswith("-") and word not in _NOT_WORTH_TELLING:
            self.leave_out(word, _NO_SETTING)

    def _take_item(self, meaning: str, item: str, text: str) -> None:
        """Takes one macro, folder or header."""
        if meaning in ("define", "undefine"):
            self._set(meaning, item, text)
        elif (path := item.strip('"')) and "\0" not in path:
            self._paths[meaning].append(path)
        else:
            self.leave_out(text, "it names no path")

    def _take_front_end_options(self, option: _Option) -> None:
        for each in option.value.strip('"').replace(",-", " -").split():
            name, _, warnings = each.partition("=")
            if name == "--diag_suppress":
                self._set("suppress-warnings", tuple(warnings.split(",")), f"-Xcudafe {each}")
            else:
                self.leave_out(f"-Xcudafe {each}", _NO_SETTING)

    def _set(self, key: str, value: object, text: str) -> None:
        if key not in self._keys:
            self.leave_out(text, _NO_SETTING)
            return
        try:
            self._settings.append(_setting(self._table, key, value))
        except InvalidOptionError as error:
            self.leave_out(text, str(error))

    def _folders(self, key: str) -> list[str]:
        folders = []
        for folder in map(self._absolute, self._paths[key]):
            if not _is_of_a_toolkit(folder):
                folders.append(folder)
            elif portable := _in_our_toolkit(folder):
                folders.append(portable)
            else:
                self.leave_out(folder, _OF_A_TOOLKIT)
        return folders

    def _header(self, name: str, folders: list[str]) -> str:
        """Where `-include` finds it. One that is in none of the folders is left to the compiler."""
        places = [self._absolute(name), *(_tidy(os.path.join(each, name)) for each in folders)]
        otherwise = self._absolute(name) if name.startswith(("/", ".")) else f"<{name}>"
        return next(filter(os.path.isfile, places), otherwise)

    def _absolute(self, path: str) -> str:
        return _tidy(self._locate(path))

    def _from_root(self, path: str) -> str:
        """A path as settings give it, which is the same in every checkout."""
        inside = os.path.join(self._root, "")
        return "." if inside in (path, f"{path}/") else re.sub(f"^{re.escape(inside)}/*", "", path)


@lru_cache(maxsize=4096, typed=True)  # The commands of a project are much alike.
def _setting(table: str, key: str, value: object) -> CudaSettings:
    if key == "define":
        name, has_body, body = str(value).partition("=")
        value = {name: body if has_body else 1}
    parse = CLANG_TABLES[table].parse if table in CLANG_TABLES else CudaSettings.parse
    return parse({key: list(value) if isinstance(value, tuple) else value})


@lru_cache(maxsize=4096)
def _combined(parts: tuple[CudaSettings, ...]) -> CudaSettings:
    """Later parts win. One by one, a long command would take quadratic time."""
    if half := len(parts) // 2:
        return _combined(parts[half:]).over(_combined(parts[:half]))
    return parts[0] if parts else CudaSettings()


def _items(option: _Option) -> list[str]:
    """The items of a list. nvcc drops the quotes around all options for another tool."""
    items = split_list(option.value)
    if option.meaning not in ("host", "ptxas"):
        return items
    return [re.sub(r'^"(.*)"$', r"\1", item) for item in items]


def _tidy(path: str) -> str:
    """The path without `..`, unless it exists as it is: then a `..` may follow a link."""
    return path if os.path.exists(path) else os.path.normpath(path)


def _standard(name: str, table: str) -> str:
    """The standard of the table's that comes nearest."""
    year = name.rpartition("++")[2]
    if year in _NEWER_STANDARDS:
        return (CLANG_TABLES[table].standards if table in CLANG_TABLES else STANDARDS)[-1]
    return f"c++{_DRAFT_STANDARDS.get(year, year)}"


def _in_our_toolkit(folder: str) -> str | None:
    """The folder as settings name it, if it lies in the toolkit that compiles."""
    if (nvcc := toolkit.nvcc_path()) is None:
        return None
    top = os.path.dirname(os.path.dirname(os.path.realpath(nvcc)))
    if not is_really_within(folder, top):
        return None
    return TOOLKIT + relative_path(os.path.realpath(folder), top)


def _is_of_a_toolkit(folder: str) -> bool:
    top = folder.rstrip("/").removesuffix("/cccl")
    return all(os.path.exists(os.path.join(top, name)) for name in _TOOLKIT_HEADERS)
