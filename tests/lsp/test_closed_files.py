"""The server shows what `ptxbuild check` finds in the files that are not open."""

import json
import subprocess
from pathlib import Path

import pytest
from pygls.uris import to_fs_path

from support.kernels import BROKEN, CLUSTER_WAIT, GENERIC_GLOBAL, OPENCL_FLIP, SCALE
from support.projects import PTXBUILD
from support.serving import checked_form, served_form


@pytest.fixture(autouse=True)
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


def note_disk_change(editor):
    editor.notify("workspace/didChangeWatchedFiles", changes=[])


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


@pytest.mark.parametrize("editor", ["visual-studio-code"], indirect=True)
class TestInOneEditor:
    def test_many_cuda_sources_wait_to_be_asked_for(self, editor):
        for number in range(11):
            editor.write(f"cuda/k{number}.cu", "oops")
        editor.write("ir/broken.ll", BROKEN)
        editor.configure(closedFiles="ifFew")
        expect_panel(editor, {editor.root.name: [None]})
        assert "Only open files" in panel(editor)[editor.root.name][0]["message"]
        editor.configure(foldersToCheck=[{"uri": editor.root.as_uri(), "arguments": ["ir"]}])
        expect_panel(editor, {"broken.ll": ["syntax-error"]})

    def test_a_check_that_fails_does_not_pass_for_a_clean_one(self, editor):
        editor.write("kernel.ll", SCALE)
        editor.write("ptxbuild.toml", "ark = 1")
        editor.configure(closedFiles="ifFew")
        expect_panel(editor, {"ptxbuild.toml": ["invalid-settings"]})
        editor.write("ptxbuild.toml", "")
        editor.configure(foldersToCheck=[{"uri": editor.root.as_uri(), "arguments": ["gone"]}])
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
