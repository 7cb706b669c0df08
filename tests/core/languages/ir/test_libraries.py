import re
import subprocess

import pytest

from support.compiling import artifact, assemble, compile_text, whole_artifact

ROOT = """
declare float @__nv_sqrtf(float)
declare float @__nv_cosf(float)
define ptx_kernel void @root(ptr %out, float %x) {
  %r = call float @__nv_sqrtf(float %x)
  store float %r, ptr %out
  ret void
}
"""
FLUSHING = '!llvm.module.flags = !{!0}\n!0 = !{i32 4, !"nvvm-reflect-ftz", i32 1}\n'


@pytest.mark.parametrize(
    "options", [{}, {"opt_level": 0}, {"optimize_ir": True}, {"triple": "nvptx"}]
)
def test_libdevice_is_linked_as_nvcc_does(workspace, libdevice, options):
    ptx = artifact(workspace, ROOT, **options)
    assert "sqrt.rn.f32" in ptx
    for absent in ("approx", "ftz", "cosf", ".extern", "reflect(", ".visible .func"):
        assert absent not in ptx
    assert "sqrt.rn.ftz.f32" in artifact(workspace, ROOT + FLUSHING, **options)


def test_a_module_that_only_declares_needs_no_libdevice(workspace, monkeypatch):
    monkeypatch.setenv("PTXBUILD_CUDA_HOME", "")
    assert not compile_text(workspace, "declare float @__nv_sqrtf(float)").failed


def test_user_libraries(workspace, libdevice, ptxas, program, tmp_path, runner):
    old = tmp_path / "old.ll"
    old.write_text(
        "@scale = addrspace(4) global float 2.0\ndeclare float @inner(float)\n"
        "define float @outer(float %x) {\n  %s = load float addrspace(4)* @scale\n"
        "  %y = fmul float %x, %s\n  %z = call float @inner(float %y)\n  ret float %z\n}\n"
        "define void @unused() {\n  ret void\n}\n" + FLUSHING
    )
    inner = (
        "declare float @__nv_sqrtf(float)\ndefine float @inner(float %x) {\n"
        "  %y = call float @__nv_sqrtf(float %x)\n  ret float %y\n}\n"
        "define float @outer(float %x) {\n  ret float 7.0\n}\n"
    )
    subprocess.run(
        [program("llvm-as-22"), "-o", tmp_path / "new.bc"], input=inner.encode(), check=True
    )
    amd = tmp_path / "amd.ll"
    amd.write_text(
        'target triple = "amdgcn-amd-amdhsa"\ndefine float @outer(float %x) {\n  ret float 9.0\n}'
    )
    link = [amd, old, tmp_path / "new.bc"]
    text = ROOT.replace("@__nv_sqrtf", "@outer") + "define void @second() {\n  ret void\n}"

    ptx = artifact(workspace, text, link=link)
    assert ".visible .const .align 4 .f32 scale" in ptx
    assert "sqrt.rn.f32" in ptx
    assert "unused" not in ptx
    assert ptx == whole_artifact(runner, text, ptx, link=link)
    assemble(ptxas, ptx, tmp_path)


def test_a_module_that_reads_a_librarys_variable_stays_incremental(workspace, tmp_path):
    library = tmp_path / "library.ll"
    library.write_text("@v = addrspace(1) global i32 7")
    text = "@v = external addrspace(1) global i32\n" + reader("@a", "@v") + reader("@b", "@v")
    artifact(workspace, text, link=[library])
    assert compile_text(workspace, text.replace("%v", "%w", 2), link=[library]).work.functions == (
        "a",
    )


def reader(name, variable):
    return (
        f"define i32 {name}() {{\n  %v = load volatile i32, ptr addrspace(1) {variable}\n"
        "  ret i32 %v\n}\n"
    )


def value_read_by(function, ptx):
    body = re.search(rf"\) {re.escape(function)}\(\)\n{{(?s:.*?)\n}}", ptx)[0]
    if callee := re.search(r"call\.uni \(retval0\), ([\w$]+)", body):
        return value_read_by(callee[1], ptx)
    variable = re.search(r"global\.b32\s+%r\d+, \[([\w$]+)\]", body)[1]
    return int(re.search(rf" {re.escape(variable)} = (\d+);", ptx)[1])


@pytest.mark.parametrize("theirs", ["", "internal", "private"])
@pytest.mark.parametrize("name", ["@table", "@.str", "@0", '@"a b"'])
def test_private_names_stay_apart(workspace, tmp_path, name, theirs):
    if not theirs and name != "@table":
        theirs = "internal"  # PTX cannot export such a name.
    library = tmp_path / "library.ll"
    library.write_text(
        f"{name} = {theirs} addrspace(1) global i32 70\n$helper = comdat any\n"
        + reader("@helper", name).replace("() {", "() comdat {")
        + "define i32 @look() {\n  %v = call i32 @helper()\n  ret i32 %v\n}\n"
    )
    text = (
        f"{name} = private addrspace(1) global i32 1\ndeclare i32 @look()\n"
        + reader("@helper", name).replace("define", "define internal")
        + "define i32 @outer() {\n  %v = call i32 @look()\n  ret i32 %v\n}\n"
        + "define i32 @inner() {\n  %v = call i32 @helper()\n  ret i32 %v\n}\n"
    )
    for version in (text, text.replace("%v", "%w", 2)):
        ptx = artifact(workspace, version, link=[library])
        assert (value_read_by("inner", ptx), value_read_by("outer", ptx)) == (1, 70)
        assert bool(re.search(r"\.visible .* table = 70", ptx)) == (not theirs)


