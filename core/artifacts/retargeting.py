"""Finds the lowest architecture for which ptxas takes code that it refuses."""

import re
from collections.abc import Sequence

from ptxbuild.core.artifacts.assembling import assemble
from ptxbuild.core.base.edits import Edit, Rewrite
from ptxbuild.core.ptx.header import read_header
from ptxbuild.core.targets import advice, nvptx
from ptxbuild.core.targets.nvptx import MILESTONES, rank
from ptxbuild.core.tools.ptxas import Complaint, Ptxas, PtxasOptions, PtxCode
from ptxbuild.core.tools.runner import Runner

_NAMES_NO_REMEDY = "not supported on .target"  # Its other complaints say which target they need.
# Where a GPU lacks a feature, libcu++ calls such a function, which nothing defines.
_UNSUPPORTED_CALL = re.compile(
    r"(?m)^\s*__cuda_ptx_(\w+)_is_(?:not_supported_before|only_supported_on)_SM_(\d+[af]?)\w*,"
)


def all_blame_the_target(complaints: Sequence[Complaint]) -> bool:
    """Whether ptxas may take the code for another architecture."""
    return all(".target" in each.message for each in complaints)


def unsupported_calls(ptx: str, options: PtxasOptions) -> list[Complaint]:
    """The calls of libcu++ that need another GPU. In relocatable code, the linker may drop them."""
    if options.is_relocatable or "__cuda_ptx_" not in ptx:
        return []
    fails = advice.DOES_NOT_COMPILE_FOR.format(read_header(ptx).arch)
    return [
        Complaint(
            ptx.count("\n", 0, call.end()) + 1,
            f"`cuda::ptx::{call[1]}` {fails}; it needs {advice.WITH_ARCH.format(f'sm_{call[2]}')}",
        )
        for call in _UNSUPPORTED_CALL.finditer(ptx)
    ]


def with_target_advice(
    complaints: Sequence[Complaint], code: PtxCode, ptxas: Ptxas, runner: Runner
) -> list[Complaint]:
    """The complaints, of which one names a higher architecture if that has none of them."""
    told = list(complaints)
    vague = next((n for n, each in enumerate(told) if _NAMES_NO_REMEDY in each.message), None)
    if vague is None or not all_blame_the_target(told):
        return told
    header = read_header(code.text)
    newest = Edit(*header.version_span, nvptx.format_version(ptxas.newest_ptx))
    for arch in (a for a in MILESTONES if a in ptxas.archs and rank(a) > rank(code.gpu)):
        text = Rewrite(code.text, [newest, Edit(*header.arch_span, arch)]).text
        if not assemble(PtxCode(text, arch, code.options), ptxas, runner).complaints:
            line, message = told[vague]
            remedy = f"this code assembles with {advice.WITH_ARCH.format(arch)}"
            told[vague] = Complaint(line, f"{message}; {remedy}")
            break
    return told
