import os

import pytest

from support.cuda import EXAMPLES

UNTIDY = "define void @f( ) {  ; Why.\nret  void\n\n\n}"
TIDY = "define void @f() {  ; Why.\n  ret void\n\n}\n"


@pytest.mark.parametrize(("mark", "line_end"), [(b"", b"\n"), (b"\xef\xbb\xbf", b"\r\n")])
def test_format_keeps_line_ends_marks_links_and_modes(project, mark, line_end):
    def encoded(text):
        return mark + (b"; \xe9\n" + text.encode()).replace(b"\n", line_end)

    project.write("k.ll", encoded(UNTIDY))
    path = project.root / "k.ll"
    path.chmod(0o640)
    os.symlink("k.ll", project.root / "link.ll")
    assert (
        project.run("format", "--check", "k.ll", status=1).stdout == "k.ll\nWould format 1 file\n"
    )
    assert path.read_bytes() == encoded(UNTIDY)
    assert project.run("format", "link.ll").stdout == "Formatted 1 file\n"
    assert path.read_bytes() == encoded(TIDY)
    assert (project.root / "link.ll").is_symlink()
    assert path.stat().st_mode & 0o777 == 0o640
    project.run("format", "--check")


def test_what_cannot_be_read_is_left_alone_and_stops_nothing(project):
    texts = {"a.ll": UNTIDY[:-1], "b.ll": UNTIDY, "c.cu": "int  x;", "d.ptx": ".version  8.0"}
    for name, text in texts.items():
        project.write(name, text)
    assert "+  ret void\n" in project.run("format", "--diff", "b.ll", status=1).stdout
    result = project.run("format", status=1)
    assert result.stderr == "a.ll:1:19: error: not formatted: this `{` is never closed\n"
    assert result.stdout == "Formatted 1 file; 1 left alone\n"
    assert {name: (project.root / name).read_text() for name in texts} == texts | {"b.ll": TIDY}
    for name in ("c.cu", "d.ptx"):
        assert "only IR is formatted" in project.run("format", name, status=2).stderr
    project.run("format", "--check", "--force-exclude", "b.ll", "c.cu", "d.ptx")


def test_the_examples_are_formatted(project):
    assert "Would format 0 files" in project.run("format", "--check", str(EXAMPLES)).stdout
