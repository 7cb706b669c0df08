"""Where lines go after edits of a long text."""

import random

import pytest

from ptxbuild.core.base.line_changes import LineChanges
from ptxbuild.core.base.source import Lines


@pytest.mark.parametrize("seed", range(60))
def test_each_line_that_stays_is_followed(seed):
    rng = random.Random(seed)
    old = [f"line {n}" for n in range(rng.choice([1, 7, 499, 500, 501, 1000, 1001, 2600]))]
    new, start = list(old), rng.choice([0, len(old) - 1, len(old), rng.randrange(len(old))])
    new[start : start + rng.choice([0, 1, 600])] = (f"new {n}" for n in range(rng.randrange(1, 4)))
    changes = LineChanges(Lines("\n".join(old)), Lines("\n".join(new)))
    places = {line: number for number, line in enumerate(new)}
    assert changes.moves == {n: places[line] for n, line in enumerate(old) if line in places}
    assert changes.edited == {places[line] for line in new if line.startswith("new")}
