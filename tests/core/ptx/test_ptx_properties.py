"""The quick readers of PTX, on generated, mangled and repetitive text."""

import random
import subprocess
import sys

import pytest

from ptxbuild.core.ptx.functions import functions
from ptxbuild.core.ptx.locations import located, named_files, quoted, with_files_renamed
from ptxbuild.core.ptx.numbering import numbers, renumbered
from ptxbuild.core.ptx.tokens import Kind, tokenize

GAPS = [" ", "\n", "\t", " /* .func f() { */ ", ' // .entry e() } " /*\n', " /* // \n ; */ "]
STATEMENTS = [
    *("ret ;", "{ mov.b64 { a , b } , c ; }", '.pragma ".func } //" ;', "div.u32 a , 4 / 2 ;"),
    *("\n$L__BB3_1:", "\n\t.loc\t1 7 2\n", "call f , ( a ), prototype_4;", "bra $L__tmp9 ;"),
]
SCRAPS = [*'{};"/\n', "//", "/*", "*/", " .func ", " .entry e "]


def generated(rng):
    parts = []
    for number in range(rng.randrange(5)):
        head = rng.choice([".visible .entry", ".func", ".weak .func ( .param .b32 r )"])
        body = " ".join(["{", *rng.choices(STATEMENTS, k=rng.randrange(5)), "}"])
        parts += f"{head} f{number} ( .param .b8 p [ 4 ] )", rng.choice([body, body, ";"])
    return "".join(each + rng.choice(GAPS) for each in " ".join(parts).split(" "))


def mangled(text, rng):
    at = rng.choice([token.start for token in tokenize(text)] or [0])
    return rng.choice([text[:at], text[:at] + rng.choice(SCRAPS) + text[at:]])


def by_tokens(text):
    """Each function's kind, the start of its name, its opening brace, and its end if it has one."""
    code = [each for each in tokenize(text) if each.kind is not Kind.COMMENT]
    starts = [index for index, each in enumerate(code) if each.text in (".entry", ".func")]
    for start, limit in zip(starts, [*starts[1:], len(code)], strict=False):
        rest = code[start + 1 : limit]
        texts = [each.text for each in rest]
        if texts[:1] == ["("]:
            rest = rest[texts.index(")") + 1 :] if ")" in texts else []
        if rest and rest[0].kind is Kind.WORD:
            yield code[start].text, rest[0].start, *extent(rest)


def extent(tokens):
    depth, body = 0, None
    for token in tokens:
        depth += (token.text == "{") - (token.text == "}" and depth > 0)
        body = token.start if body is None and depth else body
        if depth == 0 and (body or token.text == ";"):
            return body, token.end
    return body, None


@pytest.mark.parametrize("spoil", [lambda text, rng: text, mangled])
def test_functions_are_those_that_tokens_give(spoil):
    rng = random.Random(1)
    for _ in range(1000):
        text = spoil(generated(rng), rng)
        expected, found = list(by_tokens(text)), list(functions(text))
        assert len(found) == len(expected), text
        for each, (kind, name, body, end) in zip(found, expected, strict=True):
            assert (each.kind, each.name_span.start, each.body_start) == (kind, name, body), text
            assert end in (None, each.span.end), text


def test_renumbering_changes_the_numbers_and_nothing_else():
    rng = random.Random(2)
    for _ in range(500):
        text = mangled(generated(rng), rng)
        raised = renumbered(text, lambda each: each.value + 100)
        assert list(numbers(raised)) == [(kind, value + 100) for kind, value in numbers(text)]
        assert renumbered(raised, lambda each: each.value - 100) == text


def test_any_path_survives_its_directive():
    rng = random.Random(3)
    for _ in range(500):
        path = "".join(rng.choices('a/ "\\?\n\t07é\udcff', k=rng.randrange(1, 12)))
        ptx = with_files_renamed(f'.file 1 "{quoted(path)}"', lambda each: each + "x")
        ((_, origin),) = located(["\t.loc\t1 7 2"], named_files(ptx))
        assert origin == ((path + "x", 7),)


READ_REPEATED = """
import sys
from ptxbuild.core.ptx import functions, locations, numbering
for piece in sys.argv[1:]:
    for text in (piece * 60_000, ".func f() {" + piece * 60_000, ".loc 1 1 1" + piece * 60_000):
        list(functions.bodies(text)), list(numbering.numbers(text))
        list(locations.located(text.split("\\n"), locations.named_files(text)))
"""


def test_repetitive_text_is_read_to_its_end():
    """A quadratic reader would take hours."""
    pieces = [*'{"/ ', "/*", "// .func ", '" .func ', ".func (", ".pragma ", '.file 1 "\\']
    pieces += ["// begin inline asm", "\tprototype_1", " inlined_at 1"]
    command = [sys.executable, "-c", READ_REPEATED, *pieces]
    assert subprocess.run(command, timeout=120, check=False).returncode == 0
