"""The front doors' only way to compile."""

import os
import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Self

from ptxbuild.core.artifacts.results import Build, Check
from ptxbuild.core.base.diagnostics import (
    WHOLE_FILE,
    Diagnostic,
    NotForGpuError,
    Severity,
    SourceError,
    in_order,
    interrupted,
)
from ptxbuild.core.base.fingerprints import stamp
from ptxbuild.core.base.keys import Keys
from ptxbuild.core.base.source import is_bitcode
from ptxbuild.core.config import rocm, toolkit
from ptxbuild.core.config.inputs import Source
from ptxbuild.core.config.project import FileSettings
from ptxbuild.core.languages.compilation import Compilation, Draft, Frontend, Part
from ptxbuild.core.registry import LANGUAGES, Language, source_language
from ptxbuild.core.runtime.cache import Cache
from ptxbuild.core.runtime.limits import LARGE_SOURCE_BYTES, Limits, core_count
from ptxbuild.core.runtime.programs import ProgramStoppedError
from ptxbuild.core.targets.target import Vendor, vendor_of_arch
from ptxbuild.core.tools.fatbinary import Fatbinary, Image, find_fatbinary
from ptxbuild.core.tools.llvm.workers import WorkerPool
from ptxbuild.core.tools.ptxas import Ptxas, PtxCode, find_ptxas
from ptxbuild.core.tools.runner import Runner

__all__ = ["Compilation", "Draft", "Part", "Ptxas", "Workspace", "find_fatbinary", "find_ptxas"]

_REMEMBERED_SOURCES = 8


