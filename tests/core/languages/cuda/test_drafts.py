"""What is compiled after an edit, and that the result is right."""

import pytest

from support.cuda_edits import cuda_source, kernel_codes, ptx_of

pytestmark = pytest.mark.usefixtures("nvcc")

OTHERS = "".join(
    f'extern "C" __global__ void other{n}(int *p) {{\n  p[threadIdx.x] = {n};\n}}\n'
    for n in range(3)
)


def kernel(name, body):
    return f'extern "C" __global__ void {name}(int *p, int n) {{\n  {body}\n}}\n'


@pytest.fixture
def edited(workspace, new_workspace, tmp_path):
    """Builds a text and edits it. Gives the draft, and the source with a cold workspace."""

    def edit(text, old, new, **settings):
        (path := tmp_path / "k.cu").write_text(text + OTHERS)
        assert not workspace.build(cuda_source(path, **settings)).failed
        workspace.end_round()
        assert old in text
        path.write_text(text.replace(old, new, 1) + OTHERS)
        source = cuda_source(path, **settings)
        return workspace.draft(source), source, new_workspace()

    return edit


SPLICED = {
    "body": (kernel("a", "*p = 1;"), "= 1", "= 2", ["a"]),
    "callers": (
        "__device__ int f() { return 1; }\n__device__ int g() { return f(); }\n"
        + kernel("a", "*p = g();") + kernel("b", "*p = n;"),
        "return 1", "return 2", ["a"],
    ),
    "overload": (
        "__device__ int f(long) { return 1; }\n" + kernel("a", "*p = f(n);"),
        "\n", "\n__device__ int f(int) { return 2; }\n", ["a"],
    ),
    "macro": ("#define V 1\n" + kernel("a", "*p = V;"), "V 1", "V 2", ["a"]),
    "line of an assert": ("#include <cassert>\n" + kernel("a", "assert(n);"), "\n", "\n\n", ["a"]),
    "default argument with a line": (
        "__device__ int at(int line = __builtin_LINE()) { return line; }\n" + kernel("z", "*p = n;")
        + kernel("a", "*p = at();") + "#line 50\n",
        "*p = at", "\n*p = at", ["a"],
    ),
    "second string": (
        kernel("a", 'printf("a");') + kernel("b", 'printf("b %d", n);'), '", n', '", n + 1', ["b"],
    ),
    "function in a host function's type": (
        "constexpr int f() { return 1; }\ntemplate <int N> struct A { char c[N]; };\n"
        "A<f()> host() { return {}; }\n" + kernel("a", "*p = sizeof(host());"),
        "return 1", "return 2", ["a"],
    ),
    "lambda of a kernel that names a template": (
        "template <class F> __global__ void t(F f, int *p) {\n  *p = f();\n}\n"
        + kernel("a", "auto f = [] { return 1; }; *(void **)p = (void *)t<decltype(f)>;"),
        "return 1", "return 2", ["t", "a"],
    ),
    "definition that does not repeat its mark": (
        "__device__ int f();\nint f() { return 1; }\n" + kernel("a", "*p = f();"),
        "return 1", "return 2", ["a"],
    ),
    "function as a template's argument": (
        "__device__ int f() { return 1; }\ntemplate <int F()> __global__ void t(int *p) {\n  *p = F();\n}\n"
        "void run(int *p) { t<f><<<1, 1>>>(p); }\n",
        "return 1", "return 2", ["t"],
    ),
}  # fmt: skip


@pytest.mark.parametrize(("text", "old", "new", "reached"), SPLICED.values(), ids=SPLICED)
def test_only_the_kernels_that_an_edit_reaches_are_compiled(edited, text, old, new, reached):
    (draft, finish), source, cold = edited(text, old, new)
    assert list(draft.work.functions) == reached
    assert ptx_of(draft) == ptx_of(finish()) == ptx_of(cold.build(source))


