"""`ptxbuild-lsp`: the language server, on standard input and output."""

import argparse
import asyncio
import gc
import logging
import os
import signal
import sys
from importlib.metadata import version
from typing import NoReturn

from ptxbuild.core.config.options import InvalidOptionError
from ptxbuild.core.runtime.limits import Limits
from ptxbuild.core.workspace import Workspace
from ptxbuild.lsp.features import FEATURES
from ptxbuild.lsp.server import Server


def main() -> NoReturn:
    parser = argparse.ArgumentParser(
        prog="ptxbuild-lsp", description="The language server for GPU kernels in IR, CUDA and PTX."
    )
    parser.add_argument("--stdio", action="store_true", help="the default, and the only transport")
    parser.add_argument("--version", action="version", version=f"%(prog)s {version('ptxbuild')}")
    parser.parse_args()
    try:
        server = Server(version("ptxbuild"), Limits.from_environment())
    except InvalidOptionError as error:
        parser.error(str(error))

    logging.basicConfig(level=logging.ERROR)
    # Whatever else is printed, by us or by a library, would break the protocol.
    output = open(os.dup(sys.stdout.fileno()), "wb")  # noqa: SIM115
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _favour_latency()

    for feature in FEATURES:
        feature.register(server)
    try:
        status = asyncio.run(server.serve(sys.stdin.buffer, output))
    except KeyboardInterrupt:
        status = 130
    finally:
        server.engine.close()
    os._exit(status)  # Threads may still be waiting for input, or for work that nobody wants.


def _favour_latency() -> None:
    Workspace.preload()
    # A request must get the interpreter from a thread that is analysing, several times over.
    sys.setswitchinterval(0.0005)
    # A collection stops every thread, and a large module is millions of objects.
    gc.freeze()
    gc.set_threshold(20_000, 10, 20)
