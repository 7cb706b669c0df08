"""Constant launches in C++. A wrong block is worse than none."""

import random

import pytest

from ptxbuild.core.cpp.launches.macros import SourceTexts
from ptxbuild.core.cpp.launches.matching import launches_by_kernel
from ptxbuild.core.cpp.launches.sites import launch_sites
from ptxbuild.core.targets.launch import Launch
from support.examining import launches_of

KNOWN = [
    ("void f() { k<<<g, 256>>>(p); }", (256, 1, 1), 0),
    ("void f() { k << <g, 0x40u, 4 * sizeof(float), s >> > (p); }", (64, 1, 1), 16),
    ("void f(int n) { ns::k<<<min(n, 4), dim3(8, 4, 2), n>>>(p); }", (8, 4, 2), None),
    ("void f() { dim3 g(n / 2), b(32, 8); k<<<g, b, b.x * b.y>>>(p); }", (32, 8, 1), 256),
    ("void f() { const dim3 b = {4, 2}; k<<<g, b>>>(p); }", (4, 2, 1), 0),
    ("void f() { auto b = dim3{4}; k<<<g, b>>>(p); }", (4, 1, 1), 0),
    ("void f() { int t = 128; int g = ceil_div(n, t); k<<<g, t>>>(p, t); }", (128, 1, 1), 0),
    ("namespace { constexpr int W = 4, T = W << 5; }\nvoid f() { k<<<g, T>>>(); }", (128, 1, 1), 0),
    ("const int T = 1;\nvoid f() { const int T = 2; k<<<g, T>>>(); }", (2, 1, 1), 0),
    ("const int T = 3;\nvoid e(int T) {}\nvoid f() { k<<<g, (unsigned)T>>>(); }", (3, 1, 1), 0),
    ("#ifndef T\n#define T 8 + 8\n#endif\nvoid f() { k<<<g, T * 2>>>(); }", (24, 1, 1), 0),
    ("#ifndef GIVEN\n#define GIVEN 1\n#endif\nvoid f() { k<<<g, GIVEN>>>(); }", (96, 1, 1), 0),
    ("#define GO(n, ...) n<<<g, 7>>>(__VA_ARGS__)\nvoid f() { GO(k, a, b); }", (7, 1, 1), 0),
    ("void f() {\n#if 0\nk<<<g, 1>>>();\n#elif 1\nk<<<g, 2>>>();\n#endif\n}", (2, 1, 1), 0),
    ('#include "sizes.h"\nvoid f() { k<<<g, FROM_HEADER>>>(); /* k<<<g, 1>>> */ }', (5, 1, 1), 0),
]
DOUBTFUL = [
    "#ifndef THEIRS\n#define THEIRS 32\n#endif\nvoid f() { k<<<g, THEIRS>>>(); }",
    "#ifndef __CUDA_ARCH__\nvoid f() { k<<<g, 32>>>(); }\n#endif",
    "void f() { int t = 32; if (n) t = 64; k<<<g, t>>>(); }",
    "void f() { int t = 32; while (n) { k<<<g, t>>>(); t *= 2; } }",
    "void f() { dim3 b(32); b.y = 8; k<<<g, b>>>(); }",
    "void f() { int t = 32; choose(&t); k<<<g, t>>>(); }",
    "void f() { int t = 32; choose(n, t); k<<<g, t>>>(); }",
    "void f() { int t = 32; choose<float>(t); k<<<g, t>>>(); }",
    "void f() { int t = 32; int &r = t; r++; k<<<g, t>>>(); }",
    "void f() { int t = 32; std::cin >> t; k<<<g, t>>>(); }",
    "void f() { int t = 32; (t) = 64; k<<<g, t>>>(); }",
    "#define SET t = 64\nvoid f() { int t = 32; SET; k<<<g, t>>>(); }",
    "void f() { for (int t = 32; t < 99; t += 32) k<<<g, t>>>(); }",
    "void f(int t = 32) { k<<<g, t>>>(); }",
    "int t = 32;\nvoid f() { k<<<g, t>>>(); }",
    "const int t = 32;\nvoid f(const int &t) { k<<<g, t>>>(); }",
    "const int t = 32;\nvoid f() { for (int t : sizes) k<<<g, t>>>(); }",
    "const int t = 32;\nvoid f() { for (int t : sizes) if (n) {} else k<<<g, t>>>(); }",
    "const int t = 32;\nvoid f() { auto [g, t] = plan(); k<<<g, t>>>(); }",
    "const int t = 32;\ntemplate <int t> void f() { k<<<g, t>>>(); }",
    "const int t = 32;\nstruct S { void f() { k<<<g, t>>>(); } int t; };",
    "const int t = 32;\nvoid f() { enum { t = 64 }; k<<<g, t>>>(); }",
    "struct S { const int t = 32; void f() { k<<<g, t>>>(); } };",
    "namespace a { const int t = 1; } namespace b { const int t = 2; }\nvoid f() { k<<<g, t>>>(); }",
    "void f() { unsigned char t = 300; k<<<g, t>>>(); }",
    "void f() { k<<<g, 010>>>(); k<<<g, 2048>>>(); k<<<g, 0>>>(); k<<<g, 1 / 0>>>(); }",
    "void f() { k<<<size<1, 2, 3>(), n>>>(); }",
    "#if __CUDA_ARCH__ > 700\n#define T 1\n#else\n#define T 2\n#endif\nvoid f() { k<<<g, T>>>(); }",
    "void f() {\n#ifdef _WIN32\nk<<<g, 32>>>();\n#endif\n}",
    "void f() { int t = 32;\n#if CUDART_VERSION\nt = 64;\n#endif\nk<<<g, t>>>(); }",
]


