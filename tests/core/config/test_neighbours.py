import random
from itertools import takewhile
from operator import eq

from ptxbuild.core.config.neighbours import Neighbours


def nearness(path, other):
    (*folders, name), (*other_folders, other_name) = path.split("/"), other.split("/")
    return (
        sum(takewhile(bool, map(eq, folders, other_folders))),
        name.partition(".")[0] == other_name.partition(".")[0],
        -len(other_folders),
        sum(takewhile(bool, map(eq, name, other_name))),
    )


def test_the_nearest_is_the_first_best_of_all():
    rng = random.Random(1)

    def any_path():
        name = "".join(rng.choices("ab.", k=rng.randrange(4))) + ".cu"
        return "/".join(["", *rng.choices(["x", "xy"], k=rng.randrange(4)), name])

    for _ in range(300):
        files = [any_path() for _ in range(rng.randint(1, 12))]
        neighbours = Neighbours(files)
        for path in (any_path() for _ in range(5)):
            assert neighbours.nearest(path) == max(files, key=lambda e, p=path: nearness(p, e))
