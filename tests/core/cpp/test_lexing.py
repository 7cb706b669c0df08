import pytest

from ptxbuild.core.cpp.lexing import (
    asks_for_computed_header,
    assembly_strings,
    includes_by_macro,
    quoted_includes,
    without_comments,
)


@pytest.mark.parametrize(
    "text",
    [
        'auto s = "a // b /* c */";',
        'auto s = R"x(" // b )" /* c */)x";',
        'auto c = \'"\', s = "//";',
        "auto n = 1'000, s = \"' // b\";",
        "#include <a//b.h>",
        "// a \\\nb",
        "// a ??/\nb",
        "#define A \\ // b\nc",
    ],
)
def test_what_only_looks_like_a_comment_stays(text):
    assert without_comments(text) == text


def test_comments_go_and_positions_stay():
    assert (
        without_comments("a /* b\nc */ d // e\n f /* é */ h\n// i\n")
        == "a /*\n  */ d\n f          h"
    )


@pytest.mark.parametrize(
    ("text", "is_computed"),
    [
        ('#if __has_include("a.h") || __has_include ( <b.h> )', False),
        ("#ifndef __has_include\n#define __has_include(x) 0\n#endif // __has_include", False),
        ("// Needs __has_include.\n#if defined(__has_include) && __has_include \\\n(<a.h>)", False),
        ("#if LIB_HAS_INCLUDE(<VERSION/a.h>)", True),
        ("#define HAS __has_include", True),
        ("#define HAS __has_inc\\\nlude", True),
        ("#if PASTE(__has_, include)(<a.h>)", True),
        ("#if __has_include /* why */ (<a.h>)", True),
        ("#if LIB_HAS_INCLUDE(NAME)", True),
        ("#define HAS(x) __has_include(#x)", True),
    ],
)
def test_computed_questions_are_told_from_literal_ones(text, is_computed):
    assert asks_for_computed_header(text) is is_computed


def test_includes_in_comments_and_strings_are_not_includes():
    text = (
        '// #include "a"\nauto s = R"(\n#include "b"\n)";\n # include "c"\n#if __has_include("d")'
    )
    assert [name for name, _ in quoted_includes(text)] == ["c", "d"]


def test_the_strings_of_assembly_end_at_its_operands():
    text = 'f("no"); asm volatile("a: b;" /* : */ R"(c;)" : "=r"(x)); g("no");'
    (strings,) = assembly_strings(text)
    assert [text[slice(*each)] for each in strings] == ["a: b;", "c;"]


def test_an_include_by_macro_counts_only_in_code():
    assert includes_by_macro("#include NAME")
    assert includes_by_macro("# /**/ include_next NAME")
    assert not includes_by_macro('// #include NAME\n#include  "a.h"\n#if __has_include(NAME)')
