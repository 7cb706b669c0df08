import pytest

from support.cuda import PTX_HEADER, ptx_kernel
from support.projects import kernel

pytestmark = pytest.mark.usefixtures("ptxas")

BROKEN = (
    PTX_HEADER + ptx_kernel("good") + "/* two\nlines */\n" + ptx_kernel("bad", "mov.u33 %r0, 1;")
)


def places(project, *arguments, status=1):
    return [(e["path"], e["line"], e["rule"]) for e in project.check(*arguments, status=status)]


def test_ptx_is_checked_and_never_built(project):
    project.write("hand.ptx", BROKEN.replace("\n", "\r\n"))
    for _ in ("cold", "cached"):
        assert places(project) == [("hand.ptx", 20, "ptxas-error")]
    assert project.build().stdout == "No sources found\n"
    assert "is PTX already" in project.build("hand.ptx", status=2).stderr
    assert "is PTX already" in project.run("compile", "hand.ptx", status=2).stderr


def test_artifacts_are_checked_only_when_named(project):
    project.write("k.ll", kernel())
    project.build("--out-dir=elsewhere")
    project.write("elsewhere/sm_75/k.ptx", BROKEN)
    project.write("build/ptx/old.ptx", BROKEN)
    assert places(project, status=0) == []
    assert places(project, "--force-exclude", "build/ptx/old.ptx", status=0) == []
    assert len(places(project, "build/ptx/old.ptx")) == 1


@pytest.mark.parametrize(
    ("text", "line", "rule"),
    [
        ("", 1, "ptxas-error"),
        (PTX_HEADER.replace("sm_80", "sm_81"), 2, "invalid-target"),
        (PTX_HEADER + ptx_kernel("a") + "// é\n" + ptx_kernel("b"), 13, "ptxas-error"),
        (PTX_HEADER + ptx_kernel("a") + ptx_kernel("b") + ".global .u33 x;", 22, "ptxas-error"),
        (PTX_HEADER.encode("utf-16"), 1, "syntax-error"),
    ],
)
def test_bad_files(project, text, line, rule):
    project.write("k.ptx", text)
    assert places(project)[0] == ("k.ptx", line, rule)


def test_ptx_that_nothing_read_does_not_pass(project, monkeypatch):
    project.write("k.ptx", BROKEN)
    skipped = project.run("check", "--no-ptxas")
    assert skipped.stdout.startswith("Checked 0 files: nothing found; 1 not checked")
    assert "--no-ptxas was given" in skipped.stderr
    monkeypatch.setenv("PTXBUILD_CUDA_HOME", "")
    for name in ("full", "concise", "json", "github", "sarif"):
        result = project.run("check", "--output-format", name, status=1)
        assert "none was found" in result.stdout
        assert "no problems" not in result.stdout + result.stderr
    project.write("ptxbuild.toml", 'rules.not-checked = "off"')
    assert "1 not checked" in project.run("check").stdout


@pytest.mark.parametrize(("old", "new"), [("size 64", "size 32"), ("sm_80", "sm_101a")])
def test_a_target_that_ptxas_does_not_take_does_not_pass(project, old, new):
    project.write("k.ptx", BROKEN.replace(old, new))
    assert places(project) == [("k.ptx", 1, "not-checked")]


def test_a_newer_version_is_assembled_as_the_newest_that_ptxas_knows(project):
    def newer(text):
        return "// Once .version 1.0\n" + text.replace("8.0", "12.4")

    project.write("k.ptx", newer(BROKEN))
    assert places(project) == [("k.ptx", 1, "not-checked"), ("k.ptx", 21, "ptxas-error")]
    project.write("k.ptx", newer(PTX_HEADER + ptx_kernel()))
    (found,) = project.check()
    assert (found["severity"], found["rule"]) == ("hint", "not-checked")
    assert "PTX 12.4 is above" in found["message"]
