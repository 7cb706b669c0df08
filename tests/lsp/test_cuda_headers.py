"""Headers are compiled through their includers, with the unsaved text of every open file."""

import os

import pytest

from support.databases import database
from support.projects import Project

pytestmark = pytest.mark.usefixtures("nvcc")

SCALE = """\
#pragma once
template <typename T>
__global__ void scale(T *x, T a) {
  x[threadIdx.x * TILE] *= a;
}
__device__ inline int flipped(int bits) {
  return bits ^ 255;
}
"""
MAIN = """\
#define TILE 32
#include "scale.cuh"
template __global__ void scale<float>(float *, float);
template __global__ void scale<double>(double *, double);
__global__ void user(int *x) { *x = flipped(*x); }
"""
FLIP = "__global__ void flip(int *x) {\n  *x ^= MASK;\n}\n"


def open_saved(editor, name, text, language="cuda"):
    editor.write(name, text)
    return editor.open(text, name, language)


def command(buffer, name, *arguments):
    arguments = [buffer.uri, *arguments]
    return buffer.editor.request("workspace/executeCommand", command=f"ptxbuild.{name}", arguments=arguments)  # fmt: skip


def lens_names(buffer):
    return sorted(each["command"]["title"].split(" · ")[0] for each in buffer.ask("codeLens"))


def mask_in(buffer):
    (line,) = (each for each in buffer.preview()["text"].splitlines() if "xor.b32" in each)
    return int(line.rstrip(";").split()[-1])


def test_a_header_is_shown_like_a_source_and_its_unsaved_text_stays_in_the_editor(new_editor):
    editor = new_editor()
    editor.write("ptxbuild.toml", '[[override]]\nfiles = ["main.cu"]\narch = ["sm_86"]')
    editor.write("main.cu", MAIN)
    header = open_saved(editor, "scale.cuh", SCALE)
    assert lens_names(header) == ["scale<double>", "scale<float>"]
    assert header.hints()["return bits ^ 255;"].startswith("xor.b32")
    saved = header.preview()
    origins = dict(zip(saved["text"].splitlines(), saved["lines"], strict=True))
    assert [line for text, line in origins.items() if "xor.b32" in text] == [6]
    assert header.preview(arch="sm_90")["arch"] == "sm_90"

    header.replace("255", "77")
    assert mask_in(header) == 77
    header.replace("*= a", "*= b")
    assert header.text_in(header.settle_on("nvcc-error")[0]["range"]) == "b"
    assert (header.preview()["stale"], mask_in(header)) == (True, 77)

    editor.close_buffers()
    editor.close()  # That saves the cache.
    assert sorted(os.listdir(editor.root)) == ["main.cu", "ptxbuild.toml", "scale.cuh"]
    (project := Project(editor.root)).build()
    assert project.artifact("main", "sm_86").read_text() == saved["text"]


def test_an_error_in_a_header_is_on_the_include_line_until_the_header_is_closed(editor):
    editor.write("outer.h", '#include "flip.cuh"')
    source = open_saved(editor, "main.cu", '#define MASK 1\n#include "outer.h" // All.\n')
    header = open_saved(editor, "flip.cuh", FLIP)
    header.replace("  *x ^= MASK", "\n\n  *x ^= MUSK")
    (error,) = source.settle_on("nvcc-error")
    assert source.text_in(error["range"]) == '#include "outer.h"'
    place = error["relatedInformation"][0]["location"]
    assert place == {"uri": header.uri, "range": header.range_of("MUSK")}
    header.close()
    assert mask_in(source) == 1
    source.settle_on()


def test_a_header_follows_its_open_includer_and_says_when_that_is_broken(new_editor):
    editor = new_editor()
    editor.write("a.cu", '#define MASK 1\n#include "flip.cuh"')
    header = open_saved(editor, "flip.cuh", FLIP)
    assert mask_in(header) == 1
    source = open_saved(editor, "b.cu", '#define MASK 2\n#include "flip.cuh"\n')
    source.replace("2", "3")
    assert mask_in(header) == 3
    source.replace('cuh"\n', 'cuh"\nint broken = oops;')
    (hint,) = header.settle_on("not-checked")
    assert hint["relatedInformation"][0]["location"]["uri"] == source.uri
    source.close()
    assert mask_in(header) == 1
    editor.write("a.cu", '#define MASK 4\n#include "flip.cuh"')
    editor.until(lambda: mask_in(header) == 4)


