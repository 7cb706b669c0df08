import subprocess

import pytest

from support.cuda import cuda_kernel
from support.projects import LIBRARY_USER, PTXBUILD, kernel, library


def test_it_gives_what_build_writes(project):
    project.write("k.ll", kernel())
    project.write("ptxbuild.toml", 'arch = ["sm_80", "sm_90"]')
    printed = project.run("compile", "k.ll").stdout
    assert not (project.root / "build").exists()
    project.build()
    assert printed == project.artifact(arch="sm_80").read_text()
    project.write("out/k.ptx", "someone else's")
    project.run("compile", "k.ll", "-o", "out/k.ptx")
    assert (project.root / "out/k.ptx").read_text() == printed


def test_failure_leaves_the_output_alone(project):
    project.write("k.ll", 'target triple = "x86_64-unknown-linux-gnu"')
    output = project.write("k.ptx", "last good")
    assert "k.ll:1:1: error" in project.run("compile", "k.ll", "-o", "k.ptx", status=1).stderr
    assert output.read_text() == "last good"


def test_bad_usage(project):
    project.write("k.ll", kernel())
    for arguments in (
        ["-o", "k.ll"],
        ["--depfile", "k.d"],
        ["--arch=sm_80", "--arch=sm_90"],
        ["-o", "x", "--depfile", "x"],
    ):
        project.run("compile", "k.ll", *arguments, status=2)
    assert (project.root / "k.ll").read_text() == kernel()


def test_ninja_follows_the_depfile(project, program):
    project.write(
        "k.ll", "declare i32 @helper()\ndefine i32 @k() {\n%v = call i32 @helper()\nret i32 %v\n}"
    )
    project.write("ptxbuild.toml", 'link = ["my $lib #1.ll"]')
    project.write(
        "build.ninja",
        f"rule ptx\n  command = {PTXBUILD} compile $in -o $out --depfile $out.d\n"
        "  depfile = $out.d\nbuild k.ptx: ptx k.ll\n",
    )

    def ninja():
        return subprocess.check_output([program("ninja")], cwd=project.root, text=True)

    for value in (41, 42):
        project.write("my $lib #1.ll", f"define i32 @helper() {{\n  ret i32 {value}\n}}")
        ninja()
        assert f", {value};" in (project.root / "k.ptx").read_text()
        assert "no work to do" in ninja()


@pytest.mark.parametrize(
    ("source", "victim"), [("k.ll", "l.ll"), ("k.ll", "ptxbuild.toml"), ("k.cu", "v.h")]
)
def test_no_input_is_overwritten(project, request, source, victim):
    if source == "k.cu":
        request.getfixturevalue("nvcc")
    project.write("k.ll", LIBRARY_USER)
    project.write("l.ll", library(1))
    project.write("k.cu", cuda_kernel("V", ['"v.h"']))
    project.write("v.h", "#define V 1")
    project.write("ptxbuild.toml", 'link = ["l.ll"]')
    before = (project.root / victim).read_text()
    (project.root / "soft").symlink_to(victim)
    (project.root / "hard").hardlink_to(project.root / victim)
    for arguments in (
        ["-o", victim],
        ["-o", "hard"],
        ["-o", f"missing/../{victim}"],
        ["-o", "k.ptx", "--depfile", "soft"],
    ):
        assert victim in project.run("compile", source, *arguments, status=2).stderr
    assert (project.root / victim).read_text() == before
    assert not (project.root / "k.ptx").exists()


def test_the_depfile_lists_libdevice_when_it_is_inlined(project, libdevice):
    project.write(
        "k.ll",
        "declare float @__nv_fabsf(float)\n"
        "define float @k(float %x) {\n%v = call float @__nv_fabsf(float %x)\nret float %v\n}",
    )
    project.run("compile", "k.ll", "--optimize-ir", "-o", "k.ptx", "--depfile", "k.d")
    assert "__nv_" not in (project.root / "k.ptx").read_text()
    assert "libdevice.10.bc" in (project.root / "k.d").read_text().splitlines()[0]
