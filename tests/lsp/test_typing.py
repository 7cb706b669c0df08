"""Typing an example verbatim gives that example: at a line's end, Enter has nothing to accept."""

import pytest

from support.kernels import EXAMPLES


def offers_at_line_ends(editor, text, name, language):
    """For each line, once it is typed below those before it and once amid all the others."""
    typed, whole = editor.open("", f"typed.{name}", language), editor.open(text, name, language)
    found = {}
    for line in whole.text.splitlines():
        typed.edit(len(typed.text), len(typed.text), line)
        typed.cursor = whole.cursor = len(typed.text)
        # Here editors ask only when told to, and then an operand is wanted.
        is_open = line[-1:] in " \t,("
        for buffer in () if is_open else (typed, whole):
            if items := buffer.at("completion")["items"]:
                found[line] = items[0]["label"]
        typed.edit(len(typed.text), len(typed.text), "\n")
    return found


@pytest.mark.parametrize("editor", ["neovim"], indirect=True)
@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.ll")), ids=lambda path: path.name)
def test_an_example_and_its_ptx(editor, example):
    text = example.read_text()
    assert offers_at_line_ends(editor, text, "ll", "llvm") == {}
    ptx = editor.open(text).preview()["text"]
    assert offers_at_line_ends(editor, ptx, "ptx", "ptx") == {}
