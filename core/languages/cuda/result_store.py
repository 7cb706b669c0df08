"""What nvcc made of preprocessed texts, in the cache."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ptxbuild.core.base.fingerprints import digest
from ptxbuild.core.base.keys import Keys
from ptxbuild.core.runtime.cache import Cache
from ptxbuild.core.tools.nvcc.messages import Message
from ptxbuild.core.tools.nvcc.nvcc import Job

if TYPE_CHECKING:
    from ptxbuild.core.cpp.preprocessed.summaries import Summary

Get = Callable[[str], Sequence[str] | None]  # Reads a cache's entry.

_SAME_AS = "="


class Result(NamedTuple):
    """What the compiler made of one preprocessed text."""

    ptx: str
    warnings: Sequence[Message]
    origin: str = ""  # The name of the result whose entry holds the PTX.


class Baseline(NamedTuple):
    """The last text of a source that has a result. An edit is measured against it."""

    name: str
    summaries: "Sequence[Summary]"


class ResultStore:
    """Results by their names, and on this machine a baseline for each source and its options."""

    def __init__(self, cache: Cache, nvcc_identity: str, root: str) -> None:
        self._cache = cache
        self._identity = nvcc_identity
        self._root = root

    def name_of(self, job: Job, preprocessed: bytes) -> str:
        return digest("preprocessed", self._identity, job.flags, job.path, preprocessed)

    def get(self, name: str, get: Get | None = None) -> Result | None:
        """From this machine's cache, unless `get` looks further."""
        if (fields := unpacked((get or self._cache.get)(Keys.NVCC.of(name)))) is None:
            return None
        text, warnings = fields
        if not text.startswith(_SAME_AS):
            return Result(text, warnings, name)
        origin = text.removeprefix(_SAME_AS)
        held = unpacked(self._cache.get(Keys.NVCC.of(origin)))
        return Result(held[0], warnings, origin) if held and held[0][:1] != _SAME_AS else None

    def store(self, name: str, result: Result) -> None:
        """This machine keeps one copy of PTX that several results have."""
        text = _SAME_AS + result.origin if result.origin not in ("", name) else result.ptx
        self._cache.put(Keys.NVCC.of(name), packed(text, result.warnings))
        self._cache.shared.put(Keys.NVCC.of(name), packed(result.ptx, result.warnings))

    def share(self, name: str, result: Result) -> None:
        """Uploads a result that the shared cache lacks."""
        shared = self._cache.shared
        if shared.is_writable and not shared.get(Keys.NVCC.of(name)):
            shared.put(Keys.NVCC.of(name), packed(result.ptx, result.warnings))

    def baseline(self, job: Job) -> Baseline | None:
        name = self._cache.get(self._baseline_key(job))
        summaries = name and self.summaries(name)
        return Baseline(name, summaries) if summaries else None

    def baseline_headers(self, job: Job) -> Sequence[str]:
        """Those that the baseline read, which an edit is likely to read again."""
        name = self._cache.get(self._baseline_key(job))
        return (name and self._cache.get(Keys.NVCC.of(name, "headers"))) or ()

    def summaries(self, name: str) -> "list[Summary]":
        """Those of the text behind a result. Empty if another machine compiled that."""
        from ptxbuild.core.cpp.preprocessed.summaries import Summary

        return list(map(Summary.from_json, self._cache.get(Keys.NVCC.of(name, "summaries")) or ()))

    def describe(self, name: str, summaries: "Sequence[Summary]", headers: Sequence[str]) -> None:
        """Keeps what lets a result serve as a baseline."""
        self._cache.put(Keys.NVCC.of(name, "summaries"), summaries)
        self._cache.put(Keys.NVCC.of(name, "headers"), headers)

    def make_baseline(self, job: Job, name: str) -> None:
        if self._cache.get(key := self._baseline_key(job)) != name:
            self._cache.put(key, name)

    def _baseline_key(self, job: Job) -> str:
        return Keys.NVCC.of("baseline", self._identity, self._root, job.flags, job.path)


def packed(text: str, warnings: Sequence[Message]) -> list[str]:
    """A text with warnings, in the form that both caches take."""
    return [text, *("\0".join(map(str, each[1:])) for each in warnings)]


def unpacked(texts: Sequence[str] | None) -> tuple[str, list[Message]] | None:
    try:
        first, *rest = texts or ()
        fields = (each.split("\0") for each in rest)
        return first, [
            Message(False, text, path, int(line), word, is_harmless == str(True))
            for text, path, line, word, is_harmless in fields
        ]
    except ValueError:
        return None
