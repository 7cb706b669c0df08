"""The lowest PTX version that a module needs, so that old drivers can load the result."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ptxbuild.core.base.facts import fact
from ptxbuild.core.ir.entity import Kind, normal_form
from ptxbuild.core.ir.kernels import find_kernels, may_have_large_parameters, parameter_bytes
from ptxbuild.core.ir.layout import DataLayout
from ptxbuild.core.ir.outline import Block, Outline
from ptxbuild.core.ir.symbols import is_intrinsic
from ptxbuild.core.ir.tokens import COMMENT, STRING, bare, unquote
from ptxbuild.core.reference.assembly import assembly_ptx_version
from ptxbuild.core.reference.intrinsics import Intrinsic, find_intrinsic
from ptxbuild.core.targets import nvptx
from ptxbuild.core.targets.target import Target


class Feature(NamedTuple):
    """Something in IR that needs a PTX version, and how to find it in the text."""

    what: str
    needle: str  # Looked for first, because that is faster than the pattern.
    pattern: str
    ptx_version: int
    from_generation: int = 0  # Older GPUs get other code, or none, whatever the version.


FEATURES = (
    Feature("an alloca of variable size", "alloca", r"alloca [^\n;]{0,400}, i\d+ %", 73, 52),
    Feature("saving and restoring the stack", "llvm.stack", r"llvm\.stack(?:save|restore)", 73, 52),
    Feature("an alias", "alias ", r"(?m)^[ \t]*@[^\n=]*=[a-z_ ]* alias ", 63, 30),
    Feature(
        "a variadic function", "...", r"\.\.\.\s*\)\s*(?:@|\*|[^\n]{0,400}\{)(?!llvm\.)", 60, 30
    ),
    Feature(
        "a fast `tanh`",
        "llvm.tanh",
        r"afn[^\n]{0,400}@llvm\.tanh|fast[^\n]{0,400}@llvm\.tanh",
        70,
        75,
    ),
    Feature("full debug information", "FullDebug", r"emissionKind:\s*FullDebug", 75),
    Feature("a managed variable", '!"managed"', '!"managed"', 40, 30),
    Feature("a grid constant", "grid_constant", r'[!"](?:nvvm\.|")grid_constant"', 77, 70),
    Feature(
        "a 128-bit atomic", " i128", r"(?:atomicrmw|cmpxchg|atomic) [^\n;]{0,400}i128\b", 84, 90
    ),
    Feature("`nvvm.blocksareclusters`", "blocksareclusters", r'"nvvm\.blocksareclusters"', 90, 90),
)

_ASSEMBLY = re.compile(rf"asm\s+(?:[a-z]+\s+){{0,5}}({STRING})")


class _Uses(NamedTuple):
    features: frozenset[Feature]
    intrinsics: frozenset[str]
    assembly: frozenset[str]


def choose_ptx_version(outlines: Sequence[Outline], target: Target, own_version: int) -> int:
    """The lowest PTX version that serves the module and the code that it links.

    `own_version` is the one that the module asks for. Its author knew its inline assembly.
    """
    arch = target.arch
    uses = {_uses(block) for outline in outlines for block in outline.blocks}
    needs = [nvptx.ARCHITECTURES[arch], own_version]
    for each in uses:
        needs += [feature.ptx_version for feature in each.features if applies(feature, arch)]
    if nvptx.generation(arch) >= 70 and _has_large_parameters(outlines[0], target):
        needs.append(nvptx.LARGE_PARAMETER_PTX)
    ceiling = nvptx.NEWEST_PTX
    for name in map(bare, frozenset().union(*(each.intrinsics for each in uses))):
        if intrinsic := find_intrinsic(name) or _successor(name):
            needs.append(intrinsic.ptx_version(arch) or 0)
            ceiling = min(ceiling, intrinsic.highest_ptx_version(arch) or ceiling)
    if_unknown = own_version if own_version >= nvptx.ARCHITECTURES[arch] else ceiling
    for string in frozenset().union(*(each.assembly for each in uses)):
        needs.append(_assembly_version(string, arch) or if_unknown)
    return next(version for version in nvptx.PTX_VERSIONS if version >= max(needs))


def applies(feature: Feature, arch: str) -> bool:
    return nvptx.generation(arch) >= feature.from_generation


def _has_large_parameters(outline: Outline, target: Target) -> bool:
    if not (kernels := list(filter(may_have_large_parameters, find_kernels(outline).values()))):
        return False
    layout = DataLayout(target.data_layout, outline)
    return any(parameter_bytes(kernel, layout) > nvptx.PARAMETER_LIMIT for kernel in kernels)


def _successor(name: str) -> Intrinsic | None:
    from ptxbuild.core.reference.nvvm_retired import successor  # Only old IR pays for this.

    return successor(name)


@lru_cache(maxsize=4096)
def _assembly_version(string: str, arch: str) -> int | None:
    return assembly_ptx_version(unquote(string), arch)


@fact
def _uses(block: Block) -> _Uses:
    has_assembly = block.holds("asm")
    suspected = [feature for feature in FEATURES if block.holds(feature.needle)]
    code = re.sub(rf"({STRING})|{COMMENT}", r"\1", block.text) if suspected or has_assembly else ""
    functions = block.by_kind.get(Kind.DEFINITION, ())
    symbols = (name for function in functions for name in normal_form(function).symbols)
    return _Uses(
        frozenset(feature for feature in suspected if re.search(feature.pattern, code)),
        frozenset(filter(is_intrinsic, symbols)),
        frozenset(_ASSEMBLY.findall(code) if has_assembly else ()),
    )
