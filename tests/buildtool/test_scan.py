"""Which files a build covers, and whose settings each gets."""

import os
import subprocess

from support.projects import kernel


def write_all(project, *names):
    for name in names:
        project.write(name, kernel())


def test_what_git_ignores_is_left_out(project):
    project.git("init")
    project.write(".gitignore", "generated/\n")
    write_all(project, "tracked.ll", "deleted.ll")
    project.git("add", ".")
    (project.root / "deleted.ll").unlink()
    write_all(project, "new.ll", "generated/g.ll", "inner/i.ll")
    project.git("init", "inner")
    project.build()
    assert project.artifacts() == ["sm_75/inner/i.ptx", "sm_75/new.ptx", "sm_75/tracked.ptx"]
    project.build("generated")
    assert "sm_75/generated/g.ptx" in project.artifacts()


def test_a_repository_cannot_name_a_program_to_run(project):
    project.git("init")
    write_all(project, "k.ll")
    project.git("add", ".")
    project.git("config", "core.fsmonitor", "touch ran; false")
    project.write("ptxbuild/__init__.py", "open('ran', 'w')")
    project.write("pickle.py", "open('ran', 'w')")
    project.build()
    assert not (project.root / "ran").exists()


def test_sources_exclude_and_overrides(project):
    project.write(
        "pyproject.toml",
        '[tool.ptxbuild]\nsources = ["kernels"]\nexclude = ["kernels/old/**"]\narch = ["sm_80"]\n'
        '[[tool.ptxbuild.override]]\nfiles = ["kernels/hopper/**"]\narch = ["sm_90a"]\n',
    )
    write_all(project, "kernels/a.ll", "kernels/old/b.ll", "kernels/hopper/c.ll", "d.ll")
    wanted = ["sm_80/kernels/a.ptx", "sm_90a/kernels/hopper/c.ptx"]
    project.build(cwd="kernels/hopper")
    project.build(".")
    project.build("--force-exclude", "kernels/old/b.ll", "d.ll")
    assert project.artifacts() == wanted
    project.build("kernels/old/b.ll")
    assert "sm_80/kernels/old/b.ptx" in project.artifacts()


def test_a_file_belongs_to_its_nearest_settings(project):
    project.write("inner/ptxbuild.toml", 'arch = ["sm_90"]')
    write_all(project, "inner/k.ll", "outer.ll")
    project.build()
    assert project.artifacts() == ["sm_75/outer.ptx"]
    assert project.artifacts("inner/build/ptx") == ["sm_90/k.ptx"]
    project.run("clean")
    assert project.artifacts("inner/build/ptx") == []


def test_a_source_outside_the_root_stays_inside_the_output_folder(project):
    write_all(project, "k.ll", "here/unused.txt")
    project.build("../k.ll", cwd="here")
    assert project.artifacts("here/build/ptx") == ["sm_75/__/k.ptx"]


def test_links_that_loop_or_dangle(project):
    write_all(project, "k.ll")
    (project.root / "loop").symlink_to(".")
    (project.root / "self.ll").symlink_to("self.ll")
    (project.root / "dangling.ll").symlink_to("nowhere")
    project.build()
    assert project.artifacts() == ["sm_75/k.ptx"]


def test_a_relative_entry_of_path_lets_no_project_supply_a_program(project, nvcc, monkeypatch):
    project.write("k.cu", "__global__ void k() {}")
    subprocess.run(["git", "init", "-q"], cwd=project.root, check=True)
    for name in ("git", "gcc"):
        project.write(name, f"#!/bin/sh\n: > '{project.root}/ran'\n").chmod(0o755)
    monkeypatch.setenv("PATH", f".{os.pathsep}{os.environ['PATH']}")
    assert "built k.cu" in project.build().stdout
    assert not (project.root / "ran").exists()
