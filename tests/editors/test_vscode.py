"""The packaged extension in real VS Code. A start takes seconds, so each test tells a story."""

import json
import re
from contextlib import ExitStack, closing

import pytest
from playwright.sync_api import expect

from support import cuda_headers, vscode
from support.cuda import FLIP, configure_samples
from support.kernels import BROKEN, CLUSTER_WAIT, SAXPY, TYPED_PTX
from support.repositories import commit_all

AMD = "define amdgpu_kernel void @nothing() {\nret void\n}\n"
NO_PROBLEMS = re.compile(r"^\s*0\s+0\s*$")


# Not for the session: while Playwright runs, no other test can start an event loop.
@pytest.fixture(scope="module")
def browser(program):
    with vscode.chromium(program("chromium")) as browser:
        yield browser


@pytest.fixture(scope="module")
def installed(program, tmp_path_factory):
    program("code-server")
    program("npm")
    if not (vscode.EXTENSION / "node_modules").is_dir():
        pytest.skip("needs `make editors`")
    folder = tmp_path_factory.mktemp("vscode")
    vscode.install_extension(folder)
    return folder


@pytest.fixture
def start(installed, browser, project, tmp_path):
    with ExitStack() as stack:

        def start(environment, settings=None, trusts_all=True, opened=project):
            address = stack.enter_context(
                vscode.serve(
                    installed, tmp_path / "data", environment, settings or {}, trusts_all=trusts_all
                )
            )
            page = stack.enter_context(
                closing(browser.new_page(viewport={"width": 1700, "height": 700}))
            )
            stack.callback(page.screenshot, path=tmp_path / "last-screen.png")
            return vscode.Window(page, address, opened)

        yield start


def colour_of(pane, word):
    return pane.text.get_by_text(word).first.evaluate("(span) => getComputedStyle(span).color")


def test_editing_a_kernel_beside_its_ptx(start, environment, project):
    window = start(environment)
    source, preview, keyboard = window.source, window.preview, window.page.keyboard
    window.open("count.ll")
    expect(source.line("%step = mul")).to_contain_text("mul.lo.s32")

    squiggle = source.root.locator(".squiggly-warning")
    expect(squiggle).to_have_count(1)
    source.expect_hover("@hits", "generic-global")
    window.hover.get_by_text("generic-global").click()
    expect(source.tabs.last).to_have_text("Preview generic-global.md")
    window.open("count.ll")
    window.auto_fix("@hits")
    expect(source.text).to_contain_text("@hits = addrspace(1) global")
    expect(squiggle).to_have_count(0)

    source.expect_hover("@llvm.nvvm.read", "%tid.x")

    window.run("ptxbuild: Show PTX")
    expect(preview.text).to_contain_text(".target sm_80")
    expect(preview.text).not_to_contain_text("xor.b32")
    source.click_line("%flipped = xor")
    preview.expect_highlighted("xor.b32")

    source.text.get_by_text("255", exact=True).first.dblclick()
    keyboard.type("4095")
    expect(preview.line("xor.b32")).to_contain_text("4095")
    keyboard.type(" oops")
    stale_tab = window.page.locator(".tab [aria-label*='Stale']")
    expect(stale_tab).to_be_visible()
    expect(preview.line("xor.b32")).to_contain_text("4095")
    for _ in " oops":
        keyboard.press("Backspace")
    expect(stale_tab).to_have_count(0)

    preview.expect_hover("xor", re.compile("exclusive", re.IGNORECASE))
    preview.click_line("st.global")
    source.expect_highlighted("store i32 %flipped")

    (project / "amd.llir").write_text(AMD)
    source.click_line("ret void")
    window.open("amd.llir")
    window.status_bar.get_by_text("Choose a GPU").click()
    window.pick("MI250", prompt="Architecture for")
    expect(window.status_bar).to_contain_text("gfx90a")
    window.run("Format Document")
    expect(source.line("ret void")).to_have_text(re.compile(r"^\s\sret"))
    window.run("ptxbuild: Show PTX")
    expect(preview.tabs.last).to_have_text("amd.llir (Assembly, gfx90a)")
    preview.expect_hover("s_endpgm", "Ends the wave")


