import os
import subprocess

import pytest

from support.projects import PTXBUILD, kernel

AMD_KERNEL = (
    'target triple = "amdgcn-amd-amdhsa"\ndefine amdgpu_kernel void @k() {\n  ret void\n}\n'
)
HOST = 'target triple = "x86_64-unknown-linux-gnu"\ndefine void @f() {\n  ret void\n}\n'
CALLER = "declare i32 @helper()\ndefine ptx_kernel void @k(ptr %p) {\n  %v = call i32 @helper()\n  store i32 %v, ptr %p\n  ret void\n}\n"


def library(value):
    return f"define i32 @helper() {{\n  ret i32 {value}\n}}\ndefine void @unused() {{\n  ret void\n}}\n"


def test_each_file_takes_the_architectures_of_its_vendor(project):
    project.write("a b/k.ll", kernel())
    project.write("amd.ll", AMD_KERNEL)
    project.write("host.ll", HOST)
    result = project.build("--arch", "sm_80", "--arch", "gfx90a", "--arch", "sm_90a")
    assert project.artifacts() == ["gfx90a/amd.s", "sm_80/a b/k.ptx", "sm_90a/a b/k.ptx"]
    assert "built a b/k.ll [sm_80, sm_90a] compiled k in" in result.stdout
    assert "1 skipped" in result.stdout
    assert "\x1b" not in result.stdout


def test_touching_commenting_and_returning_compile_nothing(project):
    project.write("k.ll", kernel(1))
    project.build()
    written = project.artifact().stat()
    for text in (kernel(1), "; why\n" + kernel(1).replace("void\n", "void ; done\n")):
        project.write("k.ll", text)
        assert "1 up to date" in project.build().stdout
        assert project.artifact().stat().st_mtime_ns == written.st_mtime_ns
    project.write("k.ll", kernel(2))
    assert "compiled k" in project.build().stdout
    project.write("k.ll", kernel(1))
    assert "from the cache" in project.build().stdout
    assert project.stores(1)


def test_a_same_size_edit_with_the_same_time_is_noticed(project):
    path = project.write("k.ll", kernel(1))
    project.build()
    project.build()
    before = path.stat()
    project.write("k.ll", kernel(2))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    project.build()
    assert project.stores(2)


def test_changes_of_options_and_libraries_are_noticed(project):
    project.write("k.ll", CALLER)
    project.write("lib/helpers.ll", library(41))
    project.write("ptxbuild.toml", 'link = ["lib/helpers.ll"]\nexclude = ["lib"]')
    project.build()
    assert project.stores(41)
    assert "unused" not in project.artifact().read_text()
    project.write("lib/helpers.ll", library(42))
    project.build()
    assert project.stores(42)
    project.build("--ptx-version", "8.0")
    assert ".version 8.0" in project.artifact().read_text()
    project.build()
    assert ".version 6.3" in project.artifact().read_text()


def test_a_change_of_libdevice_is_noticed(project, program, tmp_path, monkeypatch):
    libdevice = tmp_path / "cuda/nvvm/libdevice/libdevice.10.bc"
    libdevice.parent.mkdir(parents=True)
    monkeypatch.setenv("PTXBUILD_CUDA_HOME", str(tmp_path / "cuda"))
    project.write("k.ll", CALLER.replace("@helper", "@__nv_helper"))
    for value in (41, 42):
        text = library(value).replace("@helper", "@__nv_helper")
        subprocess.run([program("llvm-as-22"), "-o", libdevice], input=text.encode(), check=True)
        project.build()
        assert project.stores(value)


def test_an_error_in_a_library_points_into_it(project):
    project.write("k.ll", CALLER)
    project.write("helpers.ll", library("%nothing"))
    project.write("ptxbuild.toml", 'link = ["helpers.ll"]')
    assert "helpers.ll:2:11: error" in project.build("k.ll", status=1).stderr


def test_a_failed_file_keeps_its_artifact_and_stops_no_other(project):
    project.write("k.ll", kernel(1))
    project.build()
    project.write("k.ll", kernel("%oops"))
    project.write("other.ll", kernel(2))
    for _ in range(2):
        result = project.build(status=1)
        assert "k.ll:3:13: error: use of undefined value '%oops'" in result.stderr
        assert "    3 |   store i32 %oops, ptr %p\n      |             ^^^^^\n" in result.stderr
        assert "keeping the last good build/ptx/sm_75/k.ptx" in result.stdout
    assert project.stores(1)
    assert project.stores(2, "other")


