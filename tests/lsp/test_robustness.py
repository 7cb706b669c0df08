"""Odd texts, odd requests, dying workers, and a long session."""

import json
import os
import random
import re
import signal
import subprocess
from pathlib import Path

import pytest
from lsprotocol.types import LSPErrorCodes
from pygls.exceptions import JsonRpcException

from support.kernels import GENERIC_GLOBAL, SCALE
from support.projects import children, is_running, wait_until
from support.serving import SERVER

AT_A_POSITION = {
    "hover": {},
    "definition": {},
    "documentHighlight": {},
    "completion": {},
    "signatureHelp": {},
    "prepareRename": {},
    "rename": {"newName": "fresh"},
    "references": {"context": {"includeDeclaration": True}},
}
IN_A_RANGE = {
    "inlayHint": {},
    "semanticTokens/range": {},
    "codeAction": {"context": {"diagnostics": []}},
}
OF_THE_WHOLE = (
    "documentSymbol",
    "foldingRange",
    "semanticTokens/full",
    "codeLens",
    "ptxbuild/preview",
)
SCRAPS = [*'{}()[]<>"%@!#;:,=\n\n  é😀\f\u2028', "define ", "label ", "i32 ", "/*", "ret void\n"]


def framed(body):
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def megabytes(pid):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def ask_anything(buffer, chance):
    start, end = sorted(chance.randint(0, len(buffer.text)) for _ in range(2))
    feature = chance.choice([*AT_A_POSITION, *IN_A_RANGE, *OF_THE_WHOLE])
    if feature in AT_A_POSITION:
        try:
            buffer.ask(feature, position=buffer.position(start), **AT_A_POSITION[feature])
        except JsonRpcException as error:
            if (feature, error.code) != ("rename", LSPErrorCodes.RequestFailed):
                raise
    elif feature in IN_A_RANGE:
        buffer.ask(feature, range=buffer.range(start, end), **IN_A_RANGE[feature])
    else:
        buffer.ask(feature)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_positions_with_wide_characters_crlf_and_a_byte_order_mark(new_editor, encoding):
    editor = new_editor(encoding=encoding)
    assert editor.encoding == encoding
    text = (
        '\ufeff/* é😀 */ @g = global i32 0\r\n; \f\u2028\r\n@"😀" = addrspace(1) global ptr @g\r\n'
    )
    buffer = editor.open(text)
    assert buffer.diagnostics()[0]["range"] == buffer.range_of("@g")
    assert buffer.at("definition", "ptr @‸g")["range"] == buffer.range_of("@g")
    buffer.replace("i32 0", "i32 0\r\n/* 😀😀 */ @h = addrspace(1) global ptr @h")
    found = buffer.at("documentHighlight", "@‸h")
    assert [each["range"] for each in found] == [
        buffer.range_of("@h", w) for w in ("@h =", "ptr @h")
    ]


def test_new_lines_end_as_the_documents_do(editor):
    buffer = editor.open("define void @f() {\r\n  call void @llvm.tra‸\r\n}\r\n")
    (edit,) = buffer.at("completion")["items"][0]["additionalTextEdits"]
    assert edit["newText"] == "declare void @llvm.trap()\r\n\r\n"


def test_requests_that_make_no_sense_get_empty_answers(editor):
    buffer = editor.open(SCALE)
    beyond = {"line": 9999, "character": 9999}
    assert buffer.ask("hover", position=beyond) is None
    assert buffer.ask("inlayHint", range={"start": beyond, "end": beyond}) == []
    unknown = {"uri": "file:///never/opened.ll"}
    assert editor.request("textDocument/hover", textDocument=unknown, position=beyond) is None
    for params in ({}, {"textDocument": unknown}, {"textDocument": 7, "arch": []}):
        assert editor.request("ptxbuild/preview", **params)["text"] == ""
    for arguments in ([], [7], [unknown["uri"], 1]):
        command = {"command": "ptxbuild.architectures", "arguments": arguments}
        assert editor.request("workspace/executeCommand", **command) is None


def test_a_request_that_breaks_the_protocol_is_refused_and_not_left_waiting():
    request = {"jsonrpc": "2.0", "id": 1, "method": "textDocument/hover", "params": {}}
    result = subprocess.run(
        [SERVER], input=framed(json.dumps(request).encode()), capture_output=True
    )
    answer = json.loads(result.stdout.partition(b"\r\n\r\n")[2])
    assert (answer["id"], answer["error"]["code"]) == (1, -32602)


def test_a_crash_of_llvm_is_a_diagnostic(editor):
    buffer = editor.open("""
        define ptx_kernel void @k(ptr %p, <4 x fp128> %x) {
          %y = frem <4 x fp128> %x, %x
          store <4 x fp128> %y, ptr %p
          ret void
        }
    """)
    (error,) = buffer.settle_on("codegen-error")
    assert error["severity"] == 1
    buffer.edit(0, len(buffer.text), SCALE)
    assert not buffer.preview()["stale"]