def test_a_librarys_static_function_defines_nothing_outside_it(workspace, tmp_path):
    library = tmp_path / "library.ll"
    library.write_text(
        "define internal void @helper() {\n  ret void\n}\n"
        "define void @look() {\n  call void @helper()\n  ret void\n}\n"
    )
    text = (
        "declare void @look()\ndeclare void @helper()\n"
        "define void @k() {\n  call void @look()\n  call void @helper()\n  ret void\n}\n"
    )
    assert ".extern .func helper\n" in artifact(workspace, text, link=[library])


def libraries(folder, *texts):
    paths = [folder / f"library{number}.ll" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    return paths


def returning(name, value, linkage="", suffix=""):
    return f"define {linkage} i32 {name}() {suffix} {{\n  ret i32 {value}\n}}\n"


def caller(name, callee):
    return f"define i32 {name}() {{\n  %v = call i32 {callee}()\n  ret i32 %v\n}}\n"


def keeping(name):
    return f"define void @keep() {{\n  store volatile {name}, ptr null\n  ret void\n}}\n"


KEEPER = "declare void @keep()\ndefine void @k() {\n  call void @keep()\n  ret void\n}\n"
FUNCTION = returning("@x", 1) + keeping("ptr @x")
VARIABLE = "@x = addrspace(1) global [4 x i32] undef\n" + keeping("ptr addrspace(1) @x")
TAKES_PAIR = "%A = type { i32, i32 }\ndefine void @x(%A, double, ptr) {\n  ret void\n}\n"
TAKES_PAIR += keeping("ptr @x")


@pytest.mark.parametrize(
    ("own", "library"),
    [
        ("@x = addrspace(4) global i32 1", VARIABLE),
        ("@x = external addrspace(3) global i32", VARIABLE),
        ("define i32 @x() {\n  ret i32 2\n}", VARIABLE),
        ("@x = addrspace(1) global i32 1", FUNCTION),
        ("define ptx_kernel void @x() {\n  ret void\n}", FUNCTION),
        ("define float @x() {\n  ret float 1.0\n}", FUNCTION),
        ("@x = alias void (), ptr @y\ndefine void @y() {\n  ret void\n}", FUNCTION),
        ("define void @x({ i32 }, double, ptr) {\n  ret void\n}", TAKES_PAIR),
    ],
)
def test_a_name_with_two_meanings_is_an_error(workspace, tmp_path, own, library):
    link = libraries(tmp_path, own, library)
    (error,) = compile_text(workspace, f"{own}\n{KEEPER}", link=link[1:]).diagnostics
    assert (error.rule, error.span.start) == ("link-error", own.index("@x"))
    assert str(link[1]) in error.message
    if "external" not in own:
        (error,) = compile_text(workspace, KEEPER, link=link).diagnostics
        assert (error.rule, error.path) == ("link-error", str(link[1]))
        assert error.span.start == library.index("@x")


@pytest.mark.parametrize(
    ("own", "library"),
    [
        ("@x = external addrspace(1) global [0 x i32]", VARIABLE),
        ("@x = external global [4 x i32]", VARIABLE),
        ("@x = internal addrspace(4) global i32 1", VARIABLE),
        ("define void @x({ i32, i32 }, double, i8*) {\n  ret void\n}", TAKES_PAIR),
        (
            "%A = type double\n%B = type { i32, i32 }\ndefine void @x(%B, %A, %B*) {\n  ret void\n}",
            TAKES_PAIR,
        ),
        ("define ptx_kernel void @y() {\n  ret void\n}", FUNCTION + returning("@y", 2)),
    ],
)
def test_other_spellings_and_unused_symbols_do_not_clash(workspace, ptxas, tmp_path, own, library):
    link = libraries(tmp_path, library)
    assemble(ptxas, artifact(workspace, f"{own}\n{KEEPER}", link=link), tmp_path)


def alias(value, linkage=""):
    body = returning(f"@is{value}", value, "internal")
    return f"@f = {linkage} alias i32 (), ptr @is{value}\n{body}"


def in_comdat(name, value):
    return "$c = comdat any\n" + returning(name, value, "linkonce_odr", "comdat($c)")


DECLARED = "declare i32 @f()\n"
UNNAMED = "@0 = internal alias i32 (), ptr @own\n" + returning("@own", 111, "internal")


@pytest.mark.parametrize(
    ("own", "texts"),
    [
        (returning("@f", 111, "weak"), [alias(222)]),
        (returning("@f", 111), [alias(222)]),
        (DECLARED, [alias(111, "weak"), returning("@f", 222)]),
        (DECLARED, [returning("@f", 111, "linkonce"), alias(222)]),
        (DECLARED + in_comdat("@own", 1), [in_comdat("@f", 111)]),
        (DECLARED, [in_comdat("@other", 1), in_comdat("@f", 111)]),
        (returning("@f", 222, "available_externally"), [returning("@f", 111)]),
        (DECLARED + returning("@0", 1, "internal"), [UNNAMED + caller("@f", "@0")]),
        (
            DECLARED + returning("@0", 1, "internal"),
            [returning("@__unnamed_1", 111, "internal") + caller("@f", "@__unnamed_1")],
        ),
    ],
)
def test_the_first_definition_wins(workspace, ptxas, tmp_path, own, texts):
    link = libraries(tmp_path, *texts, "declare i32 @f()\n" + caller("@last", "@f"))
    text = own + "declare i32 @last()\n" + caller("@a", "@f") + caller("@b", "@last")
    ptx = artifact(workspace, text, link=link)
    assert re.findall(r", (111|222);", ptx) == ["111"]
    assert ".extern" not in ptx
    assemble(ptxas, ptx, tmp_path)
