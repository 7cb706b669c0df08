"""The PTX version of inline assembly, and the requirements in the PTX tables, against ptxas."""

import random
import re
from functools import cache
from typing import NamedTuple

import pytest

from ptxbuild.core.ptx.statements import statements
from ptxbuild.core.reference.assembly import assembly_ptx_version, operand_facts
from ptxbuild.core.reference.ptx_forms import find_variant
from ptxbuild.core.reference.ptx_needs import holds, needs_of
from ptxbuild.core.reference.ptx_words import find_word, word_names
from ptxbuild.core.targets.nvptx import ARCHITECTURES
from support.ptx_samples import Assembler, all_lines

TARGETS = "sm_75 sm_80 sm_86 sm_89 sm_90 sm_90a sm_100 sm_100a sm_103f sm_110a sm_120a sm_120f"

# Where the table asks for more than ptxas 13.0 checks. It follows the manual, which is what a
# driver promises, or it cannot see an operand's type or value.
STRICTER_THAN_PTXAS = {
    "addc": "u64|s64",
    "subc": "u64|s64",
    "madc": "u64|s64",
    "nanosleep": "u32",
    "cp.async": "shared::cta|operands=4|operands=5",
    "fence": "acquire|release",
    "fence.proxy": "tensormap::generic",
    "tensormap.cp_fenceproxy": "tensormap::generic",
    "tensormap.replace": "elemtype",
    "mma": "kind::f8f6f4",
    "tcgen05.mma": "scale_vec::1X|scale_vec::2X|scale_vec::4X",
    "tcgen05.mma.sp": "scale_vec::1X|scale_vec::2X|scale_vec::4X",
}


def version_asked_for(errors):
    """Given the oldest version and target, ptxas names the needs of every feature on a line."""
    versions = re.findall(r"requires PTX ISA \.version (\d)\.(\d)", " ".join(errors))
    return max((int(major + minor) for major, minor in versions), default=32)


def generation_asked_for(errors):
    return max(map(int, re.findall(r"requires \.target sm_(\d+)", " ".join(errors))), default=20)


@pytest.fixture(scope="module")
def assembler(ptxas, tmp_path_factory):
    return Assembler(ptxas, tmp_path_factory.mktemp("samples"))


@pytest.mark.parametrize(
    ("text", "version"),
    [
        ("", 32),
        ("// wait for regs: $0,$1", 32),
        ("mov.u32 $0, 0x0;\n\t@$2 ld.global.b32 { $0 }, [ $1 + 0 ];", 32),
        ("@!${3:x} ld.global.L2::128B.b32 ${0:x}, [$1];", 74),
        ("ld .global .L2::128B .b32 $0, [$1];", 74),
        ("mov.u32 $0, %clusterid.x; /* tcgen05.commit; */", 78),
        ("{ .reg .b128 wide; mov.b64 $0, $1; }", 83),
        ("mbarrier.arrive.shared.b64 _, [$0];", 71),
        ("ld.global.u32 $0, [$1].unified;", 80),
        (".global .b32 val;", 32),
        (".global .attribute(.managed) .u32 table[2] = {1, 2};", 40),
        (".loc 1 2 3\nactivemask.b32 $0;", 62),
        (".func f(.param .b32 x) .noreturn { trap; }", 64),
        (
            "{ .reg .pred p; $$WAIT_${:uid}: mbarrier.try_wait.parity.shared.b64 p, [$0], $1;"
            " @!p bra.uni $$WAIT_${:uid}; }",
            78,
        ),
        ("cp.async.cg.shared.global [$0], [$1], 0x10, 0x10;", 70),
        ("cp.async.cg.shared.global [$0], [$1], 0x10, $2;", 75),
        ("wgmma.mma_async.sync.aligned.m64n256k32.s32.s8.u8 {$0}, $1, $2, 1;", 84),
    ],
)
def test_the_version_follows_from_everything_in_the_text(text, version):
    assert assembly_ptx_version(text) == version


@pytest.mark.parametrize(
    "text",
    [
        "frobnicate.b32 $0;",
        "ld.global.L9::1B.b32 $0, [$1];",
        "ld.global $0, [$1];",
        "ld.global.$2.b32 $0, [$1];",
        "wgmma.mma_async.sync.aligned.m64n$3k16.f32.f16.f16 {$0}, $1, $2;",
        ".reg .b256 wide;",
        ".section .debug_str { .b8 0 }",
        "v_mov_b32 $0, $1",
        "$0",
        "lg2.approx.f64 $0, $1;",
    ],
)
def test_anything_unknown_gives_no_version(text):
    assert assembly_ptx_version(f"ret; {text}") is None


