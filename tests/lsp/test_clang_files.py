"""HIP, OpenCL C and Triton's files in the editor."""

from pathlib import Path

from support.projects import Project

FLIP = """
    #include "mask.h"
    __kernel void flip(__global int *words) {
      int flipped = words[get_local_id(0)] ^ MASK;
      words[get_local_id(0)] = flipped;
    }
"""
LINE = "int flipped = words[get_local_id(0)] ^ MASK;"


def test_opencl_has_hints_a_lens_and_a_preview_on_its_own_lines(new_editor, libclc, ptxas):
    editor = new_editor()
    editor.write("mask.h", "#define MASK 255\n")
    editor.write("flip.cl", FLIP)
    buffer = editor.open(FLIP, "flip.cl", "opencl")
    assert buffer.hints()["words[get_local_id(0)] = flipped;"].startswith("st.global")
    (lens,) = editor.request("textDocument/codeLens", textDocument={"uri": buffer.uri})
    assert buffer.text_in(lens["range"]) == "flip"
    shown = buffer.preview()
    (project := Project(editor.root)).build()
    assert shown["text"] == project.artifact("flip").read_text()
    origins = zip(shown["text"].splitlines(), shown["lines"], strict=True)
    assert [line for text, line in origins if "xor.b32" in text] == [buffer.line_of(LINE)]


def test_diagnostics_follow_unsaved_sources_and_headers(editor, libclc):
    editor.write("mask.h", "#define MASK 255\n")
    buffer = editor.open(FLIP.replace("= flipped", "= fliped"), "flip.cl", "opencl")
    (error,) = buffer.settle_on("clang-error")
    assert buffer.text_in(error["range"]) == "fliped"
    buffer.replace("fliped", "flipped")
    buffer.settle_on()
    header = editor.open("#define MASK 255\n", "mask.h", "c")
    assert "no CUDA source" in header.preview(view="ptx")["reason"]  # nvcc is not given flip.cl.
    header.replace("MASK", "MASQUE")
    (error,) = buffer.settle_on("clang-error")
    assert buffer.text_in(error["range"]) == "MASK"


def test_hip_is_hip_even_if_the_editor_calls_it_cuda(new_editor, hip):
    text = "// ptxbuild: arch=gfx90a\n__attribute__((global)) void flip(int *p) {\n  p[1] = p[0] ^ 255;\n}\n"
    buffer = new_editor().open(text, "flip.hip", "cuda")
    assert buffer.hints()["p[1] = p[0] ^ 255;"].startswith("global_store")


def test_tritons_files_are_served(editor):
    editor.open("define void @f() {\n  rett\n}\n", "k.llir", "plaintext").settle_on("syntax-error")
    text = (Path(__file__).parents[1] / "cases/triton/amd/total.amdgcn").read_text()
    editor.write("ptxbuild.toml", "[budget]\nregisters = 4\n")
    buffer = editor.open(text, "total.amdgcn", "amdgcn")
    assert buffer.text_in(buffer.settle_on("over-budget")[0]["range"]) == "total"


def test_an_opencl_header_lends_its_text_and_is_not_compiled_alone(editor, libclc):
    saved = "#define MASK 255\nWORD unused(void);\n"
    editor.write("mask.clh", saved)
    text = "#define WORD int\n" + FLIP.replace("mask.h", "mask.clh")
    editor.write("flip.cl", text)
    buffer = editor.open(text, "flip.cl", "opencl")
    header = editor.open(saved.replace("MASK", "MASQUE"), "mask.clh", "opencl")
    buffer.settle_on("clang-error")
    assert header.hints() == {}
    assert all(each["uri"] != header.uri for each in editor.published)
    header.close()
    buffer.settle_on()
