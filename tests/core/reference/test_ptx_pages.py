"""ptxas judges what the pages and completion offer, and what the pages call invalid."""

import os
import random
import re
from collections import defaultdict

import pytest

from ptxbuild.core.editing.ptx.completion import completions
from ptxbuild.core.ptx.outline import PtxOutline
from ptxbuild.core.reference import ptx
from ptxbuild.core.reference.ptx_forms import INSTRUCTIONS, find_variant, forms_of
from ptxbuild.core.reference.ptx_needs import Platform
from ptxbuild.core.reference.ptx_offers import next_modifiers
from ptxbuild.core.targets.nvptx import ARCHITECTURES, format_version
from support.ptx_samples import Assembler, all_lines, spell

# On these ptxas 13.0 overlooks a modifier that the manual requires or does not have.
LAXER_THAN_THE_MANUAL = re.compile(
    r"""(wgmma\.mma_async|tcgen05\.(ld|st))(?!.*aligned)
    | w?mma(.*\.(b?f|tf|[bsu]|e\dm)\d+){5}  # A fifth type.
    | testp\.f | fma.*oob | sust\.p | (st|red)\.async | multimem\.red | fence.*sync_restrict
    | fence\.proxy.*shared::""",
    re.VERBOSE,
)
# How many opcodes of each form are assembled in full. A million takes them all, slowly.
SAMPLES_PER_FORM = int(os.environ.get("PTX_SAMPLES_PER_FORM", "4"))


@pytest.fixture
def assembler(ptxas, tmp_path):
    return Assembler(ptxas, tmp_path)


def test_every_way_to_fill_in_a_form_is_an_instruction(assembler):
    instructions = {
        line.spell(opcode, with_optional): None
        for line in all_lines()
        for with_optional in {False, "{," in line.operands}
        for opcode in line.opcodes()
    }
    assert assembler.refused_everywhere(instructions) == {}
    assert len(instructions) > 100_000


def test_modifiers_count_in_another_order_only_where_ptxas_lets_them(assembler):
    generator = random.Random(6)
    reordered = set()
    for line in all_lines():
        for opcode in line.some_opcodes(4, generator) * 2:
            head, *words = opcode.split(".")
            for word in generator.sample(words, min(len(words), 1)):
                words.remove(word)
                words.insert(generator.randint(0, len(words)), word)
            variant = find_variant(changed := ".".join([head, *words]))
            if variant and not variant.missing:
                reordered.add(spell(changed))
    assert assembler.refused_everywhere(reordered) == {}
    assert len(reordered) > 3000


def platforms_named_by(needs):
    """The oldest version for each architecture that a page's words name."""
    needs = needs.partition("; removed")[0].replace("any architecture", "sm_20")
    versions = {
        arch: int(a + b) for a, b, arch in re.findall(r"PTX (\d)\.(\d)(?: on (\w+))?", needs)
    }
    for arch in re.findall(r"sm_\w+", needs.partition(";")[0]):
        version = max(versions.get(arch, versions.get("", 0)), ARCHITECTURES[arch])
        yield arch, version


def test_an_instruction_assembles_where_its_page_says(assembler):
    generator = random.Random(2)
    by_platform = defaultdict(list)
    for line in all_lines():
        for opcode in line.some_opcodes(SAMPLES_PER_FORM, generator):
            for platform in platforms_named_by(dict(ptx.lookup(opcode).facts)["Needs"]):
                by_platform[platform].append(spell(opcode))
    refused = {}
    for platform, instructions in by_platform.items():
        for batch in kernels(instructions):
            refused |= assembler.refusals(batch, *platform, parse_only=False)
    assert refused == {}
    assert len(by_platform) > 40


def kernels(instructions):
    """ptxas does not let one kernel mix the two sizes of `cta_group`."""
    pairs = [each for each in instructions if "cta_group::2" in each]
    return filter(None, [pairs, [each for each in instructions if "cta_group::2" not in each]])


def near_misses(opcode, generator):
    """The opcode with a modifier of its instruction added, put in another's place, or dropped."""
    words = opcode.split(".")
    slots = (slot for each in forms_of(find_variant(opcode).name) for slot in each.form)
    unused = sorted({choice for slot in slots for choice in slot.choices} - set(words))
    other = generator.sample(unused, min(len(unused), 1))
    at = generator.randint(1, len(words))
    for middle, rest in ((other, at), (other, at + 1), ([], at + 1)):
        yield ".".join(words[:at] + middle + words[rest:])


def test_what_the_pages_call_no_instruction_is_refused(assembler):
    generator = random.Random(3)
    denied = {
        line.spell(opcode).replace(opcode, changed): None
        for line in all_lines()
        for opcode in line.some_opcodes(2, generator)
        for changed in near_misses(opcode, generator)
        if (variant := find_variant(changed)) is None or variant.missing
    }
    accepted = denied.keys() - assembler.refused_everywhere(denied).keys()
    assert {text for text in accepted if not LAXER_THAN_THE_MANUAL.match(text)} == set()
    assert len(denied) > 5000


def offered(typed, arch, version):
    text = f".version {format_version(version)}\n.target {arch}\n.entry kernel() {{\n{typed}"
    whole = text + " %r1;\n}"  # At the end of a line, a complete word gets no offers.
    found = completions(whole, PtxOutline(whole), len(text))
    return [item.text for item in found.items]


@pytest.mark.parametrize(
    "platform", [("sm_75", 64), ("sm_80", 70), ("sm_89", 78), ("sm_90a", 83), ("sm_100a", 90)]
)
def test_following_completion_ends_in_an_instruction_for_the_target(assembler, platform):
    generator = random.Random(4)
    names = [name for name in INSTRUCTIONS.names() if name in offered(name, *platform)]
    reached = set()
    for opcode in names * 3:
        while True:
            is_whole = not find_variant(opcode).missing
            reached |= {opcode} if is_whole else set()
            if not (longer := offered(opcode + ".", *platform)):
                assert is_whole, opcode
                break
            opcode = generator.choice(longer)
    for batch in kernels([spell(opcode) for opcode in sorted(reached)]):
        assert assembler.refusals(batch, *platform, parse_only=False) == {}
    assert len(reached) > 300


@pytest.mark.parametrize(
    ("typed", "item", "lacking", "having"),
    [
        ("ld.global.", "ld.global.v8", ("sm_80", 90), ("sm_100", 88)),
        ("ld.global.v4.", "ld.global.v4.f64", ("sm_100", 87), ("sm_100", 88)),
        ("wg", "wgmma.fence", ("sm_100a", 90), ("sm_90a", 80)),
        ("sh", "shfl", ("sm_75", 64), ("sm_75", 63)),
        ("mov.u32 r, %cl", "%clusterid.x", ("sm_80", 90), ("sm_90", 78)),
        (".reg .b", ".b128", ("sm_80", 82), ("sm_80", 83)),
    ],
)
def test_completion_follows_the_target_and_version_of_the_file(typed, item, lacking, having):
    assert item not in offered(typed, *lacking)
    assert item in offered(typed, *having)


def test_completion_reaches_every_form():
    generator = random.Random(5)
    for line in all_lines():
        opcode = generator.choice(line.some_opcodes(1, generator))
        written, _, last = opcode.rpartition(".")
        if find_variant(written) and opcode not in INSTRUCTIONS.names():
            assert last in next_modifiers(written, Platform()), opcode
