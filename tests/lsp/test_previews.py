"""Inlay hints, code lenses and the side view."""

import asyncio
import subprocess
import sys

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcRequestCancelled

from support.kernels import SCALE

AMD = """\
; ptxbuild: arch=gfx90a
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @fill(ptr addrspace(1) %out) {
  store i32 7, ptr addrspace(1) %out, align 4
  ret void
}

define float @halve(float %x) {
  %half = fmul float %x, 0.5
  ret float %half
}
"""
MULTIPLY = "%scaled = fmul float %value, 3.0"


def compiled(editor, text, *options):
    path = editor.write("saved.ll", text)
    command = [sys.executable, "-m", "ptxbuild.buildtool", "compile", path, *options]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def source_line(buffer, preview, code):
    pairs = zip(preview["text"].splitlines(), preview["lines"], strict=True)
    return buffer.text.split("\n")[next(line for text, line in pairs if code in text)].strip()


def test_each_line_shows_its_code(editor):
    assert editor.open(SCALE).hints() == {
        "define float @twice(float %x) {": "ld.param.b32 %r1, [twice_param_0]",
        "%sum = fadd float %x, %x": "add.rn.f32 %r2, %r1, %r1",
        "ret float %sum": "st.param.b32; ret",
        "define ptx_kernel void @scale(ptr addrspace(1) %out, i32 %n) #0 {": "ld.param.b32; ld.param.b64",
        "%tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()": "mov.u32 %r2, %tid.x",
        "%inside = icmp slt i32 %tid, %n": "setp.ge.s32 %p1, %r2, %r1",
        "br i1 %inside, label %body, label %done": "@%p1 bra $L__BB1_2",
        "%slot = getelementptr [64 x float], ptr addrspace(3) @tile, i32 0, i32 %tid": (
            "mul.wide.u32; mov.b64; add.s64"
        ),
        "%value = load float, ptr addrspace(3) %slot, align 4, !note !0": "ld.shared.b32 %r3, [%rd1]",
        MULTIPLY: "mul.rn.f32 %r4, %r3, 0f40400000",
        "store float %scaled, ptr addrspace(1) %out, align 4": "st.global.b32 [%rd2], %r4",
        "ret void": "ret",
    }


def test_a_range_gets_only_its_own_hints_with_the_whole_code_in_the_tooltip(editor):
    buffer = editor.open(SCALE)
    line = buffer.range_of("  ret float %sum")
    assert buffer.ask("inlayHint", range=line) == [
        {
            "position": line["end"],
            "label": "st.param.b32; ret",
            "tooltip": {
                "kind": "markdown",
                "value": "```ptx\nst.param.b32 [func_retval0], %r2;\nret;\n```",
            },
            "paddingLeft": True,
        }
    ]


def test_long_code_is_shortened(editor):
    hints = editor.open("define i128 @f(i128 %x) {\n%y = udiv i128 %x, 10\nret i128 %y\n}").hints()
    assert " … " in hints["%y = udiv i128 %x, 10"]
    assert max(map(len, hints.values())) < 60


@pytest.mark.parametrize(
    "broken",
    ["%sum = fad", "%sum = fadd float %sum, %x", "%sum = call float @llvm.sin.f32(float %x)"],
    ids=["syntax", "verifier", "back end"],
)
def test_other_functions_keep_their_hints_while_one_is_broken(editor, broken):
    hints = editor.open(SCALE.replace("%sum = fadd float %x, %x", broken)).hints()
    assert hints[MULTIPLY] == "mul.rn.f32 %r4, %r3, 0f40400000"
    assert "ret float %sum" not in hints


def test_hints_outlast_a_half_typed_header(editor):
    buffer = editor.open(SCALE)
    before = buffer.hints()
    buffer.replace("define float", "define void @new(i32\n\ndefine float")
    assert buffer.hints() == before


def test_amd_has_hints_too_even_beside_a_broken_function(editor):
    buffer = editor.open(AMD.replace("store i32", "stor i32"))
    assert buffer.hints()["%half = fmul float %x, 0.5"] == "v_mul_f32_e32 v0, 0.5, v0"


def test_a_cancelled_request_leaves_its_work_to_the_next(new_editor):
    editor = new_editor()  # Its workers are still starting, so the request cannot be over yet.
    buffer = editor.open(SCALE.replace("3.0", "7.0"))
    protocol, params = editor.client.protocol, {"textDocument": {"uri": buffer.uri}}

    async def ask_and_cancel():
        answer = protocol.send_request("ptxbuild/preview", params, msg_id="doomed")
        protocol.notify("$/cancelRequest", types.CancelParams("doomed"))
        return await asyncio.wrap_future(answer)

    with pytest.raises(JsonRpcRequestCancelled):
        editor.run(ask_and_cancel())
    assert "0f40E00000" in buffer.preview()["text"]


def test_hints_can_be_turned_off(editor):
    buffer = editor.open(SCALE)
    editor.configure(inlayHints=False)
    assert buffer.hints() == {}


