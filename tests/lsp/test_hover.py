"""Hover in IR."""

import pytest

from ptxbuild.core.reference.lookup import lookup
from support.kernels import SCALE


@pytest.fixture
def scale(editor):
    buffer = editor.open(SCALE)
    buffer.ask("codeLens")
    buffer.preview()
    return buffer


def test_a_value_has_its_type_definition_and_code(scale):
    assert scale.at("hover", "store float %sca‸led") == {
        "range": scale.range_of("%scaled", "store float %scaled"),
        "contents": {
            "kind": "markdown",
            "value": "`%scaled`: `float`\n\n"
            "```llvm\n%scaled = fmul float %value, 3.0\n```\n\n"
            "The value **can differ between threads**: it depends on the thread's index (`tid.x`),"
            " through `%value` ← `%slot` ← `%tid`.\n\n"
            "**On sm_80:**\n```ptx\nmul.rn.f32 %r4, %r3, 0f40400000;\n```",
        },
    }


def test_a_global_has_its_space_size_and_declaration(scale):
    assert scale.hover("addrspace(3) @ti‸le") == (
        "```llvm\n@tile = internal addrspace(3) global [64 x float] undef, align 4\n```\n\n"
        "**Space:** shared (`addrspace(3)`)\n\n"
        "**Size:** 256 bytes, aligned to 4\n\n"
        "**PTX:**\n```ptx\n.shared .align 4 .b8 tile[256];\n```"
    )


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        ("@sc‸ale", "**Launch bounds:** `nvvm.maxntid=256`\n\n**On sm_80:** 12 instructions"),
        ("%sl‸ot =", "`ptr addrspace(3)`, which points into shared memory"),
        ("%sl‸ot =", "mul.wide.u32"),
        ("%tid, %‸n", "A parameter of `@scale`."),
        ("label %do‸ne", "reached from `%entry`, `%body`"),
        ("%pa‸ir", "**Size:** 16 bytes, aligned to 8\n\n**Offsets:** 0, 8"),
        ("#‸0", '"nvvm.maxntid"="256"'),
        ("!note !‸0", "!0 = !{}"),
        ("st‸ore", "st.global.b32 [%rd2], %r4;"),
        ("addrspace(‸1)", "Global memory"),
        ("ptx_ker‸nel", "### `ptx_kernel`"),
        ('"nvvm.max‸ntid"', "The most threads in a block"),
    ],
)
def test_what_each_word_tells(scale, place, expected):
    assert expected in scale.hover(place)


def test_an_intrinsic_has_the_references_page_and_its_availability(editor):
    name = "llvm.nvvm.redux.sync.add"
    buffer = editor.open(f"; ptxbuild: arch=sm_75\ndeclare i32 @‸{name}(i32, i32)\n")
    buffer.diagnostics()
    assert buffer.hover().endswith(lookup(name).markdown().strip())
    verdict = buffer.hover().partition("\n")[0]
    assert verdict.endswith("needs sm_80 or newer; this file is built for sm_75.")
    editor.configure(arch="sm_80")
    editor.until(lambda: "**Available** on sm_80" in buffer.hover())


def test_launch_bounds_from_annotations_in_old_syntax(editor):
    buffer = editor.open("""
        define void @‸k(i32* %p) {
          %v = load i32* %p
          ret void
        }
        !nvvm.annotations = !{!0}
        !0 = metadata !{void (i32*)* @k, metadata !"kernel", i32 1, metadata !"reqntidx", i32 64}
    """)
    assert "A kernel. **Launch bounds:** `reqntidx=64`" in buffer.hover()
    assert buffer.hover("%‸v").startswith("`%v`: `i32`")


def test_ptx_in_inline_assembly(editor):
    buffer = editor.open(r"""
        define i32 @f() {
          %r = call i32 asm "membar.gl;\0A\09mo‸v.u32 $0, %laneid;", "=r"()
          ret i32 %r
        }
    """)
    assert buffer.at("hover")["range"] == buffer.range_of("mov.u32")
    assert buffer.hover("%lane‸id").startswith("### `%laneid`")


def test_a_rule_in_an_ignore_comment(editor):
    buffer = editor.open("@g = global i32 0 ; ptxbuild: ignore[generic-‸global], a load elsewhere")
    assert buffer.hover().startswith("# generic-global")
    assert buffer.hover("a lo‸ad") is None


def test_the_users_text_stays_text(editor):
    buffer = editor.open('define void @f(i32 %"‸`](x)```<b>") {\n  ret void\n}')
    assert buffer.hover().startswith(
        '```` %"`](x)```<b>" ````: `i32`\n\n````llvm\ni32 %"`](x)```<b>"\n````'
    )