def test_the_includer_must_read_the_header_and_should_instantiate_it(new_editor):
    editor = new_editor()
    editor.write("a.cu", '#if 0\n#include "scale.cuh"\n#endif')
    editor.write("b.cu", '#define TILE 1\n#include "scale.cuh"')
    editor.write("c.cu", MAIN)
    assert lens_names(open_saved(editor, "scale.cuh", SCALE)) == ["scale<double>", "scale<float>"]


def test_a_header_without_an_includer_gets_only_its_own_warnings(new_editor):
    text = "#pragma once\nstatic __device__ int spare() { int unused; return 1; }\n"
    header = new_editor().open(text + FLIP.replace("MASK", "5"), "never saved.cuh", "cuda")
    assert header.text_in(header.settle_on("nvcc-warning")[0]["range"]) == "unused"
    assert mask_in(header) == 5


def test_a_c_header_is_served_only_while_a_cuda_source_includes_it(new_editor):
    editor = new_editor()
    header = open_saved(editor, "k.h", FLIP + 'void f() { asm("add"); }', "cpp")
    assert (header.hints(), header.ask("codeLens"), header.diagnostics()) == ({}, [], [])
    assert (header.preview()["text"], header.hover('"a‸dd"')) == ("", None)
    source = open_saved(editor, "main.cu", "#define MASK 9\n")
    source.replace("9\n", '9\n#include "k.h"')
    assert mask_in(header) == 9


def test_a_cu_file_that_is_no_source_is_a_header(new_editor):
    editor = new_editor()
    editor.write("ptxbuild.toml", 'exclude = ["part.cu"]')
    editor.write("main.cu", '#define MASK 6\n#include "part.cu"')
    assert mask_in(open_saved(editor, "part.cu", FLIP)) == 6


@pytest.mark.parametrize(
    "include",
    ['"../é b/flip.cuh"', "<flip.cuh>", '"link/flip.cuh"', '"../other/via.h"', "NAME", '"ROOT/é b/flip.cuh"'],
)  # fmt: skip
def test_unsaved_text_is_found_by_any_path(new_editor, include):
    editor = new_editor()
    editor.write("ptxbuild.toml", 'cuda.include = ["é b"]')
    editor.write("other/via.h", '#include "../é b/flip.cuh"')
    text = "\ufeff" + FLIP.replace("MASK", "1").replace("\n", "\r\n")
    editor.write("é b/flip.cuh", "").write_bytes(text.encode())
    include = include.replace("ROOT", str(editor.root))
    source = open_saved(editor, "sub dir/main.cu", f"#define NAME <flip.cuh>\n#include {include}")
    (editor.root / "sub dir/link").symlink_to(editor.root / "é b")
    header = editor.open(text, "é b/flip.cuh", "cuda")
    header.replace("= 1", "= 8")
    assert mask_in(source) == 8
    assert "st.global" in header.hints()["*x ^= 8;"]
    assert (editor.root / "é b/flip.cuh").read_bytes() == text.encode()


def test_saved_text_is_never_shown_in_place_of_unsaved(new_editor):
    editor = new_editor()
    editor.write("outer.h", f'#include "{editor.root}/mask.h"')
    open_saved(editor, "mask.h", "#define MASK 1", "c").replace("1", "2")
    source = open_saved(editor, "main.cu", '#include "outer.h"\n' + FLIP)
    assert "save it" in source.settle_on("nvcc-error")[0]["message"]


def test_a_comment_in_a_header_silences_a_warning_for_the_command_line_too(tmp_path):
    line = "__global__ void k() { int unused; }"
    (tmp_path / "main.cu").write_text('#include "k.cuh"')
    (tmp_path / "k.cuh").write_text(line)
    assert "nvcc-warning" in Project(tmp_path).run("check", status=1).stdout
    (tmp_path / "k.cuh").write_text(line + " // ptxbuild: ignore[nvcc-warning]")
    assert "nvcc-warning" not in Project(tmp_path).run("check").stdout


MACRO = """\
template <typename T> __device__ void square(T *x) {
  *x *= *x;
}
#define BOTH(name) \\
  extern "C" __global__ void name##_f32(float *x) { square(x); } \\
  extern "C" __global__ void name##_f64(double *x) { square(x); }
BOTH(square)
"""


