"""Generates a module's code, compiling only what the cache does not have."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ptxbuild.core.artifacts.formats import format_of
from ptxbuild.core.base.keys import Keys
from ptxbuild.core.base.stitching import Body, Skeleton, UnstitchableError
from ptxbuild.core.ir.entity import Entity, total_length
from ptxbuild.core.ir.linked import Linked
from ptxbuild.core.ir.module import Module
from ptxbuild.core.languages.ir.closure import describe
from ptxbuild.core.languages.ir.naming import artifact_name
from ptxbuild.core.languages.ir.recipes import Recipe, put_together
from ptxbuild.core.languages.ir.units import Units
from ptxbuild.core.languages.ir.unnamed import with_placeholders
from ptxbuild.core.targets.target import Target
from ptxbuild.core.tools.llvm.jobs import FailureKind, Generate, JobError
from ptxbuild.core.tools.runner import Runner

# Each job costs about as much as a few kilobytes of IR do. Several for each worker even out.
_MIN_BATCH_LENGTH = 24_000
_BATCHES_PER_WORKER = 6


class Generated(NamedTuple):
    """A module's code, where the cache keeps it, and which functions had to be compiled."""

    text: str
    target: Target
    recipe: Recipe
    compiled: Sequence[Entity]
    parts: Mapping[str, Any] = {}  # The bodies and the skeleton by key, for the next version.


class GenerationError(Exception):
    """LLVM failed on a job that had the real bodies of `suspects`."""

    def __init__(self, cause: JobError, suspects: Sequence[Entity]) -> None:
        super().__init__(cause)
        self.cause = cause
        self.suspects = suspects


def generate_whole(module: Module, target: Target, linked: Linked, runner: Runner) -> Generated:
    functions = module.outline.definitions
    key = Keys.LLVM.of("whole", target, linked.digest, describe(module.outline.entities))
    if (text := runner.cache.get(key)) is not None:
        return Generated(text, target, Recipe(key), ())
    try:
        text = runner.run(Generate(module.for_llvm(target).text, target, linked.text))
    except JobError as error:
        raise GenerationError(error, functions) from None
    runner.cache.put(key, text)
    return Generated(text, target, Recipe(key), functions)


class UnitGenerator:
    """Compiles the units that the cache lacks, and stitches all of them together.

    Raises UnstitchableError where only the whole module gives the right text.
    """

    def __init__(
        self, module: Module, units: Units, target: Target, linked: Linked, runner: Runner
    ):
        self._module = module
        self._units = units
        self._target = target
        self._linked = linked
        self._runner = runner
        self._resident = units.coupling.resident
        self._names = {each: artifact_name(each, target) for each in module.outline.definitions}
        self._functions = [each for each in self._names if each not in self._resident]
        plain, linking = (
            Keys.LLVM.of("body", target, each) for each in ("", linked.libraries_digest)
        )
        self._keys = {
            function: (linking if units.links(function) else plain) + units.key(function)
            for function in self._functions
        }
        self._skeleton_keys: dict[frozenset[Entity], str] = {}
        # A body is stored with whether its stub stands for it faithfully.
        self._stored: dict[str, Any] = {}

    def generate(self, earlier: Mapping[str, Any]) -> Generated:
        """`earlier` has the parts of another version. Those need not be read from the cache."""
        self._stored = dict(earlier)
        cached = self._runner.cache.get_many(k for k in self._keys.values() if k not in earlier)
        self._stored |= {key: (Body.of(body), fits) for key, (body, fits) in cached.items()}
        missing = [each for each in self._functions if self._keys[each] not in self._stored]
        # Nearly always the new bodies need no other skeleton, so it need not wait for them.
        work: list[Sequence[Entity]] = list(batches(missing, self._runner.pool.size))
        if self._find_skeleton() is None:
            work.insert(0, ())
            missing += (each for each in self._names if each in self._resident)
        errors = list(filter(None, self._runner.in_parallel(self._compile, work)))
        if errors:
            worst = max(errors, key=lambda error: error.cause.kind is FailureKind.LIMIT)
            raise GenerationError(worst.cause, [f for error in errors for f in error.suspects])

        key = self._skeleton_key(self._unfaithful())
        if self._find_skeleton() is None and (error := self._compile(())):
            raise error
        names = {self._names[function]: self._keys[function] for function in self._functions}
        text = put_together(key, names, self._stored, self._target.arch)
        parts = {each: self._stored[each] for each in (key, *names.values())}
        return Generated(text, self._target, Recipe(key, names), missing, parts)

    def _unfaithful(self) -> frozenset[Entity]:
        """The functions for which no stub can stand, so that the skeleton needs their bodies."""
        stored = ((each, self._stored.get(self._keys[each])) for each in self._functions)
        return self._resident.union(each for each, entry in stored if entry and not entry[1])

    def _skeleton_key(self, kept: frozenset[Entity]) -> str:
        if kept not in self._skeleton_keys:
            content = self._units.skeleton_key(kept)
            key = Keys.LLVM.of("skeleton", self._target, self._linked.digest, content)
            self._skeleton_keys[kept] = key
        return self._skeleton_keys[kept]

    def _find_skeleton(self) -> Any:
        key = self._skeleton_key(self._unfaithful())
        if key not in self._stored:
            self._stored |= self._runner.cache.get_many([key])
        return self._stored.get(key)

    def _compile(self, batch: Sequence[Entity]) -> GenerationError | None:
        """Compiles and stores a batch of bodies, or the skeleton if the batch is empty."""
        try:
            if batch:
                self._compile_bodies(batch)
            else:
                self._compile_skeleton()
        except JobError as error:
            return GenerationError(error, batch or [f for f in self._names if f in self._resident])
        return None

    def _compile_bodies(self, batch: Sequence[Entity]) -> None:
        library = self._linked.text if any(map(self._units.links, batch)) else ""
        functions, _ = self._run(self._units.batch_text(batch, self._target), library)
        bodies = {function.name: function.body for function in functions}
        for function in batch:
            if (body := bodies.get(self._names[function])) is None:
                raise UnstitchableError
            is_faithful = self._units.coupling.is_stub_faithful(function, body.template)
            self._store(self._keys[function], (body, is_faithful))

    def _compile_skeleton(self) -> None:
        kept = self._unfaithful()
        text = self._module.for_llvm(self._target, self._units.skeleton_stubs(kept)).text
        functions, ending = self._run(text, self._linked.text)
        bodies = {function.name: function.body for function in functions}
        if len(bodies) < len(functions) or not bodies.keys() >= set(self._names.values()):
            raise UnstitchableError
        for function, name in self._names.items():
            if body := bodies[name]:
                self._units.coupling.check_code(function, body.template)
        # What is resident or was linked in keeps its body.
        stubs = {self._names[function] for function in self._functions}
        emptied = [each._replace(body=None) if each.name in stubs else each for each in functions]
        self._store(self._skeleton_key(kept), Skeleton(emptied, ending))

    def _run(self, text: str, library: str) -> Skeleton:
        job = Generate(with_placeholders(text), self._target, library)
        return format_of(self._target).take_apart(self._runner.run(job))

    def _store(self, key: str, value: object) -> None:
        self._stored[key] = value
        self._runner.cache.put(key, value)


def batches(functions: Sequence[Entity], workers: int) -> Iterator[list[Entity]]:
    wanted = max(total_length(functions) // (workers * _BATCHES_PER_WORKER), _MIN_BATCH_LENGTH)
    batch, length = [], 0
    for function in functions:
        batch.append(function)
        length += len(function.text)
        if length >= wanted:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch
