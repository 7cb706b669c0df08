import pytest

from ptxbuild.core.cpp.preprocessed.declarations import Kind, Unit
from ptxbuild.core.cpp.preprocessed.guessing import guessed
from ptxbuild.core.cpp.preprocessed.slicing import slice_of
from ptxbuild.core.cpp.preprocessed.statics import has_shared_static
from ptxbuild.core.cpp.preprocessed.tokens import without_layout

DEVICE, GLOBAL = "__attribute__((device))", "__attribute__((global))"


def unit(text):
    return Unit(f'# 1 "k.cu"\n{text}\n'.encode(), lambda path: path.startswith("/usr/"))


@pytest.mark.parametrize(
    ("text", "kind", "name"),
    [
        (f'extern "C" {GLOBAL} void __attribute__((launch_bounds(2 * (3)))) k(int *p) {{}}', Kind.KERNEL, "k"),
        (f"template <class T, int N = (1 > 2)> {GLOBAL} void k(A<B<T>> a = {{}}) {{}}", Kind.KERNEL, "k"),
        (f"template <> {DEVICE} std::pair<int, int> f<int>() noexcept {{ return {{}}; }}", Kind.FUNCTION, "f"),
        (f"{DEVICE} auto f() -> decltype(g()) {{ return '}}' + 1'000 + *R\"x(}}\")x\"; }}", Kind.FUNCTION, "f"),
        ("__attribute__((unused, device)) int f() { return 1; }", Kind.FUNCTION, "f"),
        ("[[gnu::device]] int f() { return 1; }", Kind.FUNCTION, "f"),
        ("__attribute__((noinline)) int f(int device) { return g(1, device); }", Kind.HOST, "f"),
        ("constexpr int f() { return 1; }", Kind.FUNCTION, "f"),
        (f"void f() {{ run([] {DEVICE} () {{}}); }}", Kind.FUNCTION, "f"),
        ("static const char *f(void) { return 0; }", Kind.HOST, "f"),
        (f"{DEVICE} int f(int);", Kind.PROTOTYPE, "f"),
        (f"{DEVICE} bool operator<(A, B) {{ return 1; }}", Kind.OTHER, ""),
        (f"{DEVICE} int A::f() {{ return 1; }}", Kind.OTHER, ""),
        ("A::A() : a{1}, b(2) { }", Kind.OTHER, ""),
        ("typedef struct __attribute__((aligned(8))) { int a; } A;", Kind.OTHER, ""),
        ("struct A : decltype(f()) { int g() { return 1; } };", Kind.OTHER, ""),
        ("auto f = [](int) { return 1; };", Kind.OTHER, ""),
        ("int a[] = {f(), 2};", Kind.OTHER, ""),
        ("void f() { {", Kind.LIBRARY, ""),
        ("void f() <% %>", Kind.LIBRARY, ""),
    ],
)  # fmt: skip
def test_a_declaration_is_read_whole(text, kind, name):
    assert [(each.kind, each.name) for each in unit(text).declarations] == [(kind, name)]


def test_namespaces_are_entered_and_libraries_are_not():
    text = f'# 1 "/usr/a.h"\nvoid f() {{}}\n# 2 "k.cu"\nnamespace a::b {{ extern "C" {{\n{GLOBAL} void k() {{}}\n}} }}'
    kinds = [each.kind for each in unit(text).declarations]
    assert kinds == [Kind.LIBRARY, Kind.OTHER, Kind.OTHER, Kind.KERNEL, Kind.OTHER, Kind.OTHER]


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ("a = b ( 1 ) ;", "a=b(1);", True),
        ("a;\n  b;", 'a; \n\n# 9 "k.cu"\nb;', True),
        ("a + +b", "a ++b", False),
        ("1e+2", "1e +2", False),
        ("unsigned x", "unsignedx", False),
        ('f(L "a")', 'f(L"a")', False),
        ('"a b"', '"a  b"', False),
        (""" case'"': f("a b");""", """ case'"': f("a  b");""", False),
        ("' '", "''", False),
        ('f(R"(a\nb)")', 'f(R"(a\n\nb)")', False),
        ("#pragma unroll\nfor", "#pragma unroll for", False),
    ],
)
def test_layout_is_only_what_separates_no_tokens(first, second, is_same):
    assert (without_layout(first) == without_layout(second)) is is_same


def test_a_variable_between_two_with_braces_is_declared():
    (declaration,) = unit("int a[] = {1}, b = 2, c[] = {d};").declarations
    assert declaration.declared_words == {"a", "b", "c"}


@pytest.mark.parametrize("path", ["k.cu", "/usr/library.h"])
@pytest.mark.parametrize(
    ("text", "is_shared"),
    [
        (f"{DEVICE} int f() {{ static int v; }}", True),
        (f"{DEVICE} int f() {{ static __attribute__((aligned(8))) int v = 7; }}", True),
        (f"{DEVICE} int f(A a = {{}}) {{ if (a) {{ static A<const int> v{{}}; }} }}", True),
        (f"{DEVICE} int f() {{ if constexpr (1) {{}} static const char *v = 0; }}", True),
        (f"struct S {{ {DEVICE} S() : a{{1}} {{ static int (*v)(int) = g; }} }};", True),
        (f"{DEVICE} int f() {{ const static int v[] = {{1}}; static constexpr A<1> w; }}", False),
        (f"{DEVICE} int f() {{ __attribute__((shared)) static int v; static_assert(1); }}", False),
        (f'{DEVICE} int f() {{ puts("static int v;"); }} int g() {{ static int v; }}', False),
        (f"struct S {{ static int v; static {DEVICE} int f() {{ return 1; }} }};", False),
        (f"{GLOBAL} void k() {{ static int v; }}", False),
    ],
)
def test_a_static_counts_if_kernels_may_share_and_change_it(path, text, is_shared):
    assert has_shared_static(unit(f'# 1 "{path}"\n{text}\n# 2 "k.cu"\nint last;')) is is_shared


def test_a_guess_moves_the_later_line_markers():
    before = unit('int a;\n  int b;\n# 20 "k.cu"\nint c;')
    guess = guessed(before, "k.cu", "int a;\n\t\tint  b; // B.", "int a;\n int x;\nint y;")
    assert guess == b'# 1 "k.cu"\nint a;\n int x;\nint y;\n# 21 "k.cu"\nint c;\n'
    assert guessed(before, "k.cu", "int a;\n  MACRO b;", "int a;\n  MACRO x;") is None


def test_a_slice_keeps_lines_and_columns():
    body = "{ first_statement();\n#pragma unroll\n  second(); }"
    whole = unit(f"{GLOBAL} void a() {body} {GLOBAL} void b() {{ a_long_statement(); }} int last;")
    text = slice_of(whole, []).decode()
    assert "statement" not in text
    assert "unroll" not in text
    before, after = (each.strip().split("\n") for each in (whole.text, text))
    assert (len(before), before[-1].index("int last")) == (len(after), after[-1].index("int last"))