@pytest.mark.parametrize("new", ["\n\n  *p = f();", "\n*p = __shfl_sync(~0u, n, f());"])
def test_a_draft_moves_the_lines_of_the_other_kernels(edited, new):
    text = "__device__ int f() { return threadIdx.x; }\n" + kernel("a", "*p = f();")
    (draft, finish), _, _ = edited(text + kernel("b", "*p = -f();"), "*p = f();", new, **{"line-info": True})  # fmt: skip
    assert ptx_of(draft) == ptx_of(finish())


WHOLE = {
    "callee that is not inlined": (
        "static __device__ __noinline__ int f(int *p, int n) { return p[n] * n; }\n"
        + kernel("a", "*p = f(p, 4);") + kernel("b", "*p = f(p, n);"),
        "p, 4", "p, 5", {},
    ),
    "static that another kernel writes": (
        "__device__ int f(bool w) { static int v = 7; if (w) v++; return v; }\n"
        + kernel("a", "*p = f(false);") + kernel("b", "*p = n;"),
        "*p = n", "f(true)", {},
    ),
    "operator": (
        "struct S {};\n__device__ int operator+(S, int) { return 1; }\n" + kernel("a", "*p = S() + n;"),
        "return 1", "return 2", {},
    ),
    "function that a constructor calls": (
        "__device__ int f() { return 1; }\nstruct S { int v; __device__ S() : v{f()} {} };\n"
        + kernel("a", "S s; *p = s.v;"),
        "return 1", "return 2", {},
    ),
    "function that a loop calls": (
        "struct R { int *p; };\n__device__ int *begin(R r) { return r.p; }\n"
        "__device__ int *end(R r) { return r.p + 1; }\n" + kernel("a", "for (int &v : R{p}) v = n;"),
        "+ 1", "+ 2", {},
    ),
    "global": ("__device__ int v = 1;\n" + kernel("a", "*p = v;"), "= 1", "= 2", {}),
    "new string": (kernel("a", 'printf("a");'), '"a"', '"b"', {}),
    "signature": ("__global__ void a(int *p) {\n  *p = 1;\n}\n", "int *p", "long *p", {}),
    "exported function": (
        "__device__ int f() { return 1; }\n" + kernel("a", "*p = f();"),
        "return 1", "return 2", {"relocatable": True},
    ),
    "new declaration with line information": (kernel("a", "*p = 1;"), "", "void f() {}\n", {"line-info": True}),
    "debug information": (kernel("a", "*p = 1;"), "  *p", "\n  *p", {"device-debug": True}),
    "blank line in a raw string": (kernel("a", 'asm(R"(// a\n// b\n)"); printf(R"(a\nb)");'), "\nb", "\n\nb", {}),
    "host function that instantiates": (
        "template <int N> __global__ void t(int *p) { *p = N; }\nvoid run(int *p) { t<1><<<1, 1>>>(p); }\n",
        "t<1>", "t<2>", {},
    ),
}  # fmt: skip


@pytest.mark.parametrize(("text", "old", "new", "settings"), WHOLE.values(), ids=WHOLE)
def test_what_is_in_doubt_is_compiled_whole(edited, text, old, new, settings):
    (draft, finish), source, cold = edited(text, old, new, **settings)
    assert (finish, draft.work.compiler) == (None, "nvcc")
    assert ptx_of(draft) == ptx_of(cold.build(source))


LIBRARY = {
    "static variable": (
        "inline __device__ int f(bool w) { static int v = 7; if (w) v++; return v; }",
        kernel("a", "*p = f(false);") + kernel("b", "*p = n;"), "*p = n", "f(true)",
    ),
    "mark of the project's function": (
        "__device__ int hook();\ninline __device__ int f() { return hook(); }",
        "int hook() {\n  return 1;\n}\n" + kernel("a", "*p = f();"), "return 1", "return 2",
    ),
}  # fmt: skip


def vast_library(folder, code):
    """Writes a header that is too long to be read as the project's. Gives the line to include it."""
    (folder / "vast").mkdir()
    (folder / "vast/library.h").write_text(f"typedef int {'filler' * 140_000};\n{code}\n")
    return '#include "vast/library.h"\n'


