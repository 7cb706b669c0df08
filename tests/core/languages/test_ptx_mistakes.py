"""Hand-written PTX, with ptxas and without."""

import pytest

from ptxbuild.core.base.diagnostics import Diagnostic
from ptxbuild.core.config.inputs import Source
from ptxbuild.core.languages.ptx.mistakes import find_mistakes
from ptxbuild.core.languages.ptx.reconciling import PTXAS_ERROR, reconcile
from ptxbuild.core.ptx.tokens import tokenize
from ptxbuild.core.tools.ptxas import find_ptxas
from support.compiling import artifact, assemble, inputs, line_of, marked_lines
from support.cuda import EXAMPLES, PTX_HEADER

ODD = """
.visible.global .u32 total;
.global .texref image;
.extern .shared .align 4 .b8 dynamic[];
.func (.param .b32 r) max_of(.param .b32 a) { ret; }
.entry k(.param .u64 out)
{
    .reg .b32 %r<4>, plain,
        other;
    .reg.v2.b32 pair; .reg .b64 %rd<2>; .reg .pred p, q;
    .reg
        .b32 late;
    BODY
    ld.param.u64 %rd1, [out]; mov.u32 %r1, WARP_SZ;
    ld
        .global
        .u32 plain,
        [total+0];
    mov.b64 {pair.x,
        pair.y}, %rd1;
    mov.b64 {other, _}, %rd1;
    setp.lt.u32 p|q, %r1, 4; mov.u32 late, %envreg3;
    @!p
        bra later;
    vadd.u32.u32.u32 %r2, %r1.b0, %r1.h1;
    {
        .param .b32 a;
        .param .b32 r;
        shape: .callprototype (.param .b32 _) _ (
            .param .b32 _
        );
        call (r),
            %rd1, (a),
            shape;
        call.uni (r),
            max_of,
            (a);
    }
    table: .branchtargets
        later;
    brx.idx %r1, table;
later:
    .pragma "nounroll";
    mov.u32 %r3, dynamic;
    ret;
}
"""


def module(body):
    return PTX_HEADER + ODD.replace("BODY", body)


@pytest.fixture(params=["with ptxas", "without"])
def check(request, workspace, ptxas):
    tool = find_ptxas() if request.param == "with ptxas" else None

    def run(text):
        source = Source("k.ptx", text.encode(), inputs(rules={"unset-register": "off"}))
        found = workspace.check(source, tool).diagnostics
        return [(line_of(text, e.span.start), e.message) for e in found if e.severity == "error"]

    return run


def test_what_ptxas_takes_has_no_mistakes(ptxas, tmp_path, workspace):
    assemble(ptxas, module(""), tmp_path)
    generated = [artifact(workspace, path.read_text()) for path in EXAMPLES.glob("[ms]a*.ll")]
    assert [find_mistakes(text) for text in (module(""), *generated)] == [[]] * 3


def test_unknown_names_are_reported_once(check):
    text = module("""
        mvo.u32 %r1, %tid.x; // <-- here
        @p bra latr; // <-- here
        add.u32 %r1, %r4, 1; // <-- here
        mov.u32 %r1, %lane_id; // <-- here
        @nothing mov.u32 %r1, 0; // <-- here
    """)
    lines, messages = zip(*check(text), strict=True)
    assert list(lines) == marked_lines(text)
    assert [each.rpartition("mean ")[2] for each in messages[:2]] == ["`mov`?", "`later`?"]
    assert "%r4" in messages[2]
    assert messages[3].endswith("`%laneid`?")


@pytest.mark.parametrize(
    "line",
    ["@!p add.u32 %r1, %r2, 1;", "st.v2.u32 [%rd1+4], {%r1, %r2};", ".local .b8 stack[4];"],
)
@pytest.mark.parametrize("following", ["", "@p ret;", "here:", ".reg .b32 more;"])
def test_an_unfinished_line_is_blamed(check, line, following):
    # A guard alone belongs to the instruction on the next line.
    for token in list(tokenize(line))[3 * line.startswith("@") : -1]:
        text = module(f"{line[: token.end]} // <-- here\n\n{following}")
        assert [at for at, _ in check(text)] == marked_lines(text), line[: token.end]


@pytest.mark.parametrize(
    "text",
    [
        ".entry k() {\n  ret // <-- here\n}",
        ".global .u32 a // <-- here\n.entry k() { ret; }",
        ".entry k(\n.param .u32 a // <-- here\n.param .u32 b\n)\n{ ret; }",
        ".entry k(\n.param .u32 a,\n.param .u64 .ptr .align 8 // <-- here\n)\n{ ret; }",
    ],
)
def test_an_unfinished_line_at_an_edge(check, text):
    assert [at for at, _ in check(PTX_HEADER + text)] == marked_lines(PTX_HEADER + text)


def test_a_newer_version_may_have_more_names():
    text = module("future.u32 %r1, %novelty;")
    assert len(find_mistakes(text)) == 1
    assert find_mistakes(text.replace("8.0", "12.0")) == []


def test_all_that_ptxas_says_of_one_line_is_kept():
    text = module("bra nowhere;")
    said = [Diagnostic(PTXAS_ERROR, message) for message in ("for sm_80", "for sm_90")]
    (mistake,) = find_mistakes(text)
    assert reconcile(text, [mistake], said) == [*said, mistake.diagnostic]
