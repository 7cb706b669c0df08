"""The server uses the shared cache, as a build does."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.cuda import FLIP
from support.kernels import SCALE
from support.projects import Project

pytestmark = pytest.mark.usefixtures("nvcc")


class Store(ThreadingHTTPServer):
    """A shared cache in memory, which notes the entries that it hands out."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.entries, self.served = {}, []


class Handler(BaseHTTPRequestHandler):
    def do_PUT(self):
        self.server.entries[self.path] = self.rfile.read(int(self.headers["Content-Length"]))
        self._answer(201)

    def do_GET(self):
        if self.path not in self.server.entries:
            return self._answer(403 if self.path.startswith("/private/") else 404)
        self.server.served.append(self.path)
        return self._answer(200, self.server.entries[self.path])

    def _answer(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def store(monkeypatch):
    with Store() as store:
        threading.Thread(target=store.serve_forever).start()
        monkeypatch.setenv("PTXBUILD_SHARED_CACHE", f"http://127.0.0.1:{store.server_port}/")
        monkeypatch.setenv("PTXBUILD_SHARED_CACHE_TIMEOUT", "30")
        yield store
        store.shutdown()


def test_what_another_machine_built_is_downloaded(store, new_editor, tmp_path_factory, monkeypatch):
    elsewhere = Project(tmp_path_factory.mktemp("elsewhere"))
    elsewhere.write("flip.cu", FLIP)
    with monkeypatch.context() as machine:
        machine.setenv("PTXBUILD_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        machine.setenv("PTXBUILD_SHARED_CACHE_MODE", "write")
        elsewhere.build()
    assert store.served == []
    shown = new_editor().open(FLIP, "flip.cu", "cuda").preview()
    assert shown["text"] == elsewhere.artifact("flip").read_text()
    assert set(store.served) == set(store.entries) != set()


def test_a_store_that_refuses_is_a_warning(store, new_editor):
    address = f"http://127.0.0.1:{store.server_port}/private/"
    editor = new_editor(environment={"PTXBUILD_SHARED_CACHE": address})
    assert not editor.open(FLIP, "flip.cu", "cuda").preview()["stale"]
    (warning,) = editor.until(lambda: editor.client.messages)
    assert "403" in warning.message


def test_a_malformed_address_is_a_warning(new_editor):
    editor = new_editor(environment={"PTXBUILD_SHARED_CACHE": "not an address"})
    assert not editor.open(SCALE).preview()["stale"]
    (warning,) = editor.client.messages
    assert "PTXBUILD_SHARED_CACHE must be" in warning.message
