"""A revision's files in a scratch folder, where the compilers can read them.

The folder stands for the root of the file system, so that `..` leads where it does for the working
tree. Only files that differ are written. The others are links, as is all that git does not track:
generated headers, `compile_commands.json` and whatever lies around the repository.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ptxbuild.core.base.paths import relative_path, upwards_from
from ptxbuild.core.base.source import read_bytes
from ptxbuild.core.config.inputs import Source, gather_inputs
from ptxbuild.core.config.project import FileSettings
from ptxbuild.core.config.settings import SETTINGS_FILES
from ptxbuild.core.revisions.git import Entry, GitError, Kind, Repository
from ptxbuild.core.runtime.programs import scratch_folder

_GIT = ".git"


class Snapshot:
    """The files of one commit. A path here is a "place", and one in the working tree a "path"."""

    def __init__(self, scratch: str, repository: Repository, commit: str) -> None:
        self.commit = commit
        self.top = repository.top
        self._scratch = scratch
        self._tracked: set[str] = set()
        self._untracked: list[str] = []  # What both versions share.
        self._new: set[str] = set()  # The real paths of those that a commit may yet add.
        self._folders = set(upwards_from(self.top))  # Nothing is written anywhere but in these.
        os.makedirs(self.place(os.path.join(self.top, _GIT)))  # It bounds the search for projects.
        self._add_repository(repository, commit)
        self._make_folder(repository.folder)  # As a link, it would lead a command out of here.
        for path in self._untracked:
            self._share(path)
        for folder in upwards_from(self.top):
            if folder != self.top:
                self._share_contents(folder)

    def place(self, path: str) -> str:
        """Where the revision's version of an absolute path is."""
        return self._scratch + path.rstrip(os.sep)

    def path(self, place: str) -> str:
        return place.removeprefix(self._scratch) or os.sep

    def tracks(self, path: str) -> bool:
        """Whether the commit has the file."""
        return path in self._tracked

    def has(self, path: str) -> bool:
        """Whether the file counts as the revision's, as those do too that git ignores."""
        place = self.place(path)
        is_new = not self.tracks(path) and os.path.realpath(place) in self._new
        return os.path.isfile(place) and not is_new

    def rebased(self, settings: FileSettings) -> FileSettings:
        """Settings that were read here, with no absolute path that leads to the working tree."""

        def from_root(path: str) -> str:
            is_ours = self._is_inside(path)
            return relative_path(self.place(path), settings.root) if is_ours else path

        cuda = settings.cuda._replace(
            include=tuple(map(from_root, settings.cuda.include)),
            system_include=tuple(map(from_root, settings.cuda.system_include)),
            pre_include=tuple(map(from_root, settings.cuda.pre_include)),
        )
        return settings._replace(cuda=cuda, link=tuple(map(self._led_here, settings.link)))

    def source(self, path: str, settings: FileSettings) -> Source:
        """The revision's version of a file, given settings that were read here. Raises OSError."""
        place = self.place(path)
        return Source(place, read_bytes(place), gather_inputs(self.rebased(settings)))

    def _make_folder(self, folder: str) -> bool:
        """Makes the place of a folder, unless a file or link is in the way."""
        if folder not in self._folders and self._make_folder(os.path.dirname(folder)):
            with suppress(FileExistsError):
                os.mkdir(self.place(folder))
                self._folders.add(folder)
        return folder in self._folders

    def _is_inside(self, path: str) -> bool:
        is_below = os.path.join(os.path.normpath(path), "").startswith(os.path.join(self.top, ""))
        return is_below and not path.startswith(self._scratch)

    def _led_here(self, path: str) -> str:
        return self.place(path) if self._is_inside(path) else path

    def _add_repository(self, repository: Repository, commit: str) -> None:
        (unmodified, left_out), changed, names = repository.index(), [], set(SETTINGS_FILES)
        for entry in (each for each in repository.entries(commit) if each.path not in left_out):
            path = os.path.join(repository.top, *(parts := entry.path.split("/")))
            if {"", os.curdir, os.pardir, _GIT} & set(parts) or path in self._tracked:
                raise GitError(f"the revision has a path that no checkout may: `{entry.path}`")
            if not self._make_folder(os.path.dirname(path)):
                raise GitError(f"the revision has `{entry.path}` below what is not a folder")
            self._tracked.add(path)
            names.add(parts[-1])
            if entry.kind is Kind.SUBMODULE:
                self._add_submodule(path, entry)
            elif entry.kind is Kind.FILE and unmodified.get(entry.path) == entry.object_name:
                os.symlink(path, self.place(path))
            else:
                changed.append((path, entry))
        contents = repository.contents([entry for _, entry in changed])
        for (path, entry), data in zip(changed, contents, strict=True):
            if entry.kind is Kind.LINK:
                os.symlink(self._led_here(os.fsdecode(data)), self.place(path))
            else:
                with open(self.place(path), "xb") as file:
                    file.write(data)
        self._add_untracked(repository, names)

    def _add_submodule(self, path: str, entry: Entry) -> None:
        if self._make_folder(path) and os.path.exists(os.path.join(path, _GIT)):
            submodule = Repository(path)
            if not submodule.commit(entry.object_name):
                message = f"the submodule `{entry.path}` lacks its commit {entry.object_name[:12]}"
                raise GitError(f"{message}; fetch it")
            self._add_repository(submodule, entry.object_name)

    def _add_untracked(self, repository: Repository, own_names: set[str]) -> None:
        new, ignored = repository.untracked()
        ignored += (each for each in new if each.endswith("/"))  # Other repositories.
        # A new file would hide the revision's own header or settings of that name.
        files = (each for each in new if not each.endswith("/"))
        new = [each for each in files if os.path.basename(each) not in own_names]
        real_top = os.path.realpath(repository.top)
        self._new.update(os.path.join(real_top, each) for each in new)
        self._untracked += (str(Path(repository.top, each)) for each in [*ignored, *new])

    def _share(self, path: str) -> None:
        if path in self._folders:
            self._share_contents(path)
        elif self._make_folder(os.path.dirname(path)):
            with suppress(FileExistsError):
                os.symlink(path, self.place(path))

    def _share_contents(self, folder: str) -> None:
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            paths = (os.path.join(folder, name) for name in os.listdir(folder) if name != _GIT)
            for path in paths:
                if not os.path.join(self.top, "").startswith(os.path.join(path, "")):
                    self._share(path)


@contextmanager
def open_snapshot(repository: Repository, revision: str) -> Iterator[Snapshot]:
    """The revision's files, for as long as the working tree stands still. Raises GitError."""
    commit = repository.commit(revision)
    if commit is None and revision == "HEAD":  # There are no commits yet.
        commit = repository.empty_tree()
    if commit is None:
        raise GitError(f"`{revision}` is not a commit of this repository")
    with scratch_folder() as scratch:
        yield Snapshot(os.path.realpath(scratch), repository, commit)
