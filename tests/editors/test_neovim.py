"""The plugin in real Neovim, in the oldest and the newest release that it supports."""

import json
import shutil
import subprocess
from functools import partial
from itertools import groupby
from pathlib import Path

import pytest

from support import cuda_headers
from support.cuda import FLIP, configure_samples, cuda_kernel
from support.kernels import BROKEN, CLUSTER_WAIT, OPENCL_FLIP, SAXPY, TYPED_PTX
from support.neovim import Neovim
from support.repositories import commit_all

REPOSITORY = Path(__file__).resolve().parents[2]
PLUGIN = REPOSITORY / "editors" / "nvim"
# As a plugin manager does it.
FROM_THE_ROOT = ("--cmd", f"lua vim.opt.runtimepath:prepend({json.dumps(str(REPOSITORY))})")
# Checking the others would only slow down the tests that are not about them.
ONLY_OPEN_FILES = (
    "--cmd",
    "lua vim.lsp.config('ptxbuild', { settings = { ptxbuild = { closedFiles = 'never' } } })",
)


@pytest.fixture
def launch():
    started = []

    def launch(*arguments):
        started.append(Neovim(*arguments))
        return started[-1]

    yield launch
    errors = [each.api.vvars["errmsg"] for each in started]
    for each in started:
        each.close()
    assert not any(errors)


@pytest.fixture(params=["nvim", "nvim-0.11"])
def start(request, program, launch):
    path = program(request.param)
    return lambda environment, settings=ONLY_OPEN_FILES: launch(
        path, environment, *FROM_THE_ROOT, *settings
    )


@pytest.fixture
def nvim(start, environment, project):
    """With a kernel open and its inline PTX on the screen."""
    nvim = start(environment)
    nvim.open(project / "count.ll")
    nvim.shows(nvim.screen, "mul.lo.s32")
    return nvim


def open_side_view(nvim):
    nvim.run("Ptxbuild show")
    side_view = partial(nvim.screen, 1)
    nvim.shows(side_view, "sm_80")
    return side_view


def test_a_diagnostic_is_fixed_by_its_code_action(nvim):
    nvim.shows(nvim.diagnostics, "generic-global")
    nvim.go_to("@hits = global")
    nvim.lua(
        "vim.lsp.buf.code_action({ apply = true,"
        " filter = function(action) return action.isPreferred end })"
    )
    nvim.shows(nvim.screen, "@hits = addrspace(1) global")
    nvim.lacks(nvim.diagnostics, "generic-global")


def test_the_quickfix_list_follows_open_and_closed_files(start, environment, project):
    def expect_listed(*names):
        nvim.wait(nvim.quickfix_files, lambda seen: seen == sorted(["count.ll", *names]))

    (project / "inner").mkdir()
    (project / "inner" / "ptxbuild.toml").touch()
    (project / "inner" / "nested.ll").write_text(BROKEN)
    (project / "closed.ll").write_text(BROKEN)
    nvim = start(environment, settings=())
    nvim.open(project / "count.ll")
    nvim.wait(lambda: nvim.lua("return #vim.diagnostic.get()"), lambda count: count == 3)
    nvim.run("Ptxbuild check | wincmd p")
    expect_listed("closed.ll", "nested.ll")

    nvim.open(project / "inner" / "nested.ll")  # It gets a server of its own.
    nvim.wait(nvim.clients)
    nvim.api.current.buffer[:] = []
    expect_listed("closed.ll")
    nvim.run("write")
    nvim.open(project / "closed.ll")
    nvim.wait(nvim.clients)
    nvim.api.current.buffer[:] = []
    expect_listed()
    nvim.run("bdelete!")
    expect_listed("closed.ll")

    (project / "closed.ll").rename(project / "renamed.ll").write_text(CLUSTER_WAIT)
    nvim.run("doautocmd FocusGained")
    expect_listed("renamed.ll")
    nvim.open(project / "count.ll")
    nvim.run("Ptxbuild restart")
    nvim.wait(nvim.clients)
    nvim.run("Ptxbuild arch sm_90")
    expect_listed()


