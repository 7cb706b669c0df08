"""`ptxbuild build`: builds the sources that changed."""

from argparse import Namespace
from contextlib import closing

from ptxbuild.buildtool.builder import Builder
from ptxbuild.buildtool.exits import Exit
from ptxbuild.buildtool.request import read_request
from ptxbuild.buildtool.scan import scan
from ptxbuild.buildtool.status import Status


def run(arguments: Namespace) -> int:
    request = read_request(arguments)
    status = Status()
    with closing(Builder(request)) as builder:
        builder.build(scan(request), status)
    request.report_unused_archs(status.archs)
    status.summarize()
    return Exit.FAILURE if status.has_errors else Exit.SUCCESS
