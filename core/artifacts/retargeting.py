"""Finds the lowest architecture for which ptxas takes code that it refused."""

from collections.abc import Sequence

from ptxbuild.core.artifacts.assembling import assemble
from ptxbuild.core.base.edits import Edit, Rewrite
from ptxbuild.core.ptx.header import read_header
from ptxbuild.core.targets import nvptx
from ptxbuild.core.tools.ptxas import Complaint, Ptxas, PtxCode
from ptxbuild.core.tools.runner import Runner

# Those that brought features, in order.
MILESTONES = (
    "sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_90a", "sm_100", "sm_100a", "sm_120", "sm_120a",
)  # fmt: skip

_NAMES_NO_REMEDY = "not supported on .target"  # Its other complaints say which target they need.


def rank(arch: str) -> tuple[int, int]:
    """What orders architectures: sm_100, sm_100f, sm_100a, sm_103."""
    return nvptx.generation(arch), "fa".find(arch[-1])


def with_target_advice(
    complaints: Sequence[Complaint], code: PtxCode, ptxas: Ptxas, runner: Runner
) -> list[Complaint]:
    """The complaints, of which one names a higher architecture if that has none of them."""
    told = list(complaints)
    vague = next((n for n, each in enumerate(told) if _NAMES_NO_REMEDY in each.message), None)
    if vague is None or not all(".target" in each.message for each in told):
        return told
    header = read_header(code.text)
    newest = Edit(*header.version_span, nvptx.format_version(ptxas.newest_ptx))
    for arch in (a for a in MILESTONES if a in ptxas.archs and rank(a) > rank(code.gpu)):
        text = Rewrite(code.text, [newest, Edit(*header.arch_span, arch)]).text
        if not assemble(PtxCode(text, arch, code.options), ptxas, runner).complaints:
            line, message = told[vague]
            told[vague] = Complaint(line, f"{message}; this code assembles with `arch` {arch}")
            break
    return told
