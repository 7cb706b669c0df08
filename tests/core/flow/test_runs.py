"""Races against brute force, the bounds on work, damaged text, and the cache."""

import itertools
import random
import re

from ptxbuild.core.artifacts import studies
from ptxbuild.core.artifacts.omissions import Gap
from ptxbuild.core.tools.ptxas import find_ptxas
from support.examining import read_file
from support.flow import findings, kernel_text, study_of

THREADS = 96
RACY = ("mov.u32 %r0, tile;", "mad.lo.u32 %r0, %t, 4, %r0;", "st.shared.u32 [%r0], %t;")
RACY += ("ld.shared.u32 %r1, [%r0+4];",)


def random_program(generator):
    """Lines of PTX, and for each access what each thread touches between which waits."""
    lines, touches, barriers, warp_waits = [], [], 0, 0
    for number in range(generator.randrange(2, 7)):
        wait = generator.choice(["bar.sync 0;", "bar.sync 0;", "bar.warp.sync -1;", "", ""])
        barriers, warp_waits = barriers + ("bar.sync" in wait), warp_waits + bool(wait)
        flip, width = generator.choice([0, 0, 0, 1, 32, 64]), generator.choice([4, 4, 4, 8])
        start, below = generator.choice([0, 0, 8, 2048]), generator.choice([1, 32, 50, 96])
        kind = generator.choice(["ld", "st", "red"])
        access = {
            "ld": f"ld.shared.u{width * 8} %rd0, [%r0+{start}];",
            "st": f"st.shared.u{width * 8} [%r0+{start}], {0x0101010101010101 * number};",
            "red": f"red.shared.add.u{width * 8} [%r0+{start}], 1;",
        }[kind]
        lines += [wait, f"xor.b32 %r0, %t, {flip}; mov.u32 %r1, tile;"]
        lines += [f"mad.lo.u32 %r0, %r0, {width}, %r1; setp.ge.u32 %p0, %t, {below};"]
        branching = [f"@%p0 bra L{number};", access, f"L{number}:"]
        lines += generator.choice([[f"@!%p0 {access}"], branching])
        touches += [
            ((barriers, start + (thread ^ flip) * width + word), thread, warp_waits, kind)
            for thread in range(below)
            for word in range(0, width, 4)
        ]
    return lines, touches


def has_race(touches):
    return any(
        a != b and (a // 32 != b // 32 or a_waits == b_waits) and (one != other or one == "st")
        for _, same_place in itertools.groupby(sorted(touches), key=lambda each: each[0])
        for (_, a, a_waits, one), (_, b, b_waits, other) in itertools.combinations(same_place, 2)
    )


def test_races_are_those_that_brute_force_finds():
    outcomes = []
    for seed in range(300):
        lines, touches = random_program(random.Random(seed))
        found = {name for name, _ in findings(study_of(kernel_text(*lines), (THREADS, 1, 1)))}
        assert found == ({"shared-memory-race"} if has_race(touches) else set()), seed
        outcomes.append(bool(found))
    assert 50 < sum(outcomes) < 250


def test_lanes_ran_in_lockstep_before_volta():
    ptx = kernel_text(*RACY)
    assert findings(study_of(ptx, (32, 1, 1), "sm_70"))
    assert not findings(study_of(ptx, (32, 1, 1), "sm_61"))


def test_endless_nested_loops_end_and_what_came_before_is_found():
    starts = [f"mov.u32 %r{n}, 0; L{n}:" for n in range(2, 8)]
    ends = [
        f"add.u32 %r{n}, %r{n}, 1; setp.ne.u32 %p0, %r{n}, 0; @%p0 bra L{n};"
        for n in range(7, 1, -1)
    ]
    study = study_of(kernel_text(*RACY, *starts, *["bar.sync 0;"] * 900, *ends), (64, 1, 1))
    assert [name for name, _ in findings(study)] == ["shared-memory-race"]
    assert not study.trace.is_complete


def test_a_kernel_that_cannot_be_followed_is_not_called_fine(workspace, tmp_path, ptxas):
    lines = ("setp.eq.u32 %p0, %t, 0;", "@%p0 bra B;", "A: bar.sync 0;", "B: @%p0 bra A;")
    check = read_file(workspace, tmp_path / "k.ptx", kernel_text(*lines)).check(find_ptxas())
    assert not check.diagnostics
    assert ["two ways in" in each.reason for each in check.omissions] == [True]


def test_an_error_explains_why_a_kernel_was_not_followed(workspace, tmp_path):
    check = read_file(workspace, tmp_path / "k.ptx", kernel_text("bra NOWHERE;")).check(None)
    assert [each.rule for each in check.diagnostics] == ["invalid-ptx"]
    assert [each.gap for each in check.omissions] == [Gap.ASSEMBLY]


def test_shared_memory_that_an_argument_points_to():
    start = "ld.param.u64 %rd0, [out]; mad.wide.u32 %rd0, %t, 4, %rd0;"
    ptx = kernel_text(start, "st.shared.u32 [%rd0], %t;", "ld.shared.u32 %r0, [%rd0+4];")
    ((name, finding),) = findings(study_of(ptx.replace(".u64 out", ".u64 .ptr .shared out")))
    assert name == "shared-memory-race"
    assert "the memory that `out` points to" in finding.message


def test_damaged_text_never_raises(workspace, tmp_path):
    generator = random.Random(1)
    text = kernel_text(
        *random_program(generator)[0],
        "{ .reg .b32 x; shfl.sync.up.b32 x|%p1, %t, 1, 0, -1; @%p1 bra L9; L9: }",
        "ld.param.u32 %r2, [n]; mov.b64 %rd1, {%r2, %t};",
        "cp.async.ca.shared.global [%r0], [%rd1], 4;",
        "cp.async.wait_group 0; bar.red.popc.u32 %r3, 0, %p1; div.u64 %rd1, %rd1, 3;",
        "wmma.load.a.sync.aligned.row.m16n16k16.shared.f16 {%r4, %r5}, [%rd1], %r2;",
    )
    words = re.findall(r"[\w%]+|\s+|.", text)
    for _ in range(300):
        damaged = list(words)
        for _ in range(generator.randrange(1, 4)):
            damaged[generator.randrange(20, len(words))] = generator.choice(["", "9" * 30, *words])
        check = read_file(workspace, tmp_path / "k.ptx", "".join(damaged)).check(None)
        assert "internal-error" not in {each.rule for each in check.diagnostics}


def test_only_a_changed_kernel_is_studied_again(workspace, tmp_path, monkeypatch):
    studied, study = [], studies._study
    monkeypatch.setattr(studies, "_study", lambda k, *e: studied.append(k.name) or study(k, *e))
    other = ".visible .entry other()\n{\n  ret;\n}\n.visible .entry k"
    text = kernel_text("/* Two\n lines. */", *RACY).replace(".visible .entry k", other)

    def line_of_race(text):
        (race,) = read_file(workspace, tmp_path / "k.ptx", text).check(None).diagnostics
        return text[race.span.start :].partition("\n")[0]

    assert line_of_race(text) == RACY[-1]
    assert line_of_race(text.replace("  ret;", "  bar.sync 0;\n\n  ret;")) == RACY[-1]
    assert studied == ["other", "k", "other"]
