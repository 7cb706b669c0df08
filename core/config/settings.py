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
from ptxbuild.core.config.clang_settings import CLANG_TABLES
from ptxbuild.core.config.cuda_settings import CudaSettings
from ptxbuild.core.config.database import (
    BUILD_FOLDER,
    DATABASE_NAME,
    Database,
    ParseCache,
    database_places,
    find_database,
    named_database,
)
from ptxbuild.core.config.errors import SettingsError
from ptxbuild.core.config.globs import Globs
from ptxbuild.core.config.launch_settings import LAUNCH_KEYS, parse_launch
from ptxbuild.core.config.options import (
    OPTION_PARSERS,
    InvalidOptionError,
    Options,
    parse_strings,
    require_known_keys,
)
from ptxbuild.core.config.project import DEFAULT_OUT_DIR, Project, Section

SETTINGS_FILES = ("ptxbuild.toml", "pyproject.toml")

_COMPILER_TABLES = {"cuda": CudaSettings.parse} | {n: t.parse for n, t in CLANG_TABLES.items()}
_SECTION_KEYS = [*OPTION_PARSERS, *LAUNCH_KEYS, "link", "rules", *_COMPILER_TABLES, "budget"]
PROJECT_KEYS = ["sources", "exclude", "out-dir", "compile-commands", *_SECTION_KEYS, "override"]
OVERRIDE_KEYS = ["files", *_SECTION_KEYS]
RULE_LEVELS = ("error", "warning", "hint", "off")


class Projects:
    """Gives each folder its project, reading each settings file and database once.

    A project's root is the folder of the nearest settings. Without any, it is the nearest that has
    compile commands for a GPU. Without those, it is the innermost of the folders that work was
    started in: a command's current folder, or an editor's open ones.

    `database` takes the place of every project's own. `parse_cache` keeps a large one's entries.
    """

    def __init__(
        self,
        *start_folders: str,
        database: str | None = None,
        parse_cache: ParseCache | None = None,
    ) -> None:
        self._start_folders = start_folders or (os.getcwd(),)
        self._named_database = database
        self._parse_cache = parse_cache
        self._configured_at = cache(self._read_configured)
        self._unconfigured_at = cache(lambda root: self._with_database(Project(root)))
        self._by_folder: dict[str, Project] = {}

    def of_folder(self, folder: str) -> Project:
        if (project := self._by_folder.get(folder)) is None:
            configured = filter(None, map(self._configured_at, upwards_from(folder)))
            project = next(configured, None) or self._by_database(folder) or self.bare(folder)
            self._by_folder[folder] = project
        return project

    def of_file(self, path: str) -> Project:
        return self.of_folder(path.rpartition(os.sep)[0] or os.sep)

    def bare(self, folder: str) -> Project:
        """The project of the start folder that holds the folder, as if it had no settings."""
        inside = os.path.join(folder, "")
        around = (each for each in self._start_folders if inside.startswith(os.path.join(each, "")))
        return self._unconfigured_at(max(around, key=len, default=self._start_folders[0]))

    def _by_database(self, folder: str) -> Project | None:
        """The nearest project with compile commands, within the repository of the start folder."""
        start = self.bare(folder)
        around_start = set(upwards_from(start.root))
        for root in upwards_from(folder):
            if any(map(os.path.exists, database_places(root))) and not is_build_folder(root):
                project = self._unconfigured_at(root)
                if project.database and project.database.tables:
                    return project
            if root in around_start and os.path.exists(os.path.join(root, ".git")):
                break
        return None

    def _read_configured(self, folder: str) -> Project | None:
        project = _read_project(folder)
        return project and self._with_database(project)

    def _with_database(self, project: Project) -> Project:
        setting = self._named_database or project.compile_commands
        if isinstance(setting, str):
            named = Database(named_database(setting), project.root, self._parse_cache)
            return project._replace(database=named)
        found = find_database(project.root, self._parse_cache) if setting else None
        return project._replace(database=found)


def is_build_folder(folder: str) -> bool:
    """Whether a build system writes there, apart from the sources."""

    def has(*names: str) -> bool:
        return any(os.path.exists(os.path.join(folder, name)) for name in names)

    is_marked = has("CMakeCache.txt", "meson-private")
    is_usual = os.path.basename(folder) == BUILD_FOLDER and has(DATABASE_NAME)
    return (is_marked or is_usual) and not has("CMakeLists.txt")


def settings_places(folder: str) -> Iterator[str]:
    """Where a folder's settings and database are sought, whether or not any are there."""
    for each in upwards_from(folder):
        yield from (os.path.join(each, name) for name in SETTINGS_FILES)
        yield from database_places(each)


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
        compile_commands=_compile_commands(root, table.get("compile-commands", True)),
    )


def _compile_commands(root: str, value: object) -> str | bool:
    if isinstance(value, bool):
        return value
    if not isinstance(value, str) or not value or "\0" in value:
        raise InvalidOptionError("`compile-commands` must be a path, or false", "compile-commands")
    return os.path.normpath(os.path.join(root, value))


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
        tuple(
            (n, parse(_table(n, table[n]))) for n, parse in _COMPILER_TABLES.items() if n in table
        ),
        Budget.parse(_table("budget", table.get("budget", {}))),
        parse_launch(table),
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