@pytest.mark.parametrize(("library", "text", "old", "new"), LIBRARY.values(), ids=LIBRARY)
def test_what_a_library_hides_is_compiled_whole(edited, tmp_path, library, text, old, new):
    (draft, finish), source, cold = edited(vast_library(tmp_path, library) + text, old, new)
    assert (finish, draft.work.compiler) == (None, "nvcc")
    assert ptx_of(draft) == ptx_of(cold.build(source))


INSTANTIATED = {
    "order of kernels": ("t<1><<<1, 1>>>(p); t<2><<<1, 1>>>(p);", "t<2><<<1, 1>>>(p); t<1><<<1, 1>>>(p);"),
    "variable": ("cudaMemcpyToSymbol(v<1>, p, 4);", "*p = 1;"),
}  # fmt: skip


@pytest.mark.parametrize(("old", "new"), INSTANTIATED.values(), ids=INSTANTIATED)
def test_what_host_code_instantiates_of_a_library_is_followed(edited, tmp_path, old, new):
    library = "template <int N> __global__ void t(int *p) {} template <int N> __device__ int v;"
    text = f"{vast_library(tmp_path, library)}void run(int *p) {{\n  {old}\n}}\n"
    (_, finish), source, cold = edited(text, old, new)
    assert ptx_of(finish()) == ptx_of(cold.build(source))


HOST = "int host(int x) {\n  int idle;\n  return x + 1;\n}\n"
WARNED = (
    HOST
    + "namespace { __device__ int v; }\n"
    + kernel("a", "int unused; *p = [&] { return v; }();")
)
UNCHANGED = {
    "blank lines": ("int host", "\n" * 20 + "int host"),
    "comment within a line": ("*p =", "*p/* the result */="),
    "host function": ("return x + 1", "int spare;\n  return x + 2"),
}


@pytest.mark.parametrize(("old", "new"), UNCHANGED.values(), ids=UNCHANGED)
def test_an_edit_outside_device_code_compiles_no_kernel(edited, workspace, old, new):
    (draft, finish), source, cold = edited(WARNED, old, new)
    assert (finish, draft.work.is_empty) == (None, True)
    assert ptx_of(draft) == ptx_of(cold.build(source))
    warnings = workspace.check(source, None).diagnostics
    assert len(warnings) >= 2
    assert warnings == cold.check(source, None).diagnostics


@pytest.mark.parametrize(("old", "new"), [("x + 1", "y + 1"), ("x + 1", "x + + +"), ("int unused", "intunused")])  # fmt: skip
def test_a_new_error_is_reported(edited, old, new):
    (draft, _), source, cold = edited(WARNED, old, new)
    assert draft.failed
    assert draft.diagnostics == cold.build(source).diagnostics


@pytest.mark.parametrize("line", ["p[0]  =  3;  // Plain.", "p[0] = V;", "p[0] = 3;\n\n  p[1] = __LINE__;", "p[0] = q;"])  # fmt: skip
def test_a_guess_at_the_preprocessed_text_counts_only_if_it_is_right(workspace, new_workspace, tmp_path, line):  # fmt: skip
    path = tmp_path / "k.cu"
    for body in ("p[0] = 1;", line):
        path.write_text("#define V 5\n" + kernel("a", body))
        build, _ = workspace.draft(source := cuda_source(path))
        workspace.end_round()
    cold = new_workspace().build(source)
    assert (build.artifacts, build.diagnostics) == (cold.artifacts, cold.diagnostics)


def test_a_draft_enters_no_cache(edited, workspace):
    text = kernel("a", 'printf("a");') + kernel("b", 'printf("b");')
    (draft, _), source, cold = edited(text, 'printf("a");', "*p = n;")
    whole = ptx_of(cold.build(source))
    assert ptx_of(draft) != whole
    assert kernel_codes(ptx_of(draft)) == kernel_codes(whole)
    workspace.end_round()
    assert workspace.recall_build(source) is None
    assert ptx_of(workspace.build(source)) == whole


def test_a_warning_follows_its_statement_when_a_kernel_is_laid_out_anew(edited, workspace):
    _, source, cold = edited(kernel("a", "*p = n; int unused;"), "n; int", "n;\n\n  int")
    (warning,) = workspace.check(source, None).diagnostics
    assert [warning] == cold.check(source, None).diagnostics