def test_a_write_is_told_only_to_the_server_of_its_project(nvim, project):
    nvim.lua(
        "told = {};"
        " vim.api.nvim_create_autocmd('LspNotify', { callback = function(event)"
        " if event.data.method == 'workspace/didChangeWatchedFiles' then"
        " table.insert(told, event.data.params.changes) end end })"
    )
    for folder in (project.parent, project):
        nvim.open(folder / "options.rsp")
        nvim.run("write")
    nvim.wait(lambda: nvim.lua("return told"))
    assert nvim.lua("return told") == [[{"uri": (project / "options.rsp").as_uri(), "type": 2}]]


def test_typing_with_completion_gives_the_examples(start, environment, project):
    def type_and_ask(text):
        nvim.type(text)
        nvim.lua("vim.lsp.completion.get()")
        nvim.lacks(nvim.pending_requests, "textDocument/completion")

    nvim = start(environment)
    nvim.run("set completeopt=menuone,noinsert")  # Enter would accept the first offer.
    for name, example in (("typed.ptx", TYPED_PTX), ("typed.ll", SAXPY)):
        nvim.open(project / name)
        nvim.wait(nvim.clients)
        nvim.lua("vim.lsp.completion.enable(true, ..., 0)", *nvim.clients())
        nvim.run("setlocal noautoindent formatoptions=")
        nvim.type("i")
        for line in example.splitlines():
            if line:
                type_and_ask(line)
            nvim.type("\n")
        nvim.api.input("<Esc>")
        assert nvim.api.current.buffer[:] == example.split("\n")

    type_and_ask("idefine void @f() {\ncall i32 @tid")
    nvim.api.input("<CR><Esc>")
    assert nvim.api.current.line == "call i32 @llvm.nvvm.read.ptx.sreg.tid.x"


def test_hover_explains_an_intrinsic(nvim):
    nvim.go_to("llvm.nvvm.read")
    nvim.api.input("K")
    nvim.shows(nvim.floating_text, "%tid.x")


def test_the_side_view_follows_the_cursor_both_ways(nvim):
    side_view = open_side_view(nvim)
    assert "xor.b32" not in side_view()
    nvim.go_to("xor i32")
    nvim.shows(partial(nvim.highlighted, 1), "xor.b32")
    assert "xor.b32" in side_view()

    nvim.run("wincmd l")
    nvim.go_to("mul.lo")
    nvim.shows(partial(nvim.highlighted, 0), "%step = mul")
    nvim.api.input("K")
    nvim.shows(nvim.floating_text, "ultipl")
    assert not nvim.api.current.buffer.options["modifiable"]

    nvim.run("close")
    assert nvim.highlighted(0) == ""


def test_the_side_view_follows_edits_and_stays_where_it_was(nvim):
    side_view = open_side_view(nvim)
    nvim.go_to("255")
    nvim.shows(side_view, "255;")
    top_line = partial(nvim.api.funcs.line, "w0", nvim.api.windows[1].handle)
    top = top_line()
    nvim.api.input("cw4095")
    nvim.shows(side_view, "4095;")
    assert top_line() == top > 1

    nvim.api.input(" oops")
    nvim.shows(side_view, "Stale")
    assert "4095;" in side_view()
    nvim.api.input("<C-w><Esc>")
    nvim.lacks(side_view, "Stale")


def test_the_side_view_ends_with_its_source(nvim, project):
    open_side_view(nvim)
    nvim.run("bwipeout")
    nvim.lacks(lambda: nvim.api.funcs.execute("ls!"), "ptxbuild-preview")
    nvim.open(project / "count.ll")
    nvim.wait(nvim.clients)
    open_side_view(nvim)


def test_a_file_name_stays_text(nvim, project):
    odd = (project / "count.ll").rename(project / "50% {é} #|'q'.ll")
    nvim.open(odd)
    nvim.wait(nvim.clients)
    nvim.shows(open_side_view(nvim), ".entry count")
    nvim.run("wincmd l")
    nvim.go_to("mul.lo")
    nvim.api.input("K")
    nvim.shows(nvim.floating_text, "ultipl")


def test_a_code_lens_opens_its_function(nvim):
    nvim.go_to("@flip(")
    nvim.shows(nvim.screen, "instructions")
    nvim.lua("vim.lsp.codelens.run()")
    nvim.shows(partial(nvim.screen, 1), "xor.b32")