def test_a_lens_counts_the_instructions_and_opens_the_side_view(editor):
    editor.configure(ptxas=False)
    buffer = editor.open(SCALE)
    assert buffer.ask("codeLens") == [
        {
            "range": buffer.range_of(name),
            "command": {
                "title": f"{count} instructions for sm_80: show PTX",
                "command": "ptxbuild.showPtx",
                "arguments": [buffer.uri, buffer.line_of(name), name[1:]],
            },
        }
        for name, count in (("@twice", 4), ("@scale", 12))
    ]


def test_the_preview_is_what_the_build_writes_for_the_buffer(editor):
    buffer = editor.open(SCALE)
    buffer.replace("3.0", "5.0")
    preview = buffer.preview()
    assert (preview["arch"], preview["stale"]) == ("sm_80", False)
    assert preview["text"] == compiled(editor, buffer.text)
    assert source_line(buffer, preview, "mul.rn") == "%scaled = fmul float %value, 5.0"
    assert source_line(buffer, preview, ".entry").startswith("define ptx_kernel")
    assert source_line(buffer, preview, ".shared .align").startswith("@tile")
    assert preview["lines"][0] is None


def test_the_preview_of_amd_assembly(editor):
    buffer = editor.open(AMD)
    preview = buffer.preview()
    assert preview["text"] == compiled(editor, AMD)
    assert source_line(buffer, preview, "global_store").startswith("store i32 7")


def test_the_preview_for_another_architecture(editor):
    buffer = editor.open(SCALE)
    preview = buffer.preview(arch="sm_90a")
    assert (preview["arch"], preview["stale"]) == ("sm_90a", False)
    assert preview["text"] == compiled(editor, SCALE, "--arch", "sm_90a")
    assert buffer.preview()["arch"] == "sm_80"


@pytest.mark.parametrize("arch", ["sm_999", "gfx90a"])
def test_an_architecture_that_cannot_be_has_no_preview(editor, arch):
    preview = editor.open(SCALE).preview(arch=arch)
    assert preview == {"text": "", "arch": arch, "lines": [], "stale": True}


def test_errors_leave_the_last_good_preview_marked_stale(editor):
    buffer = editor.open(SCALE.replace("fmul", "fmull"))
    assert buffer.preview() == {"text": "", "arch": "sm_80", "lines": [], "stale": True}
    buffer.replace("fmull", "fmul")
    good = buffer.preview()
    buffer.replace("fmul", "fmull")
    assert buffer.preview() == good | {"stale": True}
    assert ".target sm_90\n" in buffer.preview(arch="sm_90")["text"]
    buffer.replace("fmull", "fmul")
    assert buffer.preview() == good


def test_a_comment_moves_the_line_map(editor):
    buffer = editor.open(SCALE)
    before = buffer.preview()
    buffer.replace("body:\n", "body:\n  ; One more line.\n")
    moved = [line and line + (line > buffer.line_of("body:")) for line in before["lines"]]
    assert buffer.preview() == before | {"lines": moved}


def test_the_side_view_has_hover_and_no_diagnostics(editor):
    text = editor.open(SCALE).preview()["text"]
    view = editor.open(text + "nonsense", "ptxbuild-preview:/kernel.ll.ptx", "ptx")
    assert view.hover("ld.sha‸red").startswith("### `ld.shared.b32`")
    assert [each for each in editor.published if each["uri"] == view.uri] == []


def test_the_architectures_on_offer(editor):
    editor.write("ptxbuild.toml", 'arch = ["sm_86", "sm_90a", "gfx90a"]')
    buffer = editor.open(SCALE.partition("\n")[2])
    editor.configure(arch="sm_75")
    assert "ptxbuild.architectures" in editor.offered.execute_command_provider.commands
    answer = editor.request(
        "workspace/executeCommand", command="ptxbuild.architectures", arguments=[buffer.uri]
    )
    assert (answer["current"], answer["configured"]) == ("sm_75", ["sm_86", "sm_90a"])
    assert "sm_120" in answer["available"]
    assert "gfx90a" not in answer["available"]


def choices(editor, *opened):
    command = {"command": "ptxbuild.architectures", "arguments": [editor.open(*opened).uri]}
    return editor.request("workspace/executeCommand", **command)


def test_the_choice_of_architectures_suits_the_file(editor, nvcc):
    amd = choices(editor, 'target triple = "amdgcn-amd-amdhsa"\n', "amd.ll")
    assert amd["current"] is None
    assert all(arch.startswith("gfx") for arch in amd["available"])
    assert "MI300" in amd["gpus"]["gfx942"]
    assert choices(editor, 'target triple = "x86_64-linux-gnu"\n', "cpu.ll")["available"] == []
    ir = choices(editor, "", "empty.ll")["available"]
    assert ir.index("sm_120a") < ir.index("sm_50")
    accepted = subprocess.check_output([nvcc, "--list-gpu-code"], text=True).split()
    cuda = choices(editor, "", "empty.cu", "cuda")["available"]
    assert {arch.rstrip("af") for arch in cuda} == set(accepted)