def test_without_an_architecture_the_version_suits_all():
    text = "cvt.rn.satfinite.e4m3x2.f32 $0, $1, $2;"
    assert [assembly_ptx_version(text, arch) for arch in ("sm_90", "sm_89", None)] == [78, 81, 81]


def test_operands_and_directives_need_what_ptxas_says(assembler):
    lines = [
        "min.f32 r32, r32, r32, r32;",
        "mbarrier.arrive.shared.b64 r64, [r32], 2;",
        "cp.async.ca.shared.global [r32], [r64], 16, pred;",
        "tex.1d.v4.f32.s32 {r32, r32, r32, r32}|pred, [r64, {r32}];",
        "tld4.r.2d.v4.f32.f32 {r32, r32, r32, r32}|pred, [r64, {r32, r32}];",
        "{ .reg .f16x2 pair; }",
        '.pragma "nounroll";',
        '.pragma "used_bytes_mask 0xf"; ld.global.u32 r32, [r64];',
        "list: .branchtargets label;",
        "proto: .callprototype _ (.param .b8 _[]);",
        "proto2: .callprototype _ () .noreturn;",
        "proto3: .callprototype _ () .abi_preserve 8;",
    ]
    measured = map(version_asked_for, assembler.errors(lines, "sm_20", 32))
    assert {line: assembly_ptx_version(line) for line in lines} == dict(
        zip(lines, measured, strict=True)
    )


def test_special_registers_need_what_ptxas_says(assembler):
    registers = {name: find_word(name) for name in word_names() if name.startswith("%")}
    lines = [
        f"mov.{table['type']} {'pred' if table['type'] == 'pred' else 'r' + table['type'][1:]},"
        f" {name}{'.x' * table.get('axes', False)};"
        for name, table in registers.items()
    ]
    for line, table, errors in zip(
        lines, registers.values(), assembler.errors(lines, "sm_20", 32), strict=True
    ):
        assert all("requires" in error for error in errors), line
        assert assembly_ptx_version(line) == version_asked_for(errors), line
        assert needs_of(table).generation == generation_asked_for(errors), line


class Sample(NamedTuple):
    text: str
    errors: list[str]

    @property
    def variant(self):
        return find_variant(self.text.partition(" ")[0])

    @property
    def is_available(self):
        refusal = r"requires \.target|not supported on \.target|for architecture"
        return not re.search(refusal, " ".join(self.errors))


@pytest.fixture(scope="module")
def samples(assembler):
    """Instructions of every form, with what ptxas says on each target at its oldest version."""
    generator = random.Random(1)
    texts = [
        line.spell(opcode, with_optional=generator.random() < 0.5)
        for line in all_lines()
        for opcode in line.some_opcodes(6, generator)
    ]
    return {
        arch: list(map(Sample, texts, assembler.errors(texts, arch, ARCHITECTURES[arch])))
        for arch in ["sm_20", *TARGETS.split()]
    }


@cache
def facts(text):
    statement = next(statements(text))
    return find_variant(statement.head.text).facts() | operand_facts(statement.operands())


def is_stricter(sample):
    return holds(STRICTER_THAN_PTXAS.get(sample.variant.name, "never"), facts(sample.text))


def test_the_version_is_never_too_low_and_nearly_always_exact(samples):
    wrong = {}
    compared = set()
    for arch, each in samples.items():
        for sample in each:
            # On the oldest target ptxas gives the version of features that the target lacks, too.
            if sample.is_available or (arch == "sm_20" and not sample.variant.needs().only):
                ours = max(ARCHITECTURES[arch], assembly_ptx_version(sample.text, arch))
                theirs = max(ARCHITECTURES[arch], version_asked_for(sample.errors))
                compared.add(sample.text)
                if ours < theirs or (ours > theirs and not is_stricter(sample)):
                    wrong[sample.text] = (arch, ours, theirs)
    assert wrong == {}
    assert len(compared) > 3000


def test_the_architectures_are_those_that_ptxas_accepts(samples):
    wrong = {}
    for arch in TARGETS.split():
        for sample in samples[arch]:
            # These depend on the PTX version or on an operand, which the entries say in words.
            if re.search("without '.sync'|on sm_89|scale-inp-d", " ".join(sample.errors)):
                continue
            allowed = sample.variant.needs(facts(sample.text)).allows(arch)
            if allowed != sample.is_available and (allowed or not is_stricter(sample)):
                wrong[sample.text] = (arch, sample.errors)
    assert wrong == {}
