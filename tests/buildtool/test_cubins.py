import subprocess

import pytest

from support.projects import kernel

pytestmark = pytest.mark.usefixtures("ptxas")


def test_a_cubin_is_what_ptxas_makes_of_the_artifact(project, ptxas, tmp_path):
    project.write("k.ll", kernel())
    project.build()
    project.build("--cubin")
    subprocess.run([ptxas, "-arch=sm_75", project.artifact(), "-o", tmp_path / "k"], check=True)
    cubin = project.artifact().with_suffix(".cubin")
    assert cubin.read_bytes() == (tmp_path / "k").read_bytes()
    assert project.manifest()["artifacts"][0]["cubin"] == "k.cubin"
    project.run("compile", "k.ll", "--cubin", "-o", "one.cubin")
    assert (project.root / "one.cubin").read_bytes() == cubin.read_bytes()


def test_a_cubin_lasts_as_long_as_its_ptx(project):
    project.write("k.ll", kernel(1))
    project.build("--cubin")
    cubin = project.artifact().with_suffix(".cubin")
    written = cubin.stat().st_mtime_ns
    for arguments in ([], ["--cubin"]):
        project.build(*arguments)
        assert cubin.stat().st_mtime_ns == written
    project.write("k.ll", kernel(2))
    project.build()
    assert project.artifacts() == ["sm_75/k.ptx"]
    assert project.manifest()["artifacts"][0]["cubin"] is None

    project.build("--cubin")
    project.write("ptxbuild.toml", 'arch = ["sm_80"]')
    project.build("--cubin")
    assert project.artifacts() == ["sm_80/k.cubin", "sm_80/k.ptx"]
    project.run("clean")
    assert not (project.root / "build/ptx").exists()


def test_ptx_that_does_not_assemble_is_held_back(project):
    project.write("k.ll", kernel(1))
    project.build("--cubin")
    project.write("k.ll", kernel(2).replace("ret", 'call void asm sideeffect "no;", ""()\n  ret'))
    assert project.build("--cubin", status=1).stderr.startswith("k.ll:4:3: error: ptxas")
    assert project.stores(1)
    assert project.artifacts() == ["sm_75/k.cubin", "sm_75/k.ptx"]


def test_where_there_can_be_no_cubin(project, monkeypatch):
    project.write("k.ll", kernel())
    assert "a cubin for sm_52" in project.build("--cubin", "--arch=sm_52", status=1).stderr
    monkeypatch.setenv("PTXBUILD_CUDA_HOME", "")
    assert "--cubin needs ptxas" in project.build("--cubin", status=2).stderr
