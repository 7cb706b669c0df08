"""Formatting changes only blanks, settles at once, and agrees with LLVM's printer."""

import random
import re

import pytest

from ptxbuild.core.base.diagnostics import SourceError
from ptxbuild.core.base.edits import Rewrite
from ptxbuild.core.ir.formatting import formatting_edits
from ptxbuild.core.ir.tokens import tokenize_with_comments
from ptxbuild.core.tools.llvm.jobs import JobError, Reprint
from support.compiling import compile_text
from support.mangling import mangled, sample_modules
from support.random_modules import RandomModule

UNTIDY = """

  target triple="nvptx64-nvidia-cuda"\t
@text   =   constant [ 5 x i8 ] c"a ,  "  ; Kept  as it is.\x20


%pair=type {i32,<2 x float>}
define i32 @f ( i32 %x,ptr %p )#0{
    entry:
; CHECK: add
\t; About the sum.
%sum=add   i32 %x ,1   ; One,
                       ; and two.
      switch i32 %x,label %done [
i32 0,label %done
         ]
  done: /* a  */
      %v = phi i32 [%x,%entry],
                   [%x,%entry]
 ret i32 %v , !note !{ i32 1 }
  }
attributes #0={nounwind "a"="b" alignstack=4}"""
TIDY = """\
target triple = "nvptx64-nvidia-cuda"
@text = constant [5 x i8] c"a ,  "  ; Kept  as it is.

%pair = type { i32, <2 x float> }
define i32 @f(i32 %x, ptr %p) #0 {
entry:
; CHECK: add
  ; About the sum.
  %sum = add i32 %x, 1   ; One,
                       ; and two.
  switch i32 %x, label %done [
    i32 0, label %done
  ]
done: /* a  */
  %v = phi i32 [ %x, %entry ],
               [ %x, %entry ]
  ret i32 %v, !note !{i32 1}
}
attributes #0 = { nounwind "a"="b" alignstack=4 }
"""
RARE = """
$c = comdat any
module asm "// x"
%packed = type <{ i8, {} }>
@p = global <{ i8, [2 x i8] }> <{ i8 1, [2 x i8] [i8 1, i8 2] }>, comdat($c)
@q = global ptr getelementptr inbounds inrange(-1, 1) (i8, ptr @p, i64 1)
@a = alias i8, ptr @p
declare ptr @alloc(i32, i32) allocsize(0,1) vscale_range(1,16) memory(argmem: read) "k"="v"
declare i32 @printf(ptr captures(address, ret: provenance) initializes((0, 4), (8, 12)), ...)
define { i32, i1 } @f(i32 range(i32 0, 9) %0, ptr %p) personality ptr @alloc {
  %2 = invoke i32 (ptr, ...) @printf(ptr %p) [ "deopt"(i32 1) ] to label %3 unwind label %pad
3:
  %4 = phi [2 x i32] [ [i32 1, i32 2], %1 ], [ %4, %3 ]
  %5 = cmpxchg ptr %p, i32 0, i32 1 syncscope("block") acquire monotonic
  %6 = shufflevector <2 x i8> splat (i8 1), <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  indirectbr ptr %p, [label %3, label %end]
end:
  ret { i32, i1 } %5
pad:
  %7 = landingpad { ptr, i32 } cleanup catch ptr null filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %7
}
"""


def formatted(text):
    return Rewrite(text, formatting_edits(text)).text


def lines_of_tokens(text):
    lines = [[]]
    end = 0
    for token in tokenize_with_comments(text):
        lines += [[]] * ("\n" in text[end : token.start] and bool(lines[-1]))
        lines[-1].append(token.text.rstrip())
        end = token.end
    return lines


