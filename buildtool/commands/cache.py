"""`ptxbuild cache`: shows, prunes or clears the local cache."""

import sys
from argparse import Namespace
from contextlib import closing

from ptxbuild.buildtool.exits import Exit
from ptxbuild.buildtool.terminal import printable, write
from ptxbuild.core.config.options import parse_size
from ptxbuild.core.runtime.limits import Limits
from ptxbuild.core.runtime.local_cache import LocalCache, default_folder


def run(arguments: Namespace) -> int:
    limit = Limits.from_environment().cache_size
    with closing(LocalCache(default_folder(), limit)) as cache:
        if arguments.action == "clear":
            cache.prune(0)
        elif arguments.action == "prune" or arguments.max_size:
            cache.prune(parse_size(arguments.max_size) if arguments.max_size else limit)
        usage = cache.usage()
    write(
        f"location  {printable(cache.path)}\n"
        f"entries   {usage.entries:,}\n"
        f"size      {usage.size / (1 << 20):,.1f} MiB of {limit / (1 << 20):,.1f} MiB\n",
        sys.stdout,
    )
    return Exit.SUCCESS
