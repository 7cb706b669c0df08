import re
import subprocess
import sys
from pathlib import Path

import pytest

from ptxbuild.core.ptx.statements import statements
from ptxbuild.core.ptx.tokens import Kind
from ptxbuild.core.reference import ptx
from ptxbuild.core.reference.intrinsics import find_intrinsic, intrinsic_names
from ptxbuild.core.reference.lookup import lookup
from ptxbuild.core.reference.ptx_forms import INSTRUCTIONS, forms_of
from support.ptx_samples import lines_of


def test_an_instruction_reads_as_that_very_variant():
    entry = ptx.lookup("ld.global.nc.L2::128B.v4.f32")
    assert entry.signature == "ld.global.nc.L2::128B.v4.f32 d, [address];"
    assert "read-only cache" in entry.summary
    assert entry.parts[:5] == (
        (".global", "global memory"),
        (".nc", "non-coherent: reads through the read-only data cache"),
        (".L2::128B", "hints that 128 bytes be prefetched into L2"),
        (".v4", "a vector of 4 elements"),
        (".f32", "32-bit float"),
    )
    assert entry.facts == (("Needs", "sm_75 or later; PTX 7.4"),)
    assert entry.link.endswith("#data-movement-and-conversion-instructions-ld-global-nc")


def test_types_are_told_apart_by_their_place():
    assert ptx.lookup("cvt.rzi.s32.f64").parts[1:] == (
        (".s32", "result: signed 32-bit integer"),
        (".f64", "source: 64-bit float"),
    )


def test_a_modifier_means_what_it_does_on_this_instruction():
    assert dict(ptx.lookup("mul.lo.s32").parts)[".lo"] == "the low half of the product"
    assert dict(ptx.lookup("setp.lo.u32").parts)[".lo"] == "unsigned less than"


@pytest.mark.parametrize(
    ("opcode", "operands"),
    [
        ("atom.global.add.u32", "d, [address], b;"),
        ("atom.global.cas.b32", "d, [address], b, c;"),
        ("st.global.L2::cache_hint.b32", "[address], b, cache_policy;"),
        ("bar.sync", "barrier{, threads};"),
    ],
)
def test_operands_follow_the_modifiers(opcode, operands):
    assert ptx.lookup(opcode).signature == f"{opcode} {operands}"


def test_a_bare_opcode_shows_every_form():
    forms = ptx.lookup("add").signature.splitlines()
    assert {"add.sat.s32 d, a, b;", "add{.rn|.rz|.rm|.rp}.f64 d, a, b;"} < set(forms)


@pytest.mark.parametrize(
    ("opcode", "whole", "operands"),
    [
        ("atom", "atom.cas.b32", "d, [address], b, c"),
        ("atom", "atom.exch.b32", "d, [address], b"),
        ("set", "set.eq.and.u32.f32", "d, a, b, q"),
        ("st.global", "st.global.L2::cache_hint.b32", "[address], b, cache_policy"),
        ("bar", "bar.arrive", "barrier, threads"),
        (
            "wgmma.mma_async",
            "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16",
            "{D}, descriptor_a, descriptor_b, accumulate, sign_a, sign_b, transpose_a, transpose_b",
        ),
    ],
)
def test_each_form_of_a_bare_opcode_has_its_own_operands(opcode, whole, operands):
    lines = [line for line in lines_of(ptx.lookup(opcode).signature) if whole in line.opcodes()]
    assert [line.operands for line in lines] == [operands]


@pytest.mark.parametrize(
    ("opcode", "nearest"),
    [
        ("atom.min.f32", ".min(.u32|.s32|.u64|.s64)"),
        ("atom.global.add.s64", ".add(.u32|.s32|.u64|.f32|.f64)"),
        ("ld.shared.v8.f32", ".v8.f32"),
        ("mul.s32.lo", "mul(.hi|.lo).s32"),
        ("cvt.rn.f32.f16", "cvt{.ftz}{.sat}.f32.f16"),
    ],
)
def test_modifiers_that_do_not_go_together_are_called_invalid(opcode, nearest):
    [(label, verdict)] = ptx.lookup(opcode).facts
    assert label == "Invalid"
    assert nearest in verdict


@pytest.mark.parametrize(
    ("opcode", "form"),
    [
        ("mbarrier.test_wait.acquire.b64", "mbarrier.test_wait.acquire(.cta|.cluster){"),
        ("cvt.f16.f32", "cvt(.rn|.rz|.rm|.rp){.ftz}{.sat}.f16.f32 "),
    ],
)
def test_an_opcode_that_lacks_a_modifier_says_so(opcode, form):
    entry = ptx.lookup(opcode)
    assert [label for label, _ in entry.facts] == ["Incomplete", "Needs at least"]
    assert entry.signature.startswith(form)