def test_switching_the_architecture_and_back(nvim):
    side_view = open_side_view(nvim)
    assert nvim.api.funcs.getcompletion("Ptxbuild arch sm_9", "cmdline") == ["sm_90", "sm_90a"]
    nvim.run("Ptxbuild arch sm_90a")
    nvim.shows(side_view, ".target sm_90a")
    nvim.run("Ptxbuild arch auto")
    nvim.shows(side_view, ".target sm_80")


def test_a_fix_of_the_architecture_outranks_the_chosen_one(nvim):
    nvim.will_select("T4")
    nvim.run("Ptxbuild arch")
    nvim.shows(nvim.screen, "instructions for sm_75")
    nvim.run(r"%s/read.ptx.sreg.tid.x/read.ptx.sreg.clusterid.x/")
    nvim.shows(nvim.diagnostics, "intrinsic-unavailable")
    nvim.go_to("clusterid")
    nvim.lua(
        "vim.lsp.buf.code_action({ apply = true,"
        " filter = function(action) return action.isPreferred end })"
    )
    nvim.shows(nvim.screen, "instructions for sm_90")


def test_the_side_view_and_lenses_follow_the_settings_file(nvim, project):
    side_view = open_side_view(nvim)
    (project / "ptxbuild.toml").write_text('arch = ["sm_89"]')
    nvim.shows(side_view, ".target sm_89")
    nvim.run("only")
    nvim.shows(nvim.screen, "instructions for sm_89")


def test_the_side_view_of_an_unnamed_amdgpu_buffer(start, environment):
    nvim = start(environment)
    nvim.api.current.buffer[:] = [
        "; ptxbuild: arch=gfx90a",
        "define amdgpu_kernel void @nothing() {",
        "ret void",
        "}",
    ]
    nvim.run("set filetype=llvm")
    nvim.wait(nvim.clients)
    nvim.run("Ptxbuild show")
    nvim.shows(partial(nvim.screen, 1), "s_endpgm")
    assert nvim.api.windows[1].buffer.options["filetype"] == "amdgcn"
    nvim.run("lua vim.lsp.buf.format()")
    assert "  ret void" in nvim.api.current.buffer[:]
    nvim.run("wincmd l")
    nvim.go_to("s_endpgm")
    nvim.api.input("K")
    nvim.shows(nvim.floating_text, "wave")


def test_an_unnamed_buffer_has_diagnostics_before_and_after_it_is_written(
    start, environment, project
):
    nvim = start(environment)
    nvim.api.current.buffer[:] = BROKEN.splitlines()
    nvim.run(f"cd {project} | set filetype=llvm")
    nvim.shows(nvim.diagnostics, "syntax-error")
    nvim.run("write named.ll")
    nvim.api.current.buffer[:] = CLUSTER_WAIT.splitlines()
    nvim.wait(nvim.diagnostics, lambda seen: seen == ["intrinsic-unavailable"])

    nvim.run("Ptxbuild compare sm_75 sm_86")
    nvim.shows(partial(nvim.screen, 0), "PTX, sm_75  No code")


def test_opencl_follows_its_unsaved_header(start, environment, project, libclc):
    (project / "mask.h").write_text("#define MASK 255\n")
    (project / "flip.cl").write_text(OPENCL_FLIP)
    nvim = start(environment)
    nvim.open(project / "mask.h")
    nvim.wait(nvim.clients)
    nvim.api.current.line = "#define MASK 4095"
    nvim.open(project / "flip.cl")
    nvim.shows(nvim.screen, "st.global")
    assert nvim.api.current.buffer.options["formatexpr"] == ""
    nvim.run("Ptxbuild show")
    nvim.wait(lambda: nvim.screen(1))
    nvim.shows(nvim.side_view_text, "4095")


def test_comparing_two_architectures(nvim):
    nvim.run("Ptxbuild compare sm_90a")
    nvim.shows(partial(nvim.screen, 0), ".target sm_80")
    nvim.shows(partial(nvim.screen, 1), ".target sm_90a")
    assert [window.options["diff"] for window in nvim.api.current.tabpage.windows] == [True, True]