def test_the_commands_and_typing(start, bare_environment, project, server):
    window = start(bare_environment, vscode.SUGGESTING | {"ptxbuild.serverPath": str(server)})
    source, preview = window.source, window.preview
    window.open("count.ll")
    source.lenses.last.click()
    expect(preview.text).to_contain_text("xor.b32")

    window.run("ptxbuild: Toggle Inline PTX")
    expect(source.text).not_to_contain_text("mul.lo.s32")
    window.run("ptxbuild: Show the Back End's IR")
    expect(preview.text).to_contain_text("xor i32")

    (project / "ptxbuild.toml").write_text('arch = ["sm_86"]')
    window.status_bar.get_by_text("sm_86").click()
    window.pick("sm_90a", prompt="Architecture for")
    expect(window.status_bar).to_contain_text("sm_90a")
    expect(preview.tabs.last).to_have_text("count.ll (IR, sm_90a)")
    window.run("ptxbuild: Show PTX")  # Its hidden tab still has the old title.
    expect(preview.tabs).to_have_text(["count.ll (IR, sm_90a)", "count.ll (PTX, sm_90a)"])
    preview.text.click()
    window.page.keyboard.press("Control+Home")
    expect(preview.text).to_contain_text(".target sm_90a")

    window.run("ptxbuild: Compare Two Architectures")
    window.pick("sm_75", prompt="First architecture")
    window.pick("sm_89", prompt="Compare sm_75 with")
    diff = window.page.locator(".monaco-diff-editor")
    expect(diff).to_contain_text(".target sm_75")
    expect(diff).to_contain_text(".target sm_89")

    source.text.click()
    expect_typing_to_give_the_examples(window, project)


def expect_typing_to_give_the_examples(window, project):
    page, keyboard = window.page, window.page.keyboard
    for name, example in (("typed.ptx", TYPED_PTX), ("typed.ll", SAXPY)):
        (project / name).touch()
        window.open(name)
        window.source.text.click()
        keyboard.type(example, delay=5)
        keyboard.press("Control+s")
        expect(page.locator(".tab.dirty")).to_have_count(0)
        assert (project / name).read_text() == example

    # The offers on the screen may be for an earlier key, so Enter takes none unasked.
    for key, typed in (("Enter", "@tid"), ("Tab", "@llvm.nvvm.read.ptx.sreg.tid.x")):
        keyboard.type(f"\ndefine void @f() {{\n%{key} = call i32 @tid")
        expect(page.locator(".suggest-widget.visible")).to_contain_text("sreg.tid.x")
        keyboard.press(key)
        expect(window.source.line(f"%{key}")).to_have_text(f"%{key} = call i32 {typed}")


