"""What is added to nvcc's errors, and which of its warnings count."""

import re
import shutil

import pytest

from ptxbuild.buildtool.cli import main
from ptxbuild.core.tools.nvcc.nvcc import Nvcc
from support.cuda import cuda_kernel

pytestmark = pytest.mark.usefixtures("nvcc")


def in_kernel(statements, header="stdint.h"):
    return f"#include <{header}>\n__global__ void k(int *p) {{\n{statements}\n}}\n"


WGMMA = 'asm volatile("wgmma.fence.sync.aligned;");'
NEEDS = {
    "intrinsic": (in_kernel("*p = __reduce_add_sync(~0u, *p);"), "sm_80"),
    "overload": (in_kernel("atomicAdd((float2 *)p, float2{1, 2});"), "sm_90"),
    "member": (in_kernel("cooperative_groups::this_cluster().sync();", "cooperative_groups.h"), "sm_90"),
    "type": (in_kernel("using namespace nvcuda::wmma;\nfragment<accumulator, 8, 8, 4, double> f;", "mma.h"), "sm_80"),
    "attribute": ("__global__ void __cluster_dims__(2, 1, 1) k() {}", "sm_90"),
    "guard": ("#if __CUDA_ARCH__ <= 860\n#error old\n#endif\n", "sm_87"),
    "assertion": (in_kernel("static_assert(__CUDA_ARCH__ >= 890);"), "sm_89"),
    "two steps": (in_kernel('__reduce_add_sync(1, 1);\natomicAdd((float2 *)p, {});'), "sm_90"),
    "then assembly": ("#if __CUDA_ARCH__ < 900\n#error old\n#endif\n" + in_kernel(WGMMA), "sm_90a"),
    "also a typo": (in_kernel("*p = __reduce_add_sync(~0u, *p);\n*p = fliped;"), None),
}  # fmt: skip


@pytest.mark.parametrize("case", NEEDS)
def test_an_error_names_the_lowest_architecture_that_mends_it(project, case):
    text, arch = NEEDS[case]
    project.write("k.cu", text)
    message = project.build(status=1).stderr
    assert re.findall(r"fails for sm_75 but compiles for (\w+)", message) == [arch] * bool(arch), (
        message
    )


@pytest.mark.parametrize(
    ("assembly", "arch"),
    [("wgmma.fence.sync.aligned;", "sm_90a"), ("tcgen05.fence::before_thread_sync;", "sm_100a")],
)
def test_ptxas_is_asked_which_architecture_has_an_instruction(project, assembly, arch):
    project.write("k.cu", in_kernel(f'asm volatile("{assembly}");'))
    (error,) = project.check(status=1)
    assert error["message"].endswith(f"this code assembles with `arch` {arch}")


def test_assembly_that_nvcc_refuses_is_told_its_architecture(project):
    project.write("k.cu", "// ptxbuild: arch=sm_90\n" + in_kernel(WGMMA))
    advice = "compiles for sm_90a: put `arch=sm_90a` in its `ptxbuild:` comment"
    assert advice in project.build(status=1).stderr


def test_a_call_that_libcudacxx_leaves_undefined_names_its_architecture(project):
    project.write("k.cu", in_kernel("cuda::ptx::fence_proxy_async();", "cuda/ptx"))
    (error,) = project.check(status=1)
    assert error["message"].endswith("does not compile for sm_75; it needs `arch` sm_90")
    assert "needs `arch` sm_90" in project.build("--fatbin", status=1).stderr
    assert project.artifacts() == []
    project.build("--fatbin", "--arch=sm_90")


def test_candle_is_told_its_architecture(project, shared):
    shutil.copytree(shared / "corpus/candle", project.root / "candle")
    assert (
        "compiles for sm_80"
        in project.build("--arch=sm_75", "candle/fill.cu", "--out-dir=out", status=1).stderr
    )


