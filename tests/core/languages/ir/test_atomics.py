"""Every atomic has the ordering and scope that its IR asks for."""

import itertools
import re

import pytest

from support.compiling import TRIPLE, artifact, assemble, code_lines, llc_output

INTEGER_OPERATIONS = "xchg add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_sat"
UPDATES = [
    *itertools.product(INTEGER_OPERATIONS.split(), ["i8", "i16", "i32", "i64"]),
    *itertools.product(["fadd", "fsub", "fmax", "xchg"], ["half", "bfloat", "float", "%real"]),
    ("fadd", "<2 x half>"),
    ("xchg", "ptr"),
]
SCOPES = {"": "sys", 'syncscope("device")': "gpu", 'syncscope("block")': "cta"}
CLANG = '\n!llvm.ident = !{!0}\n!0 = !{!"Debian clang version 22.1.8"}\n'


def module(updates, ordering, scope="", pointer="ptr"):
    return (
        TRIPLE
        + "%real = type double\n"
        + "".join(
            f"define {value} @f{number}({pointer} %p, {value} %v) {{\n"
            f"  %old = atomicrmw {operation} {pointer} %p, {value} %v {scope} {ordering}\n"
            f"  ret {value} %old\n}}\n"
            for number, (operation, value) in enumerate(updates)
        )
    )


def synchronization(ptx):
    """The atomics and fences of each function."""
    functions = ptx.split(".visible ")[1:]
    return [re.findall(r"\b(?:atom|fence|membar)\.[\w.]+", each) for each in functions]


@pytest.mark.parametrize("scope", SCOPES)
@pytest.mark.parametrize("ordering", ["acquire", "release", "acq_rel", "seq_cst"])
@pytest.mark.parametrize("arch", ["sm_75", "sm_90"])
def test_every_type_is_ordered(workspace, ptxas, tmp_path, arch, ordering, scope):
    updates = UPDATES + [("xchg", "i128"), ("xchg", "fp128"), ("add", "i128")] * (arch == "sm_90")
    ptx = artifact(workspace, module(updates, ordering, scope), arch=arch)
    found = synchronization(ptx)
    assert len(found) == len(updates)
    for *fences, atom in found:
        assert fences == [f"fence.sc.{SCOPES[scope]}"] * (ordering == "seq_cst")
        assert atom.startswith(f"atom.{ordering.replace('seq_cst', 'acquire')}.{SCOPES[scope]}.")
    assert "ptxbuild" not in ptx
    if not scope:
        assemble(ptxas, ptx, tmp_path)


@pytest.mark.parametrize("options", [{}, {"opt_level": 0}, {"optimize_ir": True}])
def test_no_scope_means_the_whole_system(workspace, options):
    ptx = artifact(workspace, module(UPDATES, "monotonic", pointer="ptr addrspace(1)"), **options)
    assert all(atom.startswith("atom.relaxed.sys.global.") for (atom,) in synchronization(ptx))


def test_old_gpus_get_fences(workspace):
    exchange = (
        "define void @g(ptr %p) {\n  cmpxchg ptr %p, i32 0, i32 1 release acquire\n  ret void\n}"
    )
    ptx = artifact(workspace, module(UPDATES, "acq_rel") + exchange, arch="sm_60")
    for before, atom, after in synchronization(ptx):
        assert (before, atom[:9], after) == ("membar.sys", "atom.sys.", "membar.sys")


def test_branches_keep_their_own_orderings(workspace):
    text = """
    define ptx_kernel void @k(ptr %p, i1 %c) {
      br i1 %c, label %a, label %b
    a:
      %q = bitcast ptr %p to ptr %v = atomicrmw add ptr %q, i32 1 release, align 4, !x !{} ret void
    b:
      atomicrmw add ptr %p, i32 2 release
      atomicrmw add ptr %p, i32 3 syncscope("device") monotonic
      ret void
    }"""
    (found,) = synchronization(artifact(workspace, text, optimize_ir=True))
    assert sorted(each.partition(".add")[0] for each in found) == [
        "atom.global",
        *["atom.release.sys.global"] * 2,
    ]


@pytest.mark.parametrize(
    "text",
    [
        module(UPDATES, "seq_cst") + CLANG,
        module(UPDATES, "monotonic", 'syncscope("device")'),
        module(UPDATES, "monotonic", pointer="ptr addrspace(3)"),
    ],
    ids=["clang's default", "one GPU", "shared memory"],
)
def test_what_llc_gets_right_stays(workspace, program, tmp_path, text):
    (tmp_path / "k.ll").write_text(text)
    ptx = artifact(workspace, text)
    assert code_lines(ptx) == code_lines(llc_output(program("llc-22"), tmp_path / "k.ll", ptx))


def test_only_clangs_own_modules_are_excepted(workspace, tmp_path):
    add = module([("add", "i32")], "seq_cst")
    assert "fence" not in artifact(workspace, add + CLANG)
    assert "fence" in artifact(workspace, add + CLANG.replace("22.1.8", "3.8.0 (libdevice's)"))
    assert "atom.release.sys" in artifact(workspace, add.replace("seq_cst", "release") + CLANG)

    caller = "declare i32 @f0(ptr, i32)\ndefine void @k() {\n  call i32 @f0(ptr null, i32 1)\n  ret void\n}"
    library = tmp_path / "library.ll"
    library.write_text(add)
    assert "fence" in artifact(workspace, caller + CLANG, link=[library])
    library.write_text(add + CLANG)
    assert "fence" not in artifact(workspace, caller, link=[library])
