"""Fixes, formatting, and help with PTX that is written by hand."""

import pytest
from pygls.exceptions import JsonRpcException

from support.compiling import TRIPLE
from support.cuda import FLIP, PTX_HEADER

PTX = f"""{PTX_HEADER}.func twice(.param .b32 x, .param .b32 y) {{ ret; }}
.visible .entry k(.param .u64 out)
{{
    .reg .b32 %r<3>, sum;
    .reg .b64 %rd<2>;
again:
    mov.u32 %r1, %tid.x;
    {{ .reg .b32 %r1; mov.u32 %r1, 0; }} // %r1
    add.u32 sum, %r1, 1;
    bra again;
}}
"""


def fixes(buffer, *rules):
    """The offers on the first diagnostic, by their titles."""
    first = buffer.settle_on(*rules)[0]
    found = buffer.ask("codeAction", range=first["range"], context={"diagnostics": [first]})
    return {each["title"]: each["edit"]["changes"][buffer.uri] for each in found}


def function(body, before=""):
    return f"{before}{TRIPLE}define i32 @f(i32 %count, float %x) {{\n{body}\n  ret i32 0\n}}\n"


@pytest.mark.parametrize(
    ("text", "rule", "wrong", "right"),
    [
        (function("%a = add i32 %cuont, 1"), "syntax-error", "%cuont", "%count"),
        (function("%a = fad float %x, %x"), "syntax-error", "fad", "fadd"),
        (function("%a = call i32 @ff(i32 1, float %x)"), "syntax-error", "@ff", "@f"),
        (function("", "; ptxbuild: arhc=sm_80\n"), "invalid-target", "arhc", "arch"),
        (function("", "; ptxbuild: opt-level=2 arch=sm80\n"), "invalid-target", "sm80", "sm_80"),
        (
            function("%a = call float @__nv_sinff(float %x)", "declare float @__nv_sinff(float)\n"),
            "unknown-libdevice-function",
            "__nv_sinff",
            "__nv_sinf",
        ),
        (PTX.replace("add.u32", "ad.u32"), "ptxas-error", "ad.u32", "add.u32"),
        (PTX.replace("%tid", "%tidd"), "ptxas-error", "%tidd", "%tid"),
        (PTX.replace("bra again", "bra agian"), "ptxas-error", "agian", "again"),
    ],
    ids=lambda value: value[:12] if len(value) < 30 else "",
)
@pytest.mark.usefixtures("ptxas", "libdevice")
def test_did_you_mean_has_a_fix(editor, text, rule, wrong, right):
    buffer = editor.open(text, *(("k.ptx", "ptx") if text[0] == "." else ()))
    title, edits = next(iter(fixes(buffer, rule).items()))
    buffer.apply(edits)
    assert title.startswith("Change to")
    assert buffer.text == text.replace(wrong, right)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "; ptxbuild: arch=sm_90\n"),
        ("; ptxbuild: arch=sm_80 opt-level=1\n", "; ptxbuild: arch=sm_90 opt-level=1\n"),
        ("; ptxbuild: arch=sm_100,sm_80\n", "; ptxbuild: arch=sm_100,sm_90\n"),
    ],
)
def test_an_unavailable_intrinsic_has_a_fix_that_sets_the_architecture(editor, before, after):
    call = "call void @llvm.nvvm.barrier.cluster.wait()"
    declared = "declare void @llvm.nvvm.barrier.cluster.wait()\n"
    buffer = editor.open(function(call, before + declared))
    buffer.apply(fixes(buffer, "intrinsic-unavailable")["Build this file for sm_90"])
    assert buffer.text == function(call, after + declared)
    buffer.settle_on()


@pytest.mark.parametrize("editor", ["neovim"], indirect=True)
@pytest.mark.parametrize(
    ("statement", "arch"),
    [("*p = __reduce_add_sync(~0u, *p);", "sm_80"), ('asm("barrier.cluster.wait;");', "sm_90")],
)
def test_cuda_for_a_newer_gpu_has_that_fix_once(editor, nvcc, statement, arch):
    kernel = f"__global__ void k(int* p) {{ {statement} }}\n"
    older = "sm_75,sm_80" if arch == "sm_90" else "sm_75"
    buffer = editor.open(f"// ptxbuild: arch={older},sm_100\n{kernel}", "k.cu", "cuda")
    context = {"diagnostics": editor.until(buffer.diagnostics)}
    offers = buffer.ask("codeAction", range=buffer.range_of(statement), context=context)
    (fix,) = (each for each in offers if each["title"] == f"Build this file for {arch}")
    buffer.apply(fix["edit"]["changes"][buffer.uri])
    assert buffer.text == f"// ptxbuild: arch={arch},sm_100\n{kernel}"


def test_a_warning_of_nvcc_can_be_ignored_on_its_line(editor, nvcc):
    buffer = editor.open(FLIP, "flip.cu", "cuda")
    buffer.apply(fixes(buffer, "nvcc-warning")["Ignore `nvcc-warning` on this line"])
    assert "// ptxbuild: ignore[nvcc-warning]" in buffer.text
    buffer.settle_on()


