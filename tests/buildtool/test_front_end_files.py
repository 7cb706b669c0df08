"""Files that other compilers write: Triton's cache, and LLVM's tests."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from support.projects import kernel

# What Triton 3.9 wrote for one kernel, for sm_90 and for gfx942.
TRITON = Path(__file__).parents[1] / "cases/triton"
SAME = "define i32 @f(i32 %x) {\n  ret i32 %x\n}\n"


@pytest.fixture
def cache(project):
    shutil.copytree(TRITON, project.root, dirs_exist_ok=True)
    for name in ("total.ttir", "total.cubin", "__grp__total.json"):
        project.write(f"nvidia/{name}", b"\0\xff")
    return project


def figures(project, *arguments):
    rows = json.loads(project.run("stats", "--output-format=json", *arguments).stdout)
    return {row["path"]: row for row in rows}


def test_a_triton_cache_gives_each_kernel_once(cache, ptxas):
    rows = figures(cache)
    assert {path: (row["arch"], row["kernel"]) for path, row in rows.items()} == {
        "amd/total.amdgcn": ("gfx942", "total"),
        "nvidia/total.ptx": ("sm_90a", "total"),
    }
    assert rows["amd/total.amdgcn"]["registers"] == 5
    assert "Checked 2 files" in cache.run("check").stdout


def test_blanks_at_the_ends_of_lines_change_no_figure(project):
    text = (TRITON / "amd/total.amdgcn").read_text()
    project.write("plain.amdgcn", text)
    project.write("padded.amdgcn", text.replace("\n", " \t\n"))
    rows = figures(project)
    assert rows["padded.amdgcn"] | {"path": "plain.amdgcn"} == rows["plain.amdgcn"]
    assert project.run("show", "padded.amdgcn").stdout.count("s_endpgm") == 1


def test_tritons_notes_win_over_the_settings_for_its_ir_too(cache, ptxas):
    cache.write("ptxbuild.toml", 'arch = ["sm_75"]\nblock = 256\n')
    (cache.root / "nvidia/total.ptx").unlink()
    row = figures(cache)["nvidia/total.llir"]
    assert (row["arch"], row["block_size"], row["dynamic_shared_bytes"]) == ("sm_90a", 64, 8)


@pytest.mark.parametrize("notes", ["{", "[]", '{"target": 1, "num_warps": 1e999}', "\0"])
def test_other_json_beside_a_file_says_nothing(project, notes):
    project.write("k.llir", kernel(7))
    project.write("k.json", notes)
    project.build()
    assert project.stores(7)


def test_dumps_beside_a_projects_sources_count_only_when_named(project):
    project.write("k.ll", kernel())
    project.write("k.llir", "no IR")
    project.write("k.amdgcn", "\ts_endpgm\n")
    assert project.check() == []
    found = project.check("k.llir", "k.amdgcn", status=1)
    assert sorted(each["rule"] for each in found) == ["invalid-target", "syntax-error"]


def test_lisp_is_no_source_even_where_there_is_no_other(project):
    project.write("src/kernel.cl", ";; The kernel.\n(defun kernel (x) (+ x 1))\n")
    assert "No sources found" in project.build().stdout
    assert project.check() == project.check("src") == []
    assert project.check("--force-exclude", "src/kernel.cl") == []


@pytest.mark.parametrize(
    "options",
    [
        "-mtriple=amdgcn -mcpu=gfx1100",
        "-mtriple=amdgcn--amdhsa -mcpu=gfx90a -mattr=",
        "-mtriple=amdgcn-- -mcpu=tahiti",
        "-mtriple=\"amdgcn-amd-amdhsa\" -mcpu='gfx900'",
        "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -mattr=+xnack -mattr=-sramecc",
    ],
)
def test_a_run_line_is_obeyed_as_written(project, program, options):
    line = f"llc {options} %s -o %t && FileCheck --input-file %t %s"
    path = project.write("k.ll", f"; RUN: {line}\n{SAME}")
    command = [program("llc-22"), *shlex.split(options), path, "-o", "-"]
    ours = project.run("compile", "k.ll", "-o", "-")
    assert (ours.stdout, ours.stderr) == (subprocess.check_output(command, text=True), "")


def test_options_that_cannot_be_obeyed_are_named_every_time(project):
    line = "llc -global-isel -verify-machineinstrs -O1 -o - \\\n; RUN: -fp-contract=fast < %s | FileCheck -v"
    project.write("k.ll", f"; RUN: {line}\n{SAME}")
    named = [each["message"].split("`")[1] for each in project.check(status=1)]
    assert named == ["-global-isel", "-fp-contract=fast"]
    for _ in range(2):
        assert "`-global-isel`" in project.run("compile", "k.ll", "-o", "-").stderr
    assert "`-global-isel`" in project.build().stderr
    assert project.artifacts() == ["sm_75/k.ptx"]
