import lzma
from pathlib import Path

import pytest

from ptxbuild.core.artifacts.assembling import assemble
from ptxbuild.core.tools.ptxas import Ptxas, PtxasOptions, PtxCode, find_ptxas
from support.compiling import artifact, check_text
from support.cuda import PTX_HEADER, ptx_kernel

OPS = Path(__file__).parents[3] / "benchmarks/workloads/ops.ll.xz"
HELPER = "define void @helper(ptr %p) noinline {\n  store volatile i32 7, ptr %p\n  ret void\n}\n"


def looping(name, step=1, call=""):
    return (
        f"define ptx_kernel void @{name}(ptr %p) {{\n  br label %loop\nloop:\n  {call}\n"
        f"  %v = load volatile i32, ptr %p\n  %done = icmp eq i32 %v, {step}\n"
        "  br i1 %done, label %end, label %loop\nend:\n  ret void\n}\n"
    )


@pytest.fixture
def assembled_kernels(monkeypatch):
    """The kernels of each text that the real ptxas is given."""
    seen, run = [], Ptxas.run

    def recording(self, code, *arguments):
        seen.extend(part.partition("(")[0] for part in code.text.split(".entry ")[1:])
        return run(self, code, *arguments)

    monkeypatch.setattr(Ptxas, "run", recording)
    return seen


def test_an_edit_assembles_only_the_kernels_that_it_reaches(workspace, ptxas, assembled_kernels):
    def assembled(*functions):
        assembled_kernels.clear()
        assert check_text(workspace, "".join(functions), ptxas) == []
        return sorted(assembled_kernels)

    caller = looping("caller", call="call void @helper(ptr %p)")
    assert assembled(looping("a"), HELPER, caller, looping("b")) == ["a", "b", "caller"]
    assert assembled(looping("a", 2), HELPER, caller, looping("b")) == ["a"]
    assert assembled(looping("a"), HELPER.replace("7", "8"), caller, looping("b")) == ["caller"]
    assert assembled(looping("new"), looping("a"), HELPER, caller, looping("b")) == ["new"]


def test_small_kernels_share_runs_and_are_still_cached_alone(ptxas, monkeypatch, runner):
    runs, run = [], Ptxas.run
    monkeypatch.setattr(Ptxas, "run", lambda *arguments: runs.append(1) or run(*arguments))
    names = [f"small{number}" for number in range(300)]
    for wanted in (names, names[::-2]):
        ptx = PTX_HEADER + "".join(map(ptx_kernel, wanted))
        found = assemble(PtxCode(ptx, "sm_80"), find_ptxas(), runner)
        assert [each.kernel for each in found.kernels] == wanted
        assert len(runs) <= max(runner.pool.size, 3)


def test_pieces_give_the_figures_of_the_whole(workspace, ptxas, runner):
    ptx = artifact(workspace, lzma.decompress(OPS.read_bytes()).decode())
    divided = assemble(PtxCode(ptx, "sm_80"), find_ptxas(), runner)
    assert len(divided.kernels) > 50
    indivisible = ptx + "// .callprototype\n"  # A module with indirect calls is assembled whole.
    assert assemble(PtxCode(indivisible, "sm_80"), find_ptxas(), runner) == divided


def test_complaints_keep_their_lines_when_a_kernel_moves(ptxas, runner):
    bad = ptx_kernel("bad", "mov.u33 %r0, 1;")
    unused = ".func unused()\n{\n  nonsense;\n}\n"
    for before in (ptx_kernel("a"), ptx_kernel("a") + "\n// Moved.\n" + ptx_kernel("b")):
        ptx = PTX_HEADER + before + bad + unused
        found = assemble(PtxCode(ptx, "sm_80"), find_ptxas(), runner)
        lines = {ptx.split("\n")[each.line].strip() for each in found.complaints}
        assert lines == {"mov.u33 %r0, 1;", "nonsense;"}


@pytest.mark.parametrize(
    "instruction", ["mov.u32 %r0, 1;", ".const .u32 own[5] = {1}; ld.const.u32 %r0, [own];"]
)
def test_constant_memory_is_counted_as_ptxas_counts_it(ptxas, instruction, runner):
    variables = (
        ".const .u8 a, b[3] = {1, 2, 3};\n.visible .const .u8 c;\n.const .u16 d[] = {1, 2};\n"
        ".visible .const .align 256 .v2 .u32 e[2][5];\n"
    )
    ptx = PTX_HEADER + variables + ptx_kernel("first") + ptx_kernel("second", instruction)
    assembler, code = find_ptxas(), PtxCode(ptx, "sm_80")
    _, log = assembler.run(code._replace(options=code.options.as_verbose()), runner.pool)
    for gpu in ("sm_80", "sm_90"):
        first, second = assemble(code._replace(gpu=gpu), assembler, runner).kernels
        assert first.constant_bytes == second.constant_bytes
        assert f" {first.constant_bytes} bytes cmem[3]" in log


def test_kernels_named_like_numbered_labels_are_told_apart(ptxas, runner):
    names = ["prototype_1", "prototype_2", "__local_depot1", "__local_depot2"]
    code = PtxCode(PTX_HEADER + "".join(map(ptx_kernel, names)), "sm_80")
    for _ in ("cold", "cached"):
        assert [each.kernel for each in assemble(code, find_ptxas(), runner).kernels] == names


def test_a_kernel_that_an_accepted_log_lacks_is_reported(ptxas, runner):
    ptx = PTX_HEADER + ptx_kernel("a") + ptx_kernel("b")
    found = assemble(PtxCode(ptx, "sm_80", PtxasOptions(("--entry=a",))), find_ptxas(), runner)
    assert (found.complaints, found.unmeasured) == ([], ["b"])
