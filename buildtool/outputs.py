"""An output folder. We change only the files that its record calls ours, and none outside it."""

import errno
import os
from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Self

from ptxbuild.buildtool.files import replace_file
from ptxbuild.buildtool.ownership import Ownership
from ptxbuild.buildtool.record import Contents, OutputFile, Record
from ptxbuild.buildtool.terminal import shown_path
from ptxbuild.core.base import source as sources
from ptxbuild.core.base.fingerprints import digest, stamp
from ptxbuild.core.base.paths import is_really_within
from ptxbuild.core.targets.target import arch_folder

MANIFEST_NAME = "manifest.json"
FATBIN_FOLDER = "fatbin"  # Beside those of the architectures.
OUTPUT_SUFFIXES = (".ptx", ".s", ".cubin", ".hsaco", ".fatbin", os.sep + MANIFEST_NAME)

_PARTIAL_NAME = ".ptxbuild.partial"
_NOT_OURS = "ptxbuild did not write this file, so it will not replace it; move it away"
_LEADS_OUTSIDE = "this links to a place outside the output folder"
_OTHER_PROJECTS = (
    "this was built from {}, of another project; use another --out-dir,"
    " run `ptxbuild clean` there, or delete this file if that project is gone"
)


def cubin_path(artifact: str) -> str:
    stem, suffix = os.path.splitext(artifact)
    return stem + (".hsaco" if suffix in (".s", ".hsaco") else ".cubin")


def fatbin_path(artifact: str) -> str:
    stem = os.path.splitext(artifact.partition(os.sep)[2])[0]
    return f"{FATBIN_FOLDER}{os.sep}{stem}.fatbin"


