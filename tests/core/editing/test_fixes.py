"""The fixes that set a file's target."""

import pytest

from ptxbuild.core.base.diagnostics import Diagnostic
from ptxbuild.core.base.edits import Rewrite
from ptxbuild.core.editing.fixes import fixes_for
from ptxbuild.core.editing.readings import read
from ptxbuild.core.registry import IR

NEEDS_SM_90 = "`f` needs sm_90 or newer; this file is built for sm_75"


@pytest.mark.parametrize(
    ("message", "before", "after"),
    [
        # The editor's own architecture is the one that fails.
        (NEEDS_SM_90, "arch=sm_90,sm_100", "arch=sm_90,sm_100"),
        (NEEDS_SM_90, "arch=sm_100", "arch=sm_100,sm_90"),
        (
            "`f` needs gfx942; this file is built for gfx90a:xnack+",
            "arch=gfx90a:xnack+,gfx950",
            "arch=gfx942,gfx950",
        ),
        (
            "'f' not supported on .target 'sm_90'; this code assembles with `arch` sm_100a",
            "arch=sm_90,sm_120a",
            "arch=sm_100a,sm_120a",
        ),
        (
            "`f` needs PTX 8.1 or newer; this file is built with PTX 7.8,"
            " so raise or remove `ptx-version`",
            "ptx-version=7.8",
            "ptx-version=8.1",
        ),
    ],
)
def test_only_what_fails_makes_way(message, before, after):
    text = f"; ptxbuild: {before}\n"
    (fix,) = fixes_for(read(text, IR), Diagnostic("intrinsic-unavailable", message), IR)
    assert Rewrite(text, fix.edits).text == f"; ptxbuild: {after}\n"
