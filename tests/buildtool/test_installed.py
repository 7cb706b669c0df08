"""The package as users get it: from a wheel, from git, and through pre-commit."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import projects
from support.projects import Project, kernel, wait_until

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def clone(tmp_path_factory, program):
    """A repository with the working tree's files, committed or not."""
    copy = Project(tmp_path_factory.mktemp("clone"))
    listing = [program("git"), "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    if not (CHECKOUT / ".git").exists():
        pytest.skip("needs a git checkout")
    for name in subprocess.check_output(listing, cwd=CHECKOUT, text=True).split("\0"):
        if (CHECKOUT / name).is_file():
            copy.write(name, (CHECKOUT / name).read_bytes())
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
        copy.git(*arguments)
    return copy.root


def wheel(clone, folder):
    command = [sys.executable, "-m", "build", "--outdir", folder, clone]
    subprocess.run(command, check=True, capture_output=True)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize(
    "source", [wheel, lambda clone, _: f"git+{clone.as_uri()}"], ids=["wheel", "git"]
)
def test_the_examples_build_and_rebuild(clone, source, project, libdevice, tmp_path, monkeypatch):
    environment = tmp_path / "environment"
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    install = [environment / "bin/pip", "install", "--quiet", source(clone, tmp_path / "dist")]
    subprocess.run(install, check=True)
    monkeypatch.setattr(projects, "PTXBUILD", str(environment / "bin/ptxbuild"))
    monkeypatch.setenv("CUDA_HOME", str(Path(libdevice).parents[2]))
    shutil.copytree(clone / "examples", project.root, dirs_exist_ok=True)

    project.build()
    names = ("matmul", "reduce", "resample", "saxpy", "softmax", "cuda/dot", "cuda/rms_norm")
    assert {f"sm_90/{name}.ptx" for name in names} <= set(project.artifacts())
    with project.watching():
        project.write("saxpy.ll", kernel(77))
        wait_until(lambda: project.stores(77, "saxpy"))
    assert "Manual" in project.run("explain", "llvm.nvvm.shfl.sync.bfly.i32").stdout
    assert Path(project.run("cmake").stdout.strip()).is_file()
    (packages,) = environment.glob("lib/*/site-packages")
    assert (packages / "ptxbuild/rule_pages/generic-global.md").exists()
    assert not (packages / "core").exists()
    modules = (each for top in ("buildtool", "core", "lsp") for each in (clone / top).rglob("*.py"))
    relative = (each.relative_to(clone) for each in modules)
    assert [each for each in relative if not (packages / "ptxbuild" / each).exists()] == []


def test_pre_commit_blocks_a_generic_global(clone, project, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    revision = Project(clone).git("rev-parse", "HEAD").stdout.strip()
    hooks = "[{id: ptxbuild-check}, {id: ptxbuild-build}, {id: ptxbuild-format}]"
    project.write(
        ".pre-commit-config.yaml",
        f"repos: [{{repo: '{clone}', rev: '{revision}', hooks: {hooks}}}]",
    )
    project.write("ptxbuild.toml", 'exclude = ["old/**"]')
    project.write("old/broken.ll", "nonsense")
    project.write("k.ll", kernel() + "@v  = global i32 0\n")
    project.git("init")
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=project.root, check=True)

    project.git("add", ".")
    blocked = project.git("commit", "-m", "Add", check=False)
    assert blocked.returncode == 1
    assert "k.ll:6:1: warning" in blocked.stderr
    assert "@v = global" in (project.root / "k.ll").read_text()
    project.run("check", "--fix")
    project.git("add", "k.ll")
    project.git("commit", "-m", "Add")
    assert project.artifacts() == ["sm_75/k.ptx"]
