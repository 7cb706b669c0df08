"""An output folder and a cache that commit cbdf65d wrote still open, whole.

`first_formats` has what its `build`, `build --arch sm_90 k.ll` and `check` left of the two sources
below, with the databases as SQL. Never write those files anew.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from ptxbuild.core.runtime.local_cache import LocalCache
from support.projects import kernel

STORED = Path(__file__).with_name("first_formats")


def restore(dump, path):
    with closing(sqlite3.connect(path)) as database:
        database.executescript((STORED / dump).read_text())


@pytest.fixture(autouse=True)
def built_long_ago(project, cache_folder):
    project.write("k.ll", kernel(1))
    project.write("sub/gone.ll", kernel(2))
    shutil.copytree(STORED / "outputs", project.root / "build/ptx")
    restore("record.sql", project.root / "build/ptx/.ptxbuild.sqlite")
    restore("cache.sql", cache_folder / "cache-1.sqlite")


def test_its_artifacts_are_rebuilt_and_go_with_their_source(project):
    project.write("k.ll", kernel(3))
    (project.root / "sub/gone.ll").unlink()
    assert project.build().stderr == ""
    assert project.stores(3)
    assert project.artifacts() == ["sm_75/k.ptx", "sm_90/k.ptx"]
    assert [each["path"] for each in project.manifest()["artifacts"]] == ["k.ptx"]


def test_its_artifacts_are_cleaned(project):
    assert project.run("clean").stdout == "Removed 3 artifacts\n"
    assert not (project.root / "build/ptx").exists()


def test_its_manifest_says_what_one_says_today(project):
    old = project.manifest("sm_90")
    project.build()
    assert project.manifest("sm_90") == old
    assert project.manifest()["version"] == old["version"] == 1


def test_every_entry_of_its_cache_stays_readable(project, cache_folder):
    with closing(sqlite3.connect(cache_folder / "cache-1.sqlite")) as database:
        rows = database.execute("SELECT key, value FROM entries")
        entries = {key: json.loads(value) for key, value in rows}
    assert entries
    project.build()
    with closing(LocalCache(str(cache_folder), 1 << 30)) as cache:
        assert cache.get_many(entries) == entries
