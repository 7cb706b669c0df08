"""The server says of a file what `ptxbuild build`, `check` and `stats` say."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from pygls.uris import to_fs_path

from ptxbuild.core.rules.catalog import explain_rule, rule_names, rule_page
from support.cuda import PTX_HEADER, ptx_kernel
from support.kernels import BAD_ASSEMBLY, GENERIC_GLOBAL, SCALE
from support.projects import LIBRARY_USER, PTXBUILD, Project
from support.serving import checked_form, served_form

AMD = """\
; ptxbuild: arch=gfx90a
target triple = "amdgcn-amd-amdhsa"
@tile = internal addrspace(3) global [64 x float] poison, align 4
define amdgpu_kernel void @fill(i32 %at) {
  %slot = getelementptr [64 x float], ptr addrspace(3) @tile, i32 0, i32 %at
  store volatile float 1.0, ptr addrspace(3) %slot, align 4
  ret void
}
"""
# Its PTX holds the file's path, and a name that nvcc derives from that.
CUDA = """\
namespace { __device__ int calls; }
__global__ void where(const char **file) {
  int unused;
  __shared__ volatile int tile[32];
  tile[threadIdx.x] = atomicAdd(&calls, 1);
  *file = __FILE__;
}
"""
SETTINGS = """\
arch = ["sm_86", "sm_90"]
rules.generic-global = "error"
rules.nvcc-warning = "hint"
budget.registers = 2
"""
# For each language: the editor's name for it, a text that builds, and texts with mistakes.
SOURCES = {
    "nvidia.ll": ("llvm", SCALE.partition("\n")[2], [GENERIC_GLOBAL, BAD_ASSEMBLY]),
    "amd.ll": ("llvm", AMD, [AMD.replace("%slot, align", "%slto, align")]),
    "k.cu": ("cuda", CUDA, [CUDA.replace("*file =", "*flie =")]),
    "k.ptx": ("ptx", PTX_HEADER + ptx_kernel(), [PTX_HEADER + ptx_kernel("k", "mov.u33 %r0, 1;")]),
}
SIZES = {"spill": "spilled", "stack": "stack", "shared": "shared", "constant": "constant"}


@pytest.fixture(scope="module")
def editor(running_editor):
    """Neovim's profile gets all diagnostics in one answer. Commands never see its cache."""
    return running_editor("neovim")


@pytest.fixture
def project(editor, tmp_path):
    editor.move_to(tmp_path)
    yield Project(tmp_path)
    editor.close_buffers()


def run_json(project, command, *paths):
    arguments = [PTXBUILD, command, "--output-format=json", *paths]
    return json.loads(subprocess.run(arguments, cwd=project.root, capture_output=True).stdout)


def assert_same_diagnostics(project, buffers):
    checked = run_json(project, "check", *buffers)
    served = [(name, each) for name, buffer in buffers.items() for each in buffer.diagnostics()]
    assert sorted(served_form(*each) for each in served) == sorted(map(checked_form, checked))
    for _, each in served:
        page = Path(to_fs_path(each["codeDescription"]["href"]))
        assert page.read_text() == explain_rule(each["code"])
    return {name for name, _ in served}


def figures_in(title):
    title = re.sub(r"\d+ SGPRs, (\d+) VGPRs", r"\1 registers", title).replace("B LDS", "B shared")
    sizes = {what: int(n.replace(",", "")) for n, what in re.findall(r"([\d,]+) B (\w+)", title)}
    arch, registers = re.search(r"for (\w+) \((\d+) registers", title).groups()
    return arch, int(registers), sizes, re.findall(r"\d+%", title)


def figures_of(row):
    sizes = {what: row[f"{key}_bytes"] for key, what in SIZES.items() if row[f"{key}_bytes"]}
    occupancy = [f"{row['occupancy']:.0%}"] if row["occupancy"] else []
    return row["arch"], row["registers"], sizes, occupancy


