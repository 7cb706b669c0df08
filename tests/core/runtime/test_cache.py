import os
import random
from contextlib import closing
from pathlib import Path

import pytest

from ptxbuild.core.runtime.local_cache import LocalCache


def value_of(key):
    return [key, key * random.Random(key).randint(1, 900), "é\udce9"]


@pytest.mark.parametrize("seed", range(3))
def test_it_stays_within_its_size_and_keeps_the_newest(tmp_path, seed):
    rng = random.Random(seed)
    with closing(LocalCache(str(tmp_path), 200_000)) as cache:
        for _ in range(60):
            keys = [f"key{rng.randrange(10_000)}" for _ in range(rng.randint(1, 8))]
            for key in keys:
                cache.put(key, value_of(key))
            cache.flush()
            assert cache.get_many(keys) == {key: value_of(key) for key in keys}
            assert os.path.getsize(cache.path) <= 200_000


@pytest.mark.parametrize("seed", range(40))
def test_damage_reads_as_a_miss_and_heals(tmp_path, seed):
    rng = random.Random(seed)
    keys = [f"key{index}" for index in range(30)]
    with closing(LocalCache(str(tmp_path), 1 << 20)) as cache:
        for key in keys:
            cache.put(key, value_of(key))
    data = bytearray(Path(cache.path).read_bytes())
    for _ in range(rng.choice([1, 20, 500])):
        data[rng.randrange(rng.choice([200, 20_000, len(data)]))] = rng.randrange(256)
    Path(cache.path).write_bytes(data[: rng.choice([None, None, 9000])])

    for _ in range(2):
        with closing(LocalCache(str(tmp_path), 1 << 20)) as cache:
            found = cache.get_many(keys)
            assert found == {key: value_of(key) for key in found}
            for key in keys:
                cache.put(key, value_of(key))
    with closing(LocalCache(str(tmp_path), 1 << 20)) as cache:
        assert cache.get_many(keys).keys() == set(keys)
