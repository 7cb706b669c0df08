"""`ptxbuild doctor`: shows which tools and settings were found."""

import os
import platform
import sys
from argparse import Namespace
from importlib.metadata import version

from ptxbuild.buildtool.exits import Exit
from ptxbuild.buildtool.terminal import printable, write
from ptxbuild.core.config.settings import Projects
from ptxbuild.core.doctor import describe_llvm, describe_toolkit
from ptxbuild.core.runtime.cache_server import CacheServer
from ptxbuild.core.runtime.limits import Limits, core_count
from ptxbuild.core.runtime.local_cache import default_folder


def run(arguments: Namespace) -> int:
    project = Projects().of_folder(os.getcwd())
    llvm, llvm_runs = describe_llvm(Limits.from_environment())
    findings = {
        "ptxbuild": version("ptxbuild"),
        "Python": f"{platform.python_version()} ({sys.executable})",
        "LLVM": llvm,
        "workers": str(core_count()),
        **describe_toolkit(),
        "project": project.root,
        "settings": project.settings_path or "none",
        "cache": default_folder(),
        "shared": _shared_cache(),
    }
    for name, finding in findings.items():
        write(f"{name:<10} {printable(finding)}\n", sys.stdout)
    return Exit.SUCCESS if llvm_runs else Exit.FAILURE


def _shared_cache() -> str:
    if not os.environ.get("PTXBUILD_SHARED_CACHE"):
        return "no shared cache"
    server = CacheServer.from_environment()
    return f"{server.address} ({'read and write' if server.is_writable else 'read only'})"