def test_each_view_is_live_and_leads_to_the_source(nvim, ptxas):
    side_view = partial(nvim.screen, 1)
    nvim.go_to("255")
    for view, title, code in (
        ("ir", "IR", "xor i32"),
        ("cfg", "Graph", "xor.b32"),
        ("sass", "SASS", "LOP3"),
    ):
        nvim.run(f"Ptxbuild show {view}")
        nvim.shows(side_view, f"{title}, sm_80")
        nvim.shows(partial(nvim.highlighted, 1), code)
    nvim.api.input("cw4095<Esc>")
    nvim.shows(side_view, "0xfff,")
    assert len(nvim.api.windows) == 2

    nvim.run("wincmd l")
    nvim.go_to("STG")
    nvim.api.input("K")
    nvim.shows(nvim.floating_text, "global")
    nvim.api.input("<CR>")
    nvim.shows(lambda: nvim.api.current.line, "store ")

    nvim.api.input("Aoops<Esc>")
    nvim.shows(side_view, "Stale: line ")


def test_comparing_sass_with_head(nvim, project, ptxas):
    commit_all(project)
    nvim.go_to("255")
    nvim.api.input("cw4095<Esc>")
    nvim.run("Ptxbuild show sass | Ptxbuild diff")
    nvim.shows(partial(nvim.screen, 0), "0xff,")
    nvim.shows(partial(nvim.screen, 1), "0xfff,")
    assert "SASS, sm_80 at HEAD" in nvim.screen(0)


def test_a_session_keeps_the_side_view(nvim, start, environment, tmp_path):
    nvim.run(f"Ptxbuild show ir | mksession {tmp_path / 'session.vim'}")
    later = start(environment)
    later.run(f"source {tmp_path / 'session.vim'}")
    later.shows(partial(later.screen, 1), "IR, sm_80")
    later.run("wincmd l | edit")
    later.shows(later.side_view_text, "target datalayout")


def test_inline_ptx_can_be_toggled(nvim):
    nvim.run("Ptxbuild hints")
    nvim.lacks(nvim.screen, "mul.lo.s32")
    nvim.run("Ptxbuild hints")
    nvim.shows(nvim.screen, "mul.lo.s32")


def test_a_restart_keeps_the_architecture_and_the_side_view(nvim):
    side_view = open_side_view(nvim)
    nvim.run("Ptxbuild arch sm_90a")
    before = nvim.clients()
    nvim.run("Ptxbuild restart")
    nvim.wait(nvim.clients, lambda now: now and now != before)
    nvim.go_to("37")
    nvim.api.input("cw41<Esc>")
    nvim.shows(side_view, "41;")
    assert ".target sm_90a" in nvim.api.windows[1].buffer[:]


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [("arch sm_81", "`sm_81` is not an architecture"), ("shw", "`shw` is not one of arch, ")],
)
def test_a_mistyped_command_is_explained(nvim, typed, complaint):
    nvim.lua("vim.notify = function(message) vim.g.notified = message end")
    nvim.run(f"Ptxbuild {typed}")
    assert complaint in nvim.api.vars["notified"]


def test_it_attaches_to_cuda_and_ptx(nvim, project):
    clients = nvim.clients()
    for name in ("scale.cu", "scale.ptx"):
        nvim.open(project / name)
        nvim.wait(nvim.clients, lambda attached: attached == clients)


def test_a_projects_own_server_runs_only_once_trusted(
    start, bare_environment, project, project_server_log
):
    nvim = start(bare_environment)
    nvim.open(project / "count.ll")
    nvim.shows(nvim.messages, 'pip install ".[cuda]"')
    assert not project_server_log.exists()

    nvim.lua(
        "vim.secure.trust({ action = 'allow', bufnr = vim.fn.bufadd(...) })", str(project / ".venv")
    )
    nvim.run("Ptxbuild restart")
    nvim.shows(nvim.diagnostics, "generic-global")
    assert project_server_log.read_text() == "started\n"


def test_the_server_is_found_on_the_path(start, bare_environment, project, server):
    nvim = start(bare_environment | {"PATH": f"{server.parent}:{bare_environment['PATH']}"})
    nvim.open(project / "count.ll")
    nvim.shows(nvim.diagnostics, "generic-global")


