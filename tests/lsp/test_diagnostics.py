"""Diagnostics, their fixes, and their agreement with `ptxbuild check`."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pygls.uris import to_fs_path

from support.cuda import FLIP, PTX_HEADER, ptx_kernel
from support.kernels import BAD_ASSEMBLY, GENERIC_GLOBAL, SCALE, many_kernels
from support.serving import checked_form, served_form

CASES = Path(__file__).parents[1] / "cases"


def actions(buffer, word, **context):
    found = buffer.ask(
        "codeAction", range=buffer.range_of(word), context={"diagnostics": [], **context}
    )
    return {action["title"]: action["edit"]["changes"][buffer.uri] for action in found}


def test_every_case_gets_what_check_gives(new_editor, tmp_path, tmp_path_factory, monkeypatch):
    shutil.copytree(CASES, tmp_path, dirs_exist_ok=True)
    editor = new_editor(encoding="utf-32")
    monkeypatch.setenv("PTXBUILD_CACHE_DIR", str(tmp_path_factory.mktemp("other")))
    command = [sys.executable, "-m", "ptxbuild.buildtool", "check", "--output-format", "json"]
    command.append("--performance")  # The editor always shows those hints.
    checked = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True).stdout)

    served = []
    for path in tmp_path.rglob("*.ll"):
        name = path.relative_to(tmp_path).as_posix()
        buffer = editor.open("\n" + path.read_text(), name)
        served += (served_form(name, each) for each in buffer.diagnostics())
        buffer.close()
    assert len(served) > 30
    checked = [each for each in checked if each["path"].endswith(".ll")]
    assert sorted(served) == sorted(map(checked_form, checked))


def test_they_follow_the_unsaved_text(editor):
    editor.write("kernel.ll", "not what the editor has")
    buffer = editor.open(SCALE)
    assert buffer.diagnostics() == []
    buffer.replace("fmul float %value", "fmul float %valeu")
    (error,) = buffer.settle_on("syntax-error")
    assert error["range"] == buffer.range_of("%valeu")
    assert error["message"].endswith("did you mean `%value`?")
    assert (error["severity"], error["source"]) == (1, "ptxbuild")
    buffer.replace("%valeu", "%value")
    buffer.settle_on()


def test_the_code_links_to_the_rules_page(editor):
    (warning,) = editor.open(GENERIC_GLOBAL).settle_on("generic-global")
    page = Path(to_fs_path(warning["codeDescription"]["href"]))
    assert "# generic-global" in page.read_text()


def test_ptxas_objects_at_the_instruction_unless_it_is_turned_off(editor, ptxas):
    buffer = editor.open(BAD_ASSEMBLY)
    (error,) = buffer.settle_on("ptxas-error")
    assert buffer.text_in(error["range"]).startswith("call void asm")
    editor.configure(ptxas=False)
    buffer.settle_on()


@pytest.mark.parametrize("profile", ["visual-studio-code", "visual-studio-code-pulling"])
def test_a_large_text_gets_the_quick_checks_first(new_editor, profile, ptxas):
    editor = new_editor(profile)
    buffer = editor.open(BAD_ASSEMBLY + "@unplaced = global i32 0\n" + many_kernels(300))
    assert [each["code"] for each in buffer.diagnostics()] == ["generic-global"]
    if profile.endswith("pulling"):
        editor.until(lambda: "workspace/diagnostic/refresh" in editor.refreshes)
        assert editor.published == []
    buffer.settle_on("ptxas-error", "generic-global")


def test_pushed_diagnostics_are_never_outdated_and_go_with_the_document(new_editor):
    editor = new_editor("visual-studio-code")
    buffer = editor.open(SCALE)
    for number in range(30):
        buffer.replace("fmul float %value", f"fmul float %value{number % 10}")
    (error,) = buffer.settle_on("syntax-error")
    assert buffer.text_in(error["range"]) == "%value" + "9876543210" * 3
    for each in editor.published:
        words = [len(item["message"].split("'")[1]) for item in each["diagnostics"]]
        assert words == [len("%value") + each["version"] - 1] * (each["version"] > 1)
    buffer.close()
    editor.until(lambda: editor.published[-1]["diagnostics"] == [])


def test_ir_for_a_cpu_gets_the_editing_features_and_no_complaint(editor):
    buffer = editor.open("""
        target triple = "x86_64-unknown-linux-gnu"
        @counter = global i32 0
        define void @count() {
          store i32 1, ptr @coun‸ter
          ret void
        }
    """)
    assert buffer.diagnostics() == []
    assert buffer.hints() == {}
    assert buffer.at("definition")["range"] == buffer.range_of("@counter")


def test_cpp_is_left_to_other_servers(editor):
    buffer = editor.open("__global__ void k‸() {}", "kernel.cu", "cuda")
    assert buffer.hover() is None
    assert buffer.ask("documentSymbol") == []


def test_the_fix_ends_the_diagnostic(editor):
    buffer = editor.open(GENERIC_GLOBAL)
    buffer.apply(actions(buffer, "global i32")["Move `@counter` to addrspace(1)"])
    assert "store i32 1, ptr addrspace(1) @counter" in buffer.text
    buffer.settle_on()


def test_fix_all_comes_alone_when_it_is_asked_for(editor):
    buffer = editor.open(GENERIC_GLOBAL + "@second = global i32 0\n")
    (edits,) = actions(buffer, "target", only=["source.fixAll"]).values()
    buffer.apply(edits)
    assert buffer.text.count("= addrspace(1) global") == 2
    buffer.settle_on()


@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ("", " ; ptxbuild: ignore[generic-global]"),
        (" ; hits", " ; hits ; ptxbuild: ignore[generic-global]"),
        (" ; ptxbuild: ignore[old-syntax]", " ; ptxbuild: ignore[old-syntax, generic-global]"),
    ],
)
def test_ignoring_on_this_line(editor, comment, expected):
    buffer = editor.open(GENERIC_GLOBAL.replace("0, align 4", "0" + comment))
    buffer.apply(actions(buffer, "@counter")["Ignore `generic-global` on this line"])
    assert f"global i32 0{expected}\n" in buffer.text
    buffer.settle_on()


@pytest.mark.parametrize(
    ("name", "language", "text", "word", "rule"),
    [
        ("k.cu", "cuda", FLIP, "unused", "nvcc-warning"),
        ("k.ptx", "ptx", PTX_HEADER + ptx_kernel(), ".entry", "over-budget"),
    ],
    ids=["cuda", "ptx"],
)
def test_ignoring_writes_the_languages_own_comment(editor, nvcc, name, language, text, word, rule):
    if rule == "over-budget":
        editor.write("ptxbuild.toml", "budget.registers = 1")
    buffer = editor.open(text, name, language)
    buffer.settle_on(rule)
    buffer.apply(actions(buffer, word)[f"Ignore `{rule}` on this line"])
    assert buffer.text.split("\n")[buffer.line_of(word)].endswith(f" // ptxbuild: ignore[{rule}]")
    buffer.settle_on()


def test_what_llvm_refuses_cannot_be_ignored(editor):
    buffer = editor.open(SCALE.replace("fmul", "fmull"))
    buffer.settle_on("syntax-error")
    assert list(actions(buffer, "fmull")) == ["Change to `fmul`"]


def test_related_places(editor, nvcc):
    assembly = 'asm("add.s32 %0, %1, %1;" : "=r"(p[0]) : "r"(p[1]), "r"(p[2]));'
    buffer = editor.open(f"__global__ void k(int *p) {{ {assembly} }}\n", "k.cu", "cuda")
    (warning,) = buffer.settle_on("asm-unused-operand")
    location = {"uri": buffer.uri, "range": buffer.range_of('"r"(p[2])')}
    assert warning["relatedInformation"] == [{"location": location, "message": "this is `%2`"}]