def test_sass_the_graph_and_head_through_a_reload(start, environment, project, ptxas):
    commit_all(project)
    window = start(environment)
    source, preview, page = window.source, window.preview, window.page
    window.open("count.ll")
    source.click_line("%flipped = xor")
    window.run("ptxbuild: Show SASS")
    # The kernel comes alone at first, and stays in view when the other arrives above it.
    expect(preview.root.locator(".line-numbers", has_text="50")).to_be_visible()
    preview.expect_highlighted("LOP3")
    expect(preview.line("LOP3")).to_contain_text("live")
    assert colour_of(preview, "LOP3") != colour_of(preview, "0xff")
    preview.text.get_by_text("EXIT").last.hover()
    expect(window.hover).to_contain_text("thread")
    page.mouse.move(0, 0)
    expect(window.hover).to_have_count(0)
    preview.text.locator(".view-line", has_text="STG").last.click(position={"x": 2, "y": 5})
    page.keyboard.press("Enter")
    expect(window.status_bar).to_contain_text("Ln 20,")

    source.text.get_by_text("255", exact=True).first.dblclick()
    page.keyboard.type("4095")
    expect(preview.line("LOP3")).to_contain_text("0xfff,")
    window.run("ptxbuild: Compare with HEAD")
    diff = page.locator(".monaco-diff-editor")
    expect(diff).to_contain_text("0xff,")
    expect(diff).to_contain_text("0xfff,")
    expect(source.root).to_have_class(re.compile(r"\bactive\b"))

    window.run("ptxbuild: Show the Control-Flow Graph")
    expect(window.graph.locator(".row.matching")).to_contain_text("4095")
    window.graph.get_by_text("Hide Code").click()
    expect(window.graph.locator(".row.matching")).to_be_hidden()
    window.graph.get_by_text("Show Code").click()
    window.graph.get_by_label("Function").select_option("count")
    window.graph.locator(".row", has_text="mul.lo").click()
    expect(window.status_bar).to_contain_text("Ln 5,")

    window.run("Developer: Reload Window")
    page.wait_for_event("load")
    for title in ("(Graph, sm_80)", "(SASS, sm_80)", "(SASS, HEAD ↔ now)"):
        expect(preview.tabs.filter(has_text=title)).to_be_visible()

    source.click_line("ret void")
    page.locator(".explorer-item", has_text="count.ll").click()
    page.keyboard.press("F2")
    page.locator(".explorer-item input").fill("other.ll")
    page.keyboard.press("Enter")
    expect(preview.tabs.filter(has_text="(")).to_have_text([re.compile(r"other\.ll")] * 3)


def test_the_problems_of_closed_files_and_tasks(start, environment, project):
    first, second = project / "first.ll", project / "second.ll"
    first.write_text(BROKEN)
    (project / ".vscode").mkdir()
    (named := project / ".vscode" / "named.ll").write_text(BROKEN)
    paths = ["${workspaceFolder}", "${workspaceFolder}/.vscode/named.ll"]
    watch = {
        "label": "my watch",
        "type": "ptxbuild",
        "command": "watch",
        "args": [*paths, "--exec", "true"],
        "presentation": {"echo": False},
        "group": "build",
        "problemMatcher": [],
    }
    tasks = {"version": "2.0.0", "tasks": [watch]}
    (project / ".vscode" / "tasks.json").write_text(json.dumps(tasks))
    window = start(environment)
    expect_errors = window.expect_errors
    window.open("count.ll")
    expect_errors(1)

    second.write_text(BROKEN)
    window.run("Tasks: Run Build Task")
    window.pick("my watch", prompt="Select the build task")
    expect_errors(3)  # Only the task leads to the hidden folder.
    named.write_text(SAXPY)
    expect_errors(2)
    (project / "kernels.old").mkdir()
    (project / "kernels.old" / "third.ll").write_text(BROKEN)
    expect_errors(3)
    (project / "kernels.old").rename(project.parent / "kernels.old")
    expect_errors(2)

    window.open("first.ll")
    expect(window.source.root.locator(".squiggly-error")).to_be_visible()
    expect_errors(2)
    window.source.click_line("ret i32")
    window.page.keyboard.press("Shift+End")
    window.page.keyboard.type(" ret void")
    expect_errors(1)
    window.run("Revert and Close Editor")
    expect_errors(2)
    first.write_text((project / "count.ll").read_text())
    expect_errors(1)
    second.write_text(CLUSTER_WAIT)
    window.open("second.ll")
    window.status_bar.get_by_text("sm_80").click()
    window.pick("sm_86", prompt="Architecture for")
    expect(window.status_bar).to_contain_text("sm_86")
    terminal = window.page.locator(".terminal-wrapper.active")
    expect(terminal).to_contain_text("for sm_86")
    expect(terminal).not_to_contain_text("Executing task")  # It has kept its `presentation`.
    window.auto_fix("barrier.cluster")
    expect(window.status_bar).to_contain_text("sm_90")
    expect_errors(0)


