"""Snippets in which each line to report ends in `; <-- RULE`, and no other line is reported."""

import re

import pytest

from support.compiling import TRIPLE, artifact, assemble, check_text, diagnostics, fixed, llc_output

AMD = '; ptxbuild: arch=gfx90a\ntarget triple = "amdgcn-amd-amdhsa"\n'
TID = "%t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()"
BARRIER = "call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)"


def kernel(body, parameters="ptr %p, i32 %n", before="", after="", attributes=""):
    convention = "amdgpu_kernel" if "amdgcn" in before else "ptx_kernel"
    header = f"define {convention} void @k({parameters}) {attributes} {{"
    return f"{before}\n{header}\nentry:\n{body}\nret void\n}}\n{after}"


def guarded(condition, inside=BARRIER, after="store i32 1, ptr %p", **rest):
    branch = "br i1 %c, label %then, label %join"
    return kernel(
        f"{TID}\n{condition}\n{branch}\nthen:\n{inside}\nbr label %join\njoin:\n{after}", **rest
    )


def annotated(*nodes, before="", body=""):
    numbers = ", ".join(f"!{index}" for index in range(len(nodes)))
    listed = "\n".join(f"!{index} = {node}" for index, node in enumerate(nodes))
    return kernel(body, "i64 %a, i64 %b", before, f"!nvvm.annotations = !{{{numbers}}}\n{listed}")


