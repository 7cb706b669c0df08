"""Failures that no rule knows are traced to the lines marked `; <-- here`."""

import pytest

from support.compiling import TRIPLE, check_text, diagnostics, line_of, marked_lines

FINE = "define void @fine(ptr %p) {\n  store i32 1, ptr %p\n  ret void\n}\n"
DEBUG_FLAG = '!llvm.module.flags = !{!0}\n!0 = !{i32 2, !"Debug Info Version", i32 3}\n'
UNDOMINATED = """
define i32 @f(i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  %a = add i32 1, 2
  br label %join
join:
  %b = add i32 %a, 1 ; <-- here
  ret i32 %b
}
"""
SNIPPETS = {
    "each broken function": """
@v = addrspace(1) global i32 nonsense ; <-- here
define void @a() {
  %x = frob i32 1 ; <-- here
  ret void
}
define void @b(i32 %x,) { ; <-- here
  ret void
}
define i32 @c() {
  call void @b(i32 1)
  ret i32 %missing ; <-- here
}
"""
    + UNDOMINATED.replace(" ; <-- here", "").replace("%a, 1", "2, 1"),
    "syntax and verifier": "define void @a() {\n  ret i32 1 ; <-- here\n}\n" + UNDOMINATED,
    "missing brace": "define void @a() {\n  ret void ; <-- here\n\n",
    "accents before it": 'define void @a() {\n  call void @"größe"(i32 %ä) ; <-- here\n  ret void\n}\n',
    "undefined metadata": "define void @a() {\n  ret void, !note !7 ; <-- here\n}\n",
    "undefined function": "define void @a() {\n  call void @nowhere() ; <-- here\n  ret void\n}\n",
    "old syntax before it": "define i32 @a(i32* %p) {\n  %v = load i32* %p\n  ret i64 %v ; <-- here\n}\n",
    "verifier": UNDOMINATED,
    "verifier, with debug information": UNDOMINATED + DEBUG_FLAG,
    "phi": """
define i32 @f() {
entry:
  br label %next
next:
  %v = phi i32 [ 1, %entry ], [ 2, %next ] ; <-- here
  ret i32 %v
}
""",
    "immediate": """
define void @f(ptr %p, i1 %v) {
  call void @llvm.memset.p0.i32(ptr %p, i8 0, i32 4, i1 false)
  call void @llvm.memset.p0.i32(ptr %p, i8 0, i32 4, i1 %v) ; <-- here
  ret void
}
""",
    "redefinition": "define void @fine() { ; <-- here\n  ret void\n}\n",
    "terminator": "define void @f(ptr %p) {\n  indirectbr ptr %p, [label %l] ; <-- here\nl:\n  ret void\n}\n",
    "global": "@v = common addrspace(1) global i32 1 ; <-- here\n",
    "back end, in two functions": """
define float @f(float %x) {
  %1 = fadd float %x, 1.0
  %2 = call float @llvm.log.f32(float %1) ; <-- here
  %3 = fmul float %2, %1
  ret float %3
}
define void @g(ptr %p) {
  store i32 0, ptr %p
  fence syncscope("nowhere") acquire ; <-- here
  store i32 1, ptr %p
  ret void
}
""",
    "back end, in a global": "@a = addrspace(1) global i32 1\n@b = addrspace(9) global i32 1 ; <-- here\n",
    "inline assembly": """
define void @f(ptr %p) {
  call void asm sideeffect "membar.gl;", ""()
  call void asm sideeffect "membar.gl;\\0Amembar.everything;", ""() ; <-- here
  ret void
}
""",
    "module assembly": 'module asm ".global .b33 word;" ; <-- here\n',
}


@pytest.mark.parametrize("name", SNIPPETS)
def test_snippet(workspace, ptxas, name):
    text = TRIPLE + FINE + SNIPPETS[name] + FINE.replace("@fine", "@also_fine")
    found = check_text(workspace, text, ptxas, rules={"all": "off", "ptxas-error": "error"})
    assert [line for line, _, _ in found] == marked_lines(text)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            "call void @llvm.nvvm.barrier.cluster.wait()",
            "needs sm_90 or newer; this file is built for sm_80",
        ),
        (
            'fence syncscope("cluster") acquire',
            "needs sm_90 or newer; this file is built for sm_80",
        ),
        (
            'fence syncscope("nowhere") acquire\nfence syncscope("cluster") acquire',
            "this `fence` needs sm_90 or newer",
        ),
        ("%sum = add i32 %cuont, 1", "did you mean `%count`?"),
        ("%sum = add i32\xa0%count, 1", "U+00A0 (no-break space) may stand only in quotes"),
        ("%größe = add i32 %count, 1", "U+00F6"),
        ("%sum = add i32 1, 2\nnext:", "has no terminator"),
        ("%t = call i64 @llvm.nvvm.read.ptx.sreg.tid.x()", "declares it as `i32 @llvm"),
        ("%sum = addd i32 %count, 1", "did you mean `add`?"),
    ],
)
def test_messages_show_a_way_out(workspace, body, message):
    text = f"define void @f(i32 %count) {{\n  {body}\n  ret void\n}}"
    (found,) = diagnostics(workspace, text, arch="sm_80", rules={"all": "off"})
    assert message in found.message


def amd_kernel(body):
    return (
        'target triple = "amdgcn-amd-amdhsa"\ndefine amdgpu_kernel void @k(ptr addrspace(1) %p) {\n'
        f"%t = call i32 @llvm.amdgcn.workitem.id.x()\n{body}\nret void\n}}"
    )


PERMUTE = "%y = call i32 @llvm.amdgcn.permlane64.i32(i32 %u) ; <-- here\nstore i32 %y, ptr addrspace(1) %p"
ONLY_ON_CDNA = (
    "%f = bitcast i32 %t to float\n%m = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float %f,"
    " float %f, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)\n"
    "store volatile <4 x float> %m, ptr addrspace(1) %p"
)


@pytest.mark.parametrize("between", ["", ONLY_ON_CDNA])
def test_what_only_feeds_a_fault_is_not_blamed(workspace, between):
    text = amd_kernel(f"%u = add i32 %t, 1\n{between}\n{PERMUTE}")
    (found,) = diagnostics(workspace, text, arch="gfx90a")
    assert [line_of(text, found.span.start)] == marked_lines(text)
    assert found.message.startswith("`llvm.amdgcn.permlane64` needs gfx1100 or newer")