def test_several_folders_and_an_untitled_text(start, environment, project):
    for arch in ("sm_86", "sm_90"):
        (project / arch).mkdir()
        (project / arch / "ptxbuild.toml").write_text(f'arch = ["{arch}"]')
        (project / arch / f"for_{arch}.ll").write_text(CLUSTER_WAIT)
    workspace = project / "both.code-workspace"
    workspace.write_text('{"folders": [{"path": "sm_86"}, {"path": "sm_90"}]}')
    window = start(environment, opened=workspace)
    window.open("for_sm_90.ll")
    expect(window.status_bar).to_contain_text("sm_90")
    window.expect_errors(1)

    window.run("File: New Untitled Text File")
    expect(window.status_bar).to_contain_text("Plain Text")
    window.run("Change Language Mode")
    window.pick("LLVM IR", prompt="Select Language Mode")
    expect(window.status_bar).to_contain_text("sm_86")
    window.page.keyboard.insert_text(CLUSTER_WAIT)
    window.expect_errors(2)
    window.run("ptxbuild: Show PTX")
    expect(window.page.locator(".tab [aria-label*='needs sm_90']")).to_be_visible()
    window.run("Revert and Close Editor")
    expect(window.page.locator(".tab [aria-label*='been closed']")).to_be_visible()
    expect(window.source.tabs).to_have_text(["for_sm_90.ll"])
    window.expect_errors(1)


def test_a_workspaces_own_server_runs_only_once_trusted(
    start, bare_environment, project, project_server_log, server
):
    (project / ".vscode").mkdir()
    launcher = project / ".venv" / "bin" / server.name
    (project / ".vscode" / "settings.json").write_text(f'{{"ptxbuild.serverPath": "{launcher}"}}')
    environment = bare_environment | {"PATH": f"{launcher.parent}:{bare_environment['PATH']}"}
    window = start(environment, trusts_all=False)
    window.open("count.ll")
    expect(window.notifications).to_contain_text("only once you trust the workspace")
    assert not project_server_log.exists()

    window.status_bar.get_by_text("Restricted Mode").click()
    window.page.get_by_role("button", name=re.compile(r"^Trust\b")).first.click()
    expect(window.status_bar).not_to_contain_text("Restricted Mode")
    window.page.get_by_role("button", name="Close Modal Editor").click()
    expect(window.status_bar).to_contain_text("sm_80")
    assert project_server_log.read_text() == "started\n"

    window.run("ptxbuild: Restart Server")
    window.source.click_line("ret void")
    window.page.keyboard.type("oops")
    expect(window.source.root.locator(".squiggly-error")).to_be_visible()
    assert project_server_log.read_text() == "started\n" * 2


def test_without_a_server_it_highlights_and_says_how_to_install(start, bare_environment, project):
    (project / "scale.cu").write_text("__global__ void scale() {}\n")
    (project / "scale.ptx").write_text("@%p1 ld.global.f32 %r1, [%rd1+16]; // note\n")
    (project / "scale.amdgcn").write_text("v_add_u32 v1, 16, v2 ; note\n")
    (project / "scale.hip").write_text("return 16; // note\n")
    (project / "scale.cl").write_text("kernel void scale() { return 16; } // note\n")
    (project / "package.cl").write_text("(defun scale ())\n")
    window = start(bare_environment)
    window.open("scale.cu")
    expect(window.notifications).to_contain_text('pip install ".[cuda]"')
    window.notifications.get_by_role("button", name="Set the Server's Path").click()
    expect(window.page.locator(".settings-editor")).to_contain_text("The full path of")
    window.page.get_by_role("button", name="Close Modal Editor").click()

    window.open("package.cl")
    expect(window.status_bar).to_contain_text("Plain Text")
    for name, words, comment in (
        ("count.ll", ["define", "i32", "%step", "mul", "37", "; low byte"], "; @hits"),
        ("scale.ptx", ["ld", ".global", ".f32", "%r1", "16", "// note"], "// @%p1"),
        ("scale.amdgcn", ["v_add_u32", "v1", "16", "; note"], "; v_add"),
        ("scale.hip", ["return", "16"], "// return"),
        ("scale.cl", ["kernel", "return", "16"], "// kernel"),
    ):
        window.open(name)
        for word in words:
            expect(window.source.text.get_by_text(word, exact=True).first).to_be_visible()
        assert len({colour_of(window.source, word) for word in words}) == len(words)
        window.run("Toggle Line Comment")
        expect(window.source.text).to_contain_text(comment)


