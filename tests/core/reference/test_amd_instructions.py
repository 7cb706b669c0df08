import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from ptxbuild.core.editing.amdgcn import AmdgcnReading
from ptxbuild.core.reference import amd_instructions
from ptxbuild.core.reference.intrinsics import find_intrinsic, intrinsic_names
from ptxbuild.core.reference.lookup import lookup
from support.compiling import artifact
from support.random_amd_modules import RandomAmdModule

ARITHMETIC = "".join(
    f"define {kind} @{operation}_{kind}({kind} %a, {kind} %b) {{\n"
    f"  %c = {operation} {kind} %a, %b\n  ret {kind} %c\n}}\n"
    for kinds, operations in (
        (("i16", "i32", "i64"), ("sdiv", "urem", "mul", "ashr")),
        (("half", "float", "double"), ("fdiv", "fmul", "fsub")),
    )
    for kind in kinds
    for operation in operations
)


@pytest.mark.parametrize("arch", ["gfx803", "gfx942", "gfx1030", "gfx1100", "gfx1200"])
def test_every_part_of_each_mnemonic_in_real_code_is_explained(workspace, arch):
    text = RandomAmdModule(random.Random(0)).text() + ARITHMETIC
    mnemonics = set(re.findall(r"(?m)(?:^\t|:: )([a-z]\w+)", artifact(workspace, text, arch=arch)))
    assert len(mnemonics) > 50
    assert [each for each in mnemonics if not lookup(each)] == []
    for name in mnemonics:
        explained = {part.strip("_") for part, _ in lookup(name).parts}
        assert re.sub(r"_(?:e32|e64)$", "", name).split("_")[0] in explained
        assert all(word in explained for word in re.findall(r"_([biuf]\d+|e32|e64)(?=_|$)", name))


def test_a_mnemonic_reads_as_that_very_variant():
    entry = lookup("v_cmp_lt_u32_e64")
    assert entry.summary.startswith("Compares in each lane")
    assert dict(entry.parts)["_u32"] == "unsigned integers of 32 bits"
    assert "atomically" in lookup("global_atomic_add_f32").summary
    assert amd_instructions.lookup("v_mvo_b32") is None


@pytest.mark.parametrize(
    ("word", "said"), [("s_load", "scalar cache"), ("s[0", "scalar registers"), ("glc", "cache")]
)
def test_hover_explains_opcodes_and_operands(word, said):
    text = "\ts_load_dwordx2 s[0:1], s[8:9], 0x0 glc ; v_mov_b32\n"
    reading = AmdgcnReading(text, None)
    assert said in reading.hover(text.index(word) + 1, None).markdown
    assert reading.hover(text.index("v_mov") + 1, None) is None


def test_an_intrinsics_page_says_which_gpus_have_it():
    assert dict(lookup("llvm.amdgcn.permlane64").facts)["Needs"] == "gfx1100 or newer"


@pytest.mark.parametrize("arch", ["gfx90c", "gfx1151"])
def test_the_table_of_intrinsics_holds_for_gpus_that_were_not_measured(program, arch):
    program("llvm-mc-22")
    sample = [name for name in intrinsic_names("llvm.amdgcn.") if ".image." not in name][::12]
    listed = {name for name in sample if arch in find_intrinsic(name).amd_architectures}
    script = f"from tools.intrinsic_table.amd import *; print(*available({sample}, {arch!r}))"
    root = Path(__file__).parents[3]
    measured = subprocess.check_output([sys.executable, "-c", script], cwd=root, text=True)
    assert set(measured.split()) == listed
