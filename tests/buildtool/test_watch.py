import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support.cuda import cuda_kernel
from support.projects import LIBRARY_USER, children, is_running, kernel, library, wait_until


def in_place(path, text):
    path.write_text(text)


def by_rename(path, text):
    path.with_name(".k.tmp").write_text(text)
    path.with_name(".k.tmp").replace(path)


def with_backup(path, text):
    path.replace(path.with_name("k.ll~"))
    path.write_text(text)


def by_deleting(path, text):
    path.unlink()
    path.write_text(text)


def from_outside(path, text):
    outside = path.parents[1] / "k.ll"
    outside.write_text(text)
    outside.replace(path)


def test_every_way_of_saving(project):
    path = project.write("k.ll", kernel(1))
    with project.watching() as watcher:
        for value, save in enumerate(
            [in_place, by_rename, with_backup, by_deleting, from_outside], 2
        ):
            save(path, kernel(value))
            assert watcher.expect("k.ll").startswith("built k.ll [sm_75] compiled k in ")
            assert project.stores(value)


def test_a_half_written_file_is_waited_for(project):
    path = project.write("k.ll", kernel(1))
    with project.watching() as watcher:
        with path.open("w") as file:
            project.write("new.ll", kernel(3))
            watcher.expect("built new.ll")
            assert project.stores(1)
            file.write(kernel(2))
        watcher.expect("built k.ll")
        assert project.stores(2)


def test_the_last_save_wins(project):
    project.write("k.ll", kernel(0))
    with project.watching():
        for value in range(1, 1001):
            project.write("k.ll", kernel(value))
        wait_until(lambda: project.stores(1000))


def test_folders_come_and_go(project, tmp_path):
    with project.watching():
        project.write("a/b/k.ll", kernel(1))
        wait_until(lambda: project.stores(1, "a/b/k"))
        (project.root / "a").rename(project.root / "c")
        wait_until(lambda: project.artifacts() == ["sm_75/c/b/k.ptx"])
        project.write("c/b/k.ll", kernel(2))
        wait_until(lambda: project.stores(2, "c/b/k"))
        (project.root / "c").rename(tmp_path / "away")
        wait_until(lambda: not project.artifact("c/b/k").exists())
        (tmp_path / "away").rename(project.root / "back")
        wait_until(lambda: project.stores(2, "back/b/k"))
        shutil.rmtree(project.root / "build")
        wait_until(lambda: project.stores(2, "back/b/k"))
        shutil.rmtree(project.root / "back")
        wait_until(lambda: not project.artifact("back/b/k").exists())


def test_settings_and_libraries(project, tmp_path):
    library = tmp_path / "helpers.ll"
    library.write_text("define i32 @helper() {\n  ret i32 41\n}")
    project.write(
        "k.ll", "declare i32 @helper()\ndefine i32 @k() {\n%v = call i32 @helper()\nret i32 %v\n}"
    )
    with project.watching() as watcher:
        project.write("ptxbuild.toml", "arch = [")
        watcher.expect("not valid TOML")
        project.write("ptxbuild.toml", 'arch = ["sm_80"]\nlink = ["../helpers.ll"]')
        wait_until(lambda: project.stores(41, arch="sm_80"))
        library.write_text(library.read_text().replace("41", "42"))
        wait_until(lambda: project.stores(42, arch="sm_80"))
        library.unlink()
        watcher.expect("does not exist")
        library.write_text("define i32 @helper() {\n  ret i32 43\n}")
        wait_until(lambda: project.stores(43, arch="sm_80"))


def test_a_linked_source_is_followed(project, tmp_path):
    (tmp_path / "real.ll").write_text(kernel(1))
    (project.root / "k.ll").symlink_to(tmp_path / "real.ll")
    with project.watching():
        (tmp_path / "real.ll").write_text(kernel(2))
        wait_until(lambda: project.stores(2))


def test_errors_and_lost_workers_do_not_end_it(project):
    project.write("k.ll", kernel(1))
    with project.watching() as watcher:
        project.write("k.ll", kernel("%oops"))
        watcher.expect("keeping the last good")
        project.write("k.ll", kernel(1))
        assert "from the cache" in watcher.expect("built k.ll")
        for worker in children(watcher.process.pid):
            os.kill(worker, signal.SIGKILL)
        project.write("k.ll", kernel(2))
        assert watcher.expect("k.ll").startswith("built")


