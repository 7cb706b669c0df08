"""Fixtures for outside tools and shared material, and the rule that CI skips nothing."""

import os
import shutil
import signal
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from ptxbuild.core.config import rocm, toolkit
from ptxbuild.core.runtime.cache import Cache
from ptxbuild.core.runtime.limits import Limits
from ptxbuild.core.tools.clang import installation
from ptxbuild.core.tools.llvm.workers import WorkerPool
from ptxbuild.core.tools.runner import Runner
from ptxbuild.core.workspace import Workspace

pytest.register_assert_rewrite("support")

SHARED = Path(__file__).resolve().parents[2] / "shared"

# A shell's background job ignores Ctrl-C, and so would every command that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"CI must not skip: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def cache_folder(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("PTXBUILD_CACHE_DIR", str(folder))
    monkeypatch.delenv("PTXBUILD_SHARED_CACHE", raising=False)
    return folder


@pytest.fixture(scope="session")
def shared():
    return SHARED if SHARED.is_dir() else pytest.skip("needs ../shared")


@pytest.fixture(scope="session")
def program():
    """Finds a program on PATH, or skips the test."""
    return lambda name: shutil.which(name) or pytest.skip(f"needs {name}")


@pytest.fixture(scope="session")
def ptxas():
    return toolkit.ptxas_path() or pytest.skip("needs ptxas")


@pytest.fixture(scope="session")
def nvdisasm(ptxas):
    return toolkit.nvdisasm_path() or pytest.skip("needs nvdisasm")


@pytest.fixture(scope="session")
def nvcc(program):
    program("g++")
    return toolkit.nvcc_path() or pytest.skip("needs nvcc")


@pytest.fixture(scope="session")
def clang(program):
    return program("clang-22")


@pytest.fixture(scope="session")
def libclc(clang):
    return installation.libclc_path(clang) or pytest.skip("needs libclc")


@pytest.fixture(scope="session")
def hip(clang):
    """The folder of the device libraries, where HIP's headers are installed too."""
    folder = installation.hip_root() and rocm.device_library_folder()
    return folder or pytest.skip("needs HIP's headers and ROCm's device libraries")


@pytest.fixture(scope="session")
def libdevice():
    return toolkit.libdevice_path() or pytest.skip("needs libdevice")


@pytest.fixture(scope="session")
def device_libraries():
    return rocm.device_library_folder() or pytest.skip("needs ROCm's device libraries")


@pytest.fixture(scope="session")
def warm_pool():
    with closing(WorkerPool(2, Limits())) as pool:
        yield pool


@pytest.fixture
def new_cache(tmp_path_factory):
    """Makes empty caches."""
    with ExitStack() as caches:
        yield lambda: caches.enter_context(
            closing(Cache(str(tmp_path_factory.mktemp("cache")), Limits().cache_size))
        )


@pytest.fixture
def new_workspace(warm_pool, new_cache):
    """Makes workspaces with empty caches. They share workers, which take long to start."""
    return lambda: Workspace(new_cache(), warm_pool)


@pytest.fixture
def workspace(new_workspace):
    return new_workspace()


@pytest.fixture
def runner(warm_pool, new_cache):
    """For tests of single stages."""
    return Runner(warm_pool, new_cache())
