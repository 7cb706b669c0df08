"""Awkward file names in depfiles, as the real Make, Ninja and CMake read them."""

import json
import os
import string
import subprocess

import pytest

from ptxbuild.buildtool.depfile import depfile_text
from support.projects import LIBRARY_USER, PTXBUILD, Project, kernel, library, wait_until

CHARACTERS = string.punctuation.replace("/", "") + " \tø"
CMAKE_LISTS = """
cmake_minimum_required(VERSION 3.20)
project(x NONE)
execute_process(COMMAND ptxbuild cmake OUTPUT_VARIABLE module OUTPUT_STRIP_TRAILING_WHITESPACE)
include("${{module}}")
ptxbuild_add_kernels(k SOURCES {} ARCHS sm_80)
"""
COMMAND = "ptxbuild compile k.ll -o k.ptx --depfile k.d"
BUILD_FILES = {
    "Makefile": f"k.ptx: k.ll\n\t{COMMAND}\n-include k.d\n",
    "build.ninja": f"rule r\n command = {COMMAND}\n depfile = k.d\nbuild k.ptx: r k.ll\n",
    "CMakeLists.txt": CMAKE_LISTS.format("k.ll"),
}


@pytest.fixture
def builder(program, monkeypatch):
    """Gives a function that builds, and tells how many times ptxbuild ran."""
    monkeypatch.setenv("PATH", os.path.dirname(PTXBUILD), prepend=os.pathsep)

    def builder(project, tool):
        def run(name, *arguments):
            return subprocess.check_output([program(name), *arguments], cwd=project.root, text=True)

        if tool in ("make", "ninja"):
            return lambda: run(tool).count("ptxbuild compile")
        run("cmake", "-B", "build", "-G", tool)
        return lambda: run("cmake", "--build", "build").count("Building kernels")

    return builder


def touch_last(path):
    """Makes the file newer than all that was written so far."""
    path.touch()
    first = path.stat().st_mtime_ns
    wait_until(lambda: path.touch() or path.stat().st_mtime_ns > first)


@pytest.mark.parametrize("tool", ["make", "ninja", "Ninja", "Unix Makefiles"])
def test_every_character_in_the_name_of_an_input(project, builder, tool):
    names = [f"l{c}x.ll" for c in CHARACTERS] + ["a(b).ll", "line\nbreak.ll"]
    libraries = [project.write(name, "") for name in names]
    for each in BUILD_FILES.items():
        project.write(*each)
    project.write("k.ll", kernel())
    project.write("ptxbuild.toml", f"link = {json.dumps(names)}")
    build = builder(project, tool)
    assert (build(), build()) == (1, 0)
    for path in libraries:
        touch_last(path)
        assert build() == 1, path.name
    assert build() == 0
    for path in (*libraries, project.root / "ptxbuild.toml"):
        path.unlink()
    assert (build(), build()) == (1, 0)


def test_every_character_in_the_name_of_makes_target(project, program, monkeypatch):
    monkeypatch.chdir(project.root)
    project.write(
        "Makefile", "%.ptx:\n\t@echo compiling\n-include k.d\n.DEFAULT_GOAL = $(value OUT)"
    )
    source = project.write("k.ll", "")
    for output in (f"a{c}b.ptx" for c in string.punctuation.replace("/", "")):
        project.write("k.d", depfile_text("k.d", output, "k.ll", []))
        monkeypatch.setenv("OUT", output)
        for newest in (project.root / output, source):
            touch_last(newest)
            said = subprocess.check_output([program("make")], text=True)
            assert ("compiling" in said) == (newest is source), output
        os.remove(output)


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
@pytest.mark.parametrize("folder", ["plain", "o'brien & co"])
def test_cmake_with_awkward_sources(tmp_path, builder, generator, folder):
    project = Project(tmp_path / folder)
    names = [f"d{c}/k{c}x" for c in "'$&%=^`"]
    for name in names:
        project.write(f"{name}.ll", LIBRARY_USER)
    project.write("CMakeLists.txt", CMAKE_LISTS.format(" ".join(f"[[{n}.ll]]" for n in names)))
    project.write("ptxbuild.toml", 'link = ["l.ll"]')
    build = builder(project, generator)
    for value in (41, 42):
        touch_last(project.write("l.ll", library(value)))
        assert (build(), build()) == (1, 0)
        for name in names:
            assert f", {value};" in (project.root / f"build/k/sm_80/{name}.ptx").read_text()


def test_where_no_link_can_be_made_it_always_compiles(project, builder):
    project.write("Makefile", BUILD_FILES["Makefile"])
    project.write("k.ll", kernel())
    project.write("a;b.ll", "")
    project.write("ptxbuild.toml", 'link = ["a;b.ll"]')
    project.write(".ptxbuild-links", "a file in the way")
    assert "every build will compile" in project.run(*COMMAND.split()[1:]).stderr
    assert builder(project, "make")() == 1
