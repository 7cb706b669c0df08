"""Rewrites the table of AMD's intrinsics: `python -m tools.intrinsic_table.amd`."""

import os
import re
import resource
import subprocess
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import llvmlite.binding as llvm

from ptxbuild.core.reference.intrinsics import AMD_MEASUREMENTS, find_intrinsic, intrinsic_names
from ptxbuild.core.targets import amdgpu
from tools.intrinsic_table.amd_probes import amd_probes
from tools.intrinsic_table.tables import write_table

# Each stands for those after it in `amdgpu.ARCHITECTURES`, which have the same instructions.
_MEASURED = (
    "gfx600", "gfx700", "gfx801", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950",
    "gfx9-4-generic", "gfx1010", "gfx1011", "gfx1013", "gfx1030", "gfx1100", "gfx1150", "gfx1200",
    "gfx1250",
)  # fmt: skip
_OUT_OF_ORDER = {
    "gfx909": "gfx900", "gfx90c": "gfx900", "gfx9-generic": "gfx900", "gfx10-1-generic": "gfx1010",
    "gfx11-generic": "gfx1100",
}  # fmt: skip
_HEADER = f'target triple = "{amdgpu.KERNEL_TRIPLE}" target datalayout = "{amdgpu.DATA_LAYOUT}"\n'


def main() -> None:
    names = intrinsic_names("llvm.amdgcn.")
    probed = {name: _probed_for(name) for name in names}
    having = {arch: available(sorted(set(probed.values())), arch) for arch in _MEASURED}
    stand_ins = dict(_stand_ins())
    rows = (
        (name, _ranges({arch for arch, twin in stand_ins.items() if probed[name] in having[twin]}))
        for name in names
    )
    write_table(AMD_MEASUREMENTS.path, "name, architectures", (row for row in rows if row[1]))


def available(names: Sequence[str], arch: str) -> set[str]:
    """The intrinsics of which a probe compiles and assembles."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(amdgpu.KERNEL_TRIPLE).create_target_machine(
        arch, reloc="pic", codemodel="default"
    )
    _compile("define void @warm() { ret void }", machine)  # The children inherit the subtarget.
    intrinsics = filter(None, map(find_intrinsic, names))
    trials = [(each.name, probe) for each in intrinsics for probe in amd_probes(each)]
    found: dict[str, str] = {}
    while trials:
        compiled = _compile_until_refused([probe for _, probe in trials], machine)
        found |= {name: code for (name, _), code in zip(trials, compiled, strict=False)}
        trials = [trial for trial in trials[len(compiled) + 1 :] if trial[0] not in found]
    return found.keys() - _refused_by_assembler(found, arch)


def _compile_until_refused(probes: Sequence[str], machine: Any) -> list[str]:
    """The instructions of each probe before the first that LLVM refuses, which ends a process."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            for probe in probes:
                os.write(writer, _compile(probe, machine).encode() + b"\0")
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader) as pipe:
        compiled = pipe.read().split("\0")[:-1]
    os.waitpid(child, 0)
    return compiled


def _compile(ir: str, machine: Any) -> str:
    module = llvm.parse_assembly(_HEADER + ir)
    module.verify()
    return "\n".join(re.findall(r"(?m)^\t[a-z](?!.*\.LBB).*", machine.emit_assembly(module)))


def _refused_by_assembler(instructions: dict[str, str], arch: str) -> set[str]:
    """LLVM selects some instructions for GPUs that do not have them."""
    owners = [name for name, code in instructions.items() for _ in code.split("\n")]
    command = ["llvm-mc-22", f"-triple={amdgpu.KERNEL_TRIPLE}", f"-mcpu={arch}", "-filetype=null"]
    text = "\n".join(instructions.values())
    log = subprocess.run(command, input=text, capture_output=True, text=True).stderr
    lines = re.findall(r":(\d+):\d+: error: instruction not supported on this GPU", log)
    return {owners[int(line) - 1] for line in lines}


def _probed_for(name: str) -> str:
    """The intrinsic that is measured in its place: of an image operation, the one for 2D."""
    flat = re.sub(r"\.(?:[13]d|cube|[12]darray)\b", ".2d", name)
    return flat if ".image." in name and find_intrinsic(flat) else name


def _stand_ins() -> Iterator[tuple[str, str]]:
    last = _MEASURED[0]
    for arch in amdgpu.ARCHITECTURES:
        last = arch if arch in _MEASURED else last
        yield arch, _OUT_OF_ORDER.get(arch, last)


def _ranges(archs: set[str]) -> str:
    runs = (list(run) for has, run in groupby(amdgpu.ARCHITECTURES, archs.__contains__) if has)
    return " ".join(f"{run[0]}..{run[-1]}" if run[1:] else run[0] for run in runs)


if __name__ == "__main__":
    main()
