"""An edit compiles little, and its artifact does not depend on history."""

import os
import random
import re

import pytest

from ptxbuild.core.ir.entity import normal_form
from ptxbuild.core.languages.ir import closure
from ptxbuild.core.registry import IR
from support.compiling import (
    TRIPLE,
    artifact,
    code_lines,
    compile_text,
    ir_source,
    llc_output,
    whole_artifact,
)
from support.kernels import many_kernels
from support.random_modules import RandomModule

KINDS = {
    "plain": {},
    "unnamed globals": {"unnamed": True},
    "line directives": {"debug": "DebugDirectivesOnly"},
    "line tables": {"debug": "LineTablesOnly"},
    "full debug": {"debug": "FullDebug"},
    "libdevice": {"libdevice": True},
    "libdevice and lines": {"libdevice": True, "debug": "DebugDirectivesOnly"},
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_incremental_cold_and_whole_are_equal(new_workspace, request, kind, seed, runner):
    if "libdevice" in kind:
        request.getfixturevalue("libdevice")
    module = RandomModule(random.Random(f"{kind} {seed}"), **KINDS[kind])
    settings = {"arch": "sm_80", "opt_level": 0 if seed % 3 == 2 else 2}
    incremental, compilation = new_workspace(), None
    for _ in range(15):
        module.edit()
        text = module.text()
        compilation = incremental.read(ir_source(text, **settings), IR, compilation)
        edited = compilation.generate(*compilation.targets).text
        assert edited == artifact(new_workspace(), text, **settings)
        assert edited == whole_artifact(runner, text, edited, **settings)


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_PROJECT_SEEDS", "4"))))
def test_projects_with_libraries_share_a_cache(workspace, new_workspace, tmp_path, seed, runner):
    rng = random.Random(seed)
    debug = rng.choice([None, None, "DebugDirectivesOnly"])
    projects = [RandomModule(rng, debug, unnamed=n == 1, hostile=True) for n in range(2)]
    compilations = [None, None]
    for step in range(25):
        project = projects[turn := step % 2]
        project.edit()
        library = tmp_path / f"library{turn}.ll"
        library.write_text(project.library)
        # Without the library, the same functions must not get what was compiled with it.
        for link in [[library], []][: 1 + (step % 3 == 0)]:
            text, settings = project.text(), {"arch": "sm_80", "link": link}
            compilation = workspace.read(ir_source(text, **settings), IR, compilations[turn])
            edited, compilations[turn] = (
                compilation.generate(*compilation.targets).text,
                compilation,
            )
            assert edited == artifact(new_workspace(), text, **settings)
            assert edited == whole_artifact(runner, text, edited, **settings)


@pytest.mark.parametrize("seed", range(3))
def test_edits_equal_llc(workspace, program, tmp_path, seed):
    module = RandomModule(random.Random(seed))
    for _ in range(10):
        module.edit()
        module.real = "double"  # llc refuses a literal that a float cannot hold.
        # We differ from llc on purpose in ordered atomics.
        text = re.sub("acq_rel|seq_cst", 'syncscope("device") monotonic', module.text())
        (path := tmp_path / "module.ll").write_text(text)
        ours = artifact(workspace, text, arch="sm_80")
        assert code_lines(ours) == code_lines(llc_output(program("llc-22"), path, ours))


MODULE = (
    TRIPLE
    + """
@tile = internal addrspace(3) global [8 x i32] undef
define internal void @helper({ float, float } %pair, ptr %p) #0 {
  %first = extractvalue { float, float } %pair, 0
  store float %first, ptr %p
  ret void
}
define ptx_kernel void @caller(ptr %p) {
  call void @helper({ float, float } zeroinitializer, ptr %p)
  ret void
}
define ptx_kernel void @tiled(ptr %p) {
  %v = load volatile i32, ptr addrspace(3) @tile, !range !0
  store i32 %v, ptr %p
  ret void
}
define ptx_kernel void @other(ptr %p) {
  store i32 1, ptr %p
  ret void
}
attributes #0 = { noinline }
!0 = !{i32 0, i32 9}
"""
)
OTHER_BODY = "  store i32 1, ptr %p\n"


@pytest.mark.parametrize(
    ("old", "new", "recompiled"),
    [
        (OTHER_BODY, "  store i32 2, ptr %p\n", {"other"}),
        (OTHER_BODY, "  ; why\n\n  store i32 1, ptr %p ; one\n", set()),
        ("%pair, 0", "%pair, 1", {"helper"}),
        ("!0", "!71", set()),
        ("#0", "#4", set()),
        ("i32 9}", "i32 8}", {"tiled"}),
        ("[8 x i32]", "[9 x i32]", {"tiled"}),
        ("noinline", "noinline nounwind", {"helper", "caller"}),
        (OTHER_BODY, "  store volatile i32 1, ptr addrspace(3) @tile\n", {"other"}),
        (OTHER_BODY, "  store ptr @helper, ptr %p\n", {"other", "helper", "caller"}),
        ("@tile =", "define void @added() {\n  ret void\n}\n@tile =", {"added"}),
    ],
)
def test_an_edit_compiles_only_what_depends_on_it(workspace, old, new, recompiled, runner):
    assert len(compile_text(workspace, MODULE).work.functions) == 4
    edited = MODULE.replace(old, new)
    outcome = compile_text(workspace, edited)
    assert set(outcome.work.functions) == recompiled
    ptx = outcome.artifacts["sm_75"]
    assert ptx == whole_artifact(runner, edited, ptx)
    assert compile_text(workspace, MODULE).work.functions == ()


@pytest.mark.parametrize("kind", ["line directives", "libdevice and lines", "unnamed globals"])
def test_modules_with_lines_or_libdevice_stay_incremental(workspace, libdevice, kind):
    module = RandomModule(random.Random(1), **KINDS[kind])
    artifact(workspace, module.text(), arch="sm_80")
    edited = module.functions[1]
    edited.statements.append(("arithmetic", None, "added", 5))
    assert compile_text(workspace, module.text(), arch="sm_80").work.functions == (edited.name,)


@pytest.mark.parametrize(
    "breakage",
    [
        "garbage",
        "!9 = !{!8}",
        "@tile = global i32 0",
        "attributes #7 = { nonsense }",
        "%T = type {",
    ],
)
def test_what_no_function_uses_is_still_checked(workspace, breakage):
    artifact(workspace, MODULE)
    assert compile_text(workspace, MODULE + breakage).failed


SECOND = "define void @second() {\n  ret void\n}\n"
AWKWARD = {
    "alias before its function": "@ali = alias void (), ptr @second\n"
    "define void @f() {\n  call void @ali()\n  ret void\n}\n",
    "carriage return in a string": '@s = addrspace(1) global [6 x i8] c"a\rb\r\nc"\r\n',
    "image": "define ptx_kernel void @k(i64 %image, ptr %p) {\n"
    "  %v = call i32 @llvm.nvvm.suld.1d.i32.trap(i64 %image, i32 0)\n"
    "  store i32 %v, ptr %p\n  ret void\n}\n"
    '!nvvm.annotations = !{!1}\n!1 = !{ptr @k, !"rdwrimage", i32 0}\n',
    "items on one line": "define void @k(ptr %p) { store i32 1, ptr %p ret void } "
    "define void @g() { ret void } declare void @d() declare void @e()\n"
    '!0 = !{ptr @k, !"kernel", i32 1} !nvvm.annotations = !{!0}\n',
    "function in a comment": "/*\ndefine void @second() {\n  unreachable\n}\n*/\n",
    "LLVM's comments in assembly": 'define void @f() {\n  call void asm sideeffect "// end inline asm'
    '\\0A$$L__BB1_1: bra $$L__BB1_1;", ""()\n  ret void\n}\n',
    "optnone": "@g = private externally_initialized constant [4 x i32] zeroinitializer\n"
    "define void @a(ptr %p) noinline optnone {\n  %v = load i32, ptr @g\n"
    "  store volatile i32 %v, ptr %p\n  ret void\n}\n"
    "define void @b(ptr %p) {\n  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr @g, i64 16, i1 0)\n"
    "  ret void\n}\n",
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_modules_equal_llc(workspace, program, tmp_path, kind):
    triple = TRIPLE.replace("cuda", "nvcl") if kind == "image" else TRIPLE
    text = AWKWARD[kind] + SECOND
    for edited in (text, text.replace("%v", "%w"), SECOND.replace("second", "first") + text):
        version = triple + edited
        (tmp_path / "k.ll").write_bytes(version.encode())
        (ours,) = workspace.build(ir_source(version)).artifacts.values()
        theirs = llc_output(program("llc-22"), tmp_path / "k.ll", ours)
        assert code_lines(ours) == code_lines(theirs)


def table_of_functions(count):
    table = ", ".join(f"ptr @f{n}" for n in range(count))
    text = "".join(f"%{n} = type {{ [{n} x i8] }}\n" for n in range(count))
    text += f"@t = addrspace(1) global [{count} x ptr] [{table}]\n"
    return text, ["%f = load ptr, ptr addrspace(1) @t\n  call void %f()"] * count


def list_of_scopes(count):
    text = f"!0 = !{{{', '.join(f'!{n + 2}' for n in range(count))}}}\n!1 = distinct !{{!1}}\n"
    text += "".join(f"!{n + 2} = distinct !{{!{n + 2}, !1}}\n" for n in range(count))
    return text, ["store i32 1, ptr null, !alias.scope !0"] * count


def wide_structure(count):
    text = "".join(f"%t{n} = type {{ i32 }}\n" for n in range(count))
    text += f"%all = type {{ {', '.join(f'%t{n}' for n in range(count))} }}\n"
    return text, [f"%q = getelementptr %all, ptr null, i32 0, i32 {n}" for n in range(count)]


def chain_of_aliases(count):
    text = "%t0 = type double\n" + "".join(f"%t{n + 1} = type %t{n}\n" for n in range(count))
    return text, [f"store %t{n} 1.0, ptr null" for n in range(count)]


@pytest.mark.parametrize(
    "shape", [table_of_functions, list_of_scopes, wide_structure, chain_of_aliases]
)
def test_what_many_functions_reach_is_described_once(workspace, monkeypatch, shape):
    described = []
    monkeypatch.setattr(
        closure, "normal_form", lambda each: described.append(each) or normal_form(each)
    )

    def work_for(count):
        described.clear()
        text, bodies = shape(count)
        functions = (
            f"define void @f{n}() {{\n  {b}\n  ret void\n}}\n" for n, b in enumerate(bodies)
        )
        artifact(workspace, text + "".join(functions))
        return len(described)

    assert work_for(500) < 3 * work_for(250)


def test_many_tiny_functions_are_compiled_whole_until_they_are_edited(workspace):
    text, compilation, compiled = many_kernels(600), None, []
    for factor in (7001, 7003, 7005):
        edited = text.replace("%x, 300\n", f"%x, {factor}\n")
        compilation = workspace.read(ir_source(edited), IR, compilation)
        assert f", {factor};" in compilation.generate(*compilation.targets).text
        compiled.append(len(compilation.work.functions))
    assert compiled == [600, 600, 1]


def test_a_comment_that_assembly_leaves_open_hides_no_function(workspace, runner):
    text = many_kernels(3).replace("  ret", '  call void asm sideeffect "// fine", ""()\n  ret', 1)
    artifact(workspace, text)
    edited = artifact(workspace, text := text.replace("// fine", "/*"))
    assert edited == whole_artifact(runner, text, edited)