def test_killed_workers_are_replaced(new_editor):
    editor = new_editor()
    buffer = editor.open(SCALE)
    buffer.ask("codeLens")
    buffer.diagnostics()
    for worker in children(editor.pid):
        os.kill(worker, signal.SIGKILL)
    buffer.replace("3.0", "5.0")
    assert buffer.diagnostics() == []
    assert "0f40A00000" in buffer.preview()["text"]


def install_stuck_ptxas(folder):
    """The environment for a ptxas that never ends, and the file that lists each one's process."""
    (started := folder / "started").touch()
    (program := folder / "cuda/bin/ptxas").parent.mkdir(parents=True)
    program.write_text(
        "#!/bin/sh\n"
        """case $1 in --*) echo "release 13.0 'sm_75'"; exit;; esac\n"""
        f"echo $$ >> {started}; exec sleep 600\n"
    )
    program.chmod(0o755)
    return {"PTXBUILD_CUDA_HOME": str(folder / "cuda")}, started


def test_a_slow_ptxas_holds_up_nothing_and_is_ended_once_outdated(new_editor, tmp_path):
    environment, started = install_stuck_ptxas(tmp_path)
    editor = new_editor("visual-studio-code", environment=environment)
    buffer = editor.open(GENERIC_GLOBAL)
    (first,) = editor.until(lambda: started.read_text().split())
    buffer.settle_on("generic-global")
    assert buffer.hover("@coun‸ter")
    assert buffer.hints()
    assert not buffer.preview()["stale"]
    buffer.replace("i32 1", "i32 2")
    (second,) = editor.until(lambda: started.read_text().split()[1:])
    assert not is_running(first)
    editor.close()
    assert not is_running(second)


def test_a_check_of_closed_files_ends_with_a_server_that_is_killed(new_editor, tmp_path):
    environment, started = install_stuck_ptxas(tmp_path)
    (tmp_path / "kernel.ll").write_text(GENERIC_GLOBAL)
    editor = new_editor(options={"closedFiles": "ifFew"}, environment=environment)
    (ptxas,) = editor.until(lambda: started.read_text().split())
    others = [*children(editor.pid), ptxas]
    editor.kill()
    wait_until(lambda: not any(map(is_running, others)))


@pytest.mark.parametrize("ending", ["input closed", signal.SIGTERM, signal.SIGKILL])
def test_only_the_protocol_is_written_and_no_worker_outlives_the_server(ending):
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}}
    with subprocess.Popen([SERVER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write(
            framed(b"[not JSON") + framed(b"7") + framed(json.dumps(request).encode())
        )
        server.stdin.flush()
        length = int(server.stdout.readline().removeprefix(b"Content-Length: "))
        workers = children(server.pid)
        if ending != "input closed":
            server.send_signal(ending)
        server.stdin.close()
        body = server.stdout.read().partition(b"\r\n\r\n")[2]
    assert (len(body), json.loads(body)["id"]) == (length, 1)
    assert workers
    wait_until(lambda: not any(map(is_running, workers)))


def test_a_long_random_session_ends_as_a_fresh_one_does(new_editor, tmp_path_factory):
    editor = new_editor()
    buffer = editor.open(SCALE)
    chance = random.Random(5)
    undoing = []
    for step in range(2000):
        if undoing and chance.random() < 0.6:
            buffer.edit(*undoing.pop())
        elif not undoing and chance.random() < 0.3:
            buffer.replace(re.search(r"\d+\.0", buffer.text)[0], f"{step}.0")
        else:
            start = chance.randrange(len(buffer.text))
            end = min(start + chance.choice([0, 0, 1, 5, 60]), len(buffer.text))
            copied = buffer.text[chance.randrange(len(buffer.text)) :][:40]
            new = chance.choice(["", copied, *SCRAPS[step % 2 :: 2]])
            undoing.append((start, start + len(new), buffer.text[start:end]))
            buffer.edit(start, end, new)
        ask_anything(buffer, chance)
        if step == 500:
            warm = megabytes(editor.pid)
    assert megabytes(editor.pid) - warm < 15

    fresh = new_editor(environment={"PTXBUILD_CACHE_DIR": str(tmp_path_factory.mktemp("fresh"))})
    while True:
        reopened = fresh.open("\n" + buffer.text)
        assert buffer.diagnostics() == reopened.diagnostics()
        assert buffer.ask("documentSymbol") == reopened.ask("documentSymbol")
        assert buffer.preview()["stale"] == reopened.preview()["stale"]
        if not undoing:
            break
        reopened.close()
        buffer.edit(*undoing.pop())
    assert buffer.preview() == reopened.preview() | {"stale": False}
    assert buffer.hints() == reopened.hints()
