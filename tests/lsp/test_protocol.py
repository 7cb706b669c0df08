"""The order of a session, and clients that can do more or less than others."""

import json
import subprocess

import pytest
from pygls.exceptions import JsonRpcException

from support.kernels import GENERIC_GLOBAL, SCALE
from support.serving import SERVER

CALL = """\
define void @f(ptr %"**p**") {
  %x = call float @llvm.fma.f32(float 1.0, ‸float 2.0, float 3.0)
  ret void
}
"""


def test_requests_out_of_turn_get_the_specified_errors():
    with subprocess.Popen([SERVER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def send(method, **fields):
            body = json.dumps({"jsonrpc": "2.0", "method": method, **fields}).encode()
            server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            server.stdin.flush()

        def error_of(method, **params):
            send(method, id=1, params=params or None)
            length, *_ = iter(server.stdout.readline, b"\r\n")
            answer = json.loads(server.stdout.read(int(length.split()[1])))
            return answer.get("error", {}).get("code")

        item = {"uri": "untitled:1", "languageId": "llvm", "version": 1, "text": "oops"}
        send("textDocument/didOpen", params={"textDocument": item})  # It is dropped.
        assert error_of("workspace/symbol", query="") == -32002
        assert error_of("initialize", capabilities={}) is None
        assert error_of("initialize", capabilities={}) == -32600
        assert error_of("shutdown") is None
        assert error_of("workspace/symbol", query="") == -32600
        send("exit")
        assert server.wait() == 0


def test_a_client_without_markdown_or_offsets_gets_plain_text(running_editor):
    editor = running_editor("bare")
    assert editor.offered.document_formatting_provider
    buffer = editor.open(CALL)
    page = buffer.at("hover", "llvm.f‸ma")["contents"]
    assert page["kind"] == "plaintext"
    assert "llvm.fma" in page["value"]
    assert not any(mark in page["value"] for mark in ("```", "###", "**", "]("))
    assert 'ptr %"**p**"' in buffer.hover('%"*‸*p')
    (signature,) = buffer.at("signatureHelp")["signatures"]
    assert isinstance(signature["documentation"], str)
    assert [each["label"][:5] for each in signature["parameters"]] == ["float"] * 3
    item = editor.request("completionItem/resolve", label="fadd", data="IR")
    assert "###" not in item["documentation"]
    hints = buffer.ask("inlayHint", range=buffer.range(0, len(buffer.text)))
    assert hints[-1]["tooltip"] == "ret;"


def test_a_client_without_action_literals_gets_commands(running_editor):
    editor = running_editor("bare")
    buffer = editor.open(SCALE.replace("fmul", "fmull"), "typo.ll")
    buffer.settle_on("syntax-error")
    (fix,) = buffer.ask("codeAction", range=buffer.range_of("fmull"), context={"diagnostics": []})
    assert fix.pop("title") == "Change to `fmul`"
    editor.request("workspace/executeCommand", **fix)
    buffer.apply(editor.until(lambda: editor.edits)[0]["changes"][buffer.uri])
    assert buffer.text == SCALE
    with pytest.raises(JsonRpcException, match="has changed"):
        editor.request("workspace/executeCommand", **fix)


def test_formatting_is_registered_for_ir_alone(running_editor):
    editor = running_editor("visual-studio-code")
    assert not editor.offered.document_formatting_provider
    selector = editor.until(lambda: editor.registrations)[0].register_options["documentSelector"]
    assert {"language": "llvm"} in selector
    assert {"language": "cuda-cpp"} not in selector


@pytest.mark.parametrize(
    ("name", "text", "rules"),
    [
        ("warned.ll", GENERIC_GLOBAL, ["generic-global"]),
        ("broken.ll", "oops", ["syntax-error"]),
        ("notes.txt", "oops", []),
        ("absent.ll", None, []),
    ],
)
def test_an_unopened_file_gets_a_report(running_editor, tmp_path, name, text, rules):
    if text:
        (tmp_path / name).write_text(text)
    file = {"uri": (tmp_path / name).as_uri()}
    report = running_editor("neovim").request("textDocument/diagnostic", textDocument=file)
    assert (report["kind"], [each["code"] for each in report["items"]]) == ("full", rules)