@pytest.mark.parametrize(
    "typo", ["*p = fliped;", "*p = x;", "*p = 1", "__syncthread();", "threadIdx.w;"]
)
def test_a_typo_is_compiled_once(project, typo, monkeypatch):
    archs, compile_job = [], Nvcc.compile

    def counting(nvcc, job, *rest):
        archs.append(job.arch)
        return compile_job(nvcc, job, *rest)

    monkeypatch.setattr(Nvcc, "compile", counting)
    assert (
        main(
            [
                "build",
                str(project.write("k.cu", in_kernel(typo, "cuda_fp16.h"))),
                f"--out-dir={project.root}/out",
            ]
        )
        == 1
    )
    assert archs == ["sm_75"]


HOST = """\
#warning old
#define TWICE 1
#define TWICE 2
#include <cstdio>
static int never_used;
__device__ int before(const char *p = "{") { return '{' + *p; }
__global__ void declared();
int main() {
  int unused;
  printf("%d", 1.0);
}
"""
DEVICE = """\
#define BOTH __host__ __device__
#define KERNEL(name) __global__ void name() { int in_macro; }
KERNEL(a)
struct S {
  int x, y;
  BOTH S() : x{1}, y{2} {
    int in_constructor;
  }
  void host() { int on_host; }
};
__global__ void b() {
#include "body.inc"
  S s;
}
"""


def test_warnings_about_host_code_are_hints(project):
    project.write("ptxbuild.toml", 'rules.nvcc-warning = "error"')
    project.write("k.cu", HOST + cuda_kernel())
    for _ in ("compiled", "from the cache"):
        found = project.check()
        assert {each["severity"] for each in found} == {"hint"}
        assert {1, 3, 9} <= {each["line"] for each in found}


def test_warnings_about_device_code_fail(project):
    project.write("body.inc", "int in_fragment;\n")
    project.write("k.cu", DEVICE)
    found = {each["message"].split('"')[1]: each["severity"] for each in project.check(status=1)}
    device = dict.fromkeys(["in_macro", "in_constructor", "in_fragment"], "warning")
    assert found == device | {"on_host": "hint"}


AWKWARD = """\
struct V { int a, b; __device__ void later(); };
template <class T> __device__ void constrained(T) requires requires (T t) { t + 1; } && true {
  int after_constraint;
}
__device__ auto trailing(int x = V{1, 2}.a) -> decltype(V{1, 2}.a) {
  int after_braces;
  switch (x) { case'}': return u8'}' + 1'000; }
  int after_quotes;
  return 0;
}
constexpr bool operator==(V, V) {
  int in_operator = 0;
  return true;
}
consteval int immediate() {
  int in_consteval = 0;
  return 1;
}
template <int N = (1 << 40)>
__global__ void headed() {}
void V::later() {}
int host() {
  constexpr int on_host = 1;
  return 0;
}
template __device__ void constrained(int);
"""


def test_awkward_device_code_is_not_taken_for_host_code(project):
    project.write("ptxbuild.toml", 'cuda.std = "c++20"')
    project.write("k.cu", AWKWARD)
    found = {each["line"]: each["severity"] for each in project.check(status=1)}
    assert found == dict.fromkeys([3, 6, 8, 12, 16, 19, 21], "warning") | {23: "hint"}


def test_a_shared_barrier_is_no_fault_but_a_skipped_constructor_is(project):
    statements = (
        "#pragma diag_suppress static_var_with_dynamic_init\n"
        "__shared__ cuda::barrier<cuda::thread_scope_block> gate; gate.arrive_and_wait();\n"
        "struct Tally { int n; __device__ Tally() : n(1) {} };\n"
        "__shared__ Tally tally; *p = tally.n;"
    )
    project.write(
        "k.cu", "#include <cooperative_groups.h>\n" + in_kernel(statements, "cuda/barrier")
    )
    found = {(each["line"], each["severity"]) for each in project.check("--arch=sm_80", status=1)}
    assert found == {(4, "hint"), (5, "hint"), (7, "warning")}


def test_many_hints_hide_no_warning(project):
    hosts = "".join(f"void host{n}() {{ int unused; }}\n" for n in range(120))
    project.write("k.cu", hosts + in_kernel("int unused;"))
    assert [each["line"] for each in project.check(status=1) if each["severity"] != "hint"] == [123]
