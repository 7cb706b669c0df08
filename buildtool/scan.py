"""Finds the sources that a request covers, and the project of each."""

import os
from collections.abc import Iterator

from ptxbuild.buildtool.outputs import has_record
from ptxbuild.buildtool.request import HEADER_SUFFIXES, Request
from ptxbuild.core.project import Project
from ptxbuild.core.settings import Projects, SettingsError
from ptxbuild.core.source import CUDA_SUFFIX, PTX_SUFFIX
from ptxbuild.core.targets import nvptx

_NEVER_SOURCES = frozenset({"node_modules", "__pycache__"})
# A repository's configuration could otherwise name a program for git to run.
_LIST_FILES = "git -c core.fsmonitor=false ls-files -z -t --stage --others --exclude-standard"
_SUBMODULE_MODE = " 160000 "

Sources = dict[Project, list[str]]
_Suffixes = tuple[str, ...]


def scan(request: Request) -> Sources:
    """A file belongs to the nearest settings above it, wherever the command is run from.

    Some of the files may be gone: git lists those that it still tracks.
    """
    projects = Projects(os.getcwd())
    suffixes = request.found_suffixes
    sources: Sources = {}
    seen: set[str] = set()
    for path in request.paths or [None]:
        if path is None or os.path.isdir(path):
            outer = projects.of_folder(path or os.getcwd())
            sources.setdefault(outer, [])
            files = _in_folder(path, outer, projects, suffixes)
            if PTX_SUFFIX in suffixes:
                files = [file for file in files if not _is_artifact(file, projects)]
        elif path.endswith(HEADER_SUFFIXES):
            # Any CUDA source may use it. The cache knows which do not.
            files = _of_project(projects.of_file(path), projects, (CUDA_SUFFIX,))
        else:
            own = projects.of_file(path)
            is_left_out = own.excludes(path) or not own.lists(path) or _is_artifact(path, projects)
            files = [] if request.force_exclude and is_left_out else [path]
        for file in files:
            if file not in seen:
                seen.add(file)
                sources.setdefault(projects.of_file(file), []).append(file)
    request.refuse_unused_archs(seen)
    return sources


def by_out_folder(sources: Sources, request: Request) -> dict[str, Sources]:
    grouped: dict[str, Sources] = {}
    for project, paths in sources.items():
        grouped.setdefault(request.out_folder(project), {})[project] = paths
    return grouped


def _is_artifact(path: str, projects: Projects) -> bool:
    if not path.endswith(PTX_SUFFIX):
        return False
    project = projects.of_file(path)
    out_folder = os.path.normpath(os.path.join(project.root, project.out_dir))
    is_inside = out_folder != project.root and path.startswith(out_folder + os.sep)
    return is_inside or _is_below_record(os.path.dirname(path))


def _is_below_record(folder: str) -> bool:
    """Artifacts lie in the folder of an architecture, and the record beside that."""
    parent, name = os.path.split(folder)
    is_arch_folder = name in nvptx.ARCHITECTURES and has_record(parent)
    return is_arch_folder or (parent != folder and _is_below_record(parent))


def _of_project(project: Project, projects: Projects, suffixes: _Suffixes) -> list[str]:
    if not project.sources:
        return _admitted(list(_unignored(project.root, suffixes)), project, projects)
    files: list[str] = []
    for prefix in project.sources.fixed_prefixes():
        path = os.path.normpath(os.path.join(project.root, prefix))
        # What `sources` names counts even if git ignores it, as it does generated kernels.
        if not os.path.isfile(path):
            files += _walk(path, suffixes)
        elif path.endswith(suffixes) or not path.endswith((PTX_SUFFIX, *HEADER_SUFFIXES)):
            files.append(path)
    if not any(
        os.path.exists(os.path.join(project.root, p)) for p in project.sources.fixed_prefixes()
    ):
        raise SettingsError(project.settings_path or "", 1, "nothing that `sources` names exists")
    return _admitted(list(filter(project.lists, files)), project, projects)


def _in_folder(
    folder: str | None, project: Project, projects: Projects, suffixes: _Suffixes
) -> list[str]:
    """The project's sources in the folder, or if it holds none of those, all that it does hold."""
    if folder is None:
        return _of_project(project, projects, suffixes)
    inside = os.path.join(folder, "")
    listed = _of_project(project, projects, suffixes) if project.sources else []
    files = [file for file in listed if file.startswith(inside)]
    return files or _admitted(list(_unignored(folder, suffixes)), project, projects)


def _admitted(files: list[str], outer: Project, projects: Projects) -> list[str]:
    def is_admitted(file: str) -> bool:
        if outer.excludes(file):
            return False
        own = projects.of_file(file)
        return own is outer or (own.lists(file) and not own.excludes(file))

    return sorted(filter(is_admitted, files))


def _unignored(folder: str, suffixes: _Suffixes) -> Iterator[str]:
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
    parent = os.path.dirname(folder)
    is_root = os.path.exists(os.path.join(folder, ".git"))
    return is_root or (parent != folder and _is_in_repository(parent))


def _git_listing(folder: str) -> str:
    import subprocess  # Slow to import, and not needed outside a repository.

    # In a hook these describe the repository's top, which need not be where we look.
    environment = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_INDEX_FILE")}
    try:
        git = subprocess.run(_LIST_FILES.split(), cwd=folder, env=environment, capture_output=True)
    except OSError:
        return ""
    return os.fsdecode(git.stdout) if git.returncode == 0 else ""


def _walk(top: str, suffixes: _Suffixes) -> Iterator[str]:
    for folder, subfolders, names in os.walk(top):
        if "pyvenv.cfg" in names and folder != top:
            subfolders.clear()
            continue
        subfolders[:] = [
            name for name in subfolders if name[0] != "." and name not in _NEVER_SOURCES
        ]
        inside = os.path.join(folder, "")
        yield from (inside + name for name in names if name.endswith(suffixes) and name[0] != ".")
