"""Compilation databases for tests."""

import json

STORES_VALUE = 'extern "C" __global__ void k(int *p) { *p = VALUE; }\n'


def database(root, *commands):
    """The text of a database. Each command ends with its file, and ran in `root`."""
    entries = [
        {"directory": str(root), "file": each.split()[-1], "command": each} for each in commands
    ]
    return "[\n" + ",\n".join(map(json.dumps, entries)) + "\n]\n"
