import json
import sys

import pytest

from ptxbuild.buildtool.tables import Row, table
from support.cuda import PTX_HEADER, ptx_kernel
from support.projects import kernel

SHARED = """
@tile = internal addrspace(3) global [5000 x i32] undef
@table = addrspace(4) global [10 x i64] zeroinitializer
define ptx_kernel void @tiled(i32 %i) "nvvm.reqntid"="64" {
  %p = getelementptr i32, ptr addrspace(3) @tile, i32 %i
  store volatile i32 %i, ptr addrspace(3) %p
  ret void
}
"""
DYNAMIC = """; ptxbuild: arch=sm_80
@smem = external addrspace(3) global [0 x i8], align 16
define i32 @read() {
  %v = load volatile i32, ptr addrspace(3) @smem
  ret i32 %v
}
define ptx_kernel void @bounded() "nvvm.reqntid"="128" {
  %v = call i32 @read()
  ret void
}
define ptx_kernel void @free() {
  ret void
}
"""
AMD = """; ptxbuild: arch=gfx90a
@tile = internal addrspace(3) global [64 x i32] undef
define amdgpu_kernel void @k(i32 %i) {
  store volatile i32 %i, ptr addrspace(3) @tile
  ret void
}
"""
PER_GPU = f"""#define PASTED(a) a_namespace_for_the_gpu_##a
#define NAMED(a) PASTED(a)
namespace NAMED(__CUDA_ARCH__) {{ __global__ void {"k" * 50}() {{}} }}
"""


def holding(values, limit):
    """A kernel that has that many values live at once."""
    loads = "".join(f"  %v{n} = load volatile i32, ptr %p\n" for n in range(values))
    stores = "".join(f"  store volatile i32 %v{n}, ptr %p\n" for n in range(values))
    return f'\ndefine ptx_kernel void @k(ptr %p) "nvvm.maxnreg"="{limit}" {{\n{loads}{stores}  ret void\n}}'


def stats(project, *arguments):
    return json.loads(project.run("stats", "--output-format=json", *arguments).stdout)


def test_json_and_table(project, ptxas):
    project.write("k.ll", SHARED)
    for _ in ("cold", "cached"):
        (found,) = stats(project, "--arch=sm_90")
        assert 0 < found.pop("registers") < 32
        assert found == {
            "instructions": 6,
            "dynamic_shared_bytes": 0,
            "next_step": "1,568 fewer bytes of shared memory would give 38%",
            "path": "k.ll",
            "kernel": "tiled",
            "arch": "sm_90",
            "spill_bytes": 0,
            "spill_load_bytes": 0,
            "stack_bytes": 0,
            "shared_bytes": 20000,
            "constant_bytes": 80,
            "barriers": 0,
            "occupancy": 0.3438,
            "block_size": 64,
            "limited_by": "shared memory",
            "is_lower_bound": False,
            "is_stack_lower_bound": False,
        }
    assert stats(project, "--arch=sm_90", "--block-size=256")[0]["occupancy"] == 1
    _, path, row, step = project.run("stats", "--arch=sm_90").stdout.splitlines()
    assert path == "k.ll"
    assert row.split()[5:] == ["20,000", "80", "34%", "64", "shared", "memory", "tiled"]
    assert step.strip() == found["next_step"]


def test_dynamic_shared_memory_and_the_launch(project, ptxas):
    project.write("k.ll", DYNAMIC)
    assert [each["dynamic_shared_bytes"] for each in stats(project)] == [None, 0]
    assert "dynamic shared memory of unknown size" in project.run("stats").stdout
    project.write("ptxbuild.toml", 'block = [32, 8]\ndynamic-shared = "48K"')
    bounded, free = stats(project)
    assert (bounded["block_size"], bounded["occupancy"]) == (128, 0.1875)
    assert (free["block_size"], free["occupancy"], free["limited_by"]) == (
        256,
        0.375,
        "shared memory",
    )
    assert stats(project, "--block-size=512")[0]["occupancy"] == 0.75


def test_occupancy_is_that_of_the_worst_launch_in_the_file(project, nvcc):
    launches = "void run(int *p) { k<<<1, 256>>>(p); k<<<1, 32>>>(p); }"
    project.write("k.cu", "__global__ void k(int *p) { *p = 1; }\n" + launches)
    assert [(each["block_size"], each["occupancy"]) for each in stats(project)] == [(32, 0.5)]


