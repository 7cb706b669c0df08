"""The ways to nvcc's result for a job, from the quickest to the slowest.

1. A shortcut spares running the preprocessor. An entry keyed by the source lists the searches that
   recent runs made, and one keyed by what such a search finds today names the result. It describes
   files on disk, so a job with unsaved headers neither takes a shortcut nor leaves one.
2. A result is keyed by the preprocessed text, which is all that the compiler reads.
3. The source's last result holds if no device code has changed since.
4. nvcc compiles the text.
"""

from collections.abc import Sequence
from functools import lru_cache, partial
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from ptxbuild.core.base.keys import Keys
from ptxbuild.core.cpp.includes import mentions_in
from ptxbuild.core.cpp.lexing import without_comments
from ptxbuild.core.languages.cpp.headers import (
    REMEMBERED_SEARCHES,
    HeaderFiles,
    Search,
    unpack_search,
)
from ptxbuild.core.languages.cuda.expansion import Expansion
from ptxbuild.core.languages.cuda.result_store import Get, Result, ResultStore, packed, unpacked
from ptxbuild.core.tools.nvcc.messages import Message
from ptxbuild.core.tools.nvcc.nvcc import Job, Nvcc
from ptxbuild.core.tools.nvcc.paths import Roots
from ptxbuild.core.tools.ptxas import Complaint
from ptxbuild.core.tools.runner import Runner

if TYPE_CHECKING:
    from ptxbuild.core.languages.cuda.edits.since_baseline import EditedText


class Translation(NamedTuple):
    """What came of a job. Its paths are portable."""

    ptx: str | None
    messages: Sequence[Message]
    search: Search = Search()
    is_fresh: bool = False
    complaints: Sequence[Complaint] = ()
    name: str = ""  # That of its result, if the cache has that.


class Translator:
    """Turns one project's jobs into PTX. It looks at each header once, so it serves one build.

    What may run nvcc raises OSError, or ProgramStoppedError.
    """

    def __init__(self, nvcc: Nvcc, root: str, runner: Runner) -> None:
        self.roots = Roots(root, nvcc.toolkit, nvcc.wheel_folders)
        self.nvcc = nvcc
        self.results = ResultStore(runner.cache, nvcc.identity, root)
        self._runner = runner
        self._cache = runner.cache
        self._files = HeaderFiles(self.roots)

    def expansion(self, job: Job) -> Expansion:
        return Expansion(job, self.nvcc, self.roots, self._runner.pool)

    def recall(self, job: Job) -> Translation | None:
        """The result, if this machine's cache has a shortcut to it."""
        return self._by_shortcut(job, self._cache.get, self._cache.get)

    def find(self, job: Job, expansion: Expansion) -> Translation | None:
        """The result, if that takes compiling no kernel."""
        return self.recall(job) or self._download(job) or self._by_text(job, expansion)

    def compile_whole(self, job: Job, expansion: Expansion) -> Translation:
        search, _ = expansion.trace()  # First, so that a later change casts no doubt on it.
        ptx, messages, complaints = self._runner.alongside(
            partial(expansion.compile, job, expansion.text), lambda: expansion.summaries
        )
        if ptx is None or complaints:
            messages = [*expansion.preprocessed.messages, *messages]
            return Translation(ptx, messages, search, True, complaints)
        name, result = self.results.name_of(job, expansion.text), Result(ptx, messages)
        self.results.store(name, result)
        return self._settle(job, expansion, name, result)._replace(is_fresh=True)

    def edited_text(self, job: Job, expansion: Expansion) -> "EditedText | None":
        """The text as an edit of the source's baseline, if it has one."""
        if (baseline := self.results.baseline(job)) is None:
            return None
        # Not for a cold or warm build.
        from ptxbuild.core.languages.cuda.edits.since_baseline import EditedText

        return EditedText(job, baseline, expansion, self.results, self._runner)

    def _by_shortcut(self, job: Job, get: Get, get_searches: Get) -> Translation | None:
        if job.overlay.texts:
            return None
        key = self._source_key(job)
        searches = (get_searches(key) or ())[:REMEMBERED_SEARCHES]
        for search in filter(None, map(unpack_search, searches)):
            if shortcut := unpacked(get(Keys.NVCC.of(key, self._files.fingerprint(search)))):
                name, warnings = shortcut
                if result := self.results.get(name, get):
                    self.results.make_baseline(job, name)
                    return Translation(result.ptx, [*warnings, *result.warnings], search, name=name)
        return None

    def _download(self, job: Job) -> Translation | None:
        if translation := self._by_shortcut(job, self._cache.fetch, self._cache.shared.get):
            self._remember_search(self._source_key(job), translation.search)
        return translation

    def _by_text(self, job: Job, expansion: Expansion) -> Translation | None:
        if headers := self.results.baseline_headers(job):
            prepare = partial(self._prepare_for_edit, headers)
            self._runner.alongside(lambda: expansion.preprocessed, prepare)
        if expansion.preprocessed.text is None:
            return Translation(None, expansion.preprocessed.messages, is_fresh=True)
        name = self.results.name_of(job, expansion.text)
        if result := self.results.get(name, self._cache.fetch):
            self.results.share(name, result)  # For the shortcut.
        elif (edited := self.edited_text(job, expansion)) and (result := edited.same_code()):
            self.results.store(name, result)
        return result and self._settle(job, expansion, name, result)

    def _prepare_for_edit(self, headers: Sequence[str]) -> None:
        """Loads what will be wanted once the preprocessor is done, to fill the wait for that."""
        import_module("ptxbuild.core.languages.cuda.edits.since_baseline")
        for header in headers:
            mentions_in(self.roots.absolute(header))

    def _settle(self, job: Job, expansion: Expansion, name: str, result: Result) -> Translation:
        """Makes a stored result the one that the next build finds, and measures edits against."""
        self.results.describe(name, expansion.summaries, expansion.preprocessed.headers)
        self.results.make_baseline(job, name)
        (search, fingerprint), warnings = expansion.trace(), expansion.preprocessed.messages
        if fingerprint:
            key, shared = self._source_key(job), self._cache.shared
            self._cache.store(Keys.NVCC.of(key, fingerprint), packed(name, warnings))
            self._remember_search(key, search)
            if shared.is_writable:
                shared.put(key, search.added_to(shared.get(key)))
        return Translation(result.ptx, [*warnings, *result.warnings], search, name=name)

    def _remember_search(self, key: str, search: Search) -> None:
        self._cache.put(key, search.added_to(self._cache.get(key) or ()))

    def _source_key(self, job: Job) -> str:
        text = _without_comments(job.text)
        return Keys.NVCC.of("cuda", self.nvcc.identity, job.path, job.arch, job.settings, text)


_without_comments = lru_cache(maxsize=4)(without_comments)  # Each step asks.