def untidy(text, rng):
    """The same tokens on the same lines, with other blanks."""
    pieces, end = [], 0
    for token in tokenize_with_comments(text):
        gap = text[end : token.start]
        blanks = rng.choice(["", "", " ", "\t", "     "])
        if "\n" in gap:
            gap = rng.choice(["", " "]) + gap.strip(" ") + rng.choice(["", "", "\n \n"]) + blanks
        elif token.text in ",)]" or text[end - 1] in ",([":
            gap = blanks
        elif gap:
            gap += blanks
        pieces += gap, token.text
        end = token.end
    return "".join(pieces)


def test_an_untidy_module():
    assert formatted(UNTIDY) == TIDY
    assert formatted(TIDY) == TIDY


def test_what_llvm_prints_is_formatted(runner):
    assert formatting_edits(runner.run(Reprint(RARE))) == []
    printed = 0
    for text in sample_modules()[::3]:
        try:
            text = runner.run(Reprint(text))
        except JobError:
            continue
        assert formatted(text) == text
        printed += 1
    assert printed > 20


@pytest.mark.parametrize("seed", range(6))
def test_random_modules_keep_their_meaning(runner, seed):
    rng = random.Random(seed)
    text = RandomModule(rng, debug=[None, "FullDebug"][seed % 2], hostile=True).text()
    printed = runner.run(Reprint(text))
    for original in (text, printed):
        result = formatted(untidy(original, rng))
        assert lines_of_tokens(result) == lines_of_tokens(original)
        assert formatting_edits(result) == []
        assert runner.run(Reprint(result)) == runner.run(Reprint(original))
    # All but the blank lines and the blanks before comments are restored.
    assert re.sub(r"\s*(\n|;)", r"\1", result) == re.sub(r"\s*(\n|;)", r"\1", printed)


def test_mangled_texts_are_refused_or_keep_their_tokens():
    rng = random.Random(1)
    taken = 0
    for sample in sample_modules():
        text = untidy(mangled(sample, rng), rng)
        try:
            result = formatted(text)
        except SourceError:
            continue
        assert lines_of_tokens(result) == lines_of_tokens(text)
        assert formatted(result) == result
        taken += 1
    assert taken > 50


def test_the_shared_files_keep_their_artifacts(shared, workspace):
    texts = (path.read_text(errors="surrogateescape") for path in sorted(shared.rglob("*.ll")))
    changed = [(text, result) for text in texts if (result := formatted(text)) != text]
    assert len(changed) > 20
    for pair in changed:
        before, after = (compile_text(workspace, each).artifacts for each in pair)
        assert before == after


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("define void @f() {\n  ret void\n", "`{` is never closed"),
        ("@a = global [1 x i8) 0", "`)` closes nothing"),
        ('@a = global [1 x i8] c"a  \n', "string is never closed"),
        ("/* a", "comment is never closed"),
        ("@a =\xa0global i8 0", "U+00A0"),
        ("@a\0", "NUL"),
    ],
)
def test_unreadable_texts(text, message):
    with pytest.raises(SourceError) as refusal:
        formatting_edits(text)
    assert message in refusal.value.diagnostics[0].message


@pytest.mark.parametrize("result", ["/*c*/void", ";c\nvoid", "<2 x i8>", "{ i8 }"])
def test_a_definition_needs_no_blank_after_its_keyword(result):
    once = formatted(f"define{result} @f(){{\nunreachable\n}}\n")
    assert once.endswith(" @f() {\n  unreachable\n}\n")
    assert formatted(once) == once


def test_a_line_is_not_taken_for_a_tidy_one_that_it_resembles():
    tidy = "  %a1 = phi i32 [ 0, %b ]\n  %a2 = phi i32 [ 1, %c ]\n  store [2 x i8] [i8 1], ptr @g\n"
    head, tail = f"define void @f() {{\n{tidy}", "}\n"
    rng = random.Random(3)
    for _ in range(200):
        result = formatted(head + untidy(tidy + "ret", rng) + "\n" + tail)
        assert result.replace("\n\n", "\n") == f"{head}{tidy}  ret\n{tail}"
