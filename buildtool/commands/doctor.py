"""`ptxbuild doctor`: shows which tools and settings were found, and how a file is compiled."""

import os
import platform
import sys
from argparse import Namespace
from importlib.metadata import version

from ptxbuild.buildtool.exits import Exit, UsageError
from ptxbuild.buildtool.origins import Row, describe_file
from ptxbuild.buildtool.request import read_request
from ptxbuild.buildtool.terminal import printable, write
from ptxbuild.core.doctor import describe_amd, describe_clang, describe_llvm, describe_toolkit
from ptxbuild.core.runtime.cache_server import CacheServer
from ptxbuild.core.runtime.limits import core_count
from ptxbuild.core.runtime.local_cache import default_folder


def run(arguments: Namespace) -> int:
    request = read_request(arguments)
    if any(map(os.path.isdir, request.paths)):
        raise UsageError("`doctor` takes a file; run it in a folder to see that folder's project")
    projects = request.projects()
    project = projects.of_file(*request.paths) if request.paths else projects.of_folder(os.getcwd())
    rows = [row for path in request.paths for row in describe_file(path, project, request)]
    llvm, llvm_runs = describe_llvm(request.limits)
    findings = {
        "ptxbuild": version("ptxbuild"),
        "Python": f"{platform.python_version()} ({sys.executable})",
        "LLVM": llvm,
        "workers": str(core_count()),
        **describe_toolkit(),
        **describe_amd(),
        **describe_clang(),
        "project": project.root,
        "settings": project.settings_path or "none",
        "commands": project.database.path if project.database else "no compile_commands.json",
        "cache": default_folder(),
        "shared": _shared_cache(),
    }
    for name, finding in findings.items():
        write(f"{name:<10} {printable(finding)}\n", sys.stdout)
    if rows:
        write("\n" + _table(rows), sys.stdout)
    return Exit.SUCCESS if llvm_runs else Exit.FAILURE


def _table(rows: list[Row]) -> str:
    width = max(10, *(len(row.key) for row in rows))
    lines = (
        f"{key:<{width}} {value}" + (remark and f"  ({remark})") for key, value, remark in rows
    )
    return "".join(f"{printable(line)}\n" for line in lines)


def _shared_cache() -> str:
    if not os.environ.get("PTXBUILD_SHARED_CACHE"):
        return "no shared cache"
    server = CacheServer.from_environment()
    return f"{server.address} ({'read and write' if server.is_writable else 'read only'})"