def test_ptx_can_be_measured_for_a_newer_gpu(project, ptxas):
    project.write("k.ptx", PTX_HEADER + ptx_kernel())
    assert [each["arch"] for each in stats(project, "--arch=sm_75,sm_86")] == ["sm_86"]


def test_amd_needs_no_ptxas(project, monkeypatch):
    monkeypatch.setenv("PTXBUILD_CUDA_HOME", "")
    project.write("k.ll", AMD)
    (found,) = stats(project)
    assert (found["arch"], found["shared_bytes"], found["occupancy"]) == ("gfx90a", 256, 1)
    project.write("ptxbuild.toml", "budget.shared-bytes = 255")
    assert [(each["line"], each["rule"]) for each in project.check(status=1)] == [
        (3, "over-budget")
    ]
    project.write("k.ll", kernel())
    assert "no budget was enforced" in project.run("check").stderr
    assert "none was found" in project.run("stats", status=1).stderr


def test_errors_are_shown_beside_the_other_files_figures(project, ptxas):
    project.write("bad.ll", kernel("%oops"))
    project.write("good.ll", kernel())
    result = project.run("stats", status=1)
    assert "good.ll" in result.stdout
    assert result.stderr.startswith("bad.ll:3:")


def test_a_kernel_that_starts_to_spill_fails_the_check(project, ptxas):
    project.write("ptxbuild.toml", "budget.spill-bytes = 0")
    project.write("k.ll", holding(8, limit=32))
    assert project.check() == []
    project.write("k.ll", holding(64, limit=32))
    (found,) = project.check(status=1)
    spilled = stats(project)[0]["spill_bytes"]
    assert found["message"] == f"`k` spills {spilled} bytes on sm_75; the budget is 0"
    assert (found["line"], found["column"], found["rule"]) == (2, 24, "over-budget")
    project.build()

    override = '[[override]]\nfiles = ["k.ll"]\nbudget = { spill-bytes = 9999 }'
    project.write("ptxbuild.toml", f"budget = {{ spill-bytes = 0, registers = 31 }}\n{override}")
    (found,) = project.check(status=1)
    assert found["message"] == "`k` uses 32 registers on sm_75; the budget is 31"


@pytest.mark.parametrize("line", ["registers = -1", "registers = true", "register = 3"])
def test_a_bad_budget_is_refused(project, line):
    project.write("ptxbuild.toml", f"[budget]\n{line}")
    assert project.run("check", status=2).stderr.startswith("ptxbuild.toml:2: ")


@pytest.mark.parametrize(
    ("rules", "comment"),
    [("rules.ptxas-error = 'off'", ""), ("", "// ptxbuild: ignore[ptxas-error]")],
)
def test_a_refused_kernel_is_not_passed_over_in_silence(project, ptxas, rules, comment):
    project.write("ptxbuild.toml", f"budget.registers = 64\nrules.unset-register = 'off'\n{rules}")
    project.write("k.ptx", PTX_HEADER + ptx_kernel() + ptx_kernel("bad", f"nonsense; {comment}"))
    (found,) = project.check()
    assert found["message"].endswith("so no budget was enforced: ptxas refused `bad`")
    assert "ptxas refused `bad`" in project.run("stats", status=1).stderr


@pytest.mark.parametrize(("columns", "lines"), [(70, 3), (50, 3), (30, 4)])
def test_a_table_fits_its_terminal(monkeypatch, columns, lines):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for name, value in {"COLUMNS": str(columns), "NO_COLOR": "1", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    cells = {"instructions": "12", "registers": "8", "kernel": "k" * 28}
    shown = list(table(list(cells), [Row("k.cu", cells)]))
    assert len(shown) == lines
    assert max(map(len, shown)) <= columns
    assert set(cells.values()) <= set(" ".join(shown).split())


def test_a_kernel_with_a_symbol_for_each_gpu_is_not_numbered(project, nvcc, program):
    program("c++filt")
    project.write("k.cu", PER_GPU)
    assert "#" not in project.run("stats", "--arch=sm_80", "--arch=sm_90").stdout


def test_each_instantiation_over_its_budget_is_named_readably(project, nvcc, program):
    program("c++filt")
    project.write("ptxbuild.toml", "budget = { registers = 1 }")
    uses = "".join(f"template __global__ void k<{each}>();\n" for each in (1, 2))
    project.write("k.cu", "template <int N> __global__ void k() {}\n" + uses)
    assert [each["message"].split()[0] for each in project.check(status=1)] == ["`k<1>`", "`k<2>`"]
