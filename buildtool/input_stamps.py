"""Notices changes to a build's inputs by looking at them, under the names that the build uses.

No event tells of a write through a hard link elsewhere, or of a link or folder that is replaced
further up a path.
"""

import os
import stat
from collections.abc import Iterable, Mapping
from functools import cache

from ptxbuild.buildtool.request import Request
from ptxbuild.buildtool.scan import Sources
from ptxbuild.core.artifacts.results import Headers
from ptxbuild.core.base import source
from ptxbuild.core.base.fingerprints import folder_identity, settled_stamp, stamp
from ptxbuild.core.config.project import Project
from ptxbuild.core.registry import source_language
from ptxbuild.core.workspace import Workspace

_Stamps = dict[str, str | None]  # By path. None is for one that was read before it was stamped.
_MISSING = ""


class InputStamps:
    """The inputs' stamps, taken before a build so that a change during it shows afterwards."""

    def __init__(self, request: Request, workspace: Workspace) -> None:
        self._request = request
        self._workspace = workspace
        self._scanned: _Stamps = {}
        self._shared: _Stamps = {}
        self._by_source: dict[str, _Stamps] = {}
        self._with_headers: set[str] = set()  # The sources that can have more than their own.

    def before_scan(self, shared_paths: Iterable[str]) -> None:
        """Stamps the files and folders that matter to all sources, before a scan reads them."""
        self._scanned = {path: _stamp_of(path) for path in shared_paths}

    def start_over(self) -> None:
        """Forgets the sources, for a whole build of what the last scan found."""
        self._shared, self._by_source, self._with_headers = self._scanned, {}, set()

    def stamp_sources(self, sources: Sources, headers: Mapping[str, Headers]) -> None:
        stamp_of = cache(_stamp_of)
        for project, paths in sources.items():
            for path in paths:
                stamps: _Stamps = {path: stamp_of(path)}
                if source_language(path).has_headers:
                    self._with_headers.add(path)
                    known = headers.get(path, Headers()).own
                    places = (*known, *self._header_places(path, project))
                    stamps |= {place: stamp_of(place) for place in places}
                self._by_source[path] = stamps

    def add_headers(self, headers: Mapping[str, Headers]) -> None:
        """Adds the headers that only the compiler could find. They count as changed, once."""
        for path in headers.keys() & self._by_source.keys():
            for header in headers[path].own:
                self._by_source[path].setdefault(header, None)

    def is_shared(self, path: str) -> bool:
        return path in self._shared

    def users_of(self, path: str) -> set[str]:
        candidates = (path, *self._with_headers)
        return {user for user in candidates if path in self._by_source.get(user, ())}

    def changed(self) -> set[str]:
        """The paths that differ from their stamps. One that is being written is left for later."""
        stamp_of = cache(_stamp_of)
        return {
            path
            for stamps in (self._shared, *self._by_source.values())
            for path, old in stamps.items()
            if stamp_of(path) != old and (settled_stamp(path) or not os.path.isfile(path))
        }

    def _header_places(self, path: str, project: Project) -> list[str]:
        try:
            text = source.decode(source.read_bytes(path))
            return self._workspace.header_places(
                source_language(path), path, text, self._request.settings_for(path, project)
            )
        except OSError:
            return []


def _stamp_of(path: str) -> str:
    """A path's stamp. For a folder it tells only which one is there, not what that holds."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return _MISSING
    return folder_identity(path) if stat.S_ISDIR(status.st_mode) else stamp(status)
