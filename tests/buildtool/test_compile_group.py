"""Many files in one process: by hand, through the CMake module, and by the manual's recipes."""

import os
import re
import subprocess
from pathlib import Path
from unittest.mock import Mock

import pytest

from ptxbuild.buildtool import cli, compiling
from support.projects import LIBRARY_USER, PTXBUILD, kernel, library, wait_until

MANUAL = Path(__file__).parents[2] / "docs/build-systems.md"
CMAKE_HEADING = """
cmake_minimum_required(VERSION 3.20)
project(x NONE)
execute_process(COMMAND ptxbuild cmake OUTPUT_VARIABLE module OUTPUT_STRIP_TRAILING_WHITESPACE)
include("${module}")
"""
CMAKE_TARGETS = """
ptxbuild_add_kernels(k SOURCES a.ll b.ll ARCHS sm_80 OUTPUT_DIRECTORY . OUTPUTS artifacts)
foreach(artifact IN LISTS artifacts)
  add_custom_command(OUTPUT "${artifact}.copy" DEPENDS "${artifact}"
    COMMAND cp "${artifact}" "${artifact}.copy" VERBATIM)
  list(APPEND copies "${artifact}.copy")
endforeach()
add_custom_target(copies DEPENDS ${copies})
"""
NINJA_COPIES = """
rule cp
  command = cp $in $out
build a.ptx.copy: cp a.ptx
build b.ptx.copy: cp b.ptx
build copies: phony a.ptx.copy b.ptx.copy
"""
MAKE_COPIES = "copies: a.ptx.copy b.ptx.copy\n%.copy: %\n\tcp $< $@\n"


def recipe(language):
    blocks = re.findall(rf"(?s)```{language}\n(.*?)```", MANUAL.read_text())
    return next(block for block in blocks if "--outputs" in block)


@pytest.fixture
def run(project, program, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(PTXBUILD), prepend=os.pathsep)

    def run(name, *arguments, fails=False):
        command = [program(name), *arguments]
        done = subprocess.run(command, cwd=project.root, text=True, capture_output=True)
        assert bool(done.returncode) == fails, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


@pytest.mark.parametrize("tool", ["ninja", "make", "Ninja", "Unix Makefiles"])
def test_only_what_changed_is_written_and_reaches_dependants(project, run, tool):
    project.write("a.ll", kernel())
    project.write("b.ll", LIBRARY_USER)
    project.write("l.ll", library(41))
    project.write("ptxbuild.toml", 'link = ["l.ll"]')
    project.write("build.ninja", recipe("ninja") + NINJA_COPIES)
    project.write("Makefile", recipe("make") + MAKE_COPIES)
    project.write("CMakeLists.txt", CMAKE_HEADING + CMAKE_TARGETS)
    folder, command = project.root, [tool, "copies"]
    if tool not in ("ninja", "make"):
        run("cmake", "-B", "build", "-G", tool)
        folder, command = folder / "build/sm_80", ["cmake", "--build", "build", "-t", "copies"]

    def times():
        return {path.name: path.stat().st_mtime_ns for path in folder.glob("?.ptx*")}

    def build():
        """How many processes ran, and the files that were written."""
        before, said = times(), run(*command)
        clock = project.write("clock", "")
        now = clock.stat().st_mtime_ns
        wait_until(lambda: clock.touch() or clock.stat().st_mtime_ns > now)
        return said.count("2 sources: "), sorted(dict(times().items() - before.items()))

    assert build() == (1, ["a.ptx", "a.ptx.copy", "b.ptx", "b.ptx.copy"])
    assert build() == (0, [])
    project.write("l.ll", library(42))
    assert build() == (1, ["b.ptx", "b.ptx.copy"])
    (folder / "a.ptx").unlink()
    assert build() == (1, ["a.ptx", "a.ptx.copy"])
    assert build() == (0, [])

    project.write("a.ll", "\nnonsense")
    project.write("l.ll", library(43))
    assert "a.ll:2:1: error" in run(*command, fails=True)
    project.write("a.ll", kernel())
    assert build() == (1, ["b.ptx.copy"])
    assert ", 43;" in (folder / "b.ptx.copy").read_text()
    assert build() == (0, [])


def test_cmake_makes_cubins_and_amds_assembly_in_one_step(project, run, ptxas):
    project.write("k.ll", "define void @f() {\n  ret void\n}")
    target = "ptxbuild_add_kernels(k SOURCES k.ll ARCHS sm_80 sm_90 gfx90a CUBIN)"
    project.write("CMakeLists.txt", CMAKE_HEADING + target)
    run("cmake", "-B", "build", "-G", "Ninja")
    assert run("cmake", "--build", "build").count("Building kernels") == 1
    old, new = (path.read_bytes() for path in project.root.glob("build/k/sm_?0/k.cubin"))
    assert old[:4] == new[:4] == b"\x7fELF"
    assert old != new
    assert "s_setpc" in (project.root / "build/k/gfx90a/k.s").read_text()


def test_a_failure_takes_the_stamp_away_and_spares_the_others(project):
    project.write("a.ll", "nonsense")
    project.write("b.ll", kernel())
    kept, stamp = project.write("a.ptx", "last good"), project.write("stamp", "")
    project.run("compile", "a.ll", "b.ll", "--outputs", "a.ptx", "b.ptx", "--stamp=stamp", status=1)
    assert kept.read_text() == "last good"
    assert ".entry" in (project.root / "b.ptx").read_text()
    assert not stamp.exists()


def test_a_save_during_the_step_is_not_lost(project, monkeypatch):
    project.write("k.ll", library(41))
    saves, files_used = [library(42)], compiling.files_used

    def save_then_list(*arguments):
        if saves:
            project.write("k.ll", saves.pop())
        return files_used(*arguments)

    monkeypatch.setattr(compiling, "files_used", save_then_list)
    monkeypatch.setattr(cli, "gc", Mock())
    monkeypatch.chdir(project.root)
    assert cli.main(["compile", "k.ll", "--outputs", "k.ptx"]) == 0
    assert ", 42;" in (project.root / "k.ptx").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-o x", "use --outputs"),
        ("--outputs x", "1 name for 2 sources"),
        ("--outputs x ./x", "written twice"),
        ("--outputs x a.ll", "would destroy"),
        ("--outputs x y --stamp a.ll", "would destroy"),
        ("--outputs x y --depfile d", "needs --stamp"),
    ],
)
def test_bad_usage(project, arguments, cause):
    source = project.write("a.ll", kernel())
    project.write("b.ll", kernel())
    assert cause in project.run("compile", "a.ll", "b.ll", *arguments.split(), status=2).stderr
    assert source.read_text() == kernel()
    assert not (project.root / "x").exists()
