"""Paths on two drives of Windows."""

import ntpath
from types import SimpleNamespace

from ptxbuild.core.base import paths


def test_a_path_on_another_drive_stays_absolute(monkeypatch):
    monkeypatch.setattr(paths, "os", SimpleNamespace(path=ntpath))
    assert paths.relative_path(r"C:\kernels\a.ll", r"C:\kernels\build") == r"..\a.ll"
    assert paths.relative_path(r"D:\a.ll", r"C:\kernels") == r"D:\a.ll"
    assert not paths.is_really_within(r"D:\kernels\a.ll", r"C:\kernels")
