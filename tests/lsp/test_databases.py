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


@pytest.mark.parametrize("name", ["part.cuh", "part.cu"])
def test_a_header_gets_the_command_of_its_includer(new_editor, name):
    editor = new_editor()
    editor.write("inc/near.cu", "")
    editor.write(f"inc/{name}", STORES_VALUE)
    editor.write("src/main.cu", f"#include <{name}>")
    commands = ["nvcc inc/near.cu", "nvcc -Iinc -DVALUE=41 src/main.cu"]
    editor.write("compile_commands.json", database(editor.root, *commands))
    buffer = editor.open(STORES_VALUE, f"inc/{name}", "cuda")
    assert ", 41;" in buffer.preview()["text"]
