"""A client of the language server."""

import itertools
import json
import subprocess
import sys
import time
from pathlib import Path

SERVER = str(Path(sys.executable).with_name("ptxbuild-lsp"))


class Client:
    """It takes pushed diagnostics, and parses each message as an editor must."""

    def __init__(self, project, name):
        self._uri = (project.root / name).as_uri()
        self._numbers = itertools.count(1)
        self._answered = set()
        self._server = subprocess.Popen(
            [SERVER], env=project.environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._await(self._send("initialize", capabilities={}, rootUri=project.root.as_uri()))
        self._notify("initialized")
        time.sleep(1)  # The server is running, and its workers have loaded LLVM.

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._await(self._send("shutdown"))
        self._notify("exit")
        self._server.communicate()

    def request(self, method, **params):
        return self._await(self._send(method, textDocument={"uri": self._uri}, **params))

    def _notify(self, method, **params):
        self._write({"method": method, "params": params})

    def _send(self, method, **params):
        number = next(self._numbers)
        self._write({"id": number, "method": method, "params": params or None})
        return number

    def _write(self, message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._server.stdin.flush()

    def _await(self, number):
        while (message := self._receive()).get("id") != number:
            pass
        return message.get("result")

    def _receive(self):
        header = self._server.stdout.readline()
        length = int(header.removeprefix(b"Content-Length: "))
        while self._server.stdout.readline().strip():
            pass
        message = json.loads(self._server.stdout.read(length))
        self._answered.add(message.get("id"))
        return message
