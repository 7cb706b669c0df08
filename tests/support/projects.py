"""A project on disk, and the real `ptxbuild` command run in it."""

import json
import os
import queue
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

PTXBUILD = str(Path(sys.executable).with_name("ptxbuild"))
PATIENCE = 60  # Seconds. Only a test that is about to fail waits this long.


def kernel(value=1, name="k"):
    return (
        'target triple = "nvptx64-nvidia-cuda"\n'
        f"define ptx_kernel void @{name}(ptr %p) {{\n  store i32 {value}, ptr %p\n  ret void\n}}\n"
    )


def library(value):
    return f"define i32 @helper() {{\n  ret i32 {value}\n}}\n"


LIBRARY_USER = "declare i32 @helper()\ndefine i32 @k() {\n%v = call i32 @helper()\nret i32 %v\n}\n"


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def children(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for path in lists for child in path.read_text().split()]


class Project:
    def __init__(self, root):
        self.root = root

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def run(self, *arguments, status=0, cwd=".", **options):
        result = subprocess.run(
            [PTXBUILD, *map(str, arguments)],
            cwd=self.root / cwd,
            capture_output=True,
            text=True,
            timeout=PATIENCE * 2,
            **options,
        )
        assert "Traceback" not in result.stderr, result.stderr
        assert result.returncode == status, result.stdout + result.stderr
        return result

    def build(self, *arguments, **options):
        return self.run("build", *arguments, **options)

    def check(self, *arguments, **options):
        return json.loads(self.run("check", "--output-format=json", *arguments, **options).stdout)

    def git(self, *arguments, check=True):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        command = [shutil.which("git") or pytest.skip("needs git"), *identity, *map(str, arguments)]
        return subprocess.run(command, cwd=self.root, capture_output=True, text=True, check=check)

    def artifact(self, name="k", arch="sm_75"):
        return self.root / "build/ptx" / arch / f"{name}.ptx"

    def artifacts(self, folder="build/ptx"):
        top = self.root / folder
        files = (Path(folder, n) for folder, _, names in os.walk(top) for n in names if n[0] != ".")
        return sorted(path.relative_to(top).as_posix() for path in files if path.suffix != ".json")

    def manifest(self, arch="sm_75"):
        return json.loads((self.root / "build/ptx" / arch / "manifest.json").read_text())

    def stores(self, value, name="k", arch="sm_75"):
        try:
            return f", {value};" in self.artifact(name, arch).read_text()
        except FileNotFoundError:
            return False

    @contextmanager
    def watching(self, *arguments, wrapper=()):
        watcher = Watcher(self.root, [*wrapper, PTXBUILD, "watch", *arguments])
        try:
            watcher.expect("Watching")
            yield watcher
        finally:
            watcher.stop()


class Watcher:
    def __init__(self, root, command):
        self.process = subprocess.Popen(
            command,
            cwd=root,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self.seen = []
        self._lines = queue.SimpleQueue()
        self._reader = threading.Thread(
            target=lambda: list(map(self._lines.put, self.process.stdout))
        )
        self._reader.start()

    def expect(self, text):
        while True:
            self.seen.append(self._lines.get(timeout=PATIENCE))
            if text in self.seen[-1]:
                return self.seen[-1]

    def stop(self):
        """As Ctrl-C does: the signal goes to the whole group."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGINT)
        self.process.wait(PATIENCE)
        self._reader.join()
        self.process.stdout.close()
        while not self._lines.empty():
            self.seen.append(self._lines.get())
        assert "Traceback" not in "".join(self.seen), "".join(self.seen)
