"""Every question about any text has an answer that lies within the text."""

import random
from contextlib import suppress
from pathlib import Path

import pytest

from ptxbuild.core.base.edits import Edit, Span
from ptxbuild.core.base.source import Lines
from ptxbuild.core.editing.answers import Products, RenameError
from ptxbuild.core.editing.buffer import edited
from ptxbuild.core.editing.ir.reading import IrReading
from ptxbuild.core.editing.ptx.reading import PtxReading
from ptxbuild.core.targets.target import Target
from support.compiling import artifact
from support.kernels import SCALE

CASES = sorted((Path(__file__).parents[2] / "cases").rglob("*.ll"))
PRODUCTS = Products(Target("nvptx64-nvidia-cuda", "sm_80"))
SCRAPS = [
    *'{}()[]<>"%@!#$;:,=.*\n ²é',
    "define ",
    ".entry ",
    ".reg ",
    "/*",
    "//",
    "%r<9>",
    "label ",
]


def random_edit(text, chance):
    start = chance.randint(0, len(text))
    end = min(start + chance.choice([0, 0, 1, 3, 20, 200]), len(text))
    copied = text[chance.randint(0, len(text)) :][:30]
    return Edit(start, end, chance.choice(["", copied, chance.choice(SCRAPS)]))


def spans_of_all_answers(reading, offsets):
    for symbol in reading.symbols(with_children=True):
        for each in (symbol, *symbol.children):
            assert each.name
            assert each.span.start <= each.name_span.start <= each.name_span.end <= each.span.end
            yield each.span
    yield from (fold.span for fold in reading.folds())
    passages = reading.passages(Span(0, len(reading.text)))
    coloured = [each.span for passage in passages for each in reading.colours(*passage)]
    assert coloured == sorted(coloured)
    yield from coloured
    for offset in offsets:
        reading.call_help(offset)
        yield from filter(None, [reading.definition(offset)])
        yield from (mention.span for mention in reading.mentions(offset))
        if hover := reading.hover(offset, PRODUCTS):
            assert hover.span.start <= offset <= hover.span.end
            yield hover.span
        if completions := reading.completions(offset, PRODUCTS):
            yield completions.replaced
        with suppress(RenameError):
            yield from (edit[:2] for edit in reading.rename(offset, "fresh"))


@pytest.mark.parametrize("language", [IrReading, PtxReading])
def test_answers_stay_within_a_mangled_text(language, workspace):
    chance = random.Random(1)
    texts = (
        [artifact(workspace, SCALE)] if language is PtxReading else [p.read_text() for p in CASES]
    )
    for _ in range(100):
        lines, reading = Lines(chance.choice(texts)), None
        for _ in range(8):
            edit = random_edit(lines.text, chance)
            lines = edited(lines, edit)
            assert lines.starts == Lines(lines.text).starts
            reading = language(lines.text, reading)
            size = len(lines.text)
            offsets = [
                edit.start + len(edit.text),
                size,
                *(chance.randint(0, size) for _ in range(6)),
            ]
            for start, end in spans_of_all_answers(reading, offsets):
                assert 0 <= start <= end <= size
