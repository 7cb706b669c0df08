"""clang's results, kept in the cache.

An entry keyed by the source lists the searches for headers that recent runs made, and one keyed by
what such a search finds today holds the IR. That describes files on disk, so a job with unsaved
headers neither takes an entry nor leaves one, and a source that was never saved leaves none.
"""

import os
from collections.abc import Sequence
from typing import NamedTuple

from ptxbuild.core.base.keys import Keys
from ptxbuild.core.languages.cpp.headers import HeaderFiles, Search, trace_search, unpack_search
from ptxbuild.core.tools.clang.clang import Clang, Job, can_map
from ptxbuild.core.tools.clang.messages import Message
from ptxbuild.core.tools.nvcc.nvcc import Preprocessed
from ptxbuild.core.tools.runner import Runner


class Translation(NamedTuple):
    """What came of a job. Its paths are portable."""

    ir: str | None
    messages: Sequence[Message]
    search: Search = Search()
    is_fresh: bool = False


class Translator:
    """Turns one project's jobs into IR. It looks at each header once, so it serves one build."""

    def __init__(self, clang: Clang, root: str, runner: Runner) -> None:
        self.clang = clang
        self.roots = clang.roots(root)
        self._runner = runner
        self._files = HeaderFiles(self.roots)

    def recall(self, job: Job) -> Translation | None:
        """The result, if this machine's cache has it."""
        key, cache = self._key(job), self._runner.cache
        searches = () if job.unsaved else cache.get(key) or ()
        for search in filter(None, map(unpack_search, searches)):
            if stored := cache.get(Keys.CLANG.of(key, self._files.fingerprint(search))):
                return Translation(stored[0], list(map(Message.from_json, stored[1])), search)
        return None

    def translate(self, job: Job) -> Translation:
        """The result, from the cache or from clang. Raises OSError, or ProgramStoppedError."""
        return self.recall(job) or self._by_compiling(job)

    def _by_compiling(self, job: Job) -> Translation:
        emitted = self.clang.emit_ir(job, self.roots, self._runner.pool)
        ir, messages = emitted.ir, emitted.messages
        if ir is None or job.unsaved or not os.path.isfile(self.roots.absolute(job.path)):
            return Translation(ir, messages, Search(tuple(emitted.headers)), is_fresh=True)
        text = job.settings.defines_header + job.text
        read = Preprocessed(None, [], emitted.headers, emitted.folders, emitted.started_ns)
        search, fingerprint = trace_search(job.path, text, read, self.roots)
        if fingerprint:
            key, cache = self._key(job), self._runner.cache
            cache.put(Keys.CLANG.of(key, fingerprint), [ir, messages])
            cache.put(key, search.added_to(cache.get(key) or ()))
        return Translation(ir, messages, search, is_fresh=True)

    def _key(self, job: Job) -> str:
        root = "" if can_map(self.roots.project) else self.roots.project
        return Keys.CLANG.of(self.clang.identity, root, *job)