DIVERGENT = f"{BARRIER} ; <-- divergent-barrier"
IMAGE = "@image = addrspace(1) global i64 0"
SNIPPETS = {
    "LLVM's own variables": "@v = addrspace(1) global i32 0\n@llvm.used = appending global [1 x ptr]"
    ' [ptr addrspacecast (ptr addrspace(1) @v to ptr)], section "llvm.metadata"',
    "external generic": "@v = external global i32 ; <-- generic-global",
    "explicit space 0": "@v = addrspace(0) constant i32 1 ; <-- generic-global",
    "ignored": "@v = global i32 0 ; ptxbuild: ignore[generic-global]",
    "another ignored": "@v = global i32 0 ; ptxbuild: ignore[old-syntax] ; <-- generic-global",
    "cast in an initialiser": "@s = addrspace(4) global i32 0\n@v = addrspace(1) global ptr addrspace(1)"
    " addrspacecast (ptr addrspace(4) @s to ptr addrspace(1)) ; <-- cast-between-spaces",
    "cast to the cluster": "; ptxbuild: arch=sm_90\n"
    + kernel(
        "%q = addrspacecast ptr addrspace(3) @s to ptr addrspace(7)\nstore i32 1, ptr addrspace(7) %q",
        before="@s = addrspace(3) global i32 undef",
    ),
    "store through a cast": kernel(
        "%g = addrspacecast ptr addrspace(4) @c to ptr\n%q = getelementptr i32, ptr %g, i32 %n\n"
        "store i32 1, ptr %q ; <-- store-to-constant",
        before="@c = addrspace(4) global [4 x i32] zeroinitializer",
    ),
    "copy from constant": kernel(
        "call void @llvm.memcpy.p0.p4.i32(ptr %p, ptr addrspace(4) @c, i32 4, i1 false)\n"
        "store ptr addrspace(4) @c, ptr %p",
        before="@c = addrspace(4) global i32 1",
    ),
    "spelled-out zeros": "@s = addrspace(3) global { i32, [2 x float] }"
    " { i32 0, [2 x float] [float 0.0, float undef] } ; <-- shared-zero-initializer",
    "negative zero": "@s = addrspace(3) global float -0.0 ; <-- shared-initializer",
    "exchange on the stack": kernel(
        "%a = alloca i32\n%r = cmpxchg ptr %a, i32 0, i32 %n monotonic monotonic"
        " ; <-- atomic-on-local <-- ptxas-error"
    ),
    "stack passed on twice": kernel(
        "%a = alloca i32\ncall void @outer(i32 0, ptr %a) ; <-- atomic-on-local",
        before="define void @inner(ptr %0) {\n%r = atomicrmw add ptr %0, i32 1 monotonic\nret void\n}\n"
        "define void @outer(i32 %i, ptr %q) {\ncall void @inner(ptr %q)\nret void\n}",
    ),
    "guarded by reflection": kernel(
        "%arch = call i32 @__nvvm_reflect(ptr addrspacecast (ptr addrspace(1) @name to ptr))\n"
        "%new = icmp sge i32 %arch, 900\nbr i1 %new, label %then, label %join\nthen:\n"
        "call void @llvm.nvvm.barrier.cluster.wait()\nbr label %join\njoin:",
        before='@name = private addrspace(1) constant [12 x i8] c"__CUDA_ARCH\\00"\n'
        "declare i32 @__nvvm_reflect(ptr)",
    ),
    "envreg 32": kernel(
        "%r = call i32 @llvm.nvvm.read.ptx.sreg.envreg32() ; <-- unknown-intrinsic"
    ),
    "the other vendor's": kernel(
        "call void @llvm.amdgcn.s.barrier() ; <-- intrinsic-unavailable", before=TRIPLE
    ),
    "ldg of the stack": kernel(
        "%a = alloca i32\n%v = call i32 @llvm.nvvm.ldg.global.i.i32.p0(ptr %a, i32 4)"
        " ; <-- global-load-from-other-space",
        before="declare i32 @llvm.nvvm.ldg.global.i.i32.p0(ptr, i32)",
    ),
    "maths that folds": kernel("%v = call float @llvm.sin.f32(float 1.0)\nstore float %v, ptr %p"),
    "libdevice's double as a float": kernel(
        "%v = call float @__nv_sqrt(float 2.0) ; <-- call-signature-mismatch",
        before="declare float @__nv_sqrt(float)",
    ),
    "approximate maths": kernel(
        "%x = load float, ptr %p\n%s = call afn float @llvm.sin.f32(float %x)\n"
        "%v = call afn float @llvm.tanh.f32(float %s)\nstore float %v, ptr %p"
    ),
    "writing a read-only image": annotated(
        '!{ptr @k, !"rdoimage", i32 0}',
        body="call void @llvm.nvvm.sust.b.1d.i32.trap(i64 %a, i32 0, i32 0) ; <-- texture-misuse",
    ),
    "loading a texture": annotated(
        '!{ptr addrspace(1) @image, !"texture", i32 1}',
        before=IMAGE,
        body="%v = load volatile i64, ptr addrspace(1) @image ; <-- texture-misuse",
    ),
    "kernel by annotation": "define i32 @k() { ; <-- kernel-returns-value\nret i32 0\n}\n"
    '!nvvm.annotations = !{!0}\n!0 = !{ptr @k, !"kernel", i32 1}',
    "null target": annotated('!{null, !"nonsense", i32 8}'),
    "kernel on a variable": annotated(
        '!{ptr addrspace(1) @image, !"kernel", i32 1} ; <-- invalid-annotation', before=IMAGE
    ),
    "string value": annotated('!{ptr @k, !"maxntidx", !"64"} ; <-- invalid-annotation'),
    "zero bound": annotated('!{ptr @k, !"maxntidx", i32 0} ; <-- invalid-annotation'),
    "oversized bound": annotated('!{ptr @k, !"maxntidx", i32 2048} ; <-- ineffective-annotation'),
    "no such parameter": annotated('!{ptr @k, !"sampler", i32 2} ; <-- ineffective-annotation'),
    "texture on a function": annotated('!{ptr @k, !"texture", i32 1} ; <-- ineffective-annotation'),
    "alignment": annotated('!{ptr @k, !"align", i32 65544}'),
    "bound that is no number": kernel(
        "",
        attributes="#0",
        after='attributes #0 = { "nvvm.maxntid"="many" } ; <-- invalid-annotation',
    ),
    "large parameters": kernel("", "ptr byval([5000 x i8]) %big"),
    "unused illegal declaration": "declare void @not.called()",
    "shared memory of a callee": kernel(
        "store volatile i8 0, ptr addrspace(3) @small\ncall void @f()",
        before="@small = addrspace(3) global [20000 x i8] undef\n"
        "@large = addrspace(3) global [30000 x i8] undef ; <-- shared-over-limit\n"
        "define void @f() {\nstore volatile i8 0, ptr addrspace(3) @large\nret void\n}",
    ),
    "index against a parameter": guarded("%c = icmp slt i32 %t, %n", DIVERGENT),
    "odd threads": guarded("%bit = and i32 %t, 1\n%c = icmp eq i32 %bit, 0", DIVERGENT),
    "early exit": guarded("%c = icmp slt i32 %t, %n", after=""),
    "failed assertion": guarded("%c = icmp sgt i32 %t, %n", BARRIER + "\ncall void @llvm.trap()"),
    "uniform branch": guarded("%c = icmp slt i32 %n, 16"),
    "within the bounds": guarded("%c = icmp ult i32 %t, 128", attributes='"nvvm.maxntid"="128"'),
    "barrier after the join": guarded("%c = icmp eq i32 %t, 0", "store i32 0, ptr %p", BARRIER),
    "counted barrier": guarded(
        "%c = icmp ult i32 %t, 64", "call void @llvm.nvvm.barrier.cta.sync.count(i32 1, i32 64)"
    ),
    "convergent by group": kernel(
        'call void asm sideeffect "bar.sync 0;", ""() #0', after="attributes #0 = { convergent }"
    ),
    "ordering that is kept": kernel("%r = atomicrmw nand ptr %p, i32 1 acq_rel"),
    "already fenced": kernel("fence release\n%r = atomicrmw add ptr %p, i32 1 release"),
    "layout that changes nothing": 'target datalayout = "e-i64:64-v16:16-v32:32-n16:32:64"\n'
    + kernel(
        "%q = getelementptr { i32, i64 }, ptr %p, i32 1, i32 1\nstore i128 0, ptr %q, align 16"
    ),
    "layout with other pointers": 'target datalayout = "e-p:32:32" ; <-- data-layout-mismatch\n'
    + kernel("%q = getelementptr ptr, ptr %p, i32 1\nstore i32 0, ptr %q"),
    "AMD generic": AMD + "@v = global i32 0 ; <-- generic-global",
    "AMD zeroed LDS": AMD + "@v = addrspace(3) global i32 0 ; <-- shared-initializer",
    "AMD constant is global": kernel(
        "%q = addrspacecast ptr addrspace(4) %c to ptr addrspace(1)\nstore i32 0, ptr addrspace(1) %q",
        "ptr addrspace(4) %c",
        AMD,
    ),
    "AMD store to constant": kernel(
        "store i32 0, ptr addrspace(4) %c ; <-- store-to-constant", "ptr addrspace(4) %c", AMD
    ),
    "AMD barrier": guarded(
        "%c = icmp ult i32 %t, 16",
        "call void @llvm.amdgcn.s.barrier() ; <-- divergent-barrier",
        before=AMD,
    ).replace("nvvm.read.ptx.sreg.tid", "amdgcn.workitem.id"),
}


