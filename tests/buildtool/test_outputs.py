"""The output folder never holds a wrong artifact, and never loses a file that is not ours."""

import os
import random
import resource
import shutil
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from ptxbuild.buildtool.outputs import OutputFolder
from support.projects import PTXBUILD, children, is_running, kernel, wait_until


def test_only_our_files_go_with_their_source(project):
    for name in ("gone/k.ll", "edited.ll", "stays.ll"):
        project.write(name, kernel())
    project.build()
    project.write("build/ptx/sm_75/theirs.ptx", "by hand")
    project.write("build/ptx/sm_75/edited.ptx", "tuned by hand")
    shutil.rmtree(project.root / "gone")
    (project.root / "edited.ll").unlink()
    assert "removed build/ptx/sm_75/gone/k.ptx" in project.build().stdout
    assert not (project.root / "build/ptx/sm_75/gone").exists()
    project.run("clean")
    assert project.artifacts() == ["sm_75/edited.ptx", "sm_75/theirs.ptx"]


def test_another_file_in_our_place_is_not_overwritten(project):
    project.write("k.ll", kernel())
    project.write("build/ptx/sm_75/k.ptx", "by hand")
    assert "did not write this file" in project.build(status=1).stderr
    assert project.artifact().read_text() == "by hand"


def test_a_damaged_or_deleted_artifact_is_restored(project):
    project.write("k.ll", kernel())
    project.build()
    for damage in (lambda path: path.write_text("cut"), lambda path: path.unlink()):
        project.build()
        damage(project.artifact())
        project.build()
        assert project.stores(1)


def test_an_architecture_that_the_project_drops_goes(project):
    project.write("k.ll", kernel())
    project.build()
    project.build("--arch", "sm_90")
    project.write("ptxbuild.toml", 'arch = ["sm_80"]')
    project.build()
    assert project.artifacts() == ["sm_80/k.ptx", "sm_90/k.ptx"]


def test_alternating_architectures_and_options(project):
    project.write("k.ll", kernel())
    both = ("--arch", "sm_80", "--arch", "sm_90")
    project.build(*both)
    project.build(*both)
    project.build("--arch", "sm_80", "--ptx-version", "8.5")
    project.build(*both)
    assert ".version 7.0" in project.artifact(arch="sm_80").read_text()


