"""The server in a project that has a compile_commands.json."""

import pytest

from support.databases import STORES_VALUE, database

pytestmark = pytest.mark.usefixtures("nvcc")


def test_the_database_and_its_options_files_are_followed(new_editor):
    editor = new_editor()
    buffer = editor.open(STORES_VALUE, "src/k.cu", "cuda")
    buffer.settle_on("nvcc-error")
    editor.write("options.rsp", "-DVALUE=41")
    commands = database(editor.root, "nvcc -arch=sm_86 @options.rsp src/k.cu")
    editor.write("build/compile_commands.json", commands)
    buffer.settle_on()
    assert buffer.preview()["arch"] == "sm_86"
    editor.write("options.rsp", "-DVALUE=42")
    editor.until(lambda: ", 42;" in buffer.preview()["text"])
    editor.write("build/compile_commands.json", commands[:-3])
    buffer.settle_on("invalid-settings")
