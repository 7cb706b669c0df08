"""Finds the launches in a CUDA source, with the blocks that are constant."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ptxbuild.core.cpp.launches.constants import as_shape
from ptxbuild.core.cpp.launches.macros import SourceTexts, TooComplexError, preprocess
from ptxbuild.core.cpp.launches.variables import Variables
from ptxbuild.core.cpp.tokenizing import split, word_at
from ptxbuild.core.targets.launch import Launch
from ptxbuild.core.targets.nvptx import MAX_THREADS

_ANGLES = {"<": -1, ">": 1, ">>": 2, ">>>": 3}
_REACH = 400  # The most words between a launch's angle brackets.


class Site(NamedTuple):
    """A place that launches a kernel, or that may lead to a launch."""

    name: str  # Without its namespace.
    # Those that are written: a number, or else the words. A name among them may be a parameter.
    template_arguments: tuple[int | str, ...] = ()
    launch: Launch = Launch()


def launch_sites(texts: SourceTexts) -> list[Site]:
    """Each launch in the texts, and each other use of a kernel that they launch."""
    try:
        code = preprocess(texts)
        words = [each.replace(" ", "") if each[0] in "<>" else each for each in code.words]
        variables = Variables(code._replace(words=words))
        sites: list[Site] = []
        for name in sorted({_name_before(words, each) for each in variables.uses["<<<"]} - {""}):
            sites += (site for at in variables.uses[name] for site in _site(words, at, variables))
            sites += _through_pointer(words, name, variables)
        return sites
    except (TooComplexError, RecursionError):
        return []


def _through_pointer(words: Sequence[str], name: str, variables: Variables) -> Iterator[Site]:
    """The kernels that are assigned to a pointer of that name, if it is launched in one way."""
    calls = [at for at in variables.uses[name] if word_at(words, at + 1) == "<<<"]
    assignments = [at for at in variables.uses[name] if word_at(words, at + 1) == "="]
    if assignments and len(launches := {_launch(words, at + 1, variables) for at in calls}) == 1:
        for at in assignments:
            kernel = at + 2 + (word_at(words, at + 2) == "&")
            is_near = any(at < each and variables.share_a_block(at, each) for each in calls)
            if is_near and word_at(words, kernel + 1) == ";":
                yield Site(words[kernel], (), *launches)


def _name_before(words: Sequence[str], chevrons: int) -> str:
    depth = 0
    for at in range(chevrons - 1, max(chevrons - _REACH, -1), -1):
        if depth <= 0 and words[at] not in _ANGLES:
            return words[at] if words[at].isidentifier() else ""
        depth += _ANGLES.get(words[at], 0)
    return ""


def _site(words: Sequence[str], name: int, variables: Variables) -> Iterator[Site]:
    after, arguments = name + 1, list[int | str]()
    if word_at(words, after) == "<":
        after = _angles_end(words, after) + 1
        for part in split(words, range(name + 2, after - 1)):
            value = variables.value(part)
            arguments.append(
                value if isinstance(value, int) else " ".join(words[part.start : part.stop])
            )
        if "<" in words[name + 2 : after]:  # Commas may then belong to an inner list.
            arguments = ["?"]
    if word_at(words, after) == "<<<":
        yield Site(words[name], tuple(arguments), _launch(words, after, variables))
    elif not _is_harmless(words, name, bool(arguments), variables):
        yield Site(words[name], tuple(arguments))


def _is_harmless(
    words: Sequence[str], name: int, has_arguments: bool, variables: Variables
) -> bool:
    """Whether the use leads to no launch: it declares the kernel, or asks the runtime about it."""
    is_declaration = word_at(words, name - 1) in ("void", ")") and word_at(words, name + 1) == "("
    asks = variables.callee(name).startswith(("cudaFunc", "cudaOccupancy"))
    return asks or (is_declaration and not has_arguments)


def _angles_end(words: Sequence[str], opening: int) -> int:
    depth = 0
    for at in range(opening, min(opening + _REACH, len(words))):
        depth -= _ANGLES.get(words[at], 0)
        if depth <= 0:
            return at
    return opening


def _launch(words: Sequence[str], chevrons: int, variables: Variables) -> Launch:
    following = words[chevrons : chevrons + _REACH]
    if ">>>" not in following:
        return Launch()
    parts = split(words, range(chevrons + 1, chevrons + following.index(">>>")))
    # The commas of a template in the grid's expression would shift what follows.
    if len(parts) < 2 or _has_open_angle(words[parts[0].start : parts[0].stop]):
        return Launch()
    value = variables.value(parts[1])
    block = None if value is None else as_shape(value)
    if block is None or not 0 < math.prod(block) <= MAX_THREADS:
        return Launch()
    shared = variables.value(parts[2]) if parts[2:] else 0
    return Launch(block, shared if isinstance(shared, int) else None)


def _has_open_angle(words: Sequence[str]) -> bool:
    return sum(_ANGLES.get(each, 0) for each in words) < 0