MISNUMBERED = """\
%0 = type { i32 }
define i32 @f(i32 %0) {
  %2 = add i32 %0, 1
  %2 = mul i32 %2, 2
  call i32 @f(i32 %2)
  br label %3

3:  ; preds = %3, %1
  %4 = phi i32 [ %2, %1 ], [ %5, %3 ]
  %5 = add i32 %4, 1
  %9 = alloca %0
  %10 = icmp eq i32 %5, 0
  br i1 %10, label %3, label %11

11:
  ret i32 %5
}
"""
RENUMBERED = """\
%0 = type { i32 }
define i32 @f(i32 %0) {
  %2 = add i32 %0, 1
  %3 = mul i32 %2, 2
  call i32 @f(i32 %3)
  br label %5

5:  ; preds = %5, %1
  %6 = phi i32 [ %3, %1 ], [ %7, %5 ]
  %7 = add i32 %6, 1
  %8 = alloca %0
  %9 = icmp eq i32 %7, 0
  br i1 %9, label %5, label %10

10:
  ret i32 %7
}
"""


def test_a_fix_renumbers_values_and_blocks(editor):
    buffer = editor.open(TRIPLE + MISNUMBERED)
    buffer.apply(fixes(buffer, "syntax-error")["Renumber the values of this function"])
    assert buffer.text == TRIPLE + RENUMBERED
    buffer.settle_on()


def test_an_unfinished_line_is_marked_itself(editor):
    buffer = editor.open(function("%next = add i32 %count,\n  %more = icmp eq i32 %next, 0"))
    (error,) = buffer.settle_on("syntax-error")
    assert error["range"] == buffer.range_of(",", ",\n")


def test_formatting(editor):
    options = {"tabSize": 8, "insertSpaces": False}
    buffer = editor.open("\ufeffdefine void @é( ) {\r\nret  void ; é\r\n  }".replace("@é", '@"é"'))
    lines = buffer.range_of("void ;")
    buffer.apply(buffer.ask("rangeFormatting", range=lines, options=options))
    assert buffer.text == '\ufeffdefine void @"é"( ) {\r\n  ret void ; é\r\n  }'
    buffer.apply(buffer.ask("formatting", options=options))
    assert buffer.text == '\ufeffdefine void @"é"() {\r\n  ret void ; é\r\n}\r\n'
    assert buffer.ask("formatting", options=options) == []
    buffer.replace("}", "  ")
    assert buffer.ask("formatting", options=options) == []


@pytest.mark.parametrize(
    ("place", "new", "changes"),
    [
        ("bra ag‸ain", "top", {"again": "top"}),
        ("u32 s‸um", "%total", {"sum": "%total"}),
        ("%‸r<3>", "%v", {"%r<": "%v<", "%r1, %t": "%v1, %t", "%r1, 1": "%v1, 1"}),
        ("%r1‸, 1", "%v1", {"%r<": "%v<", "%r1, %t": "%v1, %t", "%r1, 1": "%v1, 1"}),
        ("%r‸1, 0", "inner", {"%r1;": "inner;", "%r1, 0": "inner, 0"}),
    ],
)
def test_rename_in_ptx(editor, place, new, changes):
    buffer, expected = editor.open(PTX, "k.ptx", "ptx"), PTX
    assert buffer.at("prepareRename", place)
    buffer.apply(buffer.at("rename", place, newName=new)["changes"][buffer.uri])
    for old, replacement in changes.items():
        expected = expected.replace(old, replacement)
    assert buffer.text == expected


@pytest.mark.parametrize("old", ["twice", "first", "max"])
def test_rename_reaches_operands_on_further_lines(editor, old):
    call = ".param .b32 first; .param .b32 max;\ncall.uni\ntwice,\n(\nfirst,\nmax\n);\n"
    text = PTX.replace("again:\n", f"again:\n{call}")
    buffer = editor.open(text, "k.ptx", "ptx")
    buffer.apply(buffer.at("rename", f" ‸{old}", newName="other")["changes"][buffer.uri])
    assert buffer.text == text.replace(old, "other")


@pytest.mark.parametrize("new", ["again", "%r2", "%rd0", "%tid", "add", "1st", "twice"])
def test_a_name_in_ptx_that_would_clash_is_refused(editor, new):
    with pytest.raises(JsonRpcException, match=new):
        editor.open(PTX, "k.ptx", "ptx").at("rename", "u32 s‸um", newName=new)


@pytest.mark.parametrize(
    ("typed", "active"),
    [
        ("add.u32 ", "d"),
        ("@p ld.global.v2.u32 {%r1, %r2}, ", "[address]"),
        ("shfl.sync.down.b32 %r1, %r2, 1, 31, ", "mask"),
        ("call twice, (a,\n", ".param .b32 y"),
    ],
)
def test_signature_help_in_ptx(editor, typed, active):
    buffer = editor.open(PTX.replace("again:\n", f"again:\n{typed}‸\n"), "k.ptx", "ptx")
    (signature,) = buffer.at("signatureHelp")["signatures"]
    parameter = signature["parameters"][signature["activeParameter"]]
    assert active in signature["label"][slice(*parameter["label"])]