def test_reading_a_source_does_not_wake_it(project):
    path = project.write("k.ll", kernel(1))
    with project.watching() as watcher:
        status = Path(f"/proc/{watcher.process.pid}/status")
        wait_until(lambda: "sleeping" in status.read_text())

        def wakes():
            return int(status.read_text().partition("\nvoluntary_ctxt_switches:")[2].split()[0])

        before = wakes()
        for _ in range(2000):
            path.read_text()
        assert wakes() - before < 20  # Those left over from the first build.


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_it(project, stop):
    project.write("k.ll", kernel(1))
    with project.watching() as watcher:
        workers = children(watcher.process.pid)
        watcher.process.send_signal(stop)
        assert watcher.process.wait() == (-stop if stop == signal.SIGKILL else 0)
    assert workers
    wait_until(lambda: not any(map(is_running, workers)))


@pytest.mark.parametrize("limit", [1, 12], ids=["at once", "later"])
def test_running_out_of_watches_loses_no_edit(project, program, limit):
    # In a user namespace of its own, the limit binds no other process.
    script = f'echo {limit} > /proc/sys/user/max_inotify_watches && exec "$@"'
    limited = [program("unshare"), "--map-root-user", "sh", "-c", script, "sh"]
    if subprocess.run([*limited, "true"]).returncode:
        pytest.skip("needs user namespaces")
    project.write("first/k.ll", kernel(1))
    with project.watching(wrapper=limited) as watcher:
        for value in (2, 3):
            for index in range(20):
                project.write(f"new{index}/k.ll", kernel(value))
            wait_until(lambda v=value: all(project.stores(v, f"new{i}/k") for i in range(20)))
    assert sum("twice a second" in line for line in watcher.seen) == 1


def test_sources_that_share_an_output_stay_an_error(project):
    project.write("k.cu", "")
    project.write("k.ll", kernel(1))
    with project.watching() as watcher:
        project.write("k.ll", kernel(2))
        assert "would share an output" in watcher.expect("k.ll")
    assert not project.artifact().exists()


def retarget(link, target):
    link.with_name("new link").symlink_to(target)
    link.with_name("new link").replace(link)


# Each way to reach an input: the project's files, and the input's name and text for a value.
INPUTS = {
    "source": ({"ptxbuild.toml": 'sources = ["far/*.ll"]'}, "k.ll", kernel),
    "library": (
        {"ptxbuild.toml": 'sources = ["k.ll"]\nlink = ["far/l.ll"]', "k.ll": LIBRARY_USER},
        "l.ll",
        library,
    ),
    "header": ({"k.cu": cuda_kernel("V", ['"far/v.h"'])}, "v.h", "#define V {}".format),
    "include folder": (
        {"ptxbuild.toml": 'cuda.include = ["far"]', "k.cu": cuda_kernel("V", ["<v.h>"])},
        "v.h",
        "#define V {}".format,
    ),
    "settings": ({"k.cu": cuda_kernel("V")}, "ptxbuild.toml", "cuda.define.V = {}".format),
}


@pytest.mark.parametrize("kind", INPUTS)
def test_changes_that_raise_no_event(project, tmp_path, request, kind):
    files, name, text = INPUTS[kind]
    if "k.cu" in files:
        request.getfixturevalue("nvcc")
    for each in files.items():
        project.write(*each)
    outside = tmp_path / "outside"

    def make(folder, value):
        (outside / folder / "deep").mkdir(parents=True)
        (outside / folder / "deep" / name).write_text(text(value))

    def expect(value):
        wait_until(lambda: project.stores(value, "far/k" if kind == "source" else "k"))

    make("one", 1)
    make("two", 2)
    (outside / "current").symlink_to("one")
    (project.root / "far").symlink_to(outside / "current/deep")
    if kind == "settings":
        (project.root / name).symlink_to(f"far/{name}")
    with project.watching():
        expect(1)
        retarget(outside / "current", "two")
        expect(2)
        make("three", 3)
        (outside / "two").rename(outside / "old")
        (outside / "three").rename(outside / "two")
        expect(3)
        shutil.rmtree(outside / "two")
        make("two", 4)
        expect(4)
        (tmp_path / "other name").hardlink_to(outside / "two/deep" / name)
        (tmp_path / "other name").write_text(text(5))
        expect(5)


