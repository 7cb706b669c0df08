"""The server shows what `ptxbuild check` finds in the files that are not open."""

import json
import os
import shutil
import subprocess
from argparse import ArgumentParser
from pathlib import Path
from textwrap import dedent

import pytest
from pygls.uris import to_fs_path

from ptxbuild.buildtool.arguments import COMMANDS
from ptxbuild.lsp.checking.arguments import Selection
from ptxbuild.lsp.checking.changes import Bearing, bearing_of
from support.databases import STORES_VALUE, database
from support.kernels import BROKEN, CLUSTER_WAIT, GENERIC_GLOBAL, OPENCL_FLIP, SCALE
from support.projects import PTXBUILD
from support.serving import checked_form, served_form

CREATED, CHANGED, DELETED = 1, 2, 3

# Lets a test hold a check back once it has its result, or break the look at a folder.
INTERFERENCE = """
    import os, sys, time

    if "ptxbuild-lsp" in sys.orig_argv[1]:
        from ptxbuild.core.sources import SourceFinder

        def in_folder(self, folder, *rest, find=SourceFinder.in_folder):
            assert not (folder and os.path.exists(os.path.join(folder, "bug")))
            return find(self, folder, *rest)

        SourceFinder.in_folder = in_folder
    elif "check" in sys.orig_argv and os.path.exists("hold"):
        import json

        def dumps(*arguments, dumps=json.dumps, **options):
            if options.get("indent"):
                open("held", "w").close()
                while os.path.exists("held"):
                    time.sleep(0.01)
            return dumps(*arguments, **options)

        json.dumps = dumps
"""


@pytest.fixture
def _without_closed_files_afterwards(editor):
    yield
    editor.configure(closedFiles="never", foldersToCheck=[])
    expect_panel(editor, {})


def panel(editor):
    """The diagnostics that have been published and not withdrawn, by their file's name."""
    latest = {each["uri"]: each["diagnostics"] for each in editor.published}
    return {Path(to_fs_path(uri)).name: items for uri, items in latest.items() if items}


def expect_panel(editor, wanted):
    def rules():
        return {name: [each.get("code") for each in items] for name, items in panel(editor).items()}

    try:
        editor.until(lambda: rules() == wanted)
    except AssertionError:
        assert rules() == wanted


def note_disk_change(editor, *names, kind=CHANGED):
    changes = [{"uri": (editor.root / name).as_uri(), "type": kind} for name in names]
    editor.notify("workspace/didChangeWatchedFiles", changes=changes)


def follow_task(editor, *arguments):
    editor.configure(foldersToCheck=[{"uri": editor.root.as_uri(), "arguments": arguments}])


@pytest.mark.usefixtures("_without_closed_files_afterwards")
def test_they_are_those_of_check_and_an_open_file_is_listed_once(editor):
    editor.write("broken.ll", BROKEN)
    editor.write("deep/warned.ll", GENERIC_GLOBAL)
    editor.write("ptxbuild.py", "raise SystemExit('a file of the project was run')")
    editor.configure(closedFiles="ifFew")
    both = {"broken.ll": ["syntax-error"], "warned.ll": ["generic-global"]}
    expect_panel(editor, both)
    command = [PTXBUILD, "check", "--output-format=json"]
    records = json.loads(subprocess.run(command, cwd=editor.root, capture_output=True).stdout)
    shown = [served_form(r["path"], panel(editor)[Path(r["path"]).name][0]) for r in records]
    assert shown == list(map(checked_form, records))

    buffer = editor.open(BROKEN, "broken.ll")
    buffer.edit(0, len(BROKEN), "")
    editor.write("new.ll", BROKEN)
    note_disk_change(editor)
    expect_panel(editor, {"warned.ll": ["generic-global"], "new.ll": ["syntax-error"]})
    buffer.close()  # It was not saved.
    expect_panel(editor, both | {"new.ll": ["syntax-error"]})
    assert panel(editor)["broken.ll"] == panel(editor)["new.ll"]
    (editor.root / "new.ll").unlink()

    editor.write("broken.ll", CLUSTER_WAIT)
    (editor.root / "deep" / "warned.ll").unlink()
    note_disk_change(editor)
    expect_panel(editor, {"broken.ll": ["intrinsic-unavailable"]})
    editor.configure(arch="sm_90")
    expect_panel(editor, {})


