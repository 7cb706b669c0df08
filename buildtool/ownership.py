"""Tells whose artifacts are whose, where several projects share an output folder."""

import os
from collections.abc import Collection

from ptxbuild.buildtool.record import Artifact, Record

_PARENT = "__"  # Stands for `..` in the path of an artifact.


def artifact_stem(relative_source: str) -> str:
    """The path of a source's artifacts below an architecture's folder, less the suffix."""
    names = os.path.splitext(relative_source)[0].replace(os.sep, "/").split("/")
    return os.sep.join(_PARENT if name == os.pardir else name for name in names)


class Ownership:
    """An artifact belongs to the project whose root gives its source that artifact's path.

    The record holds routes: paths from the real output folder, which outlast a move of both.
    """

    def __init__(self, record: Record, folder: str, roots: Collection[str]) -> None:
        """`roots` are those of the projects that this command works for."""
        self._record = record
        self._folder = os.path.realpath(folder)
        self._routes: dict[str, str] = {}
        real_roots = set(map(os.path.realpath, roots))
        listed = map(self._path_of, record.projects)
        known_roots = {root for root in listed if os.path.realpath(root) in real_roots}
        self._roots = {*roots, *known_roots}
        self.is_newcomer = not known_roots  # None of our projects has used the folder before.
        # Before it listed projects, a record's routes began at the folder as it was named.
        earlier = record.projects or {_relative(root, folder): _inode(root) for root in roots}
        for root in roots:
            for route, inode in list(earlier.items()):
                old_root = self._path_of(route)
                if old_root not in self._roots and _inode(old_root) != inode:
                    self._adopt_if_moved(route, inode, root)
        for root in roots:
            record.put_project(_relative(root, self._folder), _inode(root))

    def route_to(self, source: str) -> str:
        folder, _, name = source.rpartition(os.sep)
        if folder not in self._routes:
            self._routes[folder] = _relative(folder + os.sep, self._folder) + os.sep
        return self._routes[folder] + name

    def is_ours(self, artifact: Artifact) -> bool:
        return any(self._is_made_by(root, artifact) for root in self._roots)

    def is_others_copy(self, artifact: Artifact) -> bool:
        """Whether another project made it of a source outside itself, which we may build too."""
        return f"{os.sep}{_PARENT}{os.sep}" in artifact.path and not self.is_ours(artifact)

    def is_orphan(self, artifact: Artifact) -> bool:
        """Whether its source is gone, and no other project may just have moved away with it."""
        if os.path.exists(self._path_of(artifact.source)):
            return False
        inside_ours = tuple(os.path.join(root, "") for root in self._roots)
        others = (r for r in map(self._path_of, self._record.projects) if r not in self._roots)
        return self.is_ours(artifact) or not any(
            self._is_made_by(root, artifact) for root in others if not root.startswith(inside_ours)
        )

    def rival_source(self, path: str, source: str) -> str | None:
        """The source in another project from which the artifact at `path` was made, if any."""
        artifact = self._record.artifacts.get(path)
        if artifact is None or artifact.source == self.route_to(source):
            return None
        other = self._path_of(artifact.source)
        # Within one project, two sources with one stem lie in one folder.
        folders = {os.path.realpath(os.path.dirname(each)) for each in (source, other)}
        return other if len(folders) > 1 and os.path.exists(other) else None

    def _adopt_if_moved(self, old_route: str, inode: str | None, root: str) -> None:
        """A renamed folder keeps its inode. One that went to another disk keeps its sources."""
        old_root = self._path_of(old_route)
        old = {
            artifact: self._path_of(artifact.source)
            for artifact in self._record.artifacts.values()
            if artifact.source and self._is_made_by(old_root, artifact)
        }
        if os.path.exists(old_root) and any(map(os.path.exists, old.values())):
            return
        new = {a: os.path.normpath(os.path.join(root, _relative(old[a], old_root))) for a in old}
        if not old or inode == _inode(root) or any(map(os.path.exists, new.values())):
            for artifact, source in new.items():
                self._record.put(artifact._replace(source=self.route_to(source)))
            self._record.remove_project(old_route)

    def _is_made_by(self, root: str, artifact: Artifact) -> bool:
        stem = os.path.splitext(artifact.path.partition(os.sep)[2])[0]
        return artifact_stem(_relative(self._path_of(artifact.source), root)) == stem

    def _path_of(self, route: str) -> str:
        return os.path.normpath(os.path.join(self._folder, route))


def _relative(path: str, start: str) -> str:
    try:
        return os.path.relpath(path, start)
    except ValueError:  # It is on another drive.
        return path


def _inode(path: str) -> str | None:
    try:
        return str(os.stat(path).st_ino)
    except (OSError, ValueError):
        return None
