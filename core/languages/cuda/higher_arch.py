"""Finds the lowest architecture for which a source that failed does compile.

Only nvcc can tell, and a run takes long. So it is asked only where the first error gives a reason:
its words, or a test of `__CUDA_ARCH__` around its line or around a declaration of what it names.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from ptxbuild.core.artifacts.retargeting import all_blame_the_target
from ptxbuild.core.base.diagnostics import Diagnostic, SourceError
from ptxbuild.core.config.directives import read_directives
from ptxbuild.core.cpp.conditions import conditions_at
from ptxbuild.core.languages.cpp.files import SourceFiles
from ptxbuild.core.languages.cuda.translations import Translation
from ptxbuild.core.targets import nvptx
from ptxbuild.core.targets.advice import COMPILES_FOR, FAILS_FOR
from ptxbuild.core.targets.nvptx import MILESTONES, rank
from ptxbuild.core.tools.nvcc.nvcc import Job

_NAMED_ARCH = re.compile(r"(?i)(?<![a-z0-9])(?:sm|compute)_?(\d{2,3}[af]?)(?![a-z0-9])")
_ABOUT_ARCH = re.compile(r"(?i)architecture|compute capability")
_COMPARISON = re.compile(r"ARCH\w*[\s)]*([<>=!]=?)[\s(]*(\d{3,4})\b")
_ARCH_FEATURE = re.compile(r"__CUDA_ARCH_(?:FEAT|SPECIFIC|FAMILY)")
# What the front end says of a name that it lacks, wholly or in the form that is wanted.
_LACKING = re.compile(
    r'(?:identifier|has no member|function|function template|incomplete type) "([^"]+)"'
)
_MACRO = re.compile(r"\b_*[A-Z][A-Z0-9]*_\w+")
_MACRO_DEPTH = 2  # A condition may test a macro that another condition defines.

_Run = Callable[[Job], Translation]  # It remembers its results, and may raise SourceError.


def errors_with_advice(
    job: Job, run: _Run, files: SourceFiles, of_ptxas: Sequence[Diagnostic] = ()
) -> list[Diagnostic]:
    """The errors of a job that failed. The first names a higher architecture that has none."""
    first, *others = of_ptxas or (files.diagnostic(m) for m in run(job).messages if m.is_error)
    with suppress(SourceError):
        if higher := _lowest_that_compiles(job, run, files):
            advice = f"this source {FAILS_FOR.format(job.arch)} but {COMPILES_FOR.format(higher)}"
            remedy = f'set `arch = ["{higher}"]`'
            if read_directives(files.lines.text, "//").options.arch:  # It wins over the settings.
                remedy = f"put `arch={higher}` in its `ptxbuild:` comment"
            message = f"{first.message}; {advice}: {remedy} or pass --arch {higher}"
            first = first._replace(message=message)
    return [first, *others]


def _lowest_that_compiles(job: Job, run: _Run, files: SourceFiles) -> str | None:
    while (result := run(job)).ptx is None or result.complaints:
        candidates = _for_assembly(result) if result.complaints else _candidates(result, files)
        higher = [each for each in candidates if rank(each) > rank(job.arch)]
        if not higher:
            return None
        job = job._replace(arch=min(higher, key=rank))
    return job.arch


def _for_assembly(failure: Translation) -> Sequence[str]:
    """The architectures at which ptxas may take the inline assembly that it refused."""
    return MILESTONES if all_blame_the_target(failure.complaints) else ()


def _candidates(failure: Translation, files: SourceFiles) -> Iterator[str]:
    """The architectures at which the first error may go."""
    error = next(each for each in failure.messages if each.is_error)
    if error.missing_header is None:
        yield from _archs_in_words(error.text)
    lines = files.open(error.path)[1]
    tests = []
    if 0 < error.line <= len(lines.starts):
        tests = [lines[error.line - 1], *conditions_at(lines.text, lines.starts[error.line - 1])]
    names = {re.sub(r"[<(].*", "", each).split("::")[-1] for each in _LACKING.findall(error.text)}
    if "must be a class or namespace" in error.text:
        names.add(error.word)
    # The system's headers know nothing of GPUs.
    paths = {files.path, error.path, *(p for p in failure.search.read if not _is_system(p))}
    texts = [files.open(path)[1].text for path in paths] if names or tests[1:] else []
    tests += _conditions_of(set(filter(None, names)), texts)
    for _ in range(_MACRO_DEPTH):
        macros = {macro for test in tests for macro in _MACRO.findall(test)}
        tests += _conditions_of(macros, texts, before=r"#[ \t]*define[ \t]+")
    for test in set(tests):
        yield from _archs_in_test(test)


def _is_system(portable: str) -> bool:
    return portable.startswith(("/usr/include/", "/usr/lib/gcc/"))


def _conditions_of(names: set[str], texts: list[str], before: str | None = None) -> set[str]:
    """The conditions around each declaration of the names. `before` is what starts one."""
    conditions: set[str] = set()
    for name in names:
        word = re.escape(name)
        start = before or r"\b(?:struct|class|namespace|using|define)[ \t]+"
        as_function = "" if before else rf"|[\w)*&>]\s+{word}\("
        declaration = re.compile(rf"{start}{word}\b{as_function}")
        for text in texts:
            for mention in re.finditer(rf"{word}\b", text):
                nearby = text[max(mention.start() - 20, 0) : mention.end() + 1]
                if declaration.search(nearby):
                    conditions.update(conditions_at(text, mention.start()))
    return conditions


def _archs_in_words(message: str) -> Sequence[str]:
    named = [f"sm_{each.lower()}" for each in _NAMED_ARCH.findall(message)]
    return [each for each in named if each in nvptx.ARCHITECTURES] or (
        MILESTONES if _ABOUT_ARCH.search(message) else ()
    )


def _archs_in_test(test: str) -> Iterator[str]:
    """The lowest architecture at which each comparison in a condition changes its outcome."""
    if _ARCH_FEATURE.search(test):
        yield from (arch for arch in MILESTONES if arch.endswith("a"))
    for operator, number in _COMPARISON.findall(test):
        least = int(number) + (operator in (">", "<="))
        yield from [a for a in nvptx.ARCHITECTURES if nvptx.generation(a) * 10 >= least][:1]