@pytest.mark.usefixtures("_without_closed_files_afterwards")
@pytest.mark.parametrize("editor", ["visual-studio-code"], indirect=True)
class TestInOneEditor:
    def test_many_cuda_sources_wait_to_be_asked_for(self, editor):
        for number in range(11):
            editor.write(f"cuda/k{number}.cu", "oops")
        editor.write("ir/broken.ll", BROKEN)
        editor.configure(closedFiles="ifFew")
        expect_panel(editor, {editor.root.name: [None]})
        assert "Only open files" in panel(editor)[editor.root.name][0]["message"]
        editor.write("ptxbuild.toml", 'exclude = ["cuda"]')
        note_disk_change(editor, "ptxbuild.toml")
        expect_panel(editor, {"broken.ll": ["syntax-error"]})
        editor.write("ptxbuild.toml", "")
        note_disk_change(editor, "ptxbuild.toml")
        expect_panel(editor, {editor.root.name: [None]})
        follow_task(editor, "ir")
        expect_panel(editor, {"broken.ll": ["syntax-error"]})

    def test_only_the_sources_and_targets_of_a_task_are_followed(self, editor):
        warned = editor.write("warned.ll", GENERIC_GLOBAL)
        written = warned.read_text()
        editor.write("--fix/new.ll", CLUSTER_WAIT)
        for option in ("--fix", "--fi", "--diff", "--output-format=concise"):
            follow_task(editor, option)
            refusal = f"option {option.partition('=')[0]} not recognized"
            editor.until(lambda refusal=refusal: refusal in str(panel(editor)))
        outputs = "--cub", "--out", "elsewhere", "--exec", "--fix", "-j", "9"
        follow_task(editor, "warned.ll", *outputs, "--ar", "sm_86", "-DA=1", "--", "--fix")
        expect_panel(editor, {"warned.ll": ["generic-global"], "new.ll": ["intrinsic-unavailable"]})
        assert "sm_86" in panel(editor)["new.ll"][0]["message"]
        assert warned.read_text() == written

    def test_a_moved_folder_and_a_file_of_options_are_noticed(self, editor, nvcc):
        editor.write("kernels.old/broken.ll", BROKEN)
        editor.write("k.cu", STORES_VALUE)
        editor.write("flags.txt", "-DVALUE=oops")
        editor.write("compile_commands.json", database(editor.root, "nvcc -optf flags.txt -c k.cu"))
        editor.configure(closedFiles="ifFew")
        editor.until(lambda: panel(editor).keys() == {"broken.ll", "k.cu"})
        shutil.rmtree(editor.root / "kernels.old")
        note_disk_change(editor, "kernels.old", kind=DELETED)
        editor.until(lambda: panel(editor).keys() == {"k.cu"})
        editor.write("flags.txt", "-DVALUE=1")
        note_disk_change(editor, "flags.txt")
        expect_panel(editor, {})

    def test_a_check_that_fails_does_not_pass_for_a_clean_one(self, editor):
        editor.write("kernel.ll", SCALE)
        editor.write("ptxbuild.toml", "ark = 1")
        editor.configure(closedFiles="ifFew")
        expect_panel(editor, {"ptxbuild.toml": ["invalid-settings"]})
        editor.write("ptxbuild.toml", "")
        follow_task(editor, "gone")
        expect_panel(editor, {editor.root.name: [None]})
        assert "`gone` does not exist" in panel(editor)[editor.root.name][0]["message"]

    def test_an_architecture_of_the_other_vendor_is_passed_over(self, editor):
        editor.write("ptxbuild.toml", 'arch = ["sm_80"]')
        editor.write("warned.ll", GENERIC_GLOBAL)
        editor.configure(closedFiles="ifFew", arch="gfx90a")
        expect_panel(editor, {"warned.ll": ["generic-global"]})

    def test_a_file_that_is_open_through_a_link_is_listed_once(self, editor):
        (editor.root / "link.txt").symlink_to(editor.write("broken.ll", BROKEN))
        editor.configure(closedFiles="ifFew")
        expect_panel(editor, {"broken.ll": ["syntax-error"]})
        buffer = editor.open(BROKEN, "link.txt")
        expect_panel(editor, {"link.txt": ["syntax-error"]})
        buffer.close()
        expect_panel(editor, {"broken.ll": ["syntax-error"]})

    def test_each_folder_has_its_own_settings_while_it_is_in_the_workspace(
        self, editor, tmp_path_factory
    ):
        editor.write("new.ll", CLUSTER_WAIT)
        editor.write("ptxbuild.toml", 'arch = ["sm_90"]')
        other = tmp_path_factory.mktemp("other")
        (other / "old.ll").write_text(CLUSTER_WAIT)
        (other / "ptxbuild.toml").write_text('arch = ["sm_80"]')
        folders = [{"uri": other.as_uri(), "name": "other"}]
        editor.configure(closedFiles="ifFew")
        method = "workspace/didChangeWorkspaceFolders"
        editor.notify(method, event={"added": folders, "removed": []})
        expect_panel(editor, {"old.ll": ["intrinsic-unavailable"]})
        editor.notify(method, event={"added": [], "removed": folders})
        expect_panel(editor, {})

    def test_an_open_header_without_diagnostics_of_its_own_keeps_those_of_check(
        self, editor, libclc
    ):
        header = "#define MASK 255\nint oops oops;\n"
        editor.write("flip.cl", OPENCL_FLIP)
        editor.write("mask.h", header)
        editor.configure(closedFiles="ifFew")
        found = editor.until(lambda: panel(editor).get("mask.h"))
        editor.open(header, "mask.h", "c").hints()
        assert panel(editor)["mask.h"] == found