class Workspace:
    """Compiles sources with one cache and one pool of workers. Threads may share it.

    Files are built and checked in rounds. Within one, each header is taken to be as it was when
    first seen, so end a round before acting on a change.
    """

    def __init__(self, cache: Cache, pool: WorkerPool) -> None:
        self._runner = Runner(pool, cache)
        self._frontends: dict[Language, Frontend] = {}
        self._recent: dict[str, Compilation] = {}  # Of slow files, for the next edit to reuse.
        self._lock = threading.Lock()
        self._pending_warnings = list(filter(None, [toolkit.cuda_home_warning()]))

    @classmethod
    def open(cls, limits: Limits, workers: int | None = None, reserved: int = 0) -> Self:
        """One with the caches that the environment names. Raises InvalidOptionError."""
        cache = Cache.from_environment(limits.cache_size)
        return cls(cache, WorkerPool(workers or core_count(), limits, reserved))

    @property
    def size(self) -> int:
        """How many compilers may run at once."""
        return self._runner.pool.size

    def warm_up(self, workers: int) -> None:
        """Lets that many load LLVM, ahead of their work."""
        self._runner.pool.warm_up(workers)

    def close(self, before_saving: Callable[[], object] = lambda: None) -> None:
        self._runner.pool.close()
        before_saving()
        self._runner.cache.close()

    def end_round(self) -> list[str]:
        """Saves the cache and forgets the headers. Returns troubles that are new to the user."""
        self._frontends = {}
        self._runner.cache.flush()
        pending, self._pending_warnings = self._pending_warnings, []
        return [*pending, *self._runner.cache.shared.take_troubles()]

    @staticmethod
    def preload() -> None:
        """Loads what a build puts off, for a caller whose first answer must be quick."""
        for language in LANGUAGES:
            language.frontend().preload()
        for keys in Keys:  # Each reads many files, which is slow beside a busy thread.
            keys.of()

    def obstacle(self, language: Language) -> str | None:
        """Why no source of the language can be compiled on this machine, if so."""
        return self._frontend(language).obstacle()

    @staticmethod
    def code_object_obstacle() -> str | None:
        """Why this machine cannot make AMD's code objects, if so."""
        from ptxbuild.core.tools.code_objects import obstacle

        return obstacle()

    def header_places(
        self, language: Language, path: str, text: str, settings: FileSettings
    ) -> list[str]:
        """Where a source's own headers are or could be, even while it does not compile."""
        return self._frontend(language).header_places(path, text, settings)

    def repair(self, source: Source) -> bytes | None:
        """The file with the fixes that keep its meaning. None if the compiler would refuse that."""
        return self._frontend_of(source).repair(source)

    def read(self, source: Source, language: Language, previous: Compilation | None) -> Compilation:
        """A text with a fresh look at its headers, as an editor needs. Raises SourceError."""
        return language.frontend()(self._runner).read(source, previous)

    def recall_build(self, source: Source) -> Build | None:
        """The build of a source that this machine has compiled before."""
        return self._frontend_of(source).recall(source)

    def build(self, source: Source) -> Build:
        return self._build(source, may_draft=False).build

    def draft(self, source: Source) -> Draft:
        """Like `build`, but it may compile only the kernels that an edit reaches."""
        return self._build(source, may_draft=True)

    def build_binaries(
        self,
        source: Source,
        ptxas: Ptxas | None,
        fatbinary: Fatbinary | None = None,
        for_amd: bool = True,
    ) -> Build:
        """A build with cubins or AMD's code objects, and a fat binary if there is a tool for that.

        An artifact that does not assemble is held back.
        """
        from ptxbuild.core.artifacts.cubins import make_fatbin

        build = self.recall_build(source) or self.build(source)
        artifacts, images, fatbin = dict(build.artifacts), [], None
        hsacos = {}
        errors: list[Diagnostic] = []
        for arch, ptx in build.artifacts.items():
            try:
                if vendor_of_arch(arch) is Vendor.NVIDIA:
                    images += [self._image(source, ptx, arch, ptxas)] if ptxas else []
                elif for_amd:
                    hsacos[arch] = self._hsaco(source, ptx, arch, ptxas)
            except SourceError as error:
                del artifacts[arch]
                errors += error.diagnostics
        if fatbinary and images and not errors and not build.failed:
            try:
                fatbin = make_fatbin(images, fatbinary, self._runner)
            except SourceError as error:
                errors += error.diagnostics
            except (ProgramStoppedError, OSError) as error:
                errors.append(interrupted(error))
        return build._replace(
            diagnostics=in_order([*build.diagnostics, *errors]),
            artifacts=artifacts,
            cubins={code.gpu: cubin for code, cubin in images} | hsacos,
            fatbin=fatbin,
        )

    def recall_check(self, source: Source, ptxas: Ptxas | None) -> Check | None:
        stored = self._runner.cache.get(self._check_key(source, ptxas))
        return stored and Check.from_json(stored)

    def check(self, source: Source, ptxas: Ptxas | None, others: Sequence[PtxCode] = ()) -> Check:
        """All diagnostics and figures. `others` is relocatable code that the source may call."""
        try:
            check = self._read_file(source).check(ptxas, others)
        except SourceError as error:
            check = Check(error.diagnostics, not isinstance(error, NotForGpuError))
        check = check._replace(diagnostics=_for_display(check.diagnostics, source))
        if check.is_lasting and not others and not source_language(source.path).has_headers:
            self._runner.cache.put(self._check_key(source, ptxas), check)
        return check

    def _check_key(self, source: Source, ptxas: Ptxas | None) -> str:
        language = source_language(source.path).name
        tools = ptxas and ptxas.identity, self._amd_assembler
        return Keys.CHECKS.of("check", language, source.inputs.digest, tools, source.content)

    @cached_property
    def _amd_assembler(self) -> str | None:
        """Tells one llvm-mc from another without running it, which most projects never need."""
        return (path := rocm.assembler_path()) and stamp(os.stat(path))

    def _build(self, source: Source, may_draft: bool) -> Draft:
        try:
            if (build := self._frontend_of(source).download(source)) is not None:
                draft = Draft(build)
            else:
                compilation = self._read_file(source, may_draft)
                draft = compilation.draft() if may_draft else Draft(compilation.build())
        except SourceError as error:
            draft = Draft(Build(error.diagnostics, not isinstance(error, NotForGpuError)))
        build, finish = draft
        return Draft(build._replace(diagnostics=_for_display(build.diagnostics, source)), finish)

    def _image(self, source: Source, ptx: str, arch: str, ptxas: Ptxas) -> Image:
        from ptxbuild.core.artifacts.cubins import CubinError, make_image

        if arch not in ptxas.archs:
            message = f"this ptxas cannot make a cubin for {arch}; build only its PTX"
            raise SourceError(Diagnostic("invalid-target", message))
        options = self._frontend_of(source).ptxas_options(ptx, arch, source.settings)
        try:
            return make_image(PtxCode(ptx, arch, options), ptxas, self._runner)
        except (ProgramStoppedError, OSError) as error:
            raise SourceError(interrupted(error)) from None
        except CubinError as error:
            raise self._placed(source, ptxas, ["ptxas-error"], f"ptxas: {error}") from None

    def _hsaco(self, source: Source, assembly: str, arch: str, ptxas: Ptxas | None) -> bytes:
        from ptxbuild.core.artifacts.amd_examination import ASSEMBLER_ERROR, UNDEFINED_SYMBOL
        from ptxbuild.core.artifacts.hsacos import HsacoError, make_hsaco

        try:
            return make_hsaco(assembly, arch, self._runner)
        except HsacoError as error:
            rules = [ASSEMBLER_ERROR, UNDEFINED_SYMBOL]
            raise self._placed(source, ptxas, rules, str(error)) from None

    def _placed(
        self, source: Source, ptxas: Ptxas | None, rules: Sequence[str], message: str
    ) -> SourceError:
        """An assembler's refusal as a check finds it, which knows where it is."""
        found = self.check(source, ptxas).diagnostics
        placed = [d for d in found if d.rule in rules and d.severity is Severity.ERROR]
        return SourceError(*placed or [Diagnostic(rules[0], message)])

    def _frontend(self, language: Language) -> Frontend:
        with self._lock:
            if (frontend := self._frontends.get(language)) is None:
                frontend = self._frontends[language] = language.frontend()(self._runner)
        return frontend

    def _frontend_of(self, source: Source) -> Frontend:
        return self._frontend(source_language(source.path))

    def _read_file(self, source: Source, may_draft: bool = False) -> Compilation:
        with self._lock:
            previous = self._recent.pop(source.path, None)
        compilation = self._frontend_of(source).read(source, previous)
        is_large = len(source.content) > LARGE_SOURCE_BYTES
        if is_large or (may_draft and compilation.SPEEDS_NEXT_VERSION):
            with self._lock:
                self._recent[source.path] = compilation
                if len(self._recent) > _REMEMBERED_SOURCES:
                    del self._recent[next(iter(self._recent))]
        return compilation


def _for_display(diagnostics: Sequence[Diagnostic], source: Source) -> Sequence[Diagnostic]:
    """The diagnostics, without places if the source is bitcode, which has no lines."""
    if not is_bitcode(source.content):
        return diagnostics
    return in_order(
        d if d.path else d._replace(span=WHOLE_FILE, fixes=(), related=()) for d in diagnostics
    )
