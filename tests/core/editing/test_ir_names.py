"""What names refer to, and renaming them. Each mention is marked «so», and the cursor ‸."""

import re

import pytest

from ptxbuild.core.base.edits import Edit, Rewrite
from ptxbuild.core.editing.answers import RenameError
from support.compiling import artifact
from support.editing import read

MENTIONS = {
    "a type and a value of one name": """
        «%t» = type { i32 }
        define «%t» @f(«%‸t» %t, ptr byval(«%t») %p) {
          %a = alloca «%t», align 4
          %g = getelementptr [2 x «%t»], ptr %a, i32 0
          ret «%t» %t
        }""",
    "the value of that name": """
        %0 = type { i32 }
        define %0 @f(%0 «%0») {
          %2 = insertvalue %0 «%‸0», i32 1, 0
          ret %0 «%0»
        }""",
    "only within its function": """
        define void @f(i32 «%‸x») { ; %x
          call void asm "%x", "r"(i32 «%x») /* %x */
        }
        define void @g(i32 %x) { ret i32 %x }""",
    "a name in quotes": r"""
        «@g‸» = global ptr «@"g"»
        @h = global [2 x ptr] [ptr «@"\67"», ptr @g.1]""",
    "a label": """
        define void @f() {
          br label «%lo‸op»
        «loop»: ; loop:
          %i = phi i32 [ 0, %0 ], [ %i, «%loop» ]
          br label «%loop»
        }""",
    "a number is not a prefix": "!a = !{«!1», !12}\n«!‸1» = !{}\n!12 = !{«!1»}",
    "a comdat": "«$c» = comdat any\n@a$c = global i32 0, comdat(«$‸c»)",
    "half-typed code": """
        define void @f(i32 «%n») {
          %a = add i32 «%‸n»,
          %b = mul
          call void @g(i32 «%n»
        define void @g(i32 %n) {""",
    "old syntax": """
        «@g» = global i32 0
        define void @f() {
          %v = load i32* «@‸g»
        }
        !0 = metadata !{i32* «@g», metadata !"managed", i32 1}""",
}


def renamed(snippet, name):
    reading, offset = read(snippet)
    return reading.text, Rewrite(reading.text, reading.rename(offset, name)).text


@pytest.mark.parametrize("snippet", MENTIONS.values(), ids=MENTIONS)
def test_mentions(snippet):
    reading, offset = read(re.sub("[«»]", "", snippet))
    marks = [
        (*each.span, f"«{reading.text[slice(*each.span)]}»") for each in reading.mentions(offset)
    ]
    assert Rewrite(reading.text, map(Edit._make, marks)).text == read(snippet)[0].text


@pytest.mark.parametrize(
    ("snippet", "written"),
    [
        (
            """
            define i32 @f(i1 %‸0, i32) {
              br i1 %0, label %3, label %4
            ; <label>:3
              br label %4
            4: ; preds = %3, %2
              %5 = phi i32 [ %1, %2 ], [ 7, %3 ]
              ret i32 %5
            }""",
            "(i1 %new, i32 %1) {\n2:\n",
        ),
        (
            """
            define i32 @f(i1 %c) {
              br label %1
            1: ; preds = %0
              %2 = phi i32 [ 7, %‸0 ]
              ret i32 %2
            }""",
            "new:\n  br label %1\n1: ; preds = %new\n",
        ),
    ],
    ids=["a parameter", "the entry block"],
)
def test_renaming_a_number_keeps_those_that_llvm_gives_silently(workspace, snippet, written):
    before, after = renamed(snippet, "new")
    assert written in after
    assert artifact(workspace, after) == artifact(workspace, before)


def test_a_renamed_function_stays_in_its_comdat():
    _, after = renamed("$f = comdat any\ndefine void @‸f() comdat {\n  ret void\n}", "g")
    assert "define void @g() comdat($f) {" in after


@pytest.mark.parametrize(
    ("snippet", "name", "reason"),
    [
        ("@‸a = global i32 0\n@b = global i32 0", "b", "is taken"),
        ("@‸a = global i32 0", "7", "choose a name"),
        ("@‸a = global i32 0", "llvm.mine", "cannot be a name"),
        ("@‸a = global i32 0", " ", "cannot be a name"),
        ("!‸0 = !{}", "word", "A number must follow"),
        ("!nvvm.ann‸otations = !{}", "other", "by its name"),
        ("; noth‸ing", "x", "nothing here"),
    ],
)
def test_renames_that_are_refused(snippet, name, reason):
    with pytest.raises(RenameError, match=reason):
        renamed(snippet, name)