@pytest.fixture
def interfered(new_editor, tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    (site / "sitecustomize.py").write_text(dedent(INTERFERENCE))
    path = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
    return new_editor("visual-studio-code", environment={"PYTHONPATH": path})


def test_an_error_that_was_fixed_and_saved_does_not_come_back(interfered):
    editor, held = interfered, interfered.root / "held"
    editor.write("broken.ll", BROKEN)
    editor.configure(closedFiles="ifFew")
    expect_panel(editor, {"broken.ll": ["syntax-error"]})
    editor.write("hold", "")
    editor.write("new.ll", BROKEN)
    note_disk_change(editor)
    editor.until(held.exists)

    buffer = editor.open(SCALE, "broken.ll")
    expect_panel(editor, {})
    editor.published.clear()
    editor.write("broken.ll", SCALE)
    editor.notify("textDocument/didSave", textDocument={"uri": buffer.uri})
    editor.close_buffers()
    held.unlink()  # This check has read the earlier text.
    editor.until(lambda: "new.ll" in panel(editor))
    assert not any(each["diagnostics"] for each in editor.published if each["uri"] == buffer.uri)


def test_a_slow_or_failing_folder_does_not_hold_back_the_others(interfered, tmp_path_factory):
    editor, other = interfered, tmp_path_factory.mktemp("other")
    editor.write("first.ll", BROKEN)
    (other / "second.ll").write_text(BROKEN)
    (other / "hold").touch()
    event = {"added": [{"uri": other.as_uri(), "name": "other"}], "removed": []}
    editor.notify("workspace/didChangeWorkspaceFolders", event=event)
    editor.configure(closedFiles="ifFew")
    editor.until((other / "held").exists)
    expect_panel(editor, {"first.ll": ["syntax-error"]})

    editor.write("bug", "")
    note_disk_change(editor)
    for name in ("hold", "held"):
        (other / name).unlink()
    expect_panel(editor, {editor.root.name: [None], "second.ll": ["syntax-error"]})
    assert "see its log" in panel(editor)[editor.root.name][0]["message"]
    assert "AssertionError" in editor.client.log_messages.pop().message


def test_the_home_folder_waits_to_be_asked_for_and_a_lack_of_ptxas_is_no_hint(new_editor, tmp_path):
    editor = new_editor(environment={"HOME": str(tmp_path), "PTXBUILD_CUDA_HOME": ""})
    editor.write("broken.ll", BROKEN)
    editor.write("fine.ll", SCALE)
    editor.configure(closedFiles="ifFew")
    editor.until(lambda: panel(editor))
    assert "home folder" in panel(editor)[tmp_path.name][0]["message"]
    editor.configure(closedFiles="always")
    expect_panel(editor, {"broken.ll": ["syntax-error"]})


@pytest.mark.parametrize(
    ("name", "kind", "bearing"),
    [
        ("k.ll", CHANGED, Bearing.DIAGNOSTICS),
        ("k.ptx", CREATED, Bearing.DIAGNOSTICS),
        ("build/ptx/generated.h", CHANGED, Bearing.DIAGNOSTICS),
        ("kernels.new", CREATED, Bearing.DIAGNOSTICS),
        ("headers.old", DELETED, Bearing.SOURCES),
        ("deep/.gitignore", CHANGED, Bearing.SOURCES),
        ("notes.md", CREATED, Bearing.NOTHING),
        ("build/ptx/sm_80/k.ptx", CHANGED, Bearing.NOTHING),
        ("out/sm_80/k.ptx", DELETED, Bearing.NOTHING),
        ("out/.ptxbuild.sqlite-journal", DELETED, Bearing.NOTHING),
        (".git/index.lock", DELETED, Bearing.NOTHING),
        ("cache-1.sqlite-wal", DELETED, Bearing.NOTHING),
        ("ptxbuild-a1b2/k.ptx", CREATED, Bearing.NOTHING),
    ],
)
def test_which_changes_start_a_check(tmp_path, monkeypatch, name, kind, bearing):
    monkeypatch.setenv("PTXBUILD_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    for folder in ("kernels.new", "out"):
        (tmp_path / folder).mkdir()
    (tmp_path / "out" / ".ptxbuild.sqlite").touch()
    assert bearing_of([(str(tmp_path / name), kind)], [str(tmp_path)], ()) is bearing


def test_every_option_of_build_and_watch_is_known_to_the_server():
    for command in ("build", "watch"):
        parser = ArgumentParser(add_help=False)
        for add_options in COMMANDS[command][1:]:
            add_options(parser)
        for action in parser._actions:
            for name in action.option_strings:
                value = [] if action.nargs == 0 else ["1"]
                assert Selection.parse([name, *value, "k.ll"]).paths == ["k.ll"]