def sites(text):
    header = "#ifndef _SIZES_H\n#define _SIZES_H\n#define FROM_HEADER 5\n#endif"
    files = {"/p/a.cu": text, "/p/inc/sizes.h": header}
    return launch_sites(SourceTexts("/p/a.cu", files, "#define GIVEN 96\n", ["#define THEIRS 64"]))


@pytest.mark.parametrize(("text", "block", "shared"), KNOWN)
def test_constant_launches(text, block, shared):
    assert [(each.name, each.launch) for each in sites(text)] == [("k", Launch(block, shared))]


@pytest.mark.parametrize("text", DOUBTFUL)
def test_doubt_gives_no_block(text):
    assert {each.launch for each in sites(text)} == {Launch()}


@pytest.mark.parametrize(
    ("calls", "blocks"),
    [
        ("k<16><<<g, 1>>>(); k<2 * 16><<<g, 2>>>();", {"k<16>": [1], "k<32u>": [2]}),
        ("k<T, true><<<g, 1>>>(); k<T, false><<<g, 2>>>();", {"k<int, true>": [1]}),
        ("k<<<g, 1>>>(a); k<<<g, 1>>>(b);", {"k<int>": [1], "k<A<1, 2> >": [1]}),
        ("k<<<g, 1>>>(a); k<<<g, 2>>>(b);", {"k<int>": [], "k<float>": []}),
        ("k<N><<<g, 1>>>(); k<8><<<g, 2>>>();", {"k<8>": [2], "k<9>": [1]}),
        ("k<N><<<g, 1>>>(); auto p = k<M>;", {"k<8>": []}),
        ("k<N><<<g, 1>>>(); cudaFuncSetAttribute(k<N>, a, b);", {"k<8>": [1]}),
        ("k<<<g, 1>>>(); k<<<g, 2>>>();", {"(anonymous namespace)::k": [1, 2]}),
        ("if (n) { p = &k; } else { p = j; } p<<<g, 1>>>();", {"k": [1], "j": [1]}),
        ("p = k; p<<<g, 1>>>(); p = j; p<<<g, 2>>>();", {"k": [], "j": []}),
        ("{ auto p = k; } { auto p = j; p<<<g, 2>>>(); }", {"k": [], "j": [2]}),
        ("a::k<<<g, 1>>>();", {"a::k": [], "b::k": []}),
        ("k<<<g, 1>>>();", {"k": [], "k<int>": []}),
    ],
)
def test_launches_go_to_their_instantiations(calls, blocks):
    found = launches_by_kernel({each: each for each in blocks}, sites(f"void f() {{ {calls} }}"))
    assert {k: [e.block[0] for e in found.get(k, ()) if e.block] for k in blocks} == blocks


def test_mangled_text_gives_only_legal_blocks():
    chance = random.Random(1)
    texts = [*(text for text, *_ in KNOWN), *DOUBTFUL]
    for _ in range(3000):
        text, other = chance.choice(texts), chance.choice(texts)
        at, start = chance.randrange(len(text)), chance.randrange(len(other))
        mangled = (
            text[:at]
            + other[start : start + chance.randrange(6)]
            + text[at + chance.randrange(4) :]
        )
        assert all(min(each.launch.block or [1]) > 0 for each in sites(mangled))


def test_with_nvcc_and_below_comments(workspace, tmp_path, nvcc, program):
    program("c++filt")
    (tmp_path / "sizes.h").write_text("#pragma once\nconstexpr int kTile = 16;\n")
    text = """\
        #include "sizes.h"
        template <int N> __global__ void t(int *p) { *p = N; }
        __global__ void said(int *p) { *p = 1; } // ptxbuild: block=8
        __global__ void twin(int *p) { *p = 2; }
        __global__ void twin(float *p) { *p = 3; }
        void run(int *p) {
          t<kTile><<<1, dim3(kTile, kTile), 64>>>(p);
          said<<<1, 32, 128>>>(p);
          twin<<<1, 32>>>(p);
        }
    """
    assert launches_of(workspace, tmp_path / "k.cu", text) == {
        "_Z1tILi16EEvPi": [Launch((16, 16, 1), 64)],
        "_Z4saidPi": [Launch((8, 1, 1))],
    }
