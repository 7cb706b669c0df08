"""What the command line asks for, checked."""

import os
from argparse import Namespace
from collections.abc import Callable, Collection, Mapping
from contextlib import closing
from typing import Any, NamedTuple

from ptxbuild.buildtool.exits import UsageError
from ptxbuild.buildtool.terminal import counted, shown_path, warn
from ptxbuild.core.base.keys import Keys
from ptxbuild.core.base.paths import relative_path
from ptxbuild.core.config.cuda_settings import CudaSettings
from ptxbuild.core.config.options import OPTION_PARSERS, Options
from ptxbuild.core.config.project import FileSettings, Project
from ptxbuild.core.config.settings import Projects
from ptxbuild.core.file_settings import file_settings
from ptxbuild.core.registry import LANGUAGES, Language, includers_of, language_of, source_language
from ptxbuild.core.runtime.limits import Limits
from ptxbuild.core.targets.target import vendor_of_arch

_BUILT_LANGUAGES = tuple(each for each in LANGUAGES if each.is_built)
SOURCE_SUFFIXES = tuple(s for e in _BUILT_LANGUAGES for s in e.suffixes)

_COMMANDS_THAT_ONLY_READ = ("check", "stats", "doctor", "show", "diff")


class Request(NamedTuple):
    """The sources that a command is to work on, and how."""

    paths: tuple[str, ...]  # Absolute.
    options: Options
    limits: Limits
    jobs: int | None = None
    out_dir: str | None = None
    force_exclude: bool = False
    languages: tuple[Language, ...] = _BUILT_LANGUAGES  # Those whose sources are found.
    cuda: CudaSettings = CudaSettings()  # Its folders are absolute.
    cubins: bool = False
    fatbins: bool = False
    database: str | None = None  # Absolute.
    performance_hints: bool = False
    follows_threads: bool = True

    def projects(self) -> Projects:
        """A fresh look at the projects on disk."""
        return Projects(database=self.database, parse_cache=self._through_cache)

    def settings_for(self, path: str, project: Project) -> FileSettings:
        settings = file_settings(path, project, self.options)
        cuda = self.cuda_in(project).over(settings.cuda)
        return settings._replace(
            cuda=cuda,
            performance_hints=self.performance_hints,
            follows_threads=self.follows_threads,
        )

    def cuda_in(self, project: Project) -> CudaSettings:
        """The command line's CUDA settings, with folders that lead from the project's root."""
        include = tuple(relative_path(folder, project.root) for folder in self.cuda.include)
        return self.cuda._replace(include=include)

    def _through_cache(self, name: str, make: Callable[[], Any]) -> Any:
        from ptxbuild.core.runtime.local_cache import LocalCache, default_folder  # Seldom needed.

        key = Keys.NVCC.of("compile commands", name)
        with closing(LocalCache(default_folder(), self.limits.cache_size)) as cache:
            if (value := cache.get(key)) is None:
                cache.put(key, value := make())
            return value

    def report_unused_archs(self, outcomes: Mapping[str, Collection[str]]) -> None:
        """Objects where `--arch` applied to a source in no way, and refuses if it did to none.

        `outcomes` has the architectures that each source got, and none where errors hide them.
        """
        asked = self.options.arch or ()
        missed = [path for path, got in outcomes.items() if got and set(got).isdisjoint(asked)]
        if asked and missed:
            files = counted(len(missed), "source") if len(missed) > 1 else shown_path(missed[0])
            vendor = vendor_of_arch(next(iter(outcomes[missed[0]])))
            message = f"{files} cannot be built for {', '.join(asked)}, only for {vendor} GPUs"
            if len(missed) == len(outcomes) and not self.force_exclude:  # A hook sees one commit.
                raise UsageError(message)
            warn(f"{message}, so --arch was passed over there")

    def out_folder(self, project: Project) -> str:
        return self.out_dir or project.out_folder


def read_request(arguments: Namespace) -> Request:
    given = {key: value for key, value in vars(arguments).items() if value is not None}
    names = {key: key.replace("-", "_") for key in OPTION_PARSERS}
    options = Options.parse({key: given[name] for key, name in names.items() if name in given})
    paths = [given["file"]] if "file" in given else given.get("paths", [])
    languages = LANGUAGES if given["command"] in _COMMANDS_THAT_ONLY_READ else _BUILT_LANGUAGES
    for path in paths:
        require_source(path, languages, given["command"])
    if (database := given.get("compile_commands")) is not None and not os.path.exists(database):
        raise UsageError(f"`{database}` does not exist")
    return Request(
        tuple(map(os.path.abspath, paths)),
        options,
        Limits.from_environment(),
        given.get("jobs"),
        os.path.abspath(given["out_dir"]) if "out_dir" in given else None,
        given.get("force_exclude", False),
        languages,
        _cuda_settings(given.get("include", []), given.get("define", [])),
        given.get("cubin", False),
        given.get("fatbin", False),
        database=database and os.path.abspath(database),
        performance_hints=given.get("performance", False),
    )


def require_source(path: str, languages: tuple[Language, ...], command: str) -> None:
    takes_any_name = command == "compile"
    if not os.path.exists(path):
        raise UsageError(f"`{path}` does not exist")
    if os.path.isdir(path) or (language := language_of(path)) in languages:
        return
    if language:
        raise UsageError(f"`{path}` is {language.name} already; `check` and `stats` read it")
    if source_language(path.lower()) is not source_language(path):
        raise UsageError(f"`{path}` needs its suffix in lower case, which tells its language")
    if takes_any_name and includers_of(path):
        raise UsageError(f"`{path}` is a header; compile a source that includes it")
    if not (takes_any_name or includers_of(path) or source_language(path).takes_compile_commands):
        suffixes = (s for each in languages for s in each.suffixes)
        raise UsageError(f"`{path}` is not a folder, a header or a {' or '.join(suffixes)} file")


def _cuda_settings(folders: list[str], definitions: list[str]) -> CudaSettings:
    parts = (each.partition("=") for each in definitions)
    define = {name: value if has_value else 1 for name, has_value, value in parts}
    return CudaSettings.parse({"include": list(map(os.path.abspath, folders)), "define": define})
