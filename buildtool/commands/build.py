from argparse import Namespace

from ptxbuild.buildtool.builder import Builder
from ptxbuild.buildtool.exits import Exit
from ptxbuild.buildtool.request import read_request
from ptxbuild.buildtool.scan import all_paths, scan
from ptxbuild.buildtool.status import Status


def run(arguments: Namespace) -> int:
    request = read_request(arguments)
    status = Status()
    request.question_archs(all_paths(sources := scan(request)))
    with Builder(request) as builder:
        builder.build(sources, status)
    status.summarize()
    return Exit.FAILURE if status.has_errors else Exit.SUCCESS
