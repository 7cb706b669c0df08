"""What relocatable kernels use once they are linked.

ptxas counts only a relocatable kernel's own code. nvlink adds the functions that it calls, and
lays out its shared memory.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ptxbuild.core.artifacts.assembling import Assembled, Frame, assemble
from ptxbuild.core.artifacts.cubins import CubinError, make_cubin
from ptxbuild.core.ptx.symbols import reached_from, symbols_of
from ptxbuild.core.runtime.programs import run_program, scratch_folder
from ptxbuild.core.targets import nvptx
from ptxbuild.core.targets.occupancy import MULTIPROCESSORS
from ptxbuild.core.targets.usage import Usage
from ptxbuild.core.tools.ptxas import Ptxas, PtxCode
from ptxbuild.core.tools.runner import Runner

_PROPERTIES = re.compile(
    r"Function properties for '(.*)':\n"
    r".*used (\d+) registers(?:, used (\d+) barriers)?, (\d+) stack, (\d+) bytes smem"
)
_UNBOUNDED = re.compile(r"Stack size for entry function '(.*)' cannot be statically determined")


class _Linked(NamedTuple):
    """What nvlink says of one kernel."""

    registers: int
    barriers: int
    stack_bytes: int
    shared_bytes: int
    recurses: bool


class _NotLinkedError(Exception):
    """The modules cannot be linked. The message says why."""


def linked_usage(
    code: PtxCode, assembled: Assembled, others: Sequence[PtxCode], ptxas: Ptxas, runner: Runner
) -> tuple[list[Usage], str]:
    """The kernels' figures after linking, and why some are only lower bounds, if any are.

    It is linked with those of `others` that it needs. Raises OSError, or ProgramStoppedError.
    """
    own = symbols_of(code.text)
    open_ends = own.counted_by_linker | own.indirect_callers
    names = (each.kernel for each in assembled.kernels)
    incomplete = {name for name in names if reached_from([name], own.references) & open_ends}
    if not incomplete:
        return assembled.kernels, ""
    try:
        modules = _with_needed(code, [each for each in others if each.gpu == code.gpu])
        linked, obstacle = _link(modules, ptxas, runner), ""
    except _NotLinkedError as error:
        modules, linked, obstacle = [code], {}, str(error)

    symbols = [symbols_of(each.text) for each in reversed(modules)]  # In a clash, its own count.
    references = {name: named for each in symbols for name, named in each.references.items()}
    indirect_callers = {name for each in symbols for name in each.indirect_callers}
    allocators = {name for each in symbols for name in each.stack_allocators}
    frames = _worst_frames([assembled, *(assemble(each, ptxas, runner) for each in modules[1:])])

    def complete(usage: Usage) -> Usage:
        reached = reached_from([usage.kernel], references)
        called = [frames[name] for name in reached if name in frames]
        usage = usage._replace(
            spill_bytes=sum(each.spill_bytes for each in called),
            spill_load_bytes=sum(each.spill_load_bytes for each in called),
            # nvlink gives no stack to a kernel that recurses.
            stack_bytes=max(each.stack_bytes for each in called),
            is_lower_bound=usage.kernel not in linked or bool(reached & indirect_callers),
        )
        if usage.kernel not in linked:
            return usage
        registers, barriers, stack, shared, recurses = linked[usage.kernel]
        return usage._replace(
            registers=registers,
            barriers=barriers,
            stack_bytes=max(stack, usage.stack_bytes),
            shared_bytes=max(shared - _reserved_in_figure(code.gpu), 0),
            is_stack_lower_bound=recurses or bool(reached & allocators),
        )

    kernels = [complete(each) if each.kernel in incomplete else each for each in assembled.kernels]
    obstacle = obstacle or "a call through a pointer may reach any linked file"
    return kernels, obstacle if any(each.is_lower_bound for each in kernels) else ""


def _worst_frames(modules: list[Assembled]) -> dict[str, Frame]:
    """Each function's frame, or the worst of the numbered copies that ptxas made, like `f$1`."""
    frames: dict[str, Frame] = {}
    for name, frame in (pair for each in modules for pair in each.frames.items()):
        for each in (name, re.sub(r"\$\d+$", "", name)):
            frames[each] = max(frame, frames.get(each, frame))
    return frames


def _with_needed(code: PtxCode, others: Sequence[PtxCode]) -> list[PtxCode]:
    """The module, those that define what it lacks, and so on."""
    modules, defined = [code], set(symbols_of(code.text).exported)
    for module in modules:  # It grows as we go.
        for name in sorted(symbols_of(module.text).undefined):
            if name not in defined:
                modules.append(_definer(name, others))
                defined |= symbols_of(modules[-1].text).exported
    return modules


def _definer(name: str, modules: Sequence[PtxCode]) -> PtxCode:
    found = [each for each in modules if name in symbols_of(each.text).exported]
    strong = [each for each in found if name not in symbols_of(each.text).weak]
    if not found or len(strong) > 1:
        how_many = "more than one" if found else "none"
        raise _NotLinkedError(f"{how_many} of the relocatable sources at hand defines `{name}`")
    return (strong or found)[0]


def _link(modules: list[PtxCode], ptxas: Ptxas, runner: Runner) -> dict[str, _Linked]:
    """Runs nvlink, for each kernel's figures. Raises _NotLinkedError."""
    nvlink = os.path.join(os.path.dirname(ptxas.path), "nvlink" + os.path.splitext(ptxas.path)[1])
    if not os.path.isfile(nvlink):
        raise _NotLinkedError("there is no nvlink beside ptxas")
    names = [f"{number}.cubin" for number in range(len(modules))]
    command = [nvlink, "-v", f"-arch={modules[0].gpu}", *names, "-o", "output"]
    with scratch_folder() as folder:
        try:
            for name, module in zip(names, modules, strict=True):
                Path(folder, name).write_bytes(make_cubin(module, ptxas, runner))
        except CubinError:
            raise _NotLinkedError("a source that it needs does not assemble") from None
        status, log = run_program(command, folder, runner.pool.limits.seconds, runner.pool)
    if status != 0:
        errors = re.findall(r"(?m)^nvlink (?:error|fatal) *: *(.*)", log)
        raise _NotLinkedError(f"nvlink: {errors[0] if errors else f'exit status {status}'}")
    unbounded = set(_UNBOUNDED.findall(log))
    return {
        name: _Linked(int(used), int(barriers or 0), int(stack), int(shared), name in unbounded)
        for name, used, barriers, stack, shared in _PROPERTIES.findall(log)
    }


def _reserved_in_figure(gpu: str) -> int:
    """The driver's share of shared memory, which nvlink counts in for one generation only."""
    return MULTIPROCESSORS[90].shared_reserved if nvptx.generation(gpu) == 90 else 0
