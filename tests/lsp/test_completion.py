"""Completion and signature help through the protocol. tests/core/editing has the many contexts."""

import re

import pytest

from support.compiling import artifact
from support.cuda import EXAMPLES
from support.kernels import SCALE


def typing(editor, line, text=SCALE):
    return editor.open(text.replace("  br label %done\n", f"  {line}\n  br label %done\n"))


def test_values_come_nearest_first(editor):
    buffer = typing(editor, "%more = fadd float %s‸")
    first, *others = buffer.at("completion")["items"]
    assert first == {
        "label": "%scaled",
        "kind": 6,
        "detail": "fmul float %value, 3.0",
        "sortText": "000",
        "textEdit": {"range": buffer.range_of("%s", "%s\n"), "newText": "%scaled"},
    }
    assert [each["label"] for each in others] == ["%slot", "%inside"]


def test_an_intrinsic_brings_its_declaration_and_its_page(editor):
    buffer = typing(editor, "%lane = call i32 @sreg.lanei‸()")
    buffer.diagnostics()
    item = buffer.at("completion")["items"][0]
    assert "lane" in editor.request("completionItem/resolve", **item)["documentation"]["value"]
    buffer.apply([item["textEdit"], *item["additionalTextEdits"]])
    assert "tid.x()\ndeclare i32 @llvm.nvvm.read.ptx.sreg.laneid()\n\n" in buffer.text
    buffer.settle_on()


def test_only_intrinsics_of_this_architecture_are_offered(editor):
    buffer = typing(editor, "%r = call i32 @llvm.nvvm.redux.sync.a‸")

    def offered():
        buffer.diagnostics()
        return [each["label"] for each in buffer.at("completion")["items"]]

    assert offered()[:2] == ["@llvm.nvvm.redux.sync.add", "@llvm.nvvm.redux.sync.and"]
    editor.configure(arch="sm_75")
    editor.until(lambda: offered() == [])


def test_signature_help_for_the_files_own_function(editor):
    assert typing(editor, "call void @scale(ptr addrspace(1) %out, ‸").at("signatureHelp") == {
        "signatures": [
            {
                "label": "void @scale(ptr addrspace(1) %out, i32 %n)",
                "parameters": [{"label": [12, 33]}, {"label": [35, 41]}],
                "activeParameter": 1,
            }
        ],
        "activeSignature": 0,
        "activeParameter": 1,
    }


def test_signature_help_explains_an_intrinsics_operands(editor):
    buffer = typing(editor, "%r = call i32 @llvm.nvvm.shfl.sync.down.i32(‸")
    (signature,) = buffer.at("signatureHelp")["signatures"]
    first = signature["parameters"][0]
    assert "mask" in signature["label"][slice(*first["label"])]
    assert "lane" in first["documentation"]["value"]


def offers_before_enter(editor, text, *kind):
    """What is on offer at the end of each line, as the text is typed from its start."""
    buffer = editor.open("", *kind)
    for line in text.splitlines():
        buffer.edit(len(buffer.text), len(buffer.text), line)
        # Only a letter or one of our triggers makes an editor ask.
        if re.search(r'[\w%@#!."]$', line):
            found = buffer.ask("completion", position=buffer.position(len(buffer.text)))
            yield from ((line, each["label"]) for each in found["items"])
        buffer.edit(len(buffer.text), len(buffer.text), "\n")


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.ll")), ids=lambda path: path.name)
def test_enter_accepts_nothing_in_an_example(running_editor, path):
    editor = running_editor("visual-studio-code")
    assert list(offers_before_enter(editor, path.read_text())) == []
    editor.close_buffers()


def test_enter_accepts_nothing_in_ptx(editor, workspace):
    ptx = artifact(workspace, SCALE)
    assert list(offers_before_enter(editor, ptx, "k.ptx", "ptx")) == []


def test_the_editor_is_made_to_ask_again_and_to_keep_our_order(editor):
    buffer = typing(editor, "call void @syncthreads‸")
    buffer.diagnostics()
    found = buffer.at("completion")
    assert found["isIncomplete"]
    assert found["items"][0]["label"] == "@llvm.nvvm.barrier.cta.sync.aligned.all"
    assert {each["filterText"] for each in found["items"]} == {"@syncthreads"}