@pytest.mark.parametrize("name", SNIPPETS)
def test_snippet(workspace, ptxas, name):
    text = SNIPPETS[name]
    lines = enumerate(text.split("\n"), 1)
    wanted = [(number, rule) for number, line in lines for rule in re.findall(r"<-- (\S+)", line)]
    assert [(line, rule) for line, _, rule in check_text(workspace, text, ptxas)] == wanted


def maths(call, before="", flags=""):
    operands = "%x = load float, ptr %p"
    return kernel(f"{operands}\n{before}\n%y = call {flags} float {call}\nstore float %y, ptr %p")


EXP = "%x = load float, ptr %p\n%y = call float @llvm.exp.f32(float %x)"
ACCEPTED = {
    "cluster left to the launch": annotated(
        '!{ptr @k, !"cluster_dim_x", i32 0, !"cluster_dim_y", i32 0, !"cluster_dim_z", i32 0}'
    ),
    "cluster of any size": annotated('!{ptr @k, !"maxclusterrank", i32 0}'),
    "negative bound": annotated('!{ptr @k, !"maxnreg", i32 -1}'),
    "constant texture": annotated(
        '!{ptr addrspace(4) @t, !"texture", i32 1}', before="@t = addrspace(4) global i64 0"
    ),
    **{
        f"bounds `{value}`": kernel("", attributes=f'"nvvm.maxntid"="{value}"')
        for value in ("", "0x20, 0b10,010", "32,", "1,1,1,more")
    },
    "fourth root": maths("@llvm.pow.f32(float %x, float 0.25)", flags="fast"),
    "three quarters": maths("@llvm.pow.f32(float %x, float 0x3FE8000000000000)", flags="fast"),
    "maths on a sum of literals": maths("@llvm.exp.f32(float %c)", "%c = fadd float 1.0, 1.0"),
    "maths that nothing needs": kernel(f"{EXP}\n%z = fadd float %y, 1.0"),
    "maths behind false": kernel(
        f"br i1 false, label %a, label %b\na:\n{EXP}\nstore float %y, ptr %p\nbr label %b\nb:"
    ),
    "body that is not emitted": maths("@llvm.exp.f32(float %x)")
    .replace("ptx_kernel", "available_externally")
    .replace("@k", "@k.1"),
    "intrinsic that is never reached": kernel(
        "ret void\nnever:\ncall void @llvm.nvvm.tcgen05.fence.before.thread.sync()"
    ),
    "store that is never reached": kernel(
        "ret void\nnever:\nstore i32 1, ptr addrspace(4) %c", "ptr addrspace(4) %c"
    ),
    "cast that nothing needs": kernel(
        "%q = addrspacecast ptr addrspace(4) %c to ptr addrspace(3)", "ptr addrspace(4) %c"
    ),
    "empty result": "%none = type {}\ndefine ptx_kernel %none @k() {\nret %none undef\n}",
}