@pytest.mark.parametrize(
    "name",
    [
        "wgmma.commit_group.sync.aligned",
        "wgmma.wait_group.sync.aligned",
        "wgmma.fence.sync.aligned",
        "wgmma.mma_async.sp.sync.aligned",
        "setmaxnreg.inc.sync.aligned.u32",
        "llvm.nvvm.wgmma.commit_group.sync.aligned",
        "llvm.nvvm.wgmma.wait_group.sync.aligned",
        "llvm.nvvm.setmaxnreg.dec.sync.aligned.u32",
    ],
)
def test_a_whole_warpgroup_must_be_aligned(name):
    [meaning] = (meaning for part, meaning in lookup(name).parts if "aligned" in part)
    assert "warpgroup" in meaning


@pytest.mark.parametrize(
    ("opcode", "modifier", "who"),
    [
        ("barrier.sync.aligned", ".aligned", "block"),
        ("barrier.cluster.wait.aligned", ".aligned", "warp"),
        ("shfl.sync.up.b32", ".sync", "member_mask"),
        ("bar.warp.sync", ".sync", "member_mask"),
    ],
)
def test_a_modifier_names_the_threads_that_take_part(opcode, modifier, who):
    assert who in dict(ptx.lookup(opcode).parts)[modifier]


def test_features_of_some_architectures_list_them():
    entry = ptx.lookup("setmaxnreg.inc.sync.aligned.u32")
    assert dict(entry.facts)["Needs"].startswith("sm_90a, the sm_100f family")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("%tid.x", "threadIdx"),
        ("%envreg31", "Word 31"),
        ("%pm3_64", "counter 3"),
        (".shared", "addrspace(3)"),
        (".maxntid", "most threads"),
        (".b32", "32 untyped bits"),
    ],
)
def test_registers_spaces_and_directives(name, words):
    assert words in ptx.lookup(name).summary


@pytest.mark.parametrize(
    "name", ["", ".", "%", "%tid.q", "%laneid.x", "%envreg32", "%envreg#", "ld.", "ld.f32.f32.v#"]
)
def test_other_names_have_no_entry(name):
    assert ptx.lookup(name) is None


def test_every_listed_name_has_an_entry():
    assert [name for name in ptx.names() if not ptx.lookup(name).summary] == []


def test_every_modifier_and_operand_in_the_tables_is_explained():
    unexplained = set()
    for name in INSTRUCTIONS.names():
        for _, table, form, *_ in forms_of(name):
            modifiers = {choice for slot in form for choice in slot.choices}
            unexplained |= {(name, m) for m in modifiers if not ptx.modifier_meaning(m, table)}
            written = re.sub(r"\?[^,]*", "", table.get("operands", ""))
            operands = set(re.findall(r"\w+", written)) - set("abcdef")
            unexplained |= {(name, o) for o in operands if o not in ptx.GLOSSARY.get("operands")}
    assert unexplained == set()


def vocabulary(text):
    """The opcodes and directives in a piece of PTX."""
    words = set()
    for head, rest in statements(text):
        words.add(head.text)
        words.update(token.text for token in rest if token.kind is Kind.DIRECTIVE)
    return words


def unexplained(words):
    """`lookup` gives an entry only if it knows every modifier; a whole opcode lacks none."""
    return {
        word
        for word in words
        if not (entry := ptx.lookup(word)) or "Needs at least" in dict(entry.facts)
    }


@pytest.fixture(scope="module")
def lowered():
    intrinsics = (find_intrinsic(name) for name in intrinsic_names() if ".nvvm." in name)
    return [intrinsic for intrinsic in intrinsics if intrinsic.lowering]


def test_the_ptx_of_every_intrinsic_is_explained(lowered):
    words = set().union(*(vocabulary(intrinsic.lowering) for intrinsic in lowered))
    assert unexplained(words) == set()
    assert len(words) > 2000


def test_the_forms_called_invalid_are_those_that_ptxas_was_measured_to_refuse(lowered):
    refused = {each.name for each in lowered if each.works_nowhere}
    invalid = {
        each.name
        for each in lowered
        for word in vocabulary(each.lowering)
        if "Invalid" in dict(ptx.lookup(word).facts)
    }
    assert "llvm.nvvm.lg2.approx.d" in invalid
    assert invalid == refused


@pytest.mark.parametrize(("folder", "files"), [("workloads", 5), ("corpus/llvm-3.5", 87)])
def test_the_ptx_built_from_the_shared_sources_is_explained(shared, tmp_path, folder, files):
    for source in (shared / folder).glob("*.ll"):
        arch = re.search(r"sm_\w+", source.stem)
        comment = f"; ptxbuild: arch={arch[0]}\n" if arch else ""
        (tmp_path / source.name).write_text(comment + source.read_text())
    command = [Path(sys.executable).with_name("ptxbuild"), "build"]
    subprocess.run([*command, "--triple", "nvptx64-nvidia-cuda"], cwd=tmp_path, check=True)
    outputs = list(tmp_path.rglob("*.ptx"))
    words = set().union(*(vocabulary(output.read_text()) for output in outputs))
    assert len(outputs) == files
    assert unexplained(words) == set()
    assert len(words) > 100