def test_settings_that_change_during_a_scan(project, tmp_path, monkeypatch):
    project.write("k.ll", kernel())
    (tmp_path / "other name").hardlink_to(project.write("ptxbuild.toml", ""))
    # A scan runs git after it has read the settings. This one changes them, without an event.
    (project.root / ".git").mkdir()
    git = tmp_path / "git"
    git.write_text(f'#!/bin/sh\ncd "{tmp_path}" && cp next "other name" && rm next\n')
    git.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with project.watching():
        (tmp_path / "next").write_text('arch = "sm_80"')
        project.write(".gitignore", "build")
        wait_until(lambda: project.stores(1, arch="sm_80"))


def test_a_broken_link_is_followed_once_it_is_mended(project, tmp_path):
    project.write("ptxbuild.toml", 'link = ["../l.ll"]')
    project.write("k.ll", LIBRARY_USER)
    for value in (1, 2):
        (tmp_path / f"v{value}").mkdir()
        (tmp_path / f"v{value}/l.ll").write_text(library(value))
    (tmp_path / "links").mkdir()
    (tmp_path / "links/current").symlink_to("../v1")
    (tmp_path / "l.ll").symlink_to("links/current/l.ll")
    with project.watching() as watcher:
        retarget(tmp_path / "links/current", "nowhere")
        watcher.expect("does not exist")
        retarget(tmp_path / "links/current", "../v2")
        wait_until(lambda: project.stores(2))


def test_a_missing_header_that_a_macro_names(project, tmp_path, nvcc):
    project.write("k.cu", "#define H(name) #name\n" + cuda_kernel("V", ["H(../far/v.h)"]))
    with project.watching() as watcher:
        (tmp_path / "far").mkdir()
        (tmp_path / "far/v.h").write_text("#error not yet")
        watcher.expect("not yet")
        (tmp_path / "far/v.h").write_text("#define V 7")
        wait_until(lambda: project.stores(7))


def test_it_waits_for_its_folder_to_return(project, tmp_path):
    project.write("k.ll", kernel(1))
    with project.watching() as watcher:
        for value, remove in enumerate([shutil.rmtree, lambda p: p.rename(tmp_path / "old")], 2):
            remove(project.root)
            watcher.expect("waiting for it to return")
            assert not project.root.exists()
            project.write("k.ll", kernel(value))
            watcher.expect("built k.ll")
            project.write("new.ll", kernel(value))
            watcher.expect("built new.ll")
            assert project.stores(value)


def test_a_new_folder_stays_watched(project):
    with project.watching() as watcher:
        (project.root / "new/deep").mkdir(parents=True)
        project.write("ptxbuild.toml", "")
        for name in ("new/a.ll", "new/deep/b.ll", "new/deep/c.ll"):
            project.write(name, kernel())
            watcher.expect(f"built {name}")


def test_two_watchers_settle(project, ptxas):
    project.write("k.ll", kernel(1))
    project.write("other/ptxbuild.toml", "")
    project.write("other/broken.ll", kernel("%oops"))
    with (
        project.watching("--cubin", "--ptx-version=8.0") as first,
        project.watching("--cubin", "--ptx-version=8.1") as second,
    ):
        # Each of these takes a look to notice, which leaves time for many rounds of a quarrel.
        (project.root.parent / "other name").hardlink_to(project.write("clock.ll", kernel(1)))
        for value in (2, 3, 4):
            (project.root.parent / "other name").write_text(kernel(value))
            wait_until(lambda v=value: project.stores(v, "clock"))
    lines = first.seen + second.seen
    assert sum("built k.ll" in line for line in lines) <= 6
    assert sum("failed other/broken.ll" in line for line in lines) <= 6


def test_a_deleted_record_does_not_estrange_the_artifacts(project):
    project.write("k.ll", kernel(1))
    with project.watching():
        (project.root / "build/ptx/.ptxbuild.sqlite").unlink()
        project.write("k.ll", kernel(2))
        wait_until(lambda: project.stores(2))
