import pytest

from ptxbuild.core.artifacts.formats import AMDGCN, PTX
from ptxbuild.core.editing.summaries import summary


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("mul.rn.f32 \t%r4, %r3, %r2;", "mul.rn.f32 %r4, %r3, %r2"),
        ("st.param.b32 [r], %r2;|ret;", "st.param.b32; ret"),
        ("mov.u32 a, b;|@%p1 ld.global.v4.f32 {a, b}, [c];", "ld.global.v4.f32; mov.u32"),
        (
            "cvta.to.global.u64 a;|mul.wide.s32 a;|add.s64 a;|ld.global.f32 a;|cvt.f64.f32 a;"
            "|mul.f64 a;|cvt.rn.f32.f64 a;|add.s64 a;|st.global.f32 a;",
            "ld.global.f32; mul.f64; st.global.f32 … (9)",
        ),
        (
            "ld.shared.u8 a;|ld.shared.u8 a;|ld.shared.u16 a;|ld.shared.u32 a;|bar.sync 0;",
            "2x ld.shared.u8; ld.shared.u16; bar.sync … (5)",
        ),
        ("st.param.f32 a;|call.uni (retval0), |helper, |(|param0|);|ld.param.f32 a;", "call.uni; st.param.f32; ld.param.f32"),
        ("{ cvt.f32.f16 a, b; sqrt.rn.f32 a, a; }", "sqrt.rn.f32; cvt.f32.f16"),
    ],
)  # fmt: skip
def test_what_costs_comes_first(code, expected):
    assert summary(code.split("|"), PTX, 48) == expected


def test_amd():
    code = ["\tv_mov_b32_e32 v0, 0 ; a note", "\ts_waitcnt lgkmcnt(0)", "\tglobal_store_dwordx4 v0"]
    assert summary(code, AMDGCN, 32) == "global_store_dwordx4 … (3)"
