"""What the command line asks for, checked."""

import os
from argparse import Namespace
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from ptxbuild.buildtool.exits import UsageError
from ptxbuild.buildtool.terminal import counted, warn
from ptxbuild.core.config.cuda_settings import CudaSettings
from ptxbuild.core.config.options import OPTION_PARSERS, Options
from ptxbuild.core.config.project import FileSettings, Project
from ptxbuild.core.registry import LANGUAGES, Language, includers_of, language_of, source_language
from ptxbuild.core.runtime.limits import Limits
from ptxbuild.core.targets.target import vendor_of_arch

_BUILT_LANGUAGES = tuple(each for each in LANGUAGES if each.is_built)
SOURCE_SUFFIXES = tuple(s for e in _BUILT_LANGUAGES for s in (e.suffix, *e.named_suffixes))

_COMMANDS_THAT_ONLY_READ = ("check", "stats")


class Request(NamedTuple):
    paths: tuple[str, ...]  # Absolute.
    options: Options
    limits: Limits
    jobs: int | None = None
    out_dir: str | None = None
    force_exclude: bool = False
    languages: tuple[Language, ...] = _BUILT_LANGUAGES  # Those whose sources are found.
    cuda: CudaSettings = CudaSettings()  # Its folders are absolute.
    cubins: bool = False

    def settings_for(self, path: str, project: Project) -> FileSettings:
        settings = project.settings_for(path, self.options)
        include = tuple(os.path.relpath(folder, project.root) for folder in self.cuda.include)
        return settings._replace(cuda=self.cuda._replace(include=include).over(settings.cuda))

    def question_archs(self, paths: Collection[str]) -> None:
        """Objects where `--arch` has only GPUs that some of the sources cannot be built for."""
        if not (archs := self.options.arch):
            return
        vendors = set(map(vendor_of_arch, archs))
        languages = Counter(each for each in map(source_language, paths) if each.is_built)
        for language, count in languages.items():
            if vendors.isdisjoint(language.vendors):
                reason = f"{language.name} is for {' and '.join(language.vendors)} GPUs"
                if count == len(paths) and not self.force_exclude:  # A hook sees only one commit.
                    raise UsageError(f"{reason}, so it cannot be built for {archs[0]}")
                warn(f"{reason}, so --arch {archs[0]} does not apply to {counted(count, 'source')}")

    def out_folder(self, project: Project) -> str:
        return self.out_dir or project.out_folder


def read_request(arguments: Namespace) -> Request:
    given = {key: value for key, value in vars(arguments).items() if value is not None}
    names = {key: key.replace("-", "_") for key in OPTION_PARSERS}
    options = Options.parse({key: given[name] for key, name in names.items() if name in given})
    paths = [given["file"]] if "file" in given else given.get("paths", [])
    languages = LANGUAGES if given["command"] in _COMMANDS_THAT_ONLY_READ else _BUILT_LANGUAGES
    for path in paths:
        _require_source(path, languages, takes_any_name="file" in given)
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
    )


def _require_source(path: str, languages: tuple[Language, ...], takes_any_name: bool) -> None:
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
    if not takes_any_name and not includers_of(path):
        suffixes = (s for each in languages for s in (each.suffix, *each.named_suffixes))
        raise UsageError(f"`{path}` is not a folder, a header or a {' or '.join(suffixes)} file")


def _cuda_settings(folders: list[str], definitions: list[str]) -> CudaSettings:
    parts = (each.partition("=") for each in definitions)
    define = {name: value if has_value else 1 for name, has_value, value in parts}
    return CudaSettings.parse({"include": list(map(os.path.abspath, folders)), "define": define})