@pytest.mark.parametrize("settings", [None, SETTINGS], ids=["bare", "configured"])
@pytest.mark.parametrize("name", SOURCES)
def test_previews_diagnostics_and_figures(editor, project, nvcc, ptxas, name, settings):
    language, good, wrong = SOURCES[name]
    if settings:
        project.write("ptxbuild.toml", settings)

    def opened(texts):
        for path, text in texts.items():
            project.write(path, text)
        return {path: editor.open(text, path, language) for path, text in texts.items()}

    folders = ("", "kernels/deep/")
    sound = opened({folder + name: good for folder in folders})
    faulty = opened({f"{f}{n}{name}": text for f in folders for n, text in enumerate(wrong)})
    assert assert_same_diagnostics(project, sound | faulty) >= faulty.keys()
    if language == "ptx":  # It is not built. Its figures show only against a budget.
        return

    project.build(*sound)
    rows = run_json(project, "stats", *sound)
    for path, buffer in sound.items():
        own = [row for row in rows if row["path"] == path]
        assert buffer.preview()["arch"] == own[0]["arch"]
        for arch in (row["arch"] for row in own):
            (artifact,) = (project.root / "build/ptx" / arch).glob(
                f"{Path(path).with_suffix('.*')}"
            )
            assert buffer.preview(arch=arch)["text"] == artifact.read_text()
        titles = [lens["command"]["title"] for lens in buffer.ask("codeLens")]
        assert [figures_in(t) for t in titles if "occupancy" in t] == [figures_of(own[0])]


def test_a_library_that_does_not_link(editor, project):
    project.write("ptxbuild.toml", 'link = ["lib.ll"]')
    project.write("lib.ll", "define i32 @helper() {\n  ret i64 1\n}\n")
    project.write("k.ll", LIBRARY_USER)
    (checked,) = run_json(project, "check", "k.ll")
    (served,) = editor.open(LIBRARY_USER, "k.ll").diagnostics()
    (cause,) = served["relatedInformation"]
    assert cause["location"]["uri"] == (project.root / "lib.ll").as_uri()
    assert served_form("lib.ll", served | cause | cause["location"]) == checked_form(checked)


def test_a_lens_never_shows_the_figures_of_another_architecture(editor, project, ptxas):
    text = "; ptxbuild: arch=sm_75,sm_80\n" + BAD_ASSEMBLY.replace(
        "frobnicate.sync 0;", "cp.async.wait_all;"
    )
    buffer = editor.open(text)
    buffer.settle_on("ptxas-error")
    (lens,) = buffer.ask("codeLens")
    assert re.fullmatch(r"\d+ instructions for sm_75: show PTX", lens["command"]["title"])


def test_every_code_in_the_source_has_a_page():
    top = Path(__file__).parents[2]
    texts = (path.read_text() for room in ("core", "lsp") for path in (top / room).rglob("*.py"))
    codes = {code for text in texts for code in re.findall(r'Diagnostic\(\s*"([\w-]+)"', text)}
    assert {"internal-error", "invalid-settings", "link-error"} <= codes <= set(rule_names())
    for name in rule_names():
        assert Path(rule_page(name)).read_text() == explain_rule(name)


@pytest.mark.parametrize("name", SOURCES)
def test_a_file_from_windows(editor, project, nvcc, ptxas, name):
    language, good, wrong = SOURCES[name]
    texts = {f"{n}{name}": text for n, text in enumerate([good, *wrong])}
    buffers = {}
    for path, text in texts.items():
        saved = text.replace("\n\n", "\n").replace("\n", "\r\n")
        project.write(path, "\ufeff" + saved)  # Editors keep the mark to themselves.
        buffers[path] = editor.open(saved, path, language)
    assert assert_same_diagnostics(project, buffers)
    if language != "ptx":
        project.build(path := f"0{name}")
        (artifact,) = (project.root / "build/ptx").glob(f"*/{Path(path).stem}.*")
        assert buffers[path].preview()["text"] == artifact.read_text()


def test_a_compiler_that_runs_out_of_time(new_editor, tmp_path, nvcc, monkeypatch):
    monkeypatch.setenv("PTXBUILD_TIME_LIMIT", "0.000001")
    editor, project = new_editor(), Project(tmp_path)
    project.write("k.cu", CUDA)
    assert assert_same_diagnostics(project, {"k.cu": editor.open(CUDA, "k.cu", "cuda")})