def test_nothing_is_written_or_removed_outside(project, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    project.write("k.ll", kernel())
    project.write("ptxbuild.toml", 'out-dir = "../outside"')
    assert "inside the project" in project.build(status=2).stderr
    (project.root / "link").symlink_to(outside)
    project.write("ptxbuild.toml", 'out-dir = "link/ptx"')
    project.build(status=2)

    project.write("ptxbuild.toml", "")
    project.build()
    (project.root / "build/ptx/sm_80").symlink_to(outside)
    assert "outside the output folder" in project.build("--arch", "sm_80", status=1).stderr
    (outside / "victim.ptx").write_text("precious")
    with closing(sqlite3.connect(project.root / "build/ptx/.ptxbuild.sqlite")) as record, record:
        for path in ("../../../outside/victim.ptx", "sm_80/victim.ptx", "../../k.ll"):
            record.execute("INSERT INTO artifacts (path, source) VALUES (?, 'gone.ll')", [path])
    project.build()
    assert [path.name for path in outside.iterdir()] == ["victim.ptx"]
    assert (project.root / "k.ll").exists()


def test_damaged_cache_and_record(project, cache_folder):
    project.write("k.ll", kernel())
    project.build()
    for path in (*cache_folder.iterdir(), project.root / "build/ptx/.ptxbuild.sqlite"):
        path.write_bytes(b"not a database" * 500)
    project.build()
    project.write("k.ll", kernel(2))
    project.build()
    assert project.stores(2)


def test_a_cache_that_cannot_be_written(project, monkeypatch):
    monkeypatch.setenv("PTXBUILD_CACHE_DIR", str(project.write("file", "") / "cache"))
    project.write("k.ll", kernel())
    project.build()
    assert project.stores(1)


def test_a_full_disk(project):
    def large(value):
        return kernel(value) + f'@text = addrspace(1) global [90000 x i8] c"{"x" * 90000}"\n'

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    project.write("k.ll", large(1))
    project.build()
    project.write("k.ll", large(2))
    assert "k.ptx: error" in project.build(status=1, preexec_fn=limit_file_size).stderr
    assert project.stores(1)
    project.build()
    assert project.stores(2)
    assert sorted(path.name for path in (project.root / "build/ptx").iterdir()) == [
        ".ptxbuild.sqlite",
        "sm_75",
    ]


def write_many(project, value):
    for index in range(40):
        project.write(f"k{index}.ll", kernel(value, f"k{index}"))


def start_build(project):
    return subprocess.Popen([PTXBUILD, "build"], cwd=project.root, stdout=subprocess.DEVNULL)


def test_builds_at_once(project):
    write_many(project, 7)
    assert [build.wait() for build in [start_build(project) for _ in range(4)]] == [0] * 4
    assert all(project.stores(7, f"k{index}") for index in range(40))


def test_kills_at_any_moment(project):
    rng = random.Random(0)
    for value in range(2, 12):
        write_many(project, value)
        build = start_build(project)
        time.sleep(rng.uniform(0.05, 0.4))
        workers = children(build.pid) if build.poll() is None else []
        build.kill()
        build.wait()
        wait_until(lambda workers=workers: not any(map(is_running, workers)))
        for name in project.artifacts():
            assert (project.root / "build/ptx" / name).read_text().endswith("}\n")
    write_many(project, 99)
    project.build()
    assert all(project.stores(99, f"k{index}") for index in range(40))


def test_builds_and_cleans_take_turns(tmp_path):
    (source := tmp_path / "k.ll").touch()
    folder = tmp_path / "out"

    def take_turns(value):
        for _ in range(150):
            with OutputFolder(str(folder), [str(tmp_path)], lambda: None) as outputs:
                outputs.store(str(source), {"sm_75/k.ptx": value}, None, by_request=False)
                assert (folder / "sm_75/k.ptx").read_bytes() == value
                assert len(outputs.remove(list(outputs.artifacts.values()))) == 1

    with ThreadPoolExecutor() as threads:
        list(threads.map(take_turns, [b"1", b"2", b"3"]))
    assert not folder.exists()


def two_projects(project):
    for name in "ab":
        project.write(f"{name}/ptxbuild.toml", "")
        project.write(f"{name}/{name}.ll", kernel())


@pytest.mark.parametrize("is_linked", [False, True])
def test_projects_that_share_an_output_folder(project, is_linked):
    two_projects(project)
    option = "--out-dir=../build/ptx"
    if is_linked:
        option = "--out-dir=link/ptx"
        (project.root / "build").mkdir()
        for name in "ab":
            (project.root / name / "link").symlink_to("../build")
    project.write("a/k.ll", kernel(1))
    project.write("b/k.ll", kernel(2))
    project.build(option, cwd="a")
    assert "a/k.ll, of another project" in project.build(option, cwd="b", status=1).stderr
    assert "left 2 of other projects" in project.run("clean", option, cwd="b").stdout
    assert project.stores(1)
    assert [each["path"] for each in project.manifest()["artifacts"]] == ["a.ptx", "k.ptx"]
    project.run("clean", option, cwd="a")
    project.build(option, cwd="b")
    assert project.stores(2)
    (project.root / "empty").mkdir()
    project.build("--out-dir=../build/ptx", cwd="empty")
    project.run("clean", "--out-dir=../build/ptx", cwd="empty")
    assert project.artifacts() == []


def test_projects_that_share_a_source(project):
    project.write("common.ll", kernel())
    for folder in ("a", "deep/b"):
        project.write(f"{folder}/own.txt", "")
        project.build(project.root / "common.ll", f"--out-dir={project.root}/out", cwd=folder)
    assert project.artifacts("out") == ["sm_75/__/__/common.ptx", "sm_75/__/common.ptx"]
    project.run("clean", "--out-dir=../out", cwd="a")
    assert project.artifacts("out") == ["sm_75/__/__/common.ptx"]


def to_another_disk(old, new):
    shutil.copytree(old, new)
    shutil.rmtree(old)


def test_a_renamed_project_keeps_its_outputs(project):
    two_projects(project)
    project.write("a/gone.ll", kernel())
    for name in "ab":
        project.build("--out-dir=../out", cwd=name)
    os.rename(project.root / "a", project.root / "moved")
    project.write("moved/a.ll", kernel(2))
    project.build("--out-dir=../out", cwd="b")
    project.run("clean", "--out-dir=../out", cwd="b")
    assert project.artifacts("out") == ["sm_75/a.ptx", "sm_75/gone.ptx"]
    (project.root / "moved/gone.ll").unlink()
    project.build("--out-dir=../out", cwd="moved")
    assert project.artifacts("out") == ["sm_75/a.ptx"]
    project.run("clean", "--out-dir=../out", cwd="moved")
    assert not (project.root / "out").exists()


@pytest.mark.parametrize("move", [os.rename, to_another_disk])
def test_a_like_name_does_not_make_a_moved_project_ours(project, move):
    option = "--out-dir=../build/ptx"
    for name in ("a/k.ll", "a/x.ll"):
        project.write(name, kernel(1))
    project.build(option, cwd="a")
    move(project.root / "a", project.root / "moved")
    project.write("b/k.ll", kernel(2))  # Its folder may well get the inode that was freed.
    assert "left 2 of other projects" in project.run("clean", option, cwd="b").stdout
    assert "of another project" in project.build(option, cwd="b", status=1).stderr
    assert project.stores(1)
    assert project.stores(1, "x")
    project.build(option, cwd="moved")
    assert project.run("clean", option, cwd="moved").stdout == "Removed 2 artifacts\n"


@pytest.mark.parametrize("deleted", [["a/k.ll"], ["a", "build/ptx/sm_75/k.ptx"]])
def test_a_path_that_another_project_gave_up_is_free(project, deleted):
    project.write("a/k.ll", kernel(1))
    project.write("b/k.ll", kernel(2))
    project.build("--out-dir=../build/ptx", cwd="a")
    for path in (project.root / name for name in deleted):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    project.build("--out-dir=../build/ptx", cwd="b")
    assert project.stores(2)


@pytest.mark.parametrize("is_linked", [False, True])
def test_a_record_from_before_projects_were_listed(project, tmp_path, is_linked):
    if is_linked:
        (tmp_path / "far/away").mkdir(parents=True)
        (project.root / "build").symlink_to(tmp_path / "far/away")
    project.write("k.ll", kernel())
    project.write("gone.ll", kernel())
    project.build()
    project.build("--arch=sm_90")
    with closing(sqlite3.connect(project.root / "build/ptx/.ptxbuild.sqlite")) as record, record:
        record.execute("DROP TABLE projects")
        for name in ("k", "gone"):
            change = "UPDATE artifacts SET source = ? WHERE CAST(path AS TEXT) LIKE ?"
            record.execute(change, [f"../../{name}.ll".encode(), f"%/{name}.ptx"])
    (project.root / "gone.ll").unlink()
    assert "1 up to date" in project.build().stdout
    assert project.artifacts() == ["sm_75/k.ptx", "sm_90/k.ptx"]
    assert project.run("clean").stdout == "Removed 2 artifacts\n"


@pytest.mark.parametrize("seed", range(3))
def test_kept_contents_are_those_of_the_record_whoever_wrote_it_last(tmp_path, seed):
    rng, folder, kept = random.Random(seed), str(tmp_path / "out"), [None, None]
    for step in range(150):
        if rng.random() < 0.05:
            shutil.rmtree(folder, ignore_errors=True)
        with OutputFolder(folder, [], lambda: None) as fresh:
            expected = dict(fresh.artifacts)
        turn, path = rng.randrange(2), f"sm_80/{rng.randrange(4)}.ptx"
        with OutputFolder(folder, [], lambda: None, kept[turn]) as outputs:
            by_source = outputs.contents.by_source.values()
            assert outputs.artifacts == expected == {p: a[p] for a in by_source for p in a}
            if path in expected and rng.random() < 0.3:
                outputs.remove([expected[path]])
            elif rng.random() < 0.7:
                source = str(tmp_path / f"{rng.randrange(2)}.ll")
                open(source, "w").close()
                outputs.store(source, {path: b"%03d" % step}, None, by_request=False)
            kept[turn] = outputs.contents


def test_contents_that_nobody_has_changed_are_not_read_again(tmp_path):
    with OutputFolder(str(tmp_path), [], lambda: None) as first:
        first.store(str(tmp_path / "k.ll"), {"sm_80/k.ptx": b"code"}, None, by_request=False)
    with OutputFolder(str(tmp_path), [], lambda: None, first.contents) as second:
        assert second.contents is first.contents
