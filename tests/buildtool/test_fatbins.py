import subprocess
from pathlib import Path

import pytest

from ptxbuild.core.artifacts.fatbins import archs_in
from support.cuda import cuda_kernel
from support.projects import kernel

pytestmark = pytest.mark.usefixtures("ptxas")

FATBIN = "build/ptx/fatbin/k.fatbin"


def listed(project, arch):
    return project.manifest(arch)["artifacts"][0].get("fatbin")


@pytest.mark.parametrize("relocatable", ["false", "true"])
def test_a_fat_binary_holds_what_nvcc_puts_in_one(project, nvcc, relocatable):
    archs = ["sm_80", "sm_90a", "sm_100f"]
    project.write("ptxbuild.toml", f"arch = {archs}\ncuda.relocatable = {relocatable}")
    project.write("k.cu", cuda_kernel())
    project.build("--fatbin")
    assert project.artifacts() == ["fatbin/k.fatbin", *sorted(f"{arch}/k.ptx" for arch in archs)]
    ours = (project.root / FATBIN).read_bytes()
    codes = [f"-gencode=arch=compute_{a[3:]},code=[{a},compute_{a[3:]}]" for a in archs]
    command = [nvcc, "-fatbin", f"-rdc={relocatable}", *codes, "k.cu"]
    subprocess.run(command, cwd=project.root, check=True)
    theirs = (project.root / "k.fatbin").read_bytes()
    assert archs_in(ours) == archs_in(theirs) == set(archs)
    assert sorted(images(ours)) == sorted(images(theirs))
    assert {listed(project, arch) for arch in archs} == {"../fatbin/k.fatbin"}
    project.run("compile", "k.cu", "--fatbin", "-o", "one.fatbin")
    assert (project.root / "one.fatbin").read_bytes() == ours


def images(fatbin):
    """Each image's kind, GPU and contents."""
    offset = 16
    while offset < len(fatbin):
        start = offset + int.from_bytes(fatbin[offset + 4 : offset + 8], "little")
        end = start + int.from_bytes(fatbin[offset + 8 : offset + 16], "little")
        yield fatbin[offset], fatbin[offset + 28], fatbin[start:end]
        offset = end


def test_a_fat_binary_lasts_as_long_as_all_its_ptx(project):
    project.write("ptxbuild.toml", 'arch = ["sm_75", "sm_80"]')
    project.write("k.ll", kernel(1))
    project.build()
    project.build("--fatbin")
    fatbin = project.root / FATBIN
    written = fatbin.stat().st_mtime_ns
    for arguments in (["--fatbin"], [], ["--cubin"], ["--fatbin"]):
        project.build(*arguments)
        assert fatbin.stat().st_mtime_ns == written
    project.write("ptxbuild.toml", 'arch = ["sm_75"]')
    project.build()
    assert not fatbin.exists()

    project.build("--fatbin")
    project.write("k.ll", kernel(2))
    project.build()
    assert project.artifacts() == ["sm_75/k.ptx"]
    assert listed(project, "sm_75") is None
    project.build("--fatbin")
    project.run("clean")
    assert not (project.root / "build/ptx").exists()


def test_a_manifest_names_only_a_fat_binary_that_has_its_architecture(project):
    source = project.write("k.ll", kernel())
    for arch, other in (("sm_80", None), ("sm_90", "sm_80"), ("sm_80", "sm_90")):
        project.build("--fatbin", "--arch", arch)
        assert archs_in((project.root / FATBIN).read_bytes()) == {arch}
        assert listed(project, arch)
        assert not (other and listed(project, other))
    source.unlink()
    project.build()
    assert project.artifacts() == []


def test_no_fat_binary_lacks_an_architecture_that_failed(project, nvcc):
    project.write("ptxbuild.toml", 'arch = ["sm_75", "sm_80"]')
    project.write("k.cu", cuda_kernel(1))
    project.build("--fatbin")
    project.write("k.cu", f"#if __CUDA_ARCH__ == 800\n#error no\n#endif\n{cuda_kernel(2)}")
    project.build("--fatbin", status=1)
    assert project.artifacts() == ["sm_75/k.ptx", "sm_80/k.ptx"]


def test_none_is_made_of_code_that_only_some_gpus_must_link(project, nvcc):
    call = "#if __CUDA_ARCH__ < 800\nelsewhere();\n#endif"
    project.write("k.cu", f"__device__ void elsewhere();\n__global__ void k() {{\n{call}\n}}")
    result = project.build("--fatbin", "--arch=sm_75", "--arch=sm_80", status=1)
    assert "only for sm_75" in result.stderr
    assert not (project.root / FATBIN).exists()


def test_binaries_go_when_only_ptxass_options_change(project, nvcc):
    project.write("k.cu", cuda_kernel())
    project.build("--fatbin", "--cubin")
    project.build()
    assert project.artifacts() == ["fatbin/k.fatbin", "sm_75/k.cubin", "sm_75/k.ptx"]
    project.write("ptxbuild.toml", 'cuda.ptxas-options = ["-O0"]')
    project.build("--cubin")
    assert project.artifacts() == ["sm_75/k.cubin", "sm_75/k.ptx"]
    project.write("ptxbuild.toml", "")
    project.build()
    assert project.artifacts() == ["sm_75/k.ptx"]
    assert listed(project, "sm_75") is None


def test_watch_keeps_it_current(project):
    project.write("k.ll", kernel(1))
    with project.watching("--fatbin") as watcher:
        before = (project.root / FATBIN).read_bytes()
        project.write("k.ll", kernel(2))
        watcher.expect("built k.ll")
        assert (project.root / FATBIN).read_bytes() != before


def test_where_there_can_be_none(project, ptxas, tmp_path, monkeypatch):
    project.write("amd.ll", "define amdgpu_kernel void @k() {\nret void\n}")
    project.build("--fatbin", "--arch=gfx90a")
    assert project.artifacts() == ["gfx90a/amd.s"]
    one_file = ["compile", "amd.ll", "--fatbin", "--arch=gfx90a"]
    assert "for NVIDIA GPUs" in project.run(*one_file, status=2).stderr
    assert "either" in project.run(*one_file, "--cubin", status=2).stderr
    (tmp_path / "bin").mkdir()
    Path(tmp_path, "bin/ptxas").symlink_to(ptxas)
    monkeypatch.setenv("PTXBUILD_CUDA_HOME", str(tmp_path))
    assert "--fatbin needs fatbinary" in project.build("--fatbin", status=2).stderr