@pytest.mark.parametrize("name", ACCEPTED)
def test_what_llc_and_ptxas_make_right_code_of_builds(workspace, program, ptxas, tmp_path, name):
    text, path = TRIPLE + ACCEPTED[name], tmp_path / "k.ll"
    path.write_text(text)
    built = artifact(workspace, text, arch="sm_90")
    assemble(ptxas, llc_output(program("llc-22"), path, built), tmp_path)
    assert "error" not in [
        level for _, level, _ in check_text(workspace, text, ptxas, arch="sm_90")
    ]


BEHIND_FALSE = "br i1 false, label %a, label %b\na:\n{}\nbr label %b\nb:"
CONSTANT_STORE = "store i32 1, ptr addrspace(4) %c"


@pytest.mark.parametrize(("attributes", "level"), [("", 2), ("noinline optnone", 2), ("", 0)])
def test_a_branch_is_folded_only_in_optimised_code(workspace, ptxas, attributes, level):
    def severities(body):
        text = kernel(body, "ptr addrspace(4) %c", attributes=attributes)
        return [severity for _, severity, _ in check_text(workspace, text, ptxas, opt_level=level)]

    is_optimized = level and not attributes
    assert severities(BEHIND_FALSE.format(CONSTANT_STORE)) == ["hint" if is_optimized else "error"]
    assert severities(f"ret void\nnever:\n{CONSTANT_STORE}") == ["hint"]
    assert severities("%q = addrspacecast ptr addrspace(4) %c to ptr addrspace(3)") == ["hint"]


