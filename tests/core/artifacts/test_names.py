"""Names of C++ kernels are demangled, short and distinct."""

import random
import re
import subprocess

import pytest

from ptxbuild.core.artifacts.names import display_names, symbols_named
from ptxbuild.core.cpp.names import shortened

SOURCE = """
namespace library::detail { template <class... Parts> struct Layer {}; template <int N> struct Size {}; }
using namespace library::detail;
template <int N, int Leaf> struct Deep { using type = Layer<typename Deep<N - 1, Leaf>::type, Size<N>>; };
template <int Leaf> struct Deep<0, Leaf> { using type = Size<Leaf>; };
template <class T> __global__ void run(int *p) { *p = 1; }
template <class T, unsigned N> __global__ void scale(T *p) { *p *= N; }
namespace { __global__ void hidden(int *p) { *p = 2; } }
__global__ void twice(int *p) { *p *= 2; }
__global__ void twice(float *p) { *p *= 2; }
void launch(int *p) {
  run<Deep<90, 1>::type><<<1, 1>>>(p);
  run<Deep<90, 2>::type><<<1, 1>>>(p);
  scale<int, 4><<<1, 1>>>(p);
  hidden<<<1, 1>>>(p);
}
"""


@pytest.mark.parametrize("options", [[], ["-rdc=true"]])
def test_names_of_real_kernels(nvcc, program, tmp_path, options):
    program("c++filt")
    (tmp_path / "k.cu").write_text(SOURCE)
    subprocess.run([nvcc, "-std=c++17", "-ptx", *options, "k.cu"], cwd=tmp_path, check=True)
    symbols = re.findall(r"\.entry (\w+)", (tmp_path / "k.ptx").read_text())
    assert max(map(len, symbols)) > 1024
    deep = "run<Layer<Layer<…>, Size<…>>>"
    assert sorted(display_names(symbols, 32).values()) == [
        *("hidden", f"{deep} #1", f"{deep} #2", "scale<int, 4>", "twice(float*)", "twice(int*)")
    ]


def test_any_name_fits():
    rng = random.Random(0)
    for _ in range(2000):
        name = "".join(rng.choices(["a", "ns::", "<", ">", ", ", "(", ")", "3u", " "], k=40))
        assert len(shortened(name, width := rng.randint(2, 60))) <= width


@pytest.mark.parametrize(
    ("name", "meant"),
    [("k", [2]), ("b::k", [0, 1]), ("k<1>", [0]), ("b::k<2>(int*)", [1]), ("a::k", []), ("", [])],
)
def test_namespaces_may_be_left_out(program, name, meant):
    program("c++filt")
    symbols = ["_ZN1a1b1kILi1EEEvPi", "_ZN1a1b1kILi2EEEvPi", "_Z1kv"]
    assert symbols_named(name, symbols) == [symbols[each] for each in meant]
