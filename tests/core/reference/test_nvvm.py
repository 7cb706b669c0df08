import re
import subprocess

import pytest

from ptxbuild.core.reference import nvvm, nvvm_retired
from ptxbuild.core.reference.intrinsics import find_intrinsic
from ptxbuild.core.reference.nvvm_operations import OPERATIONS, decode


def entry(name):
    return nvvm.lookup(f"llvm.nvvm.{name}")


@pytest.fixture(scope="module")
def entries():
    return [nvvm.lookup(name) for name in nvvm.names()]


def test_every_part_of_every_name_is_decoded():
    decodings = {name: decode(name.removeprefix(nvvm.PREFIX)) for name in nvvm.names()}
    assert len(decodings) == 2569
    assert {name: each.undecoded for name, each in decodings.items() if each.undecoded} == {}


def test_an_unknown_part_is_reported():
    assert decode("suld.2d.v4i16.mirror").undecoded == ["mirror"]


def test_every_operand_has_one_name_and_prose_uses_only_those(entries):
    for each in entries:
        operands = re.findall(r"%(\w+)", each.signature)
        assert len(set(operands)) == len(find_intrinsic(each.title).parameters), each.title
        hazards = dict(each.facts).get("Hazards", "")
        prose = " ".join([each.summary, *(meaning for _, meaning in each.parts), hazards]).strip()
        assert set(re.findall(r"`%(\w+)`", prose)) <= set(operands), each.title
        assert not re.search(r"  | [.,]|[{}]", prose), each.title


def test_no_two_variants_are_explained_alike(entries):
    explanations = {(each.summary, tuple(text for _, text in each.parts)) for each in entries}
    assert len(explanations) == len(entries)


def test_every_table_is_used():
    shared = {used for name in OPERATIONS.names() for used in OPERATIONS.get(name).get("uses", ())}
    assert {name for name in OPERATIONS.names() if name.startswith("_")} == shared | {"_words"}


def test_a_whole_page():
    assert entry("suld.2d.v2i16.clamp").markdown() == (
        "### `llvm.nvvm.suld.2d.v2i16.clamp`\n\n"
        "```llvm\n"
        "declare { i16, i16 } @llvm.nvvm.suld.2d.v2i16.clamp(i64 %surface, i32 %x, i32 %y)\n"
        "```\n\n"
        "Loads two 16-bit values from a two-dimensional surface as raw bits, with no conversion"
        " of format.\n\n"
        "- `2d`: two-dimensional\n"
        "- `v2i16`: 2 values of 16 bits\n"
        "- `clamp`: a coordinate out of range is moved to the nearest edge\n"
        "- `%surface`: a surface handle\n"
        "- `%x`: the position within the row, in bytes and not elements\n"
        "- `%y`: the row\n\n"
        "**PTX:** \n"
        "```ptx\n"
        "suld.b.2d.v2.b16.clamp {%result_0, %result_1}, [%surface, {%x, %y}];\n"
        "```\n\n"
        "**Needs:** any architecture\n\n"
        "**Hazards:** `%x` must be a multiple of the size of the whole access.\n\n"
        "[Manual](https://docs.nvidia.com/cuda/parallel-thread-execution/index.html"
        "#surface-instructions-suld)\n"
    )


@pytest.mark.parametrize(
    ("name", "ptx"),
    [
        ("shfl.sync.bfly.i32", "%result, %value, %lane_xor, %bounds, %mask;"),
        ("redux.sync.add", "%result, %value, %mask;"),
        ("fshl.clamp.i32", "%result, %low, %high, %shift;"),
        ("mma.m16n8k8.row.col.bf16", "{%a0, %a1}, {%b}, {%c0, %c1, %c2, %c3};"),
        ("cp.async.bulk.global.to.shared.cta", "[%destination], [%source], %size, [%mbarrier];"),
        ("tex.unified.2d.grad.v4f32.f32", "[%texture, {%x, %y}], {%dx0, %dx1}, {%dy0, %dy1};"),
        ("tcgen05.ld.32x32b.x64", "{%result_0, ..., %result_63}, [%address];"),
    ],
)
def test_operand_names_land_where_ptx_expects_them(name, ptx):
    assert ptx in dict(entry(name).facts)["PTX"]


@pytest.mark.parametrize(
    ("name", "needs"),
    [
        ("ff.to.e4m3x2.rn", "sm_89 or newer; PTX 7.8 or newer; PTX 8.1 on sm_89"),
        ("shfl.up.i32", "sm_30 to sm_75; nothing after PTX 6.3 on sm_70 to sm_75"),
        ("wgmma.fence.sync.aligned", "sm_90a; PTX 8.0 or newer"),
        ("ff2f16x2.rs", "sm_100a or sm_103a; PTX 8.7 or newer"),
        ("ex2.approx.ftz.bf16", "sm_90 or newer; PTX 7.8 or newer"),
    ],
)
def test_needs(name, needs):
    assert dict(entry(name).facts)["Needs"] == needs


def test_overload_suffixes_are_explained():
    parts = dict(entry("ldu.global.i.i32.p1i32").parts)
    assert parts["p1i32"] == "the overload for `ptr addrspace(1)`"


def test_faulty_intrinsics_say_so():
    assert "cannot generate code" in dict(entry("bf2h.rn").facts)["No PTX"]
    assert "ptxas refuses" in dict(entry("sust.p.1d.i8.trap").facts)["Note"]
    assert "Needs" not in dict(entry("bf2h.rn").facts + entry("lg2.approx.d").facts)


def test_llvm_replaces_each_retired_name_as_its_entry_says(program):
    for name in nvvm_retired.names():
        retired = nvvm_retired.lookup(name)
        call = retired.signature.removeprefix("declare ")
        parameters = call.partition(f"{name}(")[2].removesuffix(")")
        suffix = ".p0" if re.search(r"\.(ldg|ptr|atomic)\.", name) else ""
        call = call.replace(name, name + suffix)
        source = (
            f"declare {call}\n"
            f"define void @f({parameters}) {{\ncall {call.replace('%alignment', '4')}\nret void\n}}"
        )
        upgraded = subprocess.run(
            [program("opt-22"), "-S"], input=source, capture_output=True, text=True, check=True
        ).stdout
        replacement = re.search(r"`(.*?)`", dict(retired.facts)["Retired"])[1]
        assert f"@{name}{suffix}(" not in upgraded
        assert replacement in upgraded, name


def test_retired_names_take_only_type_suffixes():
    assert nvvm_retired.lookup("llvm.nvvm.ldg.global.f.f32.p1f32")
    assert not nvvm_retired.lookup("llvm.nvvm.barrier.cta.snc.all")


def test_successor_carries_the_requirement():
    assert nvvm_retired.successor("llvm.nvvm.barrier.sync").ptx_version("sm_52") == 60
    assert nvvm_retired.successor("llvm.nvvm.max.i") is None
