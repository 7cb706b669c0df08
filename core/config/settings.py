"""Finds and reads `ptxbuild.toml`, or `[tool.ptxbuild]` in `pyproject.toml`."""

import os
import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from ptxbuild.core.base import source
from ptxbuild.core.base.paths import is_really_within, upwards_from
from ptxbuild.core.base.suggestions import did_you_mean
from ptxbuild.core.config.budget import Budget
from ptxbuild.core.config.cuda_settings import CudaSettings
from ptxbuild.core.config.globs import Globs
from ptxbuild.core.config.options import (
    OPTION_PARSERS,
    InvalidOptionError,
    Options,
    parse_strings,
    require_known_keys,
)
from ptxbuild.core.config.project import DEFAULT_OUT_DIR, Project, Section

SETTINGS_FILES = ("ptxbuild.toml", "pyproject.toml")

_SECTION_KEYS = [*OPTION_PARSERS, "link", "rules", "cuda", "budget"]
PROJECT_KEYS = ["sources", "exclude", "out-dir", *_SECTION_KEYS, "override"]
OVERRIDE_KEYS = ["files", *_SECTION_KEYS]
RULE_LEVELS = ("error", "warning", "hint", "off")


class SettingsError(Exception):
    """A settings file that cannot be used, and the line at fault."""

    def __init__(self, path: str, line: int, message: str) -> None:
        super().__init__(f"{path}:{line}: {message}")
        self.path = path
        self.line = line  # From 1.
        self.message = message


class Projects:
    """Gives each folder its project, reading each settings file once.

    A project's root is the folder of the nearest settings. Without any, it is the innermost of the
    folders that work was started in: a command's current folder, or an editor's open ones.
    """

    def __init__(self, *start_folders: str) -> None:
        self._unconfigured = [Project(each) for each in start_folders or [os.getcwd()]]
        self._read_project = cache(_read_project)
        self._by_folder: dict[str, Project] = {}

    def of_folder(self, folder: str) -> Project:
        if (project := self._by_folder.get(folder)) is None:
            configured = filter(None, map(self._read_project, upwards_from(folder)))
            project = self._by_folder[folder] = next(configured, None) or self.bare(folder)
        return project

    def of_file(self, path: str) -> Project:
        return self.of_folder(path.rpartition(os.sep)[0] or os.sep)

    def bare(self, folder: str) -> Project:
        """The project that the folder would have without settings."""
        inside = os.path.join(folder, "")
        around = (p for p in self._unconfigured if inside.startswith(os.path.join(p.root, "")))
        return max(around, key=lambda project: len(project.root), default=self._unconfigured[0])


def settings_places(folder: str) -> Iterator[str]:
    """Where the settings for a folder's files are sought, whether or not any are there."""
    return (os.path.join(each, name) for each in upwards_from(folder) for name in SETTINGS_FILES)


def _read_project(folder: str) -> Project | None:
    for name in SETTINGS_FILES:
        path = os.path.join(folder, name)
        try:
            text = source.decode(source.read_bytes(path))
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            raise SettingsError(path, 1, f"cannot be read: {error.strerror}") from None
        # Another tool's pyproject.toml is not ours to reject, or to spend time on.
        if name == "pyproject.toml" and "ptxbuild" not in text:
            continue
        table = _parse_toml(path, text)
        try:
            if name == "pyproject.toml":
                table = _table("tool", table.get("tool", {})).get("ptxbuild")
            if table is not None:
                return _project(path, _table("ptxbuild", table))
        except InvalidOptionError as error:
            raise SettingsError(path, _line_of(error.culprit, text), str(error)) from None
    return None


def _parse_toml(path: str, text: str) -> Any:
    import tomli  # A project without settings never pays for this import.

    if "\0" in text:
        raise SettingsError(path, 1, "has NUL bytes, as UTF-16 does; save it as UTF-8")
    try:
        return tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        raise SettingsError(path, error.lineno, f"is not valid TOML: {error.msg}") from None
    except (RecursionError, ValueError) as error:
        raise SettingsError(path, 1, f"is not valid TOML: {error}") from None


def _line_of(word: str, text: str) -> int:
    ours = max(text.find("[tool.ptxbuild"), 0)
    match = re.compile(rf"(?m)^[^#\n]*?(?<![\w-]){re.escape(word)}(?![\w-])").search(text, ours)
    return text.count("\n", 0, match.end() if match else ours) + 1


def _project(path: str, table: Mapping[str, Any]) -> Project:
    root = os.path.dirname(path)
    require_known_keys(table, PROJECT_KEYS)
    overrides = table.get("override", [])
    if not isinstance(overrides, list):
        raise InvalidOptionError("write each override as `[[override]]`", "override")
    return Project(
        root,
        settings_path=path,
        sources=_globs("sources", table),
        exclude=_globs("exclude", table),
        out_dir=_out_dir(root, table["out-dir"]) if "out-dir" in table else DEFAULT_OUT_DIR,
        sections=(_section(root, table), *(_override(root, entry) for entry in overrides)),
    )


def _override(root: str, entry: object) -> Section:
    table = _table("override", entry)
    require_known_keys(table, OVERRIDE_KEYS)
    if not table.get("files"):
        raise InvalidOptionError("an override needs `files`", "override")
    return _section(root, table)


def _section(root: str, table: Mapping[str, Any]) -> Section:
    options = Options.parse({key: table[key] for key in OPTION_PARSERS if key in table})
    link = tuple(_library(root, name) for name in parse_strings("link", table.get("link", [])))
    return Section(
        _globs("files", table),
        options,
        link if "link" in table else None,
        _rules(table["rules"]) if "rules" in table else (),
        CudaSettings.parse(_table("cuda", table.get("cuda", {}))),
        Budget.parse(_table("budget", table.get("budget", {}))),
    )


def _library(root: str, name: str) -> str:
    path = os.path.normpath(os.path.join(root, name))
    if not name.endswith((".ll", ".bc")):
        raise InvalidOptionError(f"the library `{name}` must be a .ll or .bc file", name)
    if not os.path.isfile(path):
        raise InvalidOptionError(f"the library `{name}` does not exist", name)
    return path


def _rules(value: object) -> tuple[tuple[str, str], ...]:
    from ptxbuild.core.rules.catalog import ALL_RULES, rule_names  # Most settings name no rule.

    rules = _table("rules", value)
    for name, level in rules.items():
        if name != ALL_RULES and name not in rule_names():
            advice = did_you_mean(name, rule_names())
            raise InvalidOptionError(f"unknown rule `{name}`{advice}", name)
        if level not in RULE_LEVELS:
            raise InvalidOptionError(f"`{name}` must be one of {', '.join(RULE_LEVELS)}", name)
    return tuple(rules.items())


def _out_dir(root: str, value: object) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise InvalidOptionError("`out-dir` must be a string", "out-dir")
    if not is_really_within(os.path.join(root, value), root):
        message = "`out-dir` must lie inside the project; use --out-dir for a folder elsewhere"
        raise InvalidOptionError(message, "out-dir")
    return value


def _globs(key: str, table: Mapping[str, Any]) -> Globs:
    patterns = parse_strings(key, table.get(key, []))
    for pattern in filter(os.path.isabs, patterns):
        raise InvalidOptionError(f"`{pattern}` must be a path from the project root", pattern)
    return Globs(patterns)


def _table(key: str, value: object) -> Mapping[str, Any]:
    if not isinstance(value, dict):
        raise InvalidOptionError(f"`{key}` must be a table", key)
    return value