WIDE = "store <4 x i32> zeroinitializer, ptr addrspace(1) @v, align 16"


@pytest.mark.parametrize(
    "text",
    [
        maths("@llvm.exp.f32(float %x)") + "define float @__nv_expf(float %x) {\nret float %x\n}",
        maths("@llvm.exp.f32(float %x)") + "declare double @__nv_expf(double)",
        kernel(WIDE, before="@v = external addrspace(1) global [4 x i32]"),
        kernel(WIDE, before="@v = weak addrspace(1) global [4 x i32] undef"),
        kernel("%a = alloca i32\ncall void @llvm.lifetime.start.p0(ptr %a)", before=AMD),
        kernel("%a = alloca i32", "i32 %private.a", AMD),
    ],
)
def test_a_fix_that_could_change_the_meaning_is_not_safe(workspace, text):
    found = diagnostics(workspace, text)
    assert found
    assert not any(fix.keeps_meaning for each in found for fix in each.fixes)


@pytest.mark.parametrize(
    "text",
    [
        kernel(WIDE, before='@v = addrspace(1) global [4 x i32] undef #0\nattributes #0 = { "a" }'),
        kernel('%"a\\22 b" = alloca i32\nstore volatile i32 1, ptr %"a\\22 b"', before=AMD),
        kernel("%0 = alloca i32 ; Why.\nstore volatile i32 1, ptr %0", before=AMD),
        maths("@llvm.exp.f32(float %x)") + 'declare float @"__nv_expf"(float)',
    ],
)
def test_safe_fixes_cope_with_odd_spellings(workspace, libdevice, text):
    assert check_text(workspace, text)
    assert check_text(workspace, fixed(workspace, text)) == []


@pytest.mark.parametrize(("prefix", "listed"), [("llvm.nvvm.barier", 21), ("__nv_expf", 300)])
def test_few_of_many_unknown_names_get_a_suggestion(workspace, prefix, listed):
    names = [f"@{prefix}{number}()" for number in range(100, 400)]
    declarations = "".join(f"declare void {name}\n" for name in names)
    found = diagnostics(
        workspace, kernel("\n".join(f"call void {n}" for n in names), after=declarations)
    )
    assert len(found) == listed
    assert sum("did you mean" in each.message for each in found) == 20
    assert found[-1].message.endswith(("nor 279 more that this file calls", "`__nv_expf399`"))


FROM_CLANG = '!llvm.ident = !{!0}\n!0 = !{!"clang version 22"}'


def test_a_default_ordering_that_clang_did_not_write_takes_the_rules_severity(workspace):
    text = kernel("%r = atomicrmw add ptr %p, i32 1 seq_cst")
    found = check_text(workspace, text, rules={"all": "error"})
    assert [severity for _, severity, _ in found] == ["error"]


@pytest.mark.parametrize(
    "text",
    [
        '@.str = private unnamed_addr constant [2 x i8] c"a\\00"',
        kernel("%r = atomicrmw add ptr %p, i32 1 seq_cst", after=FROM_CLANG),
    ],
)
def test_what_compilers_emit_stays_a_hint(workspace, text):
    found = check_text(workspace, text, rules={"all": "error"})
    assert [severity for _, severity, _ in found] == ["hint"]


@pytest.mark.parametrize("level", ["error", "warning", "hint", "off"])
def test_settings_choose_the_severity(workspace, level):
    found = check_text(workspace, "@v = global i32 0", rules={"generic-global": level})
    assert found == ([] if level == "off" else [(1, level, "generic-global")])


@pytest.mark.parametrize(
    "name", ["printfFormat_0", "assertMessage_2", '".bytes.185"', "_ZN08NumbaEnv8__main__3red"]
)
def test_variables_of_triton_and_numba_get_only_a_hint(workspace, name):
    text = f'@{name} = internal constant [2 x i8] c"a\\00"'
    assert check_text(workspace, text) == [(1, "hint", "generic-global")]
