"""Properties of our own reading of IR, on mangled copies of real files."""

import random
from pathlib import Path

import pytest

from ptxbuild.core.base.diagnostics import SourceError
from ptxbuild.core.base.edits import Edit, Rewrite
from ptxbuild.core.ir.entity import Kind
from ptxbuild.core.ir.instructions import instructions
from ptxbuild.core.ir.linked import Linked
from ptxbuild.core.ir.module import Module
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.tokens import tokenize
from ptxbuild.core.languages.ir.ptx_version import choose_ptx_version
from ptxbuild.core.rules.ir_context import Context
from ptxbuild.core.rules.ir_running import run_rules
from ptxbuild.core.targets.target import Target
from support.mangling import mangled, sample_modules

TARGETS = [Target("nvptx64-nvidia-cuda", "sm_80", 70), Target("amdgcn-amd-amdhsa", "gfx90a")]
EXAMPLE = (Path(__file__).parents[3] / "examples/softmax.ll").read_text()


def shape(outline):
    return [(each.kind, each.name, outline.span(each)) for each in outline.entities]


def test_entities_in_unusual_layouts():
    text = """target triple = "nvptx64" @a = global i32 0
  @"b c" = global [2 x i32] [
     i32 1, ; } "
     i32 2]
  define { i32, i32 } @f({ i8 } %x) #0 { ret { i32, i32 } { i32 1, i32 2 } }
/* define void @not() { */
define void @g()
{
  call void asm "{
}", ""()
  ret void
   }
!0 = !{i32 1,
       !"x"}
@h = internal alias void (), ptr @g"""
    assert [(each.kind, each.name) for each in Outline(text).entities] == [
        (Kind.TRIPLE, ""),
        (Kind.VARIABLE, "@a"),
        (Kind.VARIABLE, '@"b c"'),
        (Kind.DEFINITION, "@f"),
        (Kind.DEFINITION, "@g"),
        (Kind.METADATA, "!0"),
        (Kind.ALIAS, "@h"),
    ]


def test_instructions():
    *_, warp_sum = Outline(EXAMPLE).definitions
    opcodes = " ".join(each.opcode for each in instructions(warp_sum))
    assert opcodes == "br phi phi call fadd lshr icmp br ret"
    shuffle = instructions(warp_sum)[3]
    assert (shuffle.block, shuffle.result) == ("%exchange", "%other")
    assert [each.name for each in shuffle.call.arguments] == ["-1", "%own", "%distance", "31"]


@pytest.mark.parametrize("seed", range(4))
def test_one_edit_of_a_sound_module_gives_the_outline_of_a_fresh_reading(seed):
    rng = random.Random(seed)
    for text in rng.sample(sample_modules(), 30):
        sound = Outline(text)
        for edited in (mangled(text, rng) for _ in range(25)):
            assert shape(Outline(edited, sound)) == shape(Outline(edited))


@pytest.mark.parametrize("seed", range(4))
def test_an_outline_after_edits_equals_a_fresh_one_and_covers_all_code(seed):
    rng = random.Random(seed)
    for text in rng.sample(sample_modules(), 30):
        previous = Outline(text)
        for _ in range(8):
            text = mangled(text, rng)
            previous = Outline(text, previous)
            assert shape(previous) == shape(Outline(text))
            assert all(text[slice(*previous.span(each))] == each.text for each in previous.entities)
            if '"' not in text and "/*" not in text:
                rest = Rewrite(text, (Edit(*span, " ") for *_, span in shape(previous))).text
                assert tokenize(rest) == []


@pytest.mark.parametrize("seed", range(4))
def test_rules_take_any_text_and_remember_nothing_stale(seed):
    def findings(module):
        contexts = (Context(module, target, Linked(), False) for target in TARGETS)
        return [each for context in contexts for each in run_rules(context, (), False)]

    rng = random.Random(seed)
    for text in rng.sample(sample_modules(), 60):
        previous = None
        for _ in range(6):
            text = mangled(text, rng)
            try:
                previous = Module(text, previous)
            except SourceError:
                break
            assert choose_ptx_version([previous.outline], TARGETS[0], 0) >= 70
            found = findings(previous)
            assert found == findings(Module(text))
            assert all(0 <= each.span.start <= each.span.end <= len(text) for each in found)


@pytest.mark.parametrize("word", ["asm", "f0x", "inf", " i128", "...", "*", "e", "ptxbuild:"])
def test_a_word_is_found_in_a_table_of_megabytes(word):
    table = "@t = global [300000 x i32] [" + "i32 7, " * 299_999 + "i32 7]"
    assert [Outline(f"{table} ; {each}\n").holds(word) for each in (word, "")] == [True, False]
