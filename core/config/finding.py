"""Finds a project's files on disk."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache

from ptxbuild.core.base.paths import program_folders, upwards_from
from ptxbuild.core.config.database import DATABASE_NAME
from ptxbuild.core.config.errors import SettingsError
from ptxbuild.core.config.project import RECORD_NAME, Project
from ptxbuild.core.config.settings import SETTINGS_FILES, Projects, is_build_folder
from ptxbuild.core.targets import nvptx

STEERING_FILES = (*SETTINGS_FILES, DATABASE_NAME, ".gitignore")  # They decide what is a source.

_NEVER_SOURCES = frozenset({"node_modules", "__pycache__"})
# Build systems try out the compiler there.
_SCRATCH_FOLDERS = re.compile("(?:^|/)(?:CMakeFiles|meson-private)/")
# A repository's configuration could otherwise name a program for git to run.
_LIST_FILES = "git -c core.fsmonitor=false ls-files -z -t --stage --others --exclude-standard"
_SUBMODULE_MODE = " 160000 "

Suffixes = tuple[str, ...]


def project_files(
    project: Project, projects: Projects, suffixes: Suffixes, passed_over: Suffixes
) -> list[str]:
    """The project's sources. A file that `sources` names counts unless it is `passed_over`."""
    if not project.sources:
        return folder_files(project.root, project, projects, suffixes)
    named = [os.path.join(project.root, prefix) for prefix in project.sources.fixed_prefixes()]
    if not any(map(os.path.exists, named)):
        raise SettingsError(project.settings_path or "", 1, "nothing that `sources` names exists")
    files: list[str] = []
    for path in map(os.path.normpath, named):
        # What `sources` names counts even if git ignores it, as it does generated kernels.
        if not os.path.isfile(path):
            files += _outside_scratch(_walk(path, suffixes), path)
        elif path.endswith(suffixes) or not path.endswith(passed_over):
            files.append(path)
    return _admitted(list(filter(project.lists, files)), project, projects)


def folder_files(
    folder: str, project: Project, projects: Projects, suffixes: Suffixes
) -> list[str]:
    """All in a folder of the project that neither git nor `exclude` leaves out."""
    return _admitted(_outside_scratch(_unignored(folder, suffixes), folder), project, projects)


def searched_files(top: str, projects: Projects, suffixes: Suffixes) -> list[str]:
    """What an editor searches in a folder: each project's sources, and the files beside them."""
    outer = projects.of_folder(top)
    files = _outside_scratch(_unignored(top, (*suffixes, *SETTINGS_FILES)), top)
    for project in {outer, *map(projects.of_file, files)}:
        with suppress(SettingsError):
            files += project_files(project, projects, suffixes, ()) if project.sources else ()

    def is_searched(file: str) -> bool:
        own = projects.of_file(file)
        return not (outer.excludes(file) or own.excludes(file) or is_output(file, own))

    return sorted(
        {file for file in files if not file.endswith(SETTINGS_FILES) and is_searched(file)}
    )


def in_build_folders(files: list[str], top: str) -> set[str]:
    """The files that lie in a build system's folder below `top`."""
    is_built = cache(is_build_folder)

    def is_within(file: str) -> bool:
        folders = upwards_from(os.path.dirname(file))
        return any(len(each) > len(top) and is_built(each) for each in folders)

    return set(filter(is_within, files))


def is_output(path: str, project: Project) -> bool:
    """Whether the file lies among artifacts: the project's own, or those of any `--out-dir`."""
    is_inside = project.out_folder != project.root and path.startswith(project.out_folder + os.sep)
    return is_inside or _is_below_record(os.path.dirname(path))


def has_record(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, RECORD_NAME))


def _is_below_record(folder: str) -> bool:
    """Whether it lies in the folder of an architecture that has a record beside it."""
    splits = map(os.path.split, upwards_from(folder))
    return any(name in nvptx.ARCHITECTURES and has_record(parent) for parent, name in splits)


def _outside_scratch(files: Iterable[str], top: str) -> list[str]:
    return [file for file in files if not _SCRATCH_FOLDERS.search(file[len(top) :])]


def _admitted(files: list[str], outer: Project, projects: Projects) -> list[str]:
    def is_admitted(file: str) -> bool:
        own = projects.of_file(file)
        return own is outer or (own.lists(file) and not own.excludes(file))

    return sorted(file for file in files if not outer.excludes(file) and is_admitted(file))


def _unignored(folder: str, suffixes: Suffixes) -> Iterator[str]:
    listing = _git_listing(folder) if _is_in_repository(folder) else ""
    if not listing:  # Also for a folder that is itself ignored: the user did ask for it.
        yield from _walk(folder, suffixes)
        return
    inside = os.path.join(folder, "")
    for entry in listing.split("\0"):
        is_untracked = entry.startswith("?")
        is_repository = entry.endswith("/") or (not is_untracked and entry[1:9] == _SUBMODULE_MODE)
        if is_repository or entry.endswith(suffixes):
            name = entry[2:] if is_untracked else entry.partition("\t")[2]
            path = inside + name.rstrip("/").replace("/", os.sep)
            if not is_repository:
                yield path
            elif os.path.exists(os.path.join(path, ".git")):
                yield from _unignored(path, suffixes)


def _is_in_repository(folder: str) -> bool:
    return any(os.path.exists(os.path.join(each, ".git")) for each in upwards_from(folder))


def _git_listing(folder: str) -> str:
    import subprocess  # Slow to import, and not needed outside a repository.

    # In a hook these describe the repository's top, which need not be where we look.
    environment = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_INDEX_FILE")}
    environment["PATH"] = os.pathsep.join(program_folders())
    try:
        git = subprocess.run(_LIST_FILES.split(), cwd=folder, env=environment, capture_output=True)
    except OSError:
        return ""
    return os.fsdecode(git.stdout) if git.returncode == 0 else ""


def _walk(top: str, suffixes: Suffixes) -> Iterator[str]:
    for folder, subfolders, names in os.walk(top):
        if "pyvenv.cfg" in names and folder != top:
            subfolders.clear()
            continue
        subfolders[:] = [
            name for name in subfolders if name[0] != "." and name not in _NEVER_SOURCES
        ]
        inside = os.path.join(folder, "")
        yield from (inside + name for name in names if name.endswith(suffixes) and name[0] != ".")
