import os
import signal

import pytest

from support.projects import wait_until

pytestmark = pytest.mark.usefixtures("nvcc")


def source(first='printf("a");', second="*p = 1;"):
    bodies = {"a": first, "b": second, "c": 'printf("c");', "d": "p[1] = 0;"}
    kernels = (f'extern "C" __global__ void {name}(int *p) {{\n  {body}\n}}\n' for name, body in bodies.items())  # fmt: skip
    return "".join(kernels)


def whole(project):
    project.run("compile", "k.cu", "-o", "whole.out", env=os.environ | {"PTXBUILD_CACHE_DIR": str(project.root / ".cache")})  # fmt: skip
    return (project.root / "whole.out").read_text()


def test_a_draft_that_is_confirmed_runs_the_command_once(project):
    project.write("k.cu", source())
    project.build()
    with project.watching("--exec", "true") as watcher:
        watcher.expect("Running")
        project.write("k.cu", source(second="*p = 2;"))
        assert "compiled b in" in watcher.expect("built k.cu")
        assert project.stores(2)
        watcher.expect("confirmed k.cu")
    assert sum("Running" in line for line in watcher.seen) == 2
    assert project.artifact().read_text() == whole(project)
    assert "1 up to date" in project.build().stdout


def test_a_draft_that_differs_is_replaced(project):
    project.write("k.cu", source())
    with project.watching("--exec", "true") as watcher:
        project.write("k.cu", source(first="*p = 3;"))  # Its string is left over.
        watcher.expect("compiled a in")
        watcher.expect("compiled with nvcc")
        watcher.expect("Running")
    assert project.artifact().read_text() == whole(project)


def test_build_does_not_take_a_draft_for_finished(project):
    project.write("k.cu", source())
    with project.watching() as watcher:
        project.write("k.cu", source(first="*p = 3;"))
        watcher.expect("compiled a in")
        os.killpg(watcher.process.pid, signal.SIGKILL)
    assert project.stores(3)
    project.build()
    assert project.artifact().read_text() == whole(project)


def test_the_confirmation_of_an_earlier_edit_is_not_written(project):
    project.write("k.cu", source())
    with project.watching() as watcher:
        project.write("k.cu", source(first="*p = 3;"))
        watcher.expect("compiled a in")
        project.write("k.cu", source(first="*p = 4;"))
        expected = whole(project)
        wait_until(lambda: project.artifact().read_text() == expected)
    assert project.artifact().read_text() == expected


def test_drafts_of_a_header_for_two_archs_outlast_an_error(project):
    def header(body):
        project.write("h.cuh", f"__device__ void f(int *p) {{\n  {body}\n}}\n")

    def outputs(folder):
        paths = sorted((project.root / folder).glob("sm_*/[km]*"))
        return [each.read_text() for each in paths]

    header('printf("h");')
    project.write("ptxbuild.toml", 'arch = ["sm_75", "sm_90"]\n')
    project.write("k.cu", '#include "h.cuh"\n' + source(first="f(p);"))
    with project.watching() as watcher:
        header("*p = 3;")
        watcher.expect("[sm_75, sm_90] compiled a in")
        header("*p = oops;")
        watcher.expect("failed k.cu")
        header("*p = 4;")
        watcher.expect("compiled a in")
        cache = {"PTXBUILD_CACHE_DIR": str(project.root / ".cache")}
        project.build("--out-dir", "cold", env=os.environ | cache)
        wait_until(lambda: outputs("build/ptx") == outputs("cold"))
    assert len(outputs("cold")) == 4
    assert "1 up to date" in project.build().stdout
