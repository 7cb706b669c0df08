import pytest

from ptxbuild.core.artifacts.formats import PTX
from ptxbuild.core.artifacts.sameness import code_digest
from ptxbuild.core.artifacts.symbols import SymbolTable
from ptxbuild.core.artifacts.views.differences import compare
from ptxbuild.core.artifacts.views.view import Line, Section, View, ViewKind
from ptxbuild.core.targets.target import Target

CODE = """.global .b8 $str$1[2] = {65, 0};
.global .b8 $str$2[2] = {66, 0};
.entry k() {
.reg .b32 %r<4>;
.loc 1 5 0
mov.u32 %r1, %clock;
mov.u32 %r2, $str$1;
$L__BB0_1: // A loop.
.pragma "nounroll";
sub.s32 %r3, %r1, %r2;
@%p1 bra $L__BB0_1;
call.uni
f, ();
}"""


def changed(old, new):
    views = (
        View(ViewKind.PTX, Target("", ""), "//", [Section("k", list(map(Line, text.split("\n"))))])
        for text in (old, new)
    )
    rows = (row for hunk in compare(*views) for row in hunk.rows)
    return [sign + line.text for sign, line in rows if sign != " "]


def digest(text):
    table = SymbolTable(text, PTX)
    return code_digest(table, table.reached_from(["k"]))


def renumbered(text):
    for old, new in (
        ("%r1", "%r9"),
        ("<4>", "<10>"),
        ("BB0", "BB7"),
        ("1 5", "1 8"),
        ("r$1", "r$5"),
    ):
        text = text.replace(old, new)
    return text.replace("A loop", "Again")


def test_numbers_and_comments_do_not_count():
    assert changed(CODE, renumbered(CODE)) == []
    assert digest(CODE) == digest(renumbered(CODE))


@pytest.mark.parametrize(
    ("old", "new"),
    [("%r1, %r2;", "%r2, %r1;"), ("%clock", "%clock64"), ("nounroll", "unroll"), (", $str$1", ", $str$2")],
)  # fmt: skip
def test_only_the_line_that_changed_is_shown(old, new):
    edited = renumbered(CODE.replace(old, new))
    assert [line[0] for line in changed(CODE, edited)] == ["-", "+"]
    assert digest(CODE) != digest(edited)


def test_instructions_are_counted_whatever_their_layout():
    assert SymbolTable(CODE, PTX).instruction_count("k") == 5
