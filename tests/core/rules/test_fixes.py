from pathlib import Path

import pytest

from support.compiling import artifact, check_text, diagnostics, fixed, repaired

CASES = Path(__file__).parents[2] / "cases"
USES = """\
@v = externally_initialized global [2 x i32] [i32 1, i32 2] ; @v stays in a comment
@"odd name" = addrspace(0) global ptr @v
@table = addrspace(1) global { ptr, ptr } { ptr @"odd name", ptr getelementptr (i32, ptr @v, i32 1) }
@llvm.used = appending global [1 x ptr] [ptr @v], section "llvm.metadata"
declare void @take(ptr)
define ptx_kernel void @k(ptr %p, i1 %c) {
entry:
  %a = load i32, ptr @v
  store ptr @v, ptr @"odd name"
  call void @take(ptr @v)
  %same = icmp eq ptr %p, @v
  br i1 %same, label %then, label %join
then:
  br label %join
join:
  %q = phi ptr [ @v, %entry ], [ %p, %then ]
  store i32 %a, ptr %q
  ret void
}
!nvvm.annotations = !{!0}
!0 = !{ptr @v, !"managed", i32 1}
""".replace('@"odd name" = ', '@"odd name" = internal ')


def test_moving_a_generic_global_repairs_every_use(workspace, ptxas):
    result = fixed(workspace, USES)
    assert check_text(workspace, result, ptxas) == []
    assert "@v = addrspace(1) externally_initialized global" in result
    assert "load i32, ptr addrspace(1) @v" in result
    assert '!{ptr addrspace(1) @v, !"managed"' in result
    assert "; @v stays in a comment" in result
    assert ".attribute(.managed)" in artifact(workspace, USES)
    assert ".attribute(.managed)" in artifact(workspace, result)


def test_a_surface_keeps_its_handle(workspace):
    text = (
        "@s = global i64 0\ndeclare i64 @llvm.nvvm.texsurf.handle.internal.p0(ptr)\n"
        "define ptx_kernel void @k() {\n  %h = call i64 @llvm.nvvm.texsurf.handle.internal.p0(ptr @s)\n"
        "  call void @llvm.nvvm.sust.b.1d.i32.trap(i64 %h, i32 0, i32 0)\n  ret void\n}\n"
        '!nvvm.annotations = !{!0}\n!0 = !{ptr @s, !"surface", i32 1}'
    )
    assert check_text(workspace, fixed(workspace, text)) == []
    assert artifact(workspace, fixed(workspace, text)) == artifact(workspace, text)


def test_a_constant_may_also_go_to_constant_memory(workspace):
    (found,) = diagnostics(workspace, "@v = constant i32 1")
    assert [(fix.edits[0].text, fix.keeps_meaning) for fix in found.fixes] == [
        (" addrspace(1)", True),
        (" addrspace(4)", False),
    ]


@pytest.mark.parametrize(
    "name",
    [
        "amdgpu-alloca-space-zero",
        "asm-barrier-not-convergent",
        "exp-without-libdevice",
        "generic-global",
        "shared-missing-alignment",
        "sin-without-libdevice",
    ],
)
def test_safe_fixes_cure_their_cases(workspace, libdevice, name):
    assert check_text(workspace, fixed(workspace, (CASES / f"{name}.ll").read_text())) == []


@pytest.mark.parametrize(
    "name", ["annotation-misspelled-key", "triple-32-bit", "name-illegal-in-ptx"]
)
def test_guesses_are_not_applied(workspace, name):
    text = (CASES / f"{name}.ll").read_text()
    assert diagnostics(workspace, text)[0].fixes
    assert fixed(workspace, text) == text


def test_old_syntax_and_a_generic_global_together(workspace):
    text = "@v = global i32 0\ndefine i32 @f() {\n\t%a = load i32* @v  ; why\n\tret i32 %a\n}"
    assert fixed(workspace, text) == (
        "@v = addrspace(1) global i32 0\ndefine i32 @f() {\n"
        "\t%a = load i32, i32 addrspace(1)* @v  ; why\n\tret i32 %a\n}"
    )


def test_line_ends_marks_and_stray_bytes_are_kept(workspace, runner):
    text = (CASES / "generic-global.ll").read_text()

    def as_saved(text):
        return b"\xef\xbb\xbf; caf\xe9\r\n" + text.rstrip().replace("\n", "\r\n").encode()

    assert repaired(workspace, as_saved(text)) == as_saved(fixed(workspace, text))


def test_nothing_is_fixed_in_a_file_that_llvm_refuses(workspace):
    data = b"@v = global i32 0\ndefine void @f() {\n  nonsense\n}"
    assert repaired(workspace, data) is None