def test_the_users_configuration_wins(start, bare_environment, project, server):
    nvim = start(bare_environment)
    config = {"cmd": [str(server)], "settings": {"ptxbuild": {"arch": "sm_86"}}}
    nvim.lua("vim.lsp.config('ptxbuild', ...)", config)
    nvim.open(project / "count.ll")
    nvim.wait(nvim.clients)
    nvim.run("Ptxbuild")
    nvim.shows(partial(nvim.screen, 1), ".target sm_86")


def test_health_names_the_server_or_how_to_get_it(start, environment, bare_environment, server):
    for each, wanted in ((environment, f"Server: {server}"), (bare_environment, "pip install")):
        nvim = start(each)
        nvim.run("checkhealth ptxbuild")
        assert wanted in "\n".join(nvim.api.current.buffer)


@pytest.mark.parametrize(
    ("name", "text", "filetype", "comment"),
    [
        ("empty.ll", "", "llvm", "; %s"),
        ("types.ll", "%pair = type { i32, i32 }\n", "llvm", "; %s"),
        ("scanner.ll", "%option noyywrap\n%%\n", "lex", None),
        ("kernel.ptx", ".version 7.0\n", "ptx", "// %s"),
        ("kernel.llir", "", "llvm", "; %s"),
        ("kernel.amdgcn", "", "amdgcn", "; %s"),
        ("kernel.hip", "", "hip", "// %s"),
        ("kernel.cl", "\n#define N 4\n", "opencl", None),
        ("package.cl", "#| A note |#\n(defun kernel ())\n", "lisp", None),
    ],
)
def test_filetypes(start, bare_environment, project, name, text, filetype, comment):
    (project / name).write_text(text)
    nvim = start(bare_environment)
    nvim.open(project / name)
    options = nvim.api.current.buffer.options
    assert options["filetype"] == filetype
    assert comment in (None, options["commentstring"])


@pytest.mark.parametrize(
    ("filetype", "line", "groups"),
    [
        (
            "llvm",
            '%add.1 = add nsw i32 @"a;b", -1, !dbg !7 ; note',
            "Local Instruction Keyword Type Global Number Metadata Metadata Comment",
        ),
        (
            "ptx",
            "@!%p1 ld.global.L2::128B.f32 %r1, [%tid.x + 0x10]; bra $L__BB0_2; // note",
            "Register Instruction Modifier Type Register SpecialRegister Number Instruction Label"
            " Comment",
        ),
        (
            "amdgcn",
            ".LBB0_1: global_load_dword v1, v[2:3], off offset:16 ; note",
            "Label Instruction Register Register SpecialRegister Number Comment",
        ),
        (
            "nvsass",
            "  /*00d0*/ @!P0 LDG.E R10, desc[UR4][RZ+0x10] ; //   7 live",
            "Comment Register Instruction Modifier Register Memory Register SpecialRegister Number"
            " Comment",
        ),
    ],
)
def test_highlighting(start, bare_environment, filetype, line, groups):
    nvim = start(bare_environment)
    nvim.api.current.line = line
    nvim.run(f"set filetype={filetype}")
    names = [nvim.api.eval(f"synID(1, {n + 1}, 0)->synIDattr('name')") for n in range(len(line))]
    assert [name.removeprefix(filetype) for name, _ in groupby(names) if name] == groups.split()