@pytest.mark.parametrize(
    ("text", "names", "line"),
    [
        (MAIN.replace('#include "scale.cuh"', SCALE.partition("\n")[2]), ["scale<double>", "scale<float>"], "x[threadIdx.x * TILE] *= a;"),
        (MACRO, ["square_f64", "square_f32"], "*x *= *x;"),
    ],
    ids=["template", "macro"],
)  # fmt: skip
def test_the_user_picks_the_instantiation_that_the_hints_show(new_editor, text, names, line):
    editor = new_editor("visual-studio-code-pulling")
    buffer = editor.open(text, "k.cu", "cuda")
    listed = {each["name"]: each for each in command(buffer, "instantiations")}
    assert sorted(listed) == sorted(names)
    lenses = {each["command"]["title"].split(" · ")[0]: each for each in buffer.ask("codeLens")}
    for name, kind, other in zip(names, ("f64", "f32"), ("f32", "f64"), strict=True):
        symbol = listed[name]["symbol"]
        assert lenses[name]["command"]["arguments"] == [buffer.uri, listed[name]["line"], symbol]
        editor.refreshes.clear()
        command(buffer, "showInstantiation", symbol)
        editor.until(lambda: {"workspace/inlayHint/refresh", "workspace/codeLens/refresh"} <= set(editor.refreshes))  # fmt: skip
        titles = [each["command"]["title"] for each in buffer.ask("codeLens") if each["range"]["start"]["line"] == listed[name]["line"]]  # fmt: skip
        assert titles[0].startswith(f"{name} · ")
        assert titles[1:] == [each for each in names if each != name]
        hints = buffer.ask("inlayHint", range=buffer.range(0, len(text)))
        (code,) = (h["tooltip"]["value"] for h in hints if h["position"]["line"] == buffer.line_of(line))  # fmt: skip
        assert (f"mul.{kind}" in code, other in code) == (True, False)
        assert [each["name"] for each in command(buffer, "instantiations") if each["shown"]] == [name]  # fmt: skip


@pytest.mark.parametrize("profile", ["visual-studio-code", "visual-studio-code-pulling"])
def test_the_shown_architecture_does_not_wait_for_the_others(new_editor, tmp_path, profile):
    os.mkfifo(tmp_path / "endless.h")
    editor = new_editor(profile)
    editor.write("ptxbuild.toml", 'arch = ["sm_80", "sm_90"]')
    later = f"#if __CUDA_ARCH__ == 900\n#include <{tmp_path}/endless.h>\n#endif\n"
    buffer = editor.open(later + FLIP.replace("MASK", "3; int unused"), "k.cu", "cuda")
    buffer.settle_on("nvcc-warning")
    assert "registers" in buffer.ask("codeLens")[0]["command"]["title"]
    assert (mask_in(buffer), len(buffer.hints())) == (3, 3)
    buffer.replace(f"#include <{tmp_path}/endless.h>", "#error too new")
    buffer.settle_on("nvcc-error", "nvcc-warning")


@pytest.mark.parametrize("include", ['"inc/k.cuh"', "<k.cuh>"])
def test_an_unsaved_header_keeps_its_file_name(new_editor, include):
    editor = new_editor()
    editor.write("ptxbuild.toml", 'cuda = { include = ["inc"], line-info = true }')
    editor.write("main.cu", f"#include {include}")
    header = open_saved(editor, "inc/k.cuh", "__global__ void k(char *c, int i) { *c = __FILE__[i]; }")  # fmt: skip
    saved = header.preview()
    header.replace("; }", "; } // Unsaved.")
    assert header.preview() == saved
    assert ".file" in saved["text"]


@pytest.mark.parametrize("text", ["struct Open {\n", "int unended\n", "#if 1\n"])
def test_what_a_lone_header_leaves_open_is_its_own_error(editor, text):
    header = editor.open(text, "k.cuh", "cuda")
    found = editor.until(header.diagnostics)
    assert [each for each in found if "k.cuh.cu" in str(each) or each["severity"] != 1] == []


def test_a_fault_of_a_later_architecture_does_not_wait_for_the_idle_checks(new_editor, tmp_path):
    os.mkfifo(tmp_path / "endless.h")
    editor = new_editor("visual-studio-code")
    editor.write("ptxbuild.toml", 'arch = ["sm_80", "sm_86", "sm_90"]')
    text = (
        "#if __CUDA_ARCH__ == 900\n#error too new\n#elif __CUDA_ARCH__ == 860\n// Here.\n#endif\n"
    )
    buffer = editor.open(text, "k.cu", "cuda")
    buffer.settle_on("nvcc-error")
    buffer.replace("// Here.", f"#include <{tmp_path}/endless.h>")
    buffer.settle_on("nvcc-error")


def test_a_closed_includer_wins_while_only_it_instantiates_the_kernels(new_editor):
    editor = new_editor()
    editor.write("closed.cu", MAIN)
    lines = MAIN.splitlines(keepends=True)
    source = open_saved(editor, "open.cu", "".join(lines[:2] + lines[4:]))
    header = open_saved(editor, "scale.cuh", SCALE)
    assert lens_names(header) == ["scale<double>", "scale<float>"]
    added = "".join(lines[2:4]).replace("float", "int").replace("double", "char")
    source.replace("__global__", added + "__global__")
    assert lens_names(header) == ["scale<char>", "scale<int>"]
    source.replace(added, "")
    assert lens_names(header) == ["scale<double>", "scale<float>"]


