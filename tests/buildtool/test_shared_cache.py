"""The shared cache, on a real nginx and on servers that fail."""

import base64
import os
import shutil
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from ptxbuild.core.runtime.shared_cache import sealed
from support.cuda import compiled, cuda_kernel
from support.projects import Project, kernel, wait_until

TOKEN = "s3cret-token"
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr crit; events {}
http {
  access_log access.log;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
  uwsgi_temp_path temp; scgi_temp_path temp;
  server {
    listen 127.0.0.1:PORT;
    root entries;
    dav_methods PUT; create_full_put_path on; client_max_body_size 64m;
    if ($http_authorization != "Bearer TOKEN") { return 403; }
  }
}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture(autouse=True)
def no_outside_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


class Proxy(BaseHTTPRequestHandler):
    """Notes each request and answers it itself: a miss, a redirect for an upload, no tunnel."""

    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path, self.headers))
        self.send_response({"GET": 404, "PUT": 307, "CONNECT": 407}[self.command])
        self.send_header("Location", f"{self.path}/elsewhere")
        self.end_headers()

    do_GET = do_PUT = do_CONNECT = answer  # noqa: N815


@pytest.fixture
def proxy(monkeypatch):
    """The requests that reach a proxy, which the environment names."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as listener:
        listener.requests = []
        threading.Thread(target=listener.serve_forever, args=[0.01]).start()
        for name in ("HTTP_PROXY", "HTTPS_PROXY"):
            monkeypatch.setenv(name, f"http://me:s3cret%21@127.0.0.1:{listener.server_port}")
        yield listener.requests
        listener.shutdown()


@pytest.fixture
def server(tmp_path, program, monkeypatch):
    """The folder of a running nginx, which the environment names for reading and writing."""
    folder, port = tmp_path / "nginx", free_port()
    (folder / "entries").mkdir(parents=True)
    (folder / "nginx.conf").write_text(NGINX.replace("PORT", str(port)).replace("TOKEN", TOKEN))
    nginx = shutil.which("nginx", path="/usr/sbin") or program("nginx")
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_until((folder / "nginx.pid").exists)
            monkeypatch.setenv("PTXBUILD_SHARED_CACHE", f"http://127.0.0.1:{port}/ptx/")
            monkeypatch.setenv("PTXBUILD_SHARED_CACHE_MODE", "write")
            monkeypatch.setenv("PTXBUILD_SHARED_CACHE_TOKEN", TOKEN)
            monkeypatch.setenv("PTXBUILD_SHARED_CACHE_TIMEOUT", "30")
            yield folder
        finally:
            process.terminate()


@pytest.fixture
def new_checkout(project, tmp_path_factory, monkeypatch):
    """Makes a copy of the project's sources, as on a machine with an empty cache."""

    def make():
        root = tmp_path_factory.mktemp("checkout")
        ignored = shutil.ignore_patterns("build")
        shutil.copytree(project.root, root, dirs_exist_ok=True, ignore=ignored)
        monkeypatch.setenv("PTXBUILD_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        return Project(root)

    return make


def outputs(project):
    files = (project.root / "build").rglob("[!.]*.*")
    return {path.relative_to(project.root): path.read_bytes() for path in files}


def entries(server):
    return list((server / "entries").glob("*/*"))


def test_a_second_checkout_downloads_the_code_for_opencl(project, server, new_checkout, libclc):
    project.write("k.cl", "__kernel void k(__global int *p) { *p = 1; }\n")
    assert compiled(project.build()) == ["k.cl"]
    second = new_checkout()
    assert compiled(second.build()) == []
    assert outputs(second) == outputs(project)


def test_a_second_checkout_compiles_nothing(project, server, new_checkout, nvcc):
    project.write("ptxbuild.toml", 'arch = ["sm_75", "sm_90"]\ncuda.include = ["inc"]')
    project.write("inc/value.h", "#define VALUE 41")
    project.write("k.cu", cuda_kernel("VALUE", ["<value.h>"]))
    project.write("ir.ll", kernel())
    assert compiled(project.build("--cubin")) == ["ir.ll", "k.cu"]
    uploads = (server / "access.log").read_text().count('"PUT ')

    second = new_checkout()
    result = second.build("--cubin")
    assert (compiled(result), result.stderr) == ([], "")
    assert outputs(second) == outputs(project)
    assert (server / "access.log").read_text().count('"PUT ') == uploads

    third = new_checkout()
    third.write("inc/value.h", "#define VALUE 42")
    assert compiled(third.build("--arch=sm_75")) == ["ir.ll", "k.cu"]
    assert third.stores(42)


def test_it_is_read_only_unless_told(project, server, monkeypatch):
    monkeypatch.delenv("PTXBUILD_SHARED_CACHE_MODE")
    project.write("k.ll", kernel())
    project.build()
    assert [line.split()[5] for line in (server / "access.log").open()] == ['"GET']


def test_a_corrupt_entry_changes_no_output(project, server, new_checkout, nvcc):
    project.write("ir.ll", kernel())
    project.write("k.cu", cuda_kernel())
    project.build()
    first, *_ = paths = entries(server)
    for path in paths:
        path.write_bytes(path.read_bytes()[:-9] if path == first else first.read_bytes())
    second = new_checkout()
    assert second.build().stderr.count("a damaged entry was left unused") == 1
    assert outputs(second) == outputs(project)


@pytest.mark.parametrize(
    "value",
    [["../../outside", "text"], ["sm_75"], ["sm_75", "\ud800"], ["sm_75", ["{0.__class__}"]], 7],
)
def test_a_well_sealed_entry_of_the_wrong_shape_is_a_miss(project, server, new_checkout, value):
    project.write("k.ll", kernel())
    project.build()
    (entry,) = entries(server)
    entry.write_bytes(sealed(entry.name, value))
    second = new_checkout()
    assert compiled(second.build()) == ["k.ll"]
    assert outputs(second) == outputs(project)


def test_a_refused_token_is_not_shown(project, server, monkeypatch, cache_folder):
    project.write("k.ll", kernel())
    monkeypatch.setenv("PTXBUILD_SHARED_CACHE_TOKEN", "wrong-s3cret")
    said = project.build().stderr + project.run("doctor").stdout
    assert "status 403; building without it" in said
    monkeypatch.setenv("PTXBUILD_SHARED_CACHE_TOKEN", "s3cret\nwith a break")
    said += project.run("compile", "k.ll", status=2).stderr
    assert "s3cret" not in said
    assert not any(b"s3cret" in path.read_bytes() for path in Path(cache_folder).iterdir())


def test_a_dead_server_changes_no_output(project, new_checkout, monkeypatch):
    project.write("k.ll", kernel())
    project.build()
    monkeypatch.setenv("PTXBUILD_SHARED_CACHE", f"http://me:s3cret@127.0.0.1:{free_port()}")
    second = new_checkout()
    (warning,) = second.build().stderr.splitlines()
    assert warning.endswith("Connection refused; building without it")
    assert "s3cret" not in warning
    assert outputs(second) == outputs(project)


def test_a_silent_server_is_waited_for_once(project, monkeypatch):
    for number in range(2):
        project.write(f"k{number}.ll", kernel(number))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("PTXBUILD_SHARED_CACHE", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("PTXBUILD_SHARED_CACHE_MODE", "write")
        monkeypatch.setenv("PTXBUILD_SHARED_CACHE_TIMEOUT", "0.2")
        assert "no answer within 0.2 s" in project.run("compile", "k0.ll").stderr
        assert "too slow a moment ago" in project.build().stderr
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()
    assert project.stores(1, "k1")


def test_a_proxy_is_used_unless_the_host_is_exempt(
    project, server, proxy, new_checkout, monkeypatch
):
    project.write("k.ll", kernel())
    assert "refused an upload with status 307" in project.build().stderr
    assert [method for method, _, _ in proxy] == ["GET", "PUT"]
    for _, url, headers in proxy:
        assert url.startswith(os.environ["PTXBUILD_SHARED_CACHE"])
        assert base64.b64decode(headers["Proxy-Authorization"].split()[1]) == b"me:s3cret!"
    assert not entries(server)
    monkeypatch.setenv("NO_PROXY", "localhost,127.0.0.1")
    assert new_checkout().build().stderr == ""
    assert (len(proxy), len(entries(server))) == (2, 1)


def test_a_proxy_that_fails_shows_no_secret(project, proxy, monkeypatch):
    project.write("k.ll", kernel())
    monkeypatch.setenv("PTXBUILD_SHARED_CACHE", f"https://127.0.0.1:{free_port()}")
    monkeypatch.setenv("PTXBUILD_SHARED_CACHE_TOKEN", TOKEN)
    monkeypatch.setenv("PTXBUILD_SHARED_CACHE_TIMEOUT", "30")
    said = project.build().stderr
    assert "its proxy failed" in said
    ((method, _, headers),) = proxy
    assert (method, headers["Authorization"]) == ("CONNECT", None)
    monkeypatch.setenv("HTTPS_PROXY", "socks5://me:s3cret@127.0.0.1:1")
    project.write("k.ll", kernel(2))
    said += project.build().stderr
    assert "HTTPS_PROXY must be" in said
    assert "s3cret" not in said


def test_a_project_cannot_name_a_server(project):
    project.write("ptxbuild.toml", 'shared-cache = "http://127.0.0.1:1"')
    assert "unknown key" in project.build(status=2).stderr
