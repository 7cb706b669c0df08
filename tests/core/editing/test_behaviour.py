"""What hover says of how threads differ, and of the memory that a pointer reaches."""

import pytest

from ptxbuild.core.editing.accesses import describe_accesses
from ptxbuild.core.editing.answers import Products
from ptxbuild.core.editing.ir.reading import IrReading
from ptxbuild.core.targets.target import Target

SAME, DIFFERS, UNKNOWN = "**the same for all", "**can differ between", "**not known to be the same"

IR = """
@tile = addrspace(3) global [64 x float] poison

define ptx_kernel void @k(ptr %in, ptr %table, i32 %n) {
entry:
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !dbg !3
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %index = add i32 %block, %tid
  %own = getelementptr float, ptr %in, i32 %index
  %mine = load float, ptr %own
  %common = load float, ptr %in
  %ticket = atomicrmw add ptr %table, i32 1 monotonic
  %swapped = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %tid, i32 0, i32 31)
  %row = load ptr, ptr %table
  %far = load float, ptr %row
  %near = addrspacecast ptr addrspace(3) @tile to ptr
  %odd = trunc i32 %tid to i1
  %either = select i1 %odd, ptr %near, ptr %in
  %number = ptrtoint ptr %in to i64
  %forged = inttoptr i64 %number to ptr
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %join ]
  %walker = phi ptr [ %near, %entry ], [ %onward, %join ]
  br i1 %odd, label %side, label %join
side:
  br label %join
join:
  %picked = phi i32 [ 1, %side ], [ 2, %loop ]
  %onward = getelementptr float, ptr %walker, i32 1
  %next = add i32 %round, 1
  %done = icmp eq i32 %next, %tid
  br i1 %done, label %exit, label %loop
exit:
  %rounds = mul i32 %next, 2
  ret void
}

define i32 @f(i32 %given, ptr %passed) {
  %twice = shl i32 %given, 1
  %read = load i32, ptr %passed
  ret i32 %twice
}

!0 = !DIFile(filename: "soft`max.py", directory: ".")
!1 = distinct !DISubprogram(name: "k", file: !0, line: 5)
!2 = !DILocation(line: 20, scope: !1)
!3 = !DILocation(line: 6, column: 21, scope: !1, inlinedAt: !2)
"""

PTX = """.version 8.0
.target sm_80
.address_size 64
.shared .align 4 .b8 tile[256];
.visible .entry k(.param .u64 rows) {
  .reg .b64 %rd<6>;
  .reg .b32 %r<6>;
  .reg .pred %p<2>;
  ld.param.u64 %rd0, [rows];
  ld.global.u64 %rd1, [%rd0]; // first
  mov.u32 %r0, %tid.x;
  mad.wide.u32 %rd2, %r0, 4, %rd1;
  st.u32 [%rd2], 0; // loaded
  cvta.shared.u64 %rd3, tile;
  mov.u32 %r1, 0;
again:
  ld.u32 %r2, [%rd3]; // in loop
  add.u64 %rd3, %rd3, 4;
  add.u32 %r1, %r1, 1;
  setp.lt.u32 %p0, %r1, %r0;
  @%p0 bra again;
  st.u32 [%rd3], 0; // after loop
  mov.u32 %r3, tile;
  setp.eq.u32 %p1, %r0, 0;
  @%p1 bra skip;
  add.u32 %r3, %r3, 4;
skip:
  st.shared.u32 [%r3], 0; // after branch
  ret;
}
"""


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("%n)", [SAME]),
        ("%in,", [SAME, "reaches **global memory**"]),
        ("%block", [SAME]),
        ("%common", [f"The value is {SAME}"]),
        ("%mine", [DIFFERS, "(`tid.x`), through `%own` ← `%index` ← `%tid`", "**global memory**"]),
        ("%ticket", [DIFFERS, "an atomic"]),
        ("%swapped", [UNKNOWN, "an exchange"]),
        ("%round ", [SAME]),
        ("%picked", [DIFFERS, "`%odd`"]),
        ("%rounds", [DIFFERS, "`%done`"]),
        ("%twice", [UNKNOWN, "what the callers pass"]),
        ("%far", ["its trail ends at `%row`, which is loaded from memory"]),
        ("%forged", ["is made from an integer"]),
        ("%read", ["`%passed`, which comes from the callers"]),
        ("%walker", ["reaches **shared memory**, by way of `@tile`."]),
        ("%either", ["**shared memory**", "or **global memory**"]),
        ("%tid", ["**From** `` soft`max.py:6:21 ``, inlined at `` soft`max.py:20 ``"]),
    ],
)
def test_values_in_ir(name, words):
    products = Products(Target("nvptx64-nvidia-cuda", "sm_80", 80))
    said = IrReading(IR).hover(IR.index(name) + 1, products).markdown
    assert [each for each in words if each not in said] == [], said


@pytest.mark.parametrize(
    ("comment", "words"),
    [
        ("first", ["reaches global memory.", SAME]),
        ("loaded", ["may reach any memory: its pointer is loaded from memory", "`%tid.x`"]),
        ("in loop", ["is generic, and reaches shared memory (`tile`)", SAME]),
        ("after loop", [DIFFERS]),
        ("after branch", ["reaches shared memory (`tile`)", DIFFERS]),
    ],
)
def test_accesses_in_ptx(comment, words):
    said = describe_accesses(PTX, {PTX.count("\n", 0, PTX.index(f"// {comment}"))})
    assert [each for each in words if each not in said] == [], said


def test_nothing_is_said_of_other_lines_or_of_broken_code():
    assert describe_accesses(PTX, {0, 10}) == ""
    assert describe_accesses(PTX.replace("st.u32 [%rd2], 0", "st.u32"), {12}) == ""
