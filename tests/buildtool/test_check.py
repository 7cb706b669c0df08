import json
import shutil
import subprocess

import pytest

from support.projects import kernel

GENERIC = kernel() + "@v = global i32 0\n"
BAD_ASSEMBLY = 'define void @f() {\n  call void asm sideeffect "nonsense;", ""()\n  ret void\n}\n'


def test_json(project):
    project.write("k.ll", GENERIC)
    for _ in ("cold", "cached"):
        (found,) = project.check(status=1)
        assert "promotes it" in found.pop("message")
        assert found == {
            "path": "k.ll",
            "line": 6,
            "column": 1,
            "end_line": 6,
            "end_column": 3,
            "severity": "warning",
            "rule": "generic-global",
            "fixes": [{"title": "Move `@v` to addrspace(1)", "keeps_meaning": True}],
            "related": [],
        }
    assert not (project.root / "build").exists()


def test_other_formats(project):
    project.write("a, b: 100%\n.ll", GENERIC)

    def printed(name):
        return project.run("check", "--output-format", name, status=1).stdout

    assert "    6 | @v = global i32 0\n      | ^^\n      = fix: Move" in printed("full")
    assert printed("concise").startswith("a, b: 100%\\n.ll:6:1: warning: `@v` is in the generic")
    (annotation,) = printed("github").splitlines()
    assert annotation.startswith("::warning file=a%2C b%3A 100%25%0A.ll,line=6,")
    (run,) = json.loads(printed("sarif"))["runs"]
    place = run["results"][0]["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "a%2C%20b%3A%20100%25%0A.ll"
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == ["generic-global"]


def test_hints_and_host_code_fail_nothing(project):
    project.write("old.ll", "define i32 @f(i32* %p) {\n  %v = load i32* %p\n  ret i32 %v\n}")
    project.write("host.ll", 'target triple = "aarch64-linux-gnu"\n@v = global i32 0')
    summary = project.run("check").stdout.splitlines()[-1]
    assert summary == "Checked 1 file: 1 hint; skipped 1 not for a GPU; --fix mends 1"


def test_ptxas_is_used_when_there_is_one(project, ptxas, monkeypatch):
    project.write("a.ll", BAD_ASSEMBLY)
    project.write("b.ll", kernel())
    assert [(each["line"], each["rule"]) for each in project.check(status=1)] == [
        (2, "ptxas-error")
    ]
    assert project.run("check", "--no-ptxas").stderr == ""
    project.build()
    monkeypatch.setenv("PTXBUILD_CUDA_HOME", "")
    assert project.run("check").stderr.count("ptxas did not check 2 files") == 1


def test_ir_that_ptxas_did_not_see_passes_and_every_format_says_so(project, monkeypatch):
    monkeypatch.setenv("PTXBUILD_CUDA_HOME", "")
    project.write("k.ll", kernel())
    for name in ("full", "concise"):
        result = project.run("check", "--output-format", name)
        assert result.stdout == "Checked 1 file: nothing found; 1 only in part\n"
        assert result.stderr.startswith("ptxas did not check k.ll: none was found")
    for name in ("json", "github", "sarif"):
        assert "ptxas did not check" in project.run("check", "--output-format", name).stdout
    assert project.run("check", "--no-ptxas").stdout.endswith("no problems; ptxas was not run\n")
    project.write("ptxbuild.toml", 'rules.not-checked = "error"')
    assert [each["severity"] for each in project.check(status=1)] == ["error"]


def test_a_budget_without_ptxas_is_said_not_to_be_enforced(project):
    project.write("k.ll", kernel())
    project.write("ptxbuild.toml", "budget.registers = 1")
    result = project.run("check", "--no-ptxas")
    assert "nothing found; 1 only in part" in result.stdout
    assert "so no budget was enforced: --no-ptxas was given" in result.stderr


@pytest.mark.parametrize(
    ("comment", "reason"), [("triple=nvptx-nvidia-cuda", "32-bit"), ("arch=sm_101a", "sm_101a")]
)
def test_a_target_that_ptxas_does_not_take_is_named(project, ptxas, comment, reason):
    project.write("k.ll", f"; ptxbuild: {comment}\n{kernel()}")
    (found,) = [each for each in project.check() if each["rule"] == "not-checked"]
    assert reason in found["message"]


def test_sarif_doubles_braces(project):
    project.write("k.ll", "define i32 @f({i32, i1} %a) {\n  ret i32 %a\n}\n")
    (run,) = json.loads(project.run("check", "--output-format=sarif", status=1).stdout)["runs"]
    (plain,) = project.check(status=1)
    assert "{" in plain["message"]
    assert run["results"][0]["message"]["text"].format() == plain["message"]
    page = run["tool"]["driver"]["rules"][0]["help"]["markdown"]
    assert page.format().strip() == project.run("explain", plain["rule"]).stdout.strip()


PADDED = "@a = {} addrspace(4) constant i8 1\n@b = addrspace(4) constant [{} x i8] zeroinitializer, align 256\n"
CALLER = "declare void @g()\ndefine ptx_kernel void @k() {\n  call void @g()\n  ret void\n}\n"


@pytest.mark.parametrize(
    ("text", "fits"),
    [
        (PADDED.format("", 65280), True),
        (PADDED.format("", 65281), False),
        (
            PADDED.format("", 65268)
            + "@c = addrspace(4) global <3 x i32> zeroinitializer, align 4",
            True,
        ),
        (PADDED.format("internal", 65500), True),
        (PADDED.format("weak", 65500), False),
        (PADDED.format("", 65500) + CALLER, True),
        ("@p = addrspace(1) global ptr addrspace(4) @b\n" + PADDED.format("", 65500), True),
    ],
)
def test_the_limit_on_constants_counts_padding_as_ptxas_does(project, ptxas, text, fits):
    project.write("k.ll", text)
    for rule, settings in (
        ("constant-over-limit", ""),
        ("ptxas-error", "rules.constant-over-limit = 'off'"),
    ):
        project.write("ptxbuild.toml", settings)
        assert [each["rule"] for each in project.check(status=int(not fits))] == [rule] * (not fits)


def test_a_check_follows_libdevice(project, libdevice, tmp_path, monkeypatch):
    call = "define float @f(float %x) {\n  %y = call float @__nv_sinf(float %x)\n  ret float %y\n}"
    project.write("k.ll", f"declare float @__nv_sinf(float)\n{call}")
    monkeypatch.setenv("PTXBUILD_CUDA_HOME", str(tmp_path / "cuda"))
    installed = tmp_path / "cuda/nvvm/libdevice/libdevice.10.bc"
    installed.parent.mkdir(parents=True)
    shutil.copy(libdevice, installed)
    assert project.check("--no-ptxas") == []
    installed.write_bytes(installed.read_bytes()[:1000])
    assert [each["rule"] for each in project.check("--no-ptxas", status=1)] == ["link-error"]


def test_fix_keeps_links_and_modes(project):
    real = project.write("real.txt", GENERIC)
    real.chmod(0o640)
    (project.root / "k.ll").symlink_to("real.txt")
    assert "fixed 1 file" in project.run("check", "--fix").stdout
    assert real.read_text() == kernel() + "@v = addrspace(1) global i32 0\n"
    assert real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("text", [GENERIC, GENERIC.rstrip()])
def test_diff_is_a_patch_of_the_same_fixes(project, program, text):
    path = project.write("k.ll", text)
    patch = project.run("check", "--diff", status=1).stdout
    assert path.read_text() == text
    subprocess.run([program("git"), "apply"], cwd=project.root, input=patch, text=True, check=True)
    assert project.run("check", "--diff").stdout == ""
    assert project.check() == []


def test_rules_are_explained(project):
    assert project.run("explain", "generic-global").stdout.startswith("# generic-global\n")
    assert "generic-global" in project.run("explain", "generic-globl", status=1).stdout


def test_a_folder_without_sources_is_not_called_fine(project):
    assert project.run("check").stdout == "Checked 0 files: no GPU sources found\n"
