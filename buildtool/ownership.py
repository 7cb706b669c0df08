"""Tells whose artifacts are whose, where several projects share an output folder."""

import os
from collections.abc import Collection
from contextlib import suppress

from ptxbuild.buildtool.record import OutputFile, Record
from ptxbuild.core.base.fingerprints import digest, folder_identity, has_changed_since
from ptxbuild.core.base.paths import relative_path

_PARENT = "__"  # Stands for `..` in the path of an artifact.


def artifact_stem(relative_source: str) -> str:
    """The path of a source's artifacts below an architecture's folder, less the suffix."""
    names = os.path.splitext(relative_source)[0].replace(os.sep, "/").split("/")
    return os.sep.join(_PARENT if name == os.pardir else name for name in names)


class Ownership:
    """Tells our projects' artifacts from those of others.

    An artifact belongs to the project whose root gives its source that artifact's path.
    The record holds routes: paths from the real output folder, which outlast a move of both.
    """

    def __init__(self, record: Record, folder: str, roots: Collection[str]) -> None:
        """`roots` are those of the projects that this command works for."""
        self._record = record
        self._named_folder = folder
        self._folder = os.path.realpath(folder)
        self._routes: dict[str, str] = {}
        real_roots = set(map(os.path.realpath, roots))
        listed = map(self._path_of, record.projects)
        self._roots = {*roots, *(root for root in listed if os.path.realpath(root) in real_roots)}

    @property
    def is_newcomer(self) -> bool:
        """Whether none of our projects has built into the folder before."""
        is_listed = not self._roots.isdisjoint(map(self._path_of, self._record.projects))
        return not is_listed and not any(map(self._made_by, self._roots))

    def register(self, root: str) -> None:
        """Lists a project that builds here, so that it is known after a rename."""
        self._record.put_project(relative_path(root, self._folder), folder_identity(root))

    def follow_moves(self) -> None:
        """Gives our projects the artifacts that they made under an earlier path."""
        # Before it listed projects, a record's routes began at the folder as it was named.
        for root in () if self._record.projects else self._roots:
            old_root = self._path_of(relative_path(root, self._named_folder))
            if old_root != root and not any(map(self._has_source, self._made_by(old_root))):
                self._move(old_root, root)
        by_identity = {folder_identity(root): root for root in self._roots}
        for route, identity in list(self._record.projects.items()):
            old_root = self._path_of(route)
            if identity in by_identity and self._was_renamed(old_root, by_identity[identity]):
                self._move(old_root, by_identity[identity])
                self._record.remove_project(route)
                self.register(by_identity[identity])

    def route_to(self, source: str) -> str:
        folder, _, name = source.rpartition(os.sep)
        if folder not in self._routes:
            self._routes[folder] = relative_path(folder + os.sep, self._folder) + os.sep
        return self._routes[folder] + name

    def is_ours(self, artifact: OutputFile) -> bool:
        return any(self._is_made_by(root, artifact) for root in self._roots)

    def is_others_copy(self, artifact: OutputFile) -> bool:
        """Whether another project made it of a source outside itself, which we may build too."""
        return f"{os.sep}{_PARENT}{os.sep}" in artifact.path and not self.is_ours(artifact)

    def is_orphan(self, artifact: OutputFile) -> bool:
        """Whether its source is gone from our projects."""
        if self._has_source(artifact):
            return False
        inside_ours = tuple(os.path.join(root, "") for root in self._roots)
        return self._path_of(artifact.source).startswith(inside_ours) or self.is_ours(artifact)

    def rival_source(self, path: str, source: str, data: bytes) -> str | None:
        """The source of another project that would lose its artifact if we wrote `data` there."""
        artifact = self._record.artifacts.get(path)
        if artifact is None or artifact.source == self.route_to(source):
            return None
        other = self._path_of(artifact.source)
        if self._has_source(artifact):
            # Within one project, two sources with one stem lie in one folder.
            folders = {os.path.realpath(os.path.dirname(each)) for each in (source, other)}
            return other if len(folders) > 1 else None
        is_lost = artifact.digest != digest(data) and os.path.lexists(self._path_of(path))
        return other if is_lost and not self._is_abandoned(artifact) else None

    def _is_abandoned(self, artifact: OutputFile) -> bool:
        """Whether its missing source was deleted, and has not just moved away with its project."""
        projects = ((self._path_of(route), known) for route, known in self._record.projects.items())
        in_place = (root for root, known in projects if folder_identity(root) == known)
        return self.is_orphan(artifact) or any(self._is_made_by(r, artifact) for r in in_place)

    def _was_renamed(self, old_root: str, root: str) -> bool:
        """Whether `root`, which has the inode that `old_root` had, is that very folder.

        A new folder can get the inode of a deleted one, but holds nothing from before its builds.
        """
        if old_root in self._roots:
            return False
        contents = [os.path.join(root, name) for name in os.listdir(root)]
        last_build = 0
        for artifact in self._made_by(old_root):
            contents.append(self._source_after_move(artifact, old_root, root))
            with suppress(OSError, ValueError):
                last_build = max(last_build, os.lstat(self._path_of(artifact.path)).st_ctime_ns)
        return not all(has_changed_since(path, last_build) for path in contents)

    def _move(self, old_root: str, root: str) -> None:
        for artifact in self._made_by(old_root):
            source = self._source_after_move(artifact, old_root, root)
            self._record.put(artifact._replace(source=self.route_to(source)))

    def _source_after_move(self, artifact: OutputFile, old_root: str, root: str) -> str:
        below = relative_path(self._path_of(artifact.source), old_root)
        return os.path.normpath(os.path.join(root, below))

    def _has_source(self, artifact: OutputFile) -> bool:
        return os.path.exists(self._path_of(artifact.source))

    def _made_by(self, root: str) -> list[OutputFile]:
        artifacts = self._record.artifacts.values()
        return [each for each in artifacts if each.source and self._is_made_by(root, each)]

    def _is_made_by(self, root: str, artifact: OutputFile) -> bool:
        stem = os.path.splitext(artifact.path.partition(os.sep)[2])[0]
        return artifact_stem(relative_path(self._path_of(artifact.source), root)) == stem

    def _path_of(self, route: str) -> str:
        return os.path.normpath(os.path.join(self._folder, route))