def test_vim_pack_installs_it_with_its_help(program, launch, environment, project, tmp_path):
    clone = tmp_path / "ptxbuild"
    for folder in (REPOSITORY / "plugin", PLUGIN):
        shutil.copytree(folder, clone / folder.relative_to(REPOSITORY))
    git = [program("git"), "-C", clone, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Add the plugin"]):
        subprocess.run([*git, *step], check=True, env=environment)
    init = tmp_path / "init.lua"
    init.write_text(f"vim.pack.add({{ {json.dumps(clone.as_uri())} }}, {{ confirm = false }})")

    nvim = launch(program("nvim"), environment, "-u", str(init), str(project / "count.ll"))
    nvim.shows(nvim.diagnostics, "generic-global")
    nvim.run("help :Ptxbuild-compare")
    assert "*:Ptxbuild-compare*" in nvim.api.current.line


def test_the_help_tags_are_current(start, bare_environment, tmp_path):
    copy = shutil.copytree(PLUGIN / "doc", tmp_path / "doc")
    start(bare_environment).run(f"helptags {copy}")
    assert (PLUGIN / "doc" / "tags").read_text() == (copy / "tags").read_text()


def test_cuda_has_diagnostics_hints_and_a_side_view(start, environment, project, nvcc):
    (project / "flip.cu").write_text(FLIP)
    nvim = start(environment)
    nvim.open(project / "flip.cu")
    nvim.shows(nvim.diagnostics, "nvcc-warning")
    nvim.shows(nvim.screen, "xor.b32")
    side_view = open_side_view(nvim)
    nvim.go_to("255")
    nvim.shows(partial(nvim.highlighted, 1), "xor.b32")
    nvim.api.input("cw4095<Esc>")
    nvim.shows(side_view, "4095;")


@pytest.fixture
def headers(project, nvcc):
    cuda_headers.write_small_project(project)
    return project


def expect_code(nvim, project, header):
    nvim.open(project / header.path)
    nvim.go_to(header.line)
    nvim.run("normal! zz")
    nvim.shows(partial(nvim.row, header.line), header.hint)
    if header.lens:
        nvim.shows(nvim.screen, header.lens)


def test_kernels_in_headers_have_hints_and_lenses(start, environment, headers):
    nvim = start(environment)
    for header in cuda_headers.SMALL_HEADERS:
        expect_code(nvim, headers, header)
    assert nvim.lua("return vim.diagnostic.get()") == []
    assert "LspInlayHint:PtxbuildInlinePtx" in nvim.api.current.window.options["winhighlight"]
    nvim.go_to("a;")
    nvim.api.input("ioops<Esc>")
    nvim.shows(nvim.diagnostics, "nvcc-error")


def test_the_headers_of_nvidias_samples(program, launch, environment, project, shared, nvcc):
    configure_samples(shared, project, program("cmake"), nvcc)
    nvim = launch(program("nvim"), environment, *FROM_THE_ROOT, *ONLY_OPEN_FILES)
    for header in cuda_headers.SAMPLE_HEADERS:
        expect_code(nvim, project, header)
    assert nvim.lua("return vim.diagnostic.get()") == []
    open_side_view(nvim)
    nvim.api.input("A result[tx] += 4095;<Esc>")
    nvim.shows(nvim.side_view_text, "4095")


def test_a_lens_or_a_command_chooses_the_instantiation(start, environment, headers):
    nvim = start(environment)
    nvim.open(headers / "kernel.cuh")
    nvim.shows(nvim.screen, "scale<double, 4>")
    side_view, hint = partial(nvim.screen, 1), partial(nvim.row, "*= a")
    nvim.go_to("void scale")
    for name, symbol, type_ in (("<double", "_Z5scaleId", "f64"), ("<float", "_Z5scaleIf", "f32")):
        nvim.will_select(name)
        nvim.lua("vim.lsp.codelens.run()")
        nvim.wait(
            side_view,
            lambda seen, entry=f".entry {symbol}": entry in "".join(seen.splitlines()[:2]),
        )
        nvim.shows(hint, type_)

    words = nvim.api.funcs.getcompletion("Ptxbuild instantiation scale<d", "cmdline")
    assert words == ["scale<double,4>"]
    nvim.run("Ptxbuild instantiation scale<double, 4>")
    nvim.shows(hint, "f64")
    nvim.go_to("*= a")
    nvim.shows(side_view, "mul.f64")
    nvim.will_select("<float")
    nvim.run("Ptxbuild instantiation")
    nvim.shows(hint, "f32")


def test_the_side_view_follows_unsaved_headers(start, environment, headers):
    nvim = start(environment)
    nvim.open(headers / "kernel.cuh")
    nvim.wait(nvim.clients)
    open_side_view(nvim)
    nvim.go_to("+ threadIdx")
    nvim.api.input("i^ 4095 ^ blockIdx.y <Esc>")
    nvim.shows(nvim.side_view_text, "4095")

    nvim.open(headers / "common.cuh")
    nvim.wait(nvim.clients)
    nvim.go_to("32")
    nvim.api.input("cw777<Esc>")
    nvim.shows(nvim.side_view_text, "777")


def test_host_code_is_left_alone(start, environment, headers):
    nvim = start(environment)
    nvim.open(headers / "host.cpp")
    nvim.open(headers / "host.h")
    nvim.wait(nvim.clients)
    nvim.open(headers / "flip.hpp")
    nvim.shows(nvim.screen, "xor.b32")
    nvim.open(headers / "host.h")
    assert not nvim.lua("return vim.lsp.inlay_hint.is_enabled({ bufnr = 0 })")
    assert nvim.diagnostics() == []
    nvim.lua("vim.notify = function(message) vim.g.notified = message end")
    nvim.run("Ptxbuild show")
    nvim.shows(lambda: nvim.api.vars.get("notified", ""), "no CUDA source")
    nvim.open(headers / "host.cpp")
    assert nvim.clients() == []


def test_a_header_waits_for_the_projects_first_cuda_source(start, environment, project):
    (project / ".venv").mkdir()
    (project / ".venv" / "installed.cu").touch()
    nvim = start(environment)
    nvim.open(project / "host.h")
    nvim.open(project / "count.ll")
    nvim.wait(nvim.clients)
    nvim.open(project / "host.h")
    assert nvim.clients() == []
    nvim.open(project / "first.cu")
    nvim.open(project / "other.h")
    nvim.wait(nvim.clients)


@pytest.mark.parametrize("folder", [".", "build"])
def test_a_compilation_database_marks_the_root(start, environment, tmp_path, folder):
    root = tmp_path / "cmake"
    for each in ("build", "include", "src"):
        (root / each).mkdir(parents=True)
    (root / folder / "compile_commands.json").write_text("[]")
    (root / "src" / "main.cu").touch()
    nvim = start(environment)
    nvim.open(root / "include" / "kernels.inc")
    nvim.wait(nvim.clients)
    assert nvim.lua("return vim.lsp.get_clients()[1].root_dir") == str(root)


def test_the_side_view_follows_the_compilation_database(start, environment, tmp_path, nvcc):
    def configure(value):
        entry = {"directory": str(tmp_path), "file": "k.cu", "command": f"nvcc -DN={value} -c k.cu"}
        (tmp_path / "compile_commands.json").write_text(json.dumps([entry]))

    (tmp_path / "k.cu").write_text(cuda_kernel("N"))
    configure(4095)
    nvim = start(environment)
    nvim.open(tmp_path / "k.cu")
    nvim.wait(nvim.clients)
    nvim.run("Ptxbuild show")
    nvim.shows(nvim.side_view_text, "4095;")
    configure(777)
    nvim.shows(nvim.side_view_text, "777;")


QUICK_SERVER = """
local answers = {
  initialize = { capabilities = { inlayHintProvider = true, textDocumentSync = 1 } },
  ["textDocument/inlayHint"] = { { position = { line = 0, character = 0 }, label = "quick" } },
}
local function request(method, _, answer)
  vim.schedule(function() answer(nil, vim.deepcopy(answers[method])) end)
  return true, 1
end
local function yes() return true end
local function no() return false end
vim.lsp.start({
  name = "quick",
  cmd = function() return { request = request, notify = yes, is_closing = no, terminate = no } end,
})
"""


def test_hints_share_a_buffer_with_those_of_a_quicker_server(start, environment, project, nvcc):
    (project / "flip.cu").write_text(FLIP)
    nvim = start(environment)
    nvim.open(project / "flip.cu")
    nvim.lua(QUICK_SERVER)
    nvim.shows(nvim.screen, "xor.b32")
    nvim.go_to("^ 255")
    nvim.api.input("C|7;<Esc>")
    nvim.shows(nvim.screen, " or.b32")
    assert "quick" in nvim.screen()
    for method in ("textDocument/rename", "textDocument/documentSymbol"):
        assert nvim.lua("return vim.lsp.get_clients({ bufnr = 0, method = ... })", method) == []
