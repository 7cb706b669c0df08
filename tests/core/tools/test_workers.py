"""An abort, crash or hang costs one result, and leaves nothing behind."""

import os
import resource
import signal
from contextlib import closing

import pytest

from ptxbuild.core.runtime.limits import Limits
from ptxbuild.core.targets.target import Target
from ptxbuild.core.tools.llvm.jobs import FailureKind, Generate, JobError
from ptxbuild.core.tools.llvm.workers import WorkerPool
from support.projects import children, is_running

TARGET = Target("nvptx64-nvidia-cuda", "sm_80", 70)
GOOD = Generate("define void @f() {\n  ret void\n}", TARGET)
ABORTS = Generate(
    "define float @f(float %x) {\n%y = call float @llvm.sin.f32(float %x)\nret float %y\n}", TARGET
)


def failure(pool, job):
    with pytest.raises(JobError) as raised:
        pool.run(job)
    assert ".func f" in pool.run(GOOD)
    return raised.value


def new_worker(pool):
    others = set(children(os.getpid()))
    pool.run(GOOD)
    (worker,) = set(children(os.getpid())) - others
    return worker


def test_an_abort_gives_its_reason_and_no_core_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soft, hard = resource.getrlimit(resource.RLIMIT_CORE)
    resource.setrlimit(resource.RLIMIT_CORE, (hard, hard))
    try:
        with closing(WorkerPool(1, Limits())) as pool:
            error = failure(pool, ABORTS)
    finally:
        resource.setrlimit(resource.RLIMIT_CORE, (soft, hard))
    assert error.kind is FailureKind.CRASH
    assert "Cannot select" in error.reason
    assert list(tmp_path.iterdir()) == []


def test_a_hang_is_ended():
    with closing(WorkerPool(1, Limits(seconds=2))) as pool:
        worker = new_worker(pool)
        os.kill(worker, signal.SIGSTOP)
        assert "did not finish" in failure(pool, GOOD).reason
        assert not is_running(worker)


def test_memory_is_limited():
    huge = "@v = addrspace(1) global { i8, [3000000000 x i8] } { i8 1, [3000000000 x i8] undef }"
    with closing(WorkerPool(1, Limits(memory=400 << 20))) as pool:
        assert "400 MiB" in failure(pool, Generate(huge, TARGET)).reason


def test_a_worker_killed_from_outside_costs_nothing():
    with closing(WorkerPool(1, Limits())) as pool:
        os.kill(new_worker(pool), signal.SIGKILL)
        assert ".func f" in pool.run(GOOD)


def test_it_needs_no_fork_and_leaves_no_process(monkeypatch):
    monkeypatch.delattr(os, "fork")
    with closing(WorkerPool(1, Limits())) as pool:
        worker = new_worker(pool)
    assert not is_running(worker)