def test_a_forced_include_is_served(new_editor):
    editor = new_editor()
    editor.write("main.cu", "")
    editor.write("compile_commands.json", database(editor.root, "nvcc -DMASK=3 -include k.h main.cu"))  # fmt: skip
    assert mask_in(open_saved(editor, "k.h", FLIP, "cpp")) == 3


def test_a_header_follows_unsaved_conditions_and_outlasts_a_half_typed_comment(new_editor):
    editor = new_editor()
    source = open_saved(editor, "a.cu", '#define MASK 5\n#if 0\n#include "flip.cuh"\n#endif\n')
    header = open_saved(editor, "flip.cuh", FLIP)
    header.settle_on("nvcc-error")
    source.replace("if 0", "if 1")
    assert mask_in(header) == 5
    source.replace("5", "6\n// ptxbuild: arch=sm_8")
    assert mask_in(header) == 6


@pytest.mark.parametrize("name", ["outer.h", "src/new.cu"])
def test_a_lone_header_finds_an_includer_that_appears_on_disk(new_editor, name):
    editor = new_editor()
    editor.write("src/main.cu", '#include "../outer.h"')
    editor.write("outer.h", "")
    header = open_saved(editor, "flip.cuh", FLIP)
    header.settle_on("nvcc-error")
    editor.write(name, f'#define MASK 5\n#include "{editor.root}/flip.cuh"')
    editor.until(lambda: not header.preview()["stale"])
    assert mask_in(header) == 5


def test_a_header_is_shown_for_an_architecture_that_reads_it(new_editor):
    editor = new_editor()
    editor.write("ptxbuild.toml", 'arch = ["sm_80", "sm_86", "sm_90"]')
    editor.write("a.cu", '#define MASK 3\n#if __CUDA_ARCH__ == 860\n#include "flip.cuh"\n#endif')
    header = open_saved(editor, "flip.cuh", FLIP)
    assert (header.preview()["arch"], mask_in(header)) == ("sm_86", 3)
    header.replace("MASK", "MASK + 1")
    assert (mask_in(header), header.diagnostics()) == (4, [])


@pytest.mark.parametrize("name", ["a_excluded.cu", "build/stray.cu", "a_part.cu"])
def test_what_a_build_passes_over_is_no_includer(new_editor, name):
    editor = new_editor()
    editor.write("ptxbuild.toml", 'exclude = ["a_excluded.cu"]')
    editor.write("build/compile_commands.json", database(editor.root, "nvcc main.cu", "nvcc a_excluded.cu"))  # fmt: skip
    editor.write("main.cu", '#define MASK 1\n#include "a_part.cu"')
    editor.write("a_part.cu", '#include "flip.cuh"')
    editor.write(name, f'#ifndef MASK\n#define MASK 2\n#endif\n#include "{editor.root}/flip.cuh" // flip')  # fmt: skip
    assert mask_in(open_saved(editor, "flip.cuh", FLIP)) == 1


@pytest.mark.parametrize("is_deleted", [False, True])
def test_without_a_workspace_only_the_headers_folder_is_searched(new_editor, tmp_path, is_deleted):
    (home := tmp_path / "home").mkdir()
    editor = new_editor(cwd=home)
    if is_deleted:
        home.rmdir()
    else:
        editor.write("home/far/a.cu", '#define MASK 1\n#include "../../near/flip.cuh" // flip')
    header = open_saved(editor, "near/flip.cuh", FLIP)
    header.settle_on("nvcc-error")
    editor.write("near/b.cu", '#define MASK 2\n#include "flip.cuh"')
    editor.until(lambda: not header.preview()["stale"])
    assert mask_in(header) == 2


def test_ir_has_no_instantiations(editor):
    buffer = editor.open("define ptx_kernel void @a() { ret void } define ptx_kernel void @b() { ret void }")  # fmt: skip
    assert command(buffer, "instantiations") == []


def test_inlined_code_shows_on_the_call_and_in_the_callee(editor):
    text = """
        __device__ void inner(int *x) {
          *x ^= 255;
        }
        __device__ void outer(int *x) {
          inner(x + 1);
        }
        __global__ void k(int *x) {
          outer(x);
        }
    """
    hints = editor.open(text, "k.cu", "cuda").hints()
    assert "xor.b32" in hints["*x ^= 255;"]
    assert "st.global" in hints["inner(x + 1);"]
    assert "st.global" in hints["outer(x);"]
