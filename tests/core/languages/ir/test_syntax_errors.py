"""Each mistake in a function gets one error, on its own line."""

import pytest

from ptxbuild.core.ir.instructions import OPCODES
from ptxbuild.core.ir.tokens import tokenize
from support.compiling import TRIPLE, diagnostics, line_of, marked_lines

HEAD = "declare i32 @g(i32)\ndefine void @f(i32 %i, float %x, ptr %p, i1 %c, <2 x i32> %v) {\n"
LINES = """
%r = add nsw i32 %i, 1
%r = fmul float %x, %x
%r = fneg float %x
%r = freeze i32 %i
%r = icmp slt i32 %i, 1
%r = select i1 %c, i32 1, i32 2
%r = zext i32 %i to i64
%r = alloca i32, i32 2
%r = load i32, ptr %p, align 4
store i32 1, ptr %p
%r = getelementptr i8, ptr %p, i32 1
%r = atomicrmw add ptr %p, i32 1 monotonic
%r = cmpxchg ptr %p, i32 0, i32 1 acquire monotonic
fence acquire
%r = extractelement <2 x i32> %v, i32 0
%r = insertelement <2 x i32> %v, i32 0, i32 1
%r = shufflevector <2 x i32> %v, <2 x i32> %v, <2 x i32> %v
%r = extractvalue { i32 } poison, 0
%r = insertvalue { i32 } poison, i32 1, 0
%r = va_arg ptr %p, i32
%r = phi i32 [ 1, %end ]
%r = tail call i32 @g(i32 1)
br i1 %c, label %end, label %end
switch i32 %i, label %end [ i32 0, label %end ]
ret void
"""
FOLLOWERS = [
    "  %next = add i32 %i, 2\n  br label %end",
    "\n  ; A comment.\n  store i32 2, ptr %p\n  br label %end",
]


def errors(workspace, text):
    found = diagnostics(workspace, TRIPLE + text, rules={"all": "off"})
    return [(line_of(TRIPLE + text, each.span.start) - 1, each) for each in found]


@pytest.mark.parametrize("line", LINES.strip().split("\n"))
def test_every_unfinished_start_of_a_line_is_blamed(workspace, line):
    assert OPCODES.intersection(line.split())
    is_last = line.startswith(("br", "switch", "ret"))
    blamed = 0
    for number, token in enumerate(tokenize(line)[:-1]):
        follower = "" if is_last else FOLLOWERS[number % 2]
        text = f"{HEAD}  {line[: token.end]}\n{follower}\nend:\n  ret void\n}}\n"
        found = errors(workspace, text)
        assert [at for at, _ in found] in ([3], []), (line[: token.end], found)
        blamed += len(found)
    assert blamed


@pytest.mark.parametrize(
    "line",
    ["@a = global i32", "@a =", "declare void @h(i32,", "target triple =", "!0 = !{", "%t = type"],
)
@pytest.mark.parametrize("following", ["@b = global i8 0", "define void @k() {\n  ret void\n}"])
def test_an_unfinished_line_outside_functions(workspace, line, following):
    assert [at for at, _ in errors(workspace, f"{line}\n\n{following}\n")] == [1]


@pytest.mark.parametrize("first", ["entry:", "  %x = add i32 1, 2", "  fence seq_cst"])
def test_an_unfinished_header_is_blamed(workspace, first):
    header = "define internal void @f(i32 %n, ptr noalias %p) nounwind {"
    for token in tokenize(header)[:-1]:
        text = f"{header[: token.end]}\n{first}\n  ret void\n}}\n"
        assert [at for at, _ in errors(workspace, text)] == [1], header[: token.end]


SEVERAL = {
    "typos": """
  %a = zext i32 %i ; <-- here
  %b = fad float %x, %x ; <-- here
  %d = icmp eqq i64 %a, 0 ; <-- here
  store float %b, ptr %p
  stor i1 %d, ptr %p ; <-- here
  rett void ; <-- here
""",
    "names": """
  %a = add i32 %j, 1 ; <-- here
  %b = add i32 %a, %k ; <-- here
  %b = add i32 %a, 2 ; <-- here
  br label %nowhere ; <-- here
""",
    "a loop": """
  br label %loop
loop:
  %n = phi i32 [ 0, %0 ], [ %m, %loop ]
  %m = add i32 %n, ; <-- here
  %more = icmp slt i32 %m, %i
  br i1 %more, label %loop ; <-- here
done:
  ret i32 %m ; <-- here
""",
    "a lost equals sign": """
  %a = add i32 %i, 1
  %b add i32 %a, 1 ; <-- here
  store i32 %b, ptr %p
  ret i32 %a ; <-- here
""",
    "silent numbers": """
  %1 = ad i32 %i, 1 ; <-- here
  call i32 @g(i32 %1)
  store i32 %2, ptr %p
  ret void
""",
    "a label without its colon": """
  br label %next
next ; <-- here
  br label %next
""",
    "a statement of several lines": """
  %a = call i32 @g(
    flaot 1.0 ; <-- here
  )
  store i64 %i, ptr %p ; <-- here
  ret void
""",
}


@pytest.mark.parametrize("name", SEVERAL)
def test_several_mistakes(workspace, name):
    text = HEAD + SEVERAL[name] + "}\n"
    assert [at for at, _ in errors(workspace, text)] == marked_lines(text)


SHUFFLE = "float @llvm.nvvm.shfl.sync.down.f32"
NAMED = "(i32 %mask, float %value, i32 %delta, i32 %bounds)`"


@pytest.mark.parametrize("declared", ["", f"declare {SHUFFLE}(i32, float, i32, i32)"])
@pytest.mark.parametrize(
    ("operands", "said"),
    [("i32 -1, float %x, i32 16", "takes 4 operands, not 3"), ("i32 1, i32 1, i32 1, i32 1", "")],
)
def test_wrong_operands_of_an_intrinsic_name_the_right_ones(workspace, declared, operands, said):
    text = f"{HEAD}  %a = call {SHUFFLE}({operands})\n  ret void\n}}\n{declared}"
    ((line, error),) = errors(workspace, text)
    assert line == 3
    assert said in error.message
    assert error.message.endswith(NAMED)


@pytest.mark.parametrize("operands", ["i1 %c, i32 1", "i1 %c, i32 1, i32 2, i32 3"])
def test_wrong_operands_of_an_instruction_show_its_form(workspace, operands):
    ((line, error),) = errors(workspace, f"{HEAD}  %a = select {operands}\n  ret void\n}}")
    assert line == 3
    assert "= select i1 %" in error.message


def test_a_longer_name_does_not_hide_an_undefined_one(workspace):
    text = f"""{HEAD}  %idx = ad i32 %i, 1 ; <-- here
  br label %exit
exit:
  store i32 %x2, ptr %p ; <-- here
  %idx2 = add i32 %i, 1
  ret void
}}
"""
    assert [line for line, _ in errors(workspace, text)] == marked_lines(text)