def test_warnings_hold_nothing_back_unless_made_errors(project):
    project.write("k.ll", kernel() + "@v = global i32 0\n")
    assert project.build().stderr == ""
    assert ".global .align 4 .u32 v" in project.artifact().read_text()
    project.write("ptxbuild.toml", '[rules]\ngeneric-global = "error"')
    assert "[generic-global]" in project.build(status=1).stderr


def test_bitcode_builds_when_named(project, program):
    command = [program("llvm-as-22"), "-o", project.root / "k.bc"]
    subprocess.run(command, input=kernel(5).encode(), check=True)
    assert "No sources" in project.build().stdout
    project.build("k.bc")
    assert project.stores(5)
    project.write("k.ll", kernel())
    assert "would share an output" in project.build("k.bc", "k.ll", status=1).stderr
    project.write("cut.bc", (project.root / "k.bc").read_bytes()[:60])
    assert "cannot read this bitcode" in project.build("cut.bc", status=1).stderr


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("  ", "\t").rstrip().encode(),
        lambda text: f"; café\n{text}".encode("latin-1"),
    ],
)
def test_files_as_people_save_them(project, save):
    project.write("k.ll", kernel())
    project.write("saved.ll", save(kernel()))
    project.build()
    assert project.artifact("saved").read_bytes() == project.artifact().read_bytes()


def test_what_is_no_source_is_refused_with_its_cause(project):
    project.write("wide.ll", kernel().encode("utf-16"))
    os.mkfifo(project.root / "pipe.ll")
    with (project.root / "huge.ll").open("wb") as huge:
        huge.truncate(1 << 30)
    errors = project.build(status=1).stderr
    for cause in ("save it as UTF-8", "not a regular file", "larger than the limit"):
        assert cause in errors


def test_users_text_cannot_steer_the_terminal(project):
    project.write("a\x1b[2J\n.ll", kernel("\x1b[31m"))
    result = project.build(status=1)
    assert "\x1b" not in result.stdout + result.stderr
    assert r"a\x1b[2J\n.ll:3" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--arch", "sm80"], "did you mean `sm_80`"),
        (["--arch", "gfx90"], "did you mean"),
        (["--triple", "x86_64"], "not the triple of a GPU"),
        (["--arch", "sm_90", "--ptx-version", "7.0"], "needs PTX 7.8"),
        (["missing.ll"], "does not exist"),
        (["-j", "0"], "1 or more"),
    ],
)
def test_bad_usage(project, arguments, message):
    assert message in project.build(*arguments, status=2).stderr


def test_bad_settings(project):
    project.write("ptxbuild.toml", '\narchs = ["sm_80"]')
    errors = project.build(status=2).stderr
    assert errors == "ptxbuild.toml:2: error: unknown key `archs`; did you mean `arch`?\n"


def test_cache_and_doctor(project, cache_folder, monkeypatch):
    project.write("k.ll", kernel())
    project.build()
    assert "entries   2\n" in project.run("cache").stdout
    assert "entries   0\n" in project.run("cache", "prune", "--max-size", "1K").stdout
    monkeypatch.setenv("PTXBUILD_CUDA_HOME", "")
    findings = project.run("doctor").stdout
    for finding in ("LLVM       22.", "libdevice  not found", str(cache_folder)):
        assert finding in findings


def test_an_architecture_that_no_source_takes_is_refused(project):
    project.write("k.ll", kernel())
    project.write("host.ll", HOST)
    for command in ("compile k.ll -o k.s", "build", "build", "watch", "check --no-ptxas"):
        refusal = project.run(*command.split(), "--arch=gfx90a", status=2).stderr
        assert "k.ll cannot be built for gfx90a, only for NVIDIA GPUs" in refusal
    assert not (project.root / "k.s").exists()
    assert "warning: k.ll" in project.build("--arch=gfx90a", "--force-exclude", "k.ll").stderr
    project.write("amd.ll", AMD_KERNEL)
    assert "warning: k.ll" in project.build("--arch=gfx90a").stderr
    assert project.build("--arch=gfx90a,sm_80").stderr == ""


@pytest.mark.parametrize("redirection", [">&-", "2>&-"])
def test_it_builds_with_a_closed_stream(project, redirection):
    project.write("k.ll", kernel(7))
    subprocess.run(
        ["sh", "-c", f'"$0" build {redirection}', PTXBUILD], cwd=project.root, check=True
    )
    assert project.stores(7)
