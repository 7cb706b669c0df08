"""Reads a git repository, with commands that write nothing and run no hook or filter.

`git diff`, `status`, `archive` and `checkout` would run the filters that `.gitattributes` names.
"""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from enum import Enum
from typing import NamedTuple

from ptxbuild.core.base.paths import program_on_path

# In a hook these describe one repository, and we may look at its submodules.
_LOCATING_VARIABLES = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE")
# To fetch what a partial clone lacks, git would run programs that its configuration names.
_READ_ONLY = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
_INDEX_ENTRY = re.compile(
    r"(\w) \d+ (\w+) 0\t([^\0]*)\0"
    r"  ctime: (\d+):(\d+)\n  mtime: (\d+):(\d+)\n.*\n.*\n  size: (\d+).*\n"
)
_SKIPPED = "S"
_SECOND = 1_000_000_000


class GitError(Exception):
    """git cannot give what was asked for. The message says why."""


class Kind(Enum):
    FILE = "100"
    LINK = "120"
    SUBMODULE = "160"


class Entry(NamedTuple):
    """One path of a commit."""

    kind: Kind
    object_name: str
    path: str  # From the repository's top.


class Index(NamedTuple):
    """What the index says of the working tree's files, by their paths from the top."""

    unmodified: dict[str, str]  # The object's name for each that has its size and times still.
    left_out: set[str]  # By a sparse checkout.


class Untracked(NamedTuple):
    """What the working tree has and the index lacks. A folder may stand for all that is in it."""

    new: list[str]
    ignored: list[str]


class Repository:
    """The repository that a folder lies in. All methods raise GitError."""

    def __init__(self, folder: str) -> None:
        self.folder = self.top = folder
        try:
            way_up = self._line("rev-parse", "--show-cdup")
        except GitError as error:
            raise GitError(f"there is no git repository to compare with: {error}") from None
        # Counted from the folder, so that it keeps the links by which that was reached.
        self.top = os.path.normpath(os.path.join(folder, way_up))

    def commit(self, revision: str) -> str | None:
        """The full name of the commit that a revision stands for, if there is one.

        `main...` and `main...HEAD` stand for the commit at which `HEAD` left `main`.
        """
        branch, dots, end = revision.partition("...")
        try:
            if dots and end in ("", "HEAD"):
                return self._line("merge-base", "--end-of-options", branch, "HEAD")
            name = self._line("rev-parse", "--verify", "--end-of-options", revision)
            commit = self._line("rev-parse", "--verify", f"{name}^{{commit}}")
        except GitError:
            return None
        return commit if commit.isalnum() else None  # `^main` gives a `^` too.

    def empty_tree(self) -> str:
        """The name of a version without files."""
        return self._line("hash-object", "-t", "tree", "--stdin")

    def entries(self, commit: str) -> Iterator[Entry]:
        for line in self._listing("ls-tree", "-r", "-z", "--full-tree", commit):
            details, _, path = line.partition("\t")
            yield Entry(Kind(details[:3]), details.split()[2], path)

    def contents(self, entries: Sequence[Entry]) -> Iterator[bytes]:
        """The bytes of each file, or the target of a link, as they were committed."""
        names = "".join(f"{each.object_name}\n" for each in entries).encode()
        output, position = self._run("cat-file", "--batch", given=names), 0
        for entry in entries:
            start = output.index(b"\n", position) + 1
            if not (size := output[position:start].split()[-1]).isdigit():
                raise GitError(f"this clone lacks that version of `{entry.path}`; fetch it")
            position = start + int(size) + 1
            yield output[start : position - 1]

    def index(self) -> Index:
        index = Index({}, set())
        try:
            written = os.stat(self._absolute(self._line("rev-parse", "--git-path", "index")))
        except OSError:
            return index
        listing = os.fsdecode(self._run("ls-files", "-z", "-t", "--stage", "--debug"))
        for tag, name, path, *fields in _INDEX_ENTRY.findall(listing):
            changed, changed_ns, modified, modified_ns, size = map(int, fields)
            seen = changed * _SECOND + changed_ns, modified * _SECOND + modified_ns, size
            current = _times_and_size(self._absolute(path))
            # What changed in the tick in which the index was written may have changed again.
            if seen == current and max(seen[:2]) < written.st_mtime_ns:
                index.unmodified[path] = name
            elif current is None and tag == _SKIPPED:
                index.left_out.add(path)
        return index

    def untracked(self) -> Untracked:
        others = "ls-files", "-z", "--others", "--exclude-standard"
        return Untracked(self._listing(*others), self._listing(*others, "--ignored", "--directory"))

    def _absolute(self, path: str) -> str:
        return os.path.join(self.top, path)

    def _line(self, *arguments: str) -> str:
        return os.fsdecode(self._run(*arguments)).removesuffix("\n")

    def _listing(self, *arguments: str) -> list[str]:
        return os.fsdecode(self._run(*arguments)).split("\0")[:-1]

    def _run(self, *arguments: str, given: bytes = b"") -> bytes:
        if (program := program_on_path("git")) is None:
            raise GitError("git was not found")
        kept = {k: v for k, v in os.environ.items() if k not in _LOCATING_VARIABLES}
        command = [program, "-c", "core.fsmonitor=false", *arguments]
        try:
            git = subprocess.run(
                command, cwd=self.top, env=kept | _READ_ONLY, input=given, capture_output=True
            )
        except (OSError, ValueError) as error:
            raise GitError(f"git does not run: {error}") from None
        if git.returncode != 0:
            raise GitError(git.stderr.decode(errors="replace").strip().partition("\n")[0])
        return git.stdout


def _times_and_size(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size