class OutputFolder:
    """A folder of artifacts, locked while open. Opening it waits for any other build of it."""

    def __init__(
        self,
        path: str,
        roots: Collection[str],
        on_wait: Callable[[], None],
        known: Contents | None = None,
    ) -> None:
        """`roots` are those of the projects to work for. Others' artifacts are left alone."""
        self._inside = os.path.join(path, "")
        self._record = Record(path, on_wait, known)
        self.contents = self._record.contents
        self.artifacts: Mapping[str, OutputFile] = self._record.artifacts
        self.ownership = Ownership(self._record, path, roots)
        self._route_to = self.ownership.route_to
        self._safe_folders: set[str] = set()
        if known and not self.artifacts:
            self._restore_record(known)

    def __enter__(self) -> Self:
        with suppress(FileNotFoundError):  # A build was killed while it wrote.
            os.remove(self._inside + _PARTIAL_NAME)
        return self

    def __exit__(self, *_: object) -> None:
        self._record.close()

    def claim(self) -> None:
        """Takes over the artifacts of a project of ours that was renamed. It comes first."""
        self.ownership.follow_moves()

    def is_intact(self, artifact: OutputFile) -> bool:
        try:
            return stamp(os.lstat(self._inside + artifact.path)) == artifact.stamp
        except (OSError, ValueError):
            return False

    def read(self, artifact: OutputFile) -> bytes | None:
        """An artifact's contents, or None unless the file is as we wrote it."""
        with suppress(OSError, ValueError):
            data = sources.read_bytes(self._inside + artifact.path)
            return data if artifact.digest in (digest(data), None) else None
        return None

    def current_archs(self, source: str, made_from: str) -> list[str]:
        """The architectures of the source's artifacts if all are up to date, or else none."""
        made = [artifact for artifact in self._made_of(source) if artifact.made_from == made_from]
        is_current = made and sum(map(self.is_intact, made)) == made[0].siblings
        return [artifact.arch for artifact in made if is_code(artifact.path)] if is_current else []

    def existing(self, source: str, other_than: Container[str]) -> list[str]:
        """The full paths of the artifacts that earlier builds made of the source."""
        paths = (each.path for each in self._made_of(source) if each.path not in other_than)
        return list(filter(os.path.exists, (self._inside + path for path in paths)))

    def store(
        self, source: str, contents: Mapping[str, bytes], made_from: str | None, by_request: bool
    ) -> bool:
        """Writes files, by paths from here, and tells if any changed. A manifest has no source."""
        route = self._route_to(source) if source else ""
        for path, data in contents.items() if source else ():
            if rival := self.ownership.rival_source(path, source, data):
                message = _OTHER_PROJECTS.format(shown_path(rival))
                raise OSError(errno.EEXIST, message, self._inside + path)
        has_changed = False
        for path, data in contents.items():
            made = OutputFile(path, route, made_from, len(contents), None, digest(data), by_request)
            has_changed |= self._write(made, data)
            self._record.put(made._replace(stamp=stamp(os.lstat(self._inside + path))))
        if source:
            self._remove_from_colon_folders(source, contents)
        return has_changed

    def remove_unwanted(self, source: str, wanted: Container[str]) -> list[str]:
        """Removes what the project itself once asked of the source, and no longer does."""
        earlier = self._made_of(source)
        kept = {a.path for a in earlier if a.path in wanted or (a.by_request and is_code(a.path))}
        kept |= set(map(cubin_path, kept))  # One lasts as long as its PTX stays the same.
        code = {a.path for a in earlier if is_code(a.path)}
        if code <= kept:  # A fat binary lasts as long as all the PTX does.
            kept |= set(map(fatbin_path, code))
        return self.remove([artifact for artifact in earlier if artifact.path not in kept])

    def remove_outdated_binaries(self, source: str, made_from: str) -> list[str]:
        """Removes the source's cubins and fat binary that are known to have other options."""
        binaries = (each for each in self._made_of(source) if not is_code(each.path))
        return self.remove(each for each in binaries if each.made_from not in (None, made_from))

    def remove_orphans(self, present: list[str]) -> list[str]:
        """Removes the artifacts of sources that are gone. Those in `present` are not."""
        doubtful = self.contents.by_source.keys() - {"", *map(self._route_to, present)}
        artifacts = [artifact for route in doubtful for artifact in self._made_by_route(route)]
        return self.remove(filter(self.ownership.is_orphan, artifacts))

    def remove_ours(self, sources: list[str]) -> list[str]:
        """Removes the artifacts of our projects, and any earlier ones of these sources."""
        routes, ownership = set(map(self._route_to, sources)), self.ownership
        made = [a for route in self.contents.by_source if route for a in self._made_by_route(route)]
        return self.remove(
            a for a in made if a.source in routes or ownership.is_ours(a) or ownership.is_orphan(a)
        )

    def remove(self, artifacts: Iterable[OutputFile]) -> list[str]:
        """Forgets the artifacts, deletes those that are as we wrote them, and lists the latter."""
        removed = []
        for artifact in artifacts:
            path = self._inside + artifact.path
            if self._is_removable(path, artifact):
                os.remove(path)
                removed.append(path)
                self._remove_empty_folders(os.path.dirname(path))
            self._record.remove(artifact.path)
        return removed

    def _restore_record(self, known: Contents) -> None:
        """Lists again what a deleted record had, as far as those files are still there."""
        for artifact in list(filter(self.is_intact, known.artifacts.values())):
            self._record.put(artifact)

    def _remove_from_colon_folders(self, source: str, written: Container[str]) -> None:
        """Removes the copies that an earlier record has under a target ID's `:`, to go stale."""
        self.remove(e for e in self._made_of(source) if ":" in e.folder and _renamed(e) in written)

    def _made_of(self, source: str) -> Sequence[OutputFile]:
        return self._made_by_route(self._route_to(source))

    def _made_by_route(self, route: str) -> Sequence[OutputFile]:
        made = self.contents.by_source.get(route, {}).values()
        return [each for each in made if not self.ownership.is_others_copy(each)]

    def _write(self, artifact: OutputFile, data: bytes) -> bool:
        path, full_path = artifact.path, self._inside + artifact.path
        self._make_folder(os.path.dirname(full_path))
        if os.path.lexists(full_path):
            old = self.artifacts.get(path)
            differs = old and old.digest != artifact.digest and self.is_intact(old)
            if not differs and _holds(full_path, data):
                return False
            if old is None:
                raise OSError(errno.EEXIST, _NOT_OURS, full_path)
        binaries = (cubin_path(path), fatbin_path(path)) if is_code(path) else ()
        if outdated := [self.artifacts[each] for each in binaries if each in self.artifacts]:
            self.remove(outdated)  # First, so that they are never seen beside newer PTX.
            self._make_folder(os.path.dirname(full_path))
        # Claimed first: after a kill at any moment, the next build knows the file to be ours.
        self._record.put(OutputFile(path, artifact.source))
        self._record.commit()
        try:
            replace_file(full_path, data, self._inside + _PARTIAL_NAME)
        except OSError:
            if not os.path.lexists(full_path):
                self._record.remove(path)
            raise
        return True

    def _make_folder(self, folder: str) -> None:
        if folder not in self._safe_folders:
            if not is_really_within(folder, self._inside):
                raise OSError(errno.EXDEV, _LEADS_OUTSIDE, folder)
            os.makedirs(folder, exist_ok=True)
            self._safe_folders.add(folder)

    def _is_removable(self, path: str, artifact: OutputFile) -> bool:
        """Whether it is our own unedited output. A record may come with a checkout, and lie."""
        is_output = "\0" not in path and path.endswith(OUTPUT_SUFFIXES)
        is_inside = is_output and is_really_within(os.path.dirname(path), self._inside)
        return is_inside and self.read(artifact) is not None

    def _remove_empty_folders(self, folder: str) -> None:
        self._safe_folders.clear()
        with suppress(OSError):
            while folder.startswith(self._inside):
                os.rmdir(folder)
                folder = os.path.dirname(folder)


def _renamed(artifact: OutputFile) -> str:
    """The path that its assembly gets now."""
    stem = os.path.splitext(artifact.path.removeprefix(artifact.folder))[0]
    return f"{arch_folder(artifact.arch)}{stem}.s"


def is_code(path: str) -> bool:
    return path.endswith((".ptx", ".s"))


def _holds(path: str, data: bytes) -> bool:
    try:
        return os.lstat(path).st_size == len(data) and sources.read_bytes(path) == data
    except OSError:
        return False
