"""Ranges, `vprintf` and AMD's barriers and ballots, beyond the examples on their pages."""

import pytest

from support.compiling import check_text


@pytest.mark.parametrize(
    ("register", "low", "high", "bounds", "is_wrong"),
    [
        ("tid.x", 0, 1024, "", False),
        ("tid.x", 0, 1023, "", True),
        ("tid.x", 1, 1024, "", True),
        ("tid.x", 0, 256, "", True),
        ("tid.z", 0, 64, "", False),
        ("tid.x", 0, 256, '"nvvm.maxntid"="256"', False),
        ("ntid.x", 1, 256, '"nvvm.maxntid"="256"', True),
        ("tid.y", 0, 1, '"nvvm.reqntid"="128"', False),
        ("tid.x", 0, 64, '"nvvm.reqntid"="128"', True),
        ("ntid.x", 128, 129, '"nvvm.reqntid"="128"', False),
        ("ctaid.x", 0, 80, "", False),
        ("nctaid.x", 1, -(2**31), "", False),
        ("nctaid.y", 1, 65535, "", True),
    ],
)
def test_ranges(workspace, register, low, high, bounds, is_wrong):
    text = f"""define ptx_kernel void @k(ptr %p) {bounds} {{
      %v = call range(i32 {low}, {high}) i32 @llvm.nvvm.read.ptx.sreg.{register}()
      store i32 %v, ptr %p
      ret void
    }}"""
    assert check_text(workspace, text) == [(2, "warning", "range-excludes-launch")] * is_wrong


@pytest.mark.parametrize(
    ("format_", "fields", "line"),
    [
        ("%d %5.2f%%", "{ i32, double }", None),
        ("%*d", "{ i32, i32 }", None),
        ("%llu %s", "{ i64, ptr }", None),
        ("%c %hd", "{ i32, i32 }", None),
        ("%d %f", "<{ i32, double }>", 8),
        ("%d %f", "{ i32, i32 }", 8),
        ("%ld %d", "{ i32, i32 }", 6),
        ("%d %d", "{ i64, i32 }", 6),
        ("%d %d", "{ i32, i16 }", 8),
        ("%d %s", "{ i32, ptr addrspace(3) }", 8),
        ("%d %d %d", "{ i32, i32 }", 9),
    ],
)
def test_vprintf(workspace, format_, fields, line):
    first, second = fields.strip("<{ }>").split(", ")
    text = f"""@f = private addrspace(1) constant [{len(format_) + 1} x i8] c"{format_}\\00"
    declare i32 @vprintf(ptr, ptr)
    %arguments = type {fields}
    define void @show({first} %a, {second} %b) {{
      %buffer = alloca %arguments
      store {first} %a, ptr %buffer
      %next = getelementptr %arguments, ptr %buffer, i32 0, i32 1
      store {second} %b, ptr %next
      %n = call i32 @vprintf(ptr addrspacecast (ptr addrspace(1) @f to ptr), ptr %buffer)
      ret void
    }}"""
    assert check_text(workspace, text) == [(line, "warning", "printf-argument-mismatch")] * bool(
        line
    )


@pytest.mark.parametrize(
    ("before", "read", "threads", "is_wrong"),
    [
        ("", "@a", 256, True),
        ('fence syncscope("wavefront") release', "@a", 256, True),
        ('fence syncscope("workgroup") release', "@a", 256, False),
        ("call void @llvm.amdgcn.s.waitcnt(i32 0)", "@a", 256, False),
        ("", "@b", 256, False),
        ("", "@a", 64, False),
    ],
)
def test_amd_barriers_round_a_loop(workspace, before, read, threads, is_wrong):
    text = f"""@a = internal addrspace(3) global i32 undef
    @b = internal addrspace(3) global i32 undef
    define amdgpu_kernel void @k(i1 %again) "amdgpu-flat-work-group-size"="1,{threads}" {{
      br label %loop
    loop:
      {before}
      call void @llvm.amdgcn.s.barrier()
      %v = load i32, ptr addrspace(3) {read}
      store i32 1, ptr addrspace(3) @a
      br i1 %again, label %loop, label %end
    end:
      ret void
    }}"""
    found = check_text(workspace, text, arch="gfx90a")
    assert found == [(7, "warning", "barrier-without-fence")] * is_wrong


@pytest.mark.parametrize(
    ("arch", "other_use", "is_wrong"),
    [("gfx90a", "", True), ("gfx1100", "", False), ("gfx90a", "%high = lshr i64 %all, 32", False)],
)
def test_ballots(workspace, arch, other_use, is_wrong):
    text = f"""define amdgpu_kernel void @k(ptr %p, i1 %vote) {{
      %all = call i64 @llvm.amdgcn.ballot.i64(i1 %vote)
      %low = trunc i64 %all to i32
      {other_use}
      store i32 %low, ptr %p
      ret void
    }}"""
    assert check_text(workspace, text, arch=arch) == [(3, "warning", "truncated-ballot")] * is_wrong
