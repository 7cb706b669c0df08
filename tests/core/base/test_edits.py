import random
from itertools import pairwise

from ptxbuild.core.base import source
from ptxbuild.core.base.edits import Edit, Rewrite, Span


def random_edits(rng, length, texts):
    cuts = sorted(rng.sample(range(length + 1), 8))
    return [
        Edit(start, rng.choice([start, end]), rng.choice(texts))
        for start, end in list(pairwise(cuts))[::2]
    ]


def test_what_no_edit_touched_maps_back_to_itself():
    rng = random.Random(0)
    original = "".join(map(chr, range(0x100, 0x120)))
    for _ in range(300):
        rewrite = Rewrite(original, random_edits(rng, len(original), ["", "a", "abc"]))
        for offset, character in enumerate(rewrite.text):
            span = rewrite.original_span(Span(offset, offset + 1))
            if character in original:
                assert original[slice(*span)] == character
            else:
                assert span in [edit[:2] for edit in rewrite.edits]


def test_editing_bytes_agrees_with_editing_their_text():
    rng = random.Random(0)
    for _ in range(300):
        line_end = rng.choice(["\n", "\r\n", "\r"])
        text = "".join(rng.choices("ab é\n\udce9", k=30)) + "\n"
        mark = rng.choice(["", "\ufeff"])
        edits = random_edits(rng, len(text), ["", "x", "y\nz"])
        data, wanted = (
            source.encode(mark + each.replace("\n", line_end))
            for each in (text, Rewrite(text, edits).text)
        )
        assert source.edited(data, edits) == wanted
