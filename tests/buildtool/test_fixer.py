"""`--fix` changes a file's text, and nothing else about it."""

import os
import resource

import pytest

from ptxbuild.buildtool.fixer import rewrite_source

FIXABLE = "@g = global i32 0\n"


def test_hard_links_stay_one_file(project):
    path = project.write("k.ll", FIXABLE)
    (project.root / "twin.ll").hardlink_to(path)
    assert project.run("check", "--fix").stderr == ""
    assert path.read_text() != FIXABLE
    assert path.samefile(project.root / "twin.ll")
    assert sorted(os.listdir(project.root)) == ["k.ll", "twin.ll"]


def test_extended_attributes_stay(project):
    path = project.write("k.ll", FIXABLE)
    try:
        os.setxattr(path, "user.note", b"kept")
    except OSError:
        pytest.skip("needs extended attributes")
    project.run("check", "--fix")
    assert path.read_text() != FIXABLE
    assert os.getxattr(path, "user.note") == b"kept"


def test_a_full_disk_leaves_a_linked_file_as_it_was(project):
    path = project.write("k.ll", "old")
    (project.root / "twin.ll").hardlink_to(path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            rewrite_source(str(path), b"old", b"new" * 100)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_text() == "old"
    assert sorted(os.listdir(project.root)) == ["k.ll", "twin.ll"]


def test_it_is_atomic_where_python_lists_no_attributes(project, monkeypatch):
    monkeypatch.delattr(os, "listxattr", raising=False)
    path = project.write("k.ll", "old")
    with path.open() as reader:
        rewrite_source(str(path), b"old", b"new")
        assert (reader.read(), path.read_text()) == ("old", "new")