def test_cuda_has_diagnostics_hints_and_a_side_view(start, environment, project, nvcc):
    (project / "flip.cu").write_text(FLIP)
    window = start(environment)
    source, preview = window.source, window.preview
    window.open("flip.cu")
    expect(source.line("int flipped")).to_contain_text("xor.b32")
    expect(source.root.locator(".squiggly-warning")).to_have_count(1)
    window.run("ptxbuild: Show PTX")
    expect(preview.text).to_contain_text(".target sm_80")
    source.click_line("int flipped")
    preview.expect_highlighted("xor.b32")


def expect_code(window, project, header):
    source = window.source
    window.go_to(project / header.path, header.line)
    expect(source.line(header.line)).to_contain_text(header.hint)
    if header.lens:
        expect(source.lenses.filter(has_text=header.lens).first).to_be_attached()


def test_kernels_and_templates_in_headers(start, environment, project, nvcc):
    cuda_headers.write_small_project(project)
    (project / "count.ll").unlink()  # It has a warning.
    window = start(environment)
    source, preview, keyboard = window.source, window.preview, window.page.keyboard
    for header in cuda_headers.SMALL_HEADERS:
        expect_code(window, project, header)
    expect(window.problems).to_have_text(NO_PROBLEMS)
    window.go_to(project / "flip.hpp", "flipped")
    expect(source.root.get_by_role("button", name="Show PTX", exact=True).first).to_be_visible()
    expect(source.root.locator(".codicon-folding-expanded")).to_have_count(1)

    window.go_to(project / "kernel.cuh", "*= a")
    source.lenses.filter(has_text="scale<double, 4>").click()
    expect(preview.text).to_contain_text(".entry _Z5scaleId")
    expect(source.line("*= a")).to_contain_text("f64")
    source.click_line("*= a")
    preview.expect_highlighted("mul.f64")
    window.run("ptxbuild: Choose Instantiation")
    window.pick("scale<float, 1>", prompt="Instantiation to show")
    expect(source.line("*= a")).to_contain_text("f32")
    expect(preview.text).to_contain_text(".entry _Z5scaleIf")

    source.text.get_by_text("TILE").first.dblclick()
    keyboard.type("TILE * 1001")
    expect(preview.text).to_contain_text("32032")
    window.go_to(project / "common.cuh", "TILE")
    keyboard.press("End")
    keyboard.type("0")
    expect(preview.text).to_contain_text("320320")
    keyboard.type(" oops")
    expect(window.problems).not_to_have_text(NO_PROBLEMS)


def test_the_headers_of_nvidias_samples(program, start, environment, project, shared, nvcc):
    configure_samples(shared, project, program("cmake"), nvcc)
    window = start(environment, {"ptxbuild.closedFiles": "never"})
    for header in cuda_headers.SAMPLE_HEADERS:
        expect_code(window, project, header)
    expect(window.problems).to_have_text(NO_PROBLEMS)
    window.page.keyboard.press("End")
    window.run("ptxbuild: Show PTX")
    expect(window.preview.text).to_contain_text("vote.sync.any")
    window.page.keyboard.type(" result[tx] += 4095;")
    expect(window.preview.text).to_contain_text("4095")


def test_a_project_without_cuda_starts_no_server(
    start, bare_environment, project, project_server_log
):
    (project / "host.h").write_text("struct Options {\n  int size;\n};\n")
    window = start(bare_environment)
    window.open("host.h")
    window.run("ptxbuild: Toggle Inline PTX")  # This waits for the extension.
    assert not project_server_log.exists()

    window.run("ptxbuild: Show PTX")
    expect(window.page.get_by_text("No CUDA source").first).to_be_visible()
