"""nvcc's results, kept in the cache.

A result is keyed by the preprocessed text, which is all that the compiler reads. A shortcut spares
running the preprocessor: an entry keyed by the source lists the searches that recent runs made,
and one keyed by what such a search finds today names the result. It describes files on disk, so a
job with unsaved headers neither takes a shortcut nor leaves one.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from ptxbuild.core.base.fingerprints import digest
from ptxbuild.core.base.keys import Keys
from ptxbuild.core.cpp.lexing import without_comments
from ptxbuild.core.languages.cuda.headers import HeaderFiles, Search, trace_search, unpack_search
from ptxbuild.core.tools.nvcc.messages import Message
from ptxbuild.core.tools.nvcc.nvcc import Job, Nvcc, Preprocessed
from ptxbuild.core.tools.nvcc.paths import Roots
from ptxbuild.core.tools.ptxas import Complaint
from ptxbuild.core.tools.runner import Runner

_REMEMBERED_SEARCHES = 8

_Get = Callable[[str], Sequence[str] | None]


class Translation(NamedTuple):
    """What came of a job. Its paths are portable."""

    ptx: str | None
    messages: Sequence[Message]
    search: Search = Search()
    is_fresh: bool = False
    complaints: Sequence[Complaint] = ()


class _Result(NamedTuple):
    """What the compiler made of one preprocessed text."""

    ptx: str
    warnings: Sequence[Message]


class _Shortcut(NamedTuple):
    """What the preprocessor made of a source and its headers."""

    result_name: str
    warnings: Sequence[Message]


_Stored = TypeVar("_Stored", _Result, _Shortcut)


class Translator:
    """Turns one project's jobs into PTX. It looks at each header once, so it serves one build."""

    def __init__(self, nvcc: Nvcc, root: str, runner: Runner) -> None:
        self.roots = Roots(root, nvcc.toolkit, nvcc.wheel_folders)
        self.nvcc = nvcc
        self._pool = runner.pool
        self._cache = runner.cache
        self._files = HeaderFiles(self.roots)

    def recall(self, job: Job) -> Translation | None:
        """The result, if this machine's cache has it."""
        return self._by_shortcut(job, self._cache.get, self._cache.get)

    def translate(self, job: Job) -> Translation:
        """The result, from a cache or from nvcc. Raises OSError, or ProgramStoppedError."""
        return self.recall(job) or self._download(job) or self._by_preprocessing(job)

    def _by_shortcut(self, job: Job, get: _Get, get_searches: _Get) -> Translation | None:
        if job.overlay.texts:
            return None
        key = self._source_key(job)
        searches = (get_searches(key) or ())[:_REMEMBERED_SEARCHES]
        for search in filter(None, map(unpack_search, searches)):
            shortcut = _unpacked(_Shortcut, get(Keys.NVCC.of(key, self._files.fingerprint(search))))
            if shortcut and (result := _unpacked(_Result, get(Keys.NVCC.of(shortcut.result_name)))):
                return Translation(result.ptx, [*shortcut.warnings, *result.warnings], search)
        return None

    def _download(self, job: Job) -> Translation | None:
        if translation := self._by_shortcut(job, self._cache.fetch, self._cache.shared.get):
            self._remember_search(self._source_key(job), translation.search)
        return translation

    def _by_preprocessing(self, job: Job) -> Translation:
        read = self.nvcc.preprocess(job, self.roots, self._pool)
        if read.text is None:
            return Translation(None, read.messages, is_fresh=True)
        search, fingerprint = self._trace(job, read)
        name = digest("preprocessed", self.nvcc.identity, job.flags, job.path, read.text)
        result = _unpacked(_Result, self._cache.fetch(Keys.NVCC.of(name)))
        is_fresh = result is None
        if result is None:
            ptx, messages, complaints = self.nvcc.compile(job, read.text, self._pool)
            if ptx is None or complaints:
                return Translation(ptx, [*read.messages, *messages], search, True, complaints)
            result = _Result(ptx, messages)
            self._cache.store(Keys.NVCC.of(name), _packed(result))
        elif self._cache.shared.is_writable and not self._cache.shared.get(Keys.NVCC.of(name)):
            self._cache.shared.put(Keys.NVCC.of(name), _packed(result))  # For the shortcut.
        if fingerprint:
            self._store_shortcut(job, search, fingerprint, _Shortcut(name, read.messages))
        return Translation(result.ptx, [*read.messages, *result.warnings], search, is_fresh)

    def _trace(self, job: Job, read: Preprocessed) -> tuple[Search, str | None]:
        if job.overlay.texts:
            return Search(tuple(read.headers)), None
        text = f"{self.nvcc.options}\n{job.settings.defines_header}{job.text}"
        return trace_search(job.path, text, read, self.roots)

    def _store_shortcut(self, job: Job, search: Search, fingerprint: str, entry: _Shortcut) -> None:
        key, shared = self._source_key(job), self._cache.shared
        self._cache.store(Keys.NVCC.of(key, fingerprint), _packed(entry))
        self._remember_search(key, search)
        if shared.is_writable:
            shared.put(key, _with_newest(search, shared.get(key)))

    def _remember_search(self, key: str, search: Search) -> None:
        self._cache.put(key, _with_newest(search, self._cache.get(key) or ()))

    def _source_key(self, job: Job) -> str:
        text = without_comments(job.text)
        return Keys.NVCC.of("cuda", self.nvcc.identity, job.path, job.arch, job.settings, text)


def _with_newest(search: Search, earlier: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([search.packed(), *earlier]))[:_REMEMBERED_SEARCHES]


def _packed(entry: _Result | _Shortcut) -> list[str]:
    return [entry[0], *("\0".join(map(str, each[1:])) for each in entry.warnings)]


def _unpacked(kind: type[_Stored], texts: Sequence[str] | None) -> _Stored | None:
    try:
        first, *packed = texts or ()
        fields = (each.split("\0") for each in packed)
        warnings = [
            Message(False, text, path, int(line), word, is_harmless == str(True))
            for text, path, line, word, is_harmless in fields
        ]
    except ValueError:
        return None
    return kind(first, warnings)
