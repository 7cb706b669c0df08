"""The readers of code and commands, on mangled and repetitive text."""

import random
import re
from contextlib import suppress

import pytest

from ptxbuild.core.amdgcn.functions import variables
from ptxbuild.core.amdgcn.header import STATED_TARGET
from ptxbuild.core.amdgcn.usage import amd_usage
from ptxbuild.core.artifacts.views.sass_reader import read_listings
from ptxbuild.core.config.command_reader import read_command
from ptxbuild.core.config.command_words import CommandError, split_command
from ptxbuild.core.cpp.inline_assembly import read_statements
from ptxbuild.core.cpp.launches.macros import SourceTexts
from ptxbuild.core.cpp.launches.sites import launch_sites
from ptxbuild.core.ptx.code import jumps
from ptxbuild.core.targets import amdgpu
from support.mangling import CHECKOUT, mangled

ASSEMBLY = (CHECKOUT / "tests/cases/triton/amd/total.amdgcn").read_text()
COMMAND = (
    'ccache nvcc -I"a b" -DA=1 -UB -std=c++17 -gencode arch=compute_80,code=[sm_80,compute_80]'
    " -Xptxas -O1,-dlcm=cg -Xcompiler=-DX,-fPIC -maxrregcount=32 -Xcudafe --diag_suppress=177 k.cu"
)


def settings_of(command):
    return read_command(split_command(command), "/p/{}".format, "/p", lambda _: "").cuda


@pytest.mark.parametrize("arch", ["gfx942", "gfx1100"])
def test_any_numbers_in_amd_metadata_give_a_possible_launch(arch):
    for field in re.finditer(r"(?m)^    \.\w+: +(.*)", ASSEMBLY):
        for value in ("0", "1", "2000", "999999999999", r'"\UFFFFFFFF"'):
            (usage,) = amd_usage(ASSEMBLY[: field.start(1)] + value + ASSEMBLY[field.end() :], arch)
            assert 0 <= usage.occupancy.fraction <= 1
            assert usage.occupancy.block_size <= amdgpu.MAX_THREADS


def test_a_mangled_command_gives_only_plain_flags():
    rng = random.Random(1)
    for _ in range(2000):
        with suppress(CommandError):
            flags = settings_of(mangled(mangled(COMMAND, rng), rng)).flags
            assert all(re.fullmatch(r"-[-\w=+]+", each) for each in flags)


def test_the_last_word_on_a_macro_wins():
    rng = random.Random(2)
    for _ in range(200):
        macros = [(rng.choice("ABC"), rng.choice([None, *"12"])) for _ in range(rng.randrange(9))]
        options = (f"-D{name}={body}" if body else f"-U{name}" for name, body in macros)
        assert settings_of(" ".join(["nvcc", *options])).define == tuple(dict(macros).items())


def blocks(text):
    return [each.launch.block for each in launch_sites(SourceTexts("k", {"k": text}))]


def test_repetitive_text_is_read_to_its_end():
    assert not STATED_TARGET.search('.amdgcn_target "a' + "-gfx900" * 200_000)
    assert len(list(jumps("a:" + "{ bra a; " * 50_000))) == 50_000
    for blank in " \n":
        assert read_listings(f".section .text.k,\n/*0*/ a{blank * 500_000}b", "") == {"k": []}
    macros = [f"-DA{each}" for each in range(30_000)]
    assert len(read_command(["nvcc", *macros], str, "/", str).cuda.define) == 30_000
    assert blocks("void f() { int b = 2; k<<<1, b>>>(); }" * 6_000) == [(2, 1, 1)] * 6_000
    assert blocks("void f() { int" + " b" * 60_000 + "; k<<<1, b>>>(); }") == [None]
    assert blocks("#if A\n" * 50_000) == []
    assert read_statements('asm("" ' * 50_000) == []
    assert not list(variables("\t.amdhsa_kernel k\n\t.type\tv,@object\n" * 50_000))
