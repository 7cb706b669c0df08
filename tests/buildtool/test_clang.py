"""HIP and OpenCL C through the commands, with the real clang."""

import json
import os
import re
import shutil
import subprocess

import pytest

from ptxbuild.core.rules.catalog import explain_rule
from support.compiling import code_lines, marked_lines
from support.cuda import EXAMPLES
from support.databases import database
from support.projects import kernel, wait_until

pytestmark = pytest.mark.usefixtures("libclc")

STORE = '#include "value.h"\n__kernel void k(__global int *p) { *p = VALUE; }\n'
PLAIN = "__kernel void k(__global int *p) { *p = 1; }\n"
BARRIER = """
__attribute__((reqd_work_group_size(128, 1, 1)))
__kernel void fold_halves(__global const float *in, __global float *out) {
  __local float part[128];
  const size_t t = get_local_id(0);
  part[t] = in[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (t < 64) {
    part[t] += part[t + 64];
    barrier(CLK_LOCAL_MEM_FENCE); // <-- here
  } // mended
  out[get_global_id(0)] = part[t % 64];
}
"""
RACE = """
__attribute__((reqd_work_group_size(128, 1, 1)))
__kernel void append_rows(__global const int *rows, __global int *queue, __global uint *tail) {
  __local uint first;
  const int row = rows[get_global_id(0)];
  if (get_local_id(0) == 0) {
    first = atomic_add(tail, 128u); // <-- here
  } // mended
  queue[first + get_local_id(0)] = row; // <-- here
}
"""


def places(project, *arguments, status=1):
    found = project.check(*arguments, status=status)
    return [(each["path"], each["line"], each["rule"]) for each in found]


def clangs_own(clang, path, *options):
    command = [clang, "-S", "-o", "-", *options, path]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_the_opencl_example_is_clean_and_equals_clangs_ptx(project, clang, libclc, ptxas):
    shutil.copytree(EXAMPLES / "opencl", project.root, dirs_exist_ok=True)
    project.build("--arch=sm_80")
    target = ["--target=nvptx64-nvidia-nvcl", "-march=sm_80", "--cuda-feature=+ptx70"]
    linking = ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", libclc]
    theirs = clangs_own(clang, project.root / "transpose.cl", "-O2", *target, *linking)
    assert code_lines(project.artifact("transpose", "sm_80").read_text()) == code_lines(theirs)
    assert project.check("--arch=sm_80") == []
    (usage,) = json.loads(project.run("stats", "--arch=sm_80", "--output-format=json").stdout)
    assert (usage["block_size"], usage["shared_bytes"]) == (256, 16 * 17 * 4)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        (
            "hip/norm.hip",
            "-O3 --offload-device-only --offload-arch=gfx90a -D__AMDGCN_WAVEFRONT_SIZE=64",
        ),
        ("opencl/transpose.cl", "-O2 --target=amdgcn-amd-amdhsa -mcpu=gfx90a"),
    ],
)
def test_the_examples_are_clean_and_equal_clangs_amd_assembly(project, clang, hip, name, options):
    example = EXAMPLES / name
    shutil.copytree(example.parent, project.root, dirs_exist_ok=True)
    ours = project.run("compile", example.name, "--arch=gfx90a", "-o", "-").stdout
    theirs = clangs_own(clang, example, *options.split(), f"--rocm-device-lib-path={hip}")

    def code(assembly):  # Only clang lists the symbols whose addresses matter to a linker.
        lines = code_lines(re.sub(r"__hip_cuid_\w+", "cuid", assembly), ";")
        return [line for line in lines if ".addrsig" not in line]

    assert code(ours) == code(theirs)
    assert project.check("--arch=gfx90a") == []


@pytest.mark.parametrize(
    ("text", "rule"), [(BARRIER, "divergent-barrier"), (RACE, "shared-memory-race")]
)
def test_mistakes_of_threads_are_found_on_their_lines(project, text, rule):
    project.write("wrong.cl", text)
    without = text.replace("barrier(CLK_LOCAL_MEM_FENCE); // <-- here", "")
    project.write("right.cl", without.replace("// mended", "barrier(CLK_LOCAL_MEM_FENCE);"))
    project.write("known.cl", text.replace("<-- here", f"ptxbuild: ignore[{rule}]"))
    (found,) = project.check(status=1)
    assert (found["path"], found["rule"]) == ("wrong.cl", rule)
    assert sorted(each["line"] for each in (found, *found["related"])) == marked_lines(text)
    assert re.search(r"thread \d+", found["message"])


@pytest.mark.parametrize("rule", ["clang-error", "clang-warning"])
def test_the_examples_of_the_rules(project, rule):
    wrong, right = re.findall(r"(?s)```opencl\n(.*?)```", explain_rule(rule))
    project.write("wrong.cl", wrong)
    project.write("right.cl", right)
    assert places(project) == [("wrong.cl", 1, rule)]


def test_faults_of_each_stage_lie_in_the_header_that_has_them(project, ptxas):
    project.write("k.cl", STORE)
    project.write("value.h", "\n#define VALUE f()\nint f(void) { return /* é */ nope; }\n")
    (found,) = project.check(status=1)
    assert (found["path"], found["line"], found["column"]) == ("value.h", 3, 30)
    body = 'int v;\n__asm__("mov.u33 %0, 1;" : "=r"(v));\nreturn v;'
    project.write("value.h", f"#define VALUE f()\nstatic int f(void) {{ {body} }}\n")
    assert places(project) == [("value.h", 3, "ptxas-error")]


def test_a_fault_in_a_library_is_shown_where_hip_uses_it(project, hip):
    project.write("k.hip", "#include <type_traits>\nstd::make_unsigned<float>::type x;\n")
    assert "HIP has no default architecture" in project.build(status=1).stderr
    assert places(project, "--arch=gfx90a") == [("k.hip", 2, "clang-error")]


def test_a_build_follows_headers_that_change_come_and_go(project):
    project.write("ptxbuild.toml", '[opencl]\ninclude = ["first", "second"]\n')
    project.write("k.cl", STORE)
    assert "add its folder to `include`" in project.build(status=1).stderr
    for value, folder in enumerate(["second", "second", "first", "."], 11):
        project.write(f"{folder}/value.h", f"#define VALUE {value}\n")
        project.build()
        assert project.stores(value)
    (project.root / "value.h").unlink()
    assert "from the cache" in project.build().stdout
    assert project.stores(13)
    project.run("compile", "k.cl", "-o", "k.out", "--depfile", "k.d")
    assert {"value.h", "nvptx64--nvidiacl.bc"} <= set(
        map(os.path.basename, (project.root / "k.d").read_text().split())
    )


def test_a_pre_included_header_is_followed_and_never_taken_precompiled(project):
    project.write("ptxbuild.toml", '[opencl]\npre-include = ["value.h"]\n')
    project.write("k.cl", STORE.partition("\n")[2])
    project.write("value.h.pch", "stale")
    for value in (11, 12):
        project.write("value.h", f"#define VALUE {value}\n")
        project.build()
        assert project.stores(value)


def test_watch_follows_headers(project):
    project.write("ptxbuild.toml", '[opencl]\ninclude = ["include"]\n')
    project.write("k.cl", STORE)
    project.write("include/value.h", "#define VALUE 11\n")
    with project.watching():
        for value, name in enumerate(["include/value.h", "value.h"], 12):
            project.write(name, f"#define VALUE {value}\n")
            wait_until(lambda value=value: project.stores(value))


def test_an_edit_recompiles_only_its_function(project):
    text = PLAIN + "int other(void) { return 11; }\n"
    project.write("k.cl", text)
    project.build()
    project.write("k.cl", "\n" + text.replace("11", "12"))
    assert "compiled other in" in project.build().stdout


def test_each_language_has_its_own_table(project):
    tables = (
        '[cuda]\ndefine = { VALUE = 11 }\n[opencl]\nstd = "CL2.0"\ndefine = { VALUE = "(6 * 2)" }\n'
    )
    project.write("ptxbuild.toml", tables)
    project.write("a.ll", kernel())
    project.write("k.cl", "__kernel void k(__global int *p) { *p = VALUE + __OPENCL_C_VERSION__; }")
    project.build()
    assert project.stores(212)
    project.build("-DVALUE=13")
    assert project.stores(213)
    assert re.search(r"std +-std=CL2.0", project.run("doctor", "k.cl").stdout)


@pytest.mark.parametrize("line", ['flags = ["-fplugin=x.so"]', 'std = "CL2.0 -o x"', "ftz = 1"])
def test_settings_pass_no_options_of_their_own(project, line):
    project.write("ptxbuild.toml", f"[opencl]\n{line}\n")
    assert "ptxbuild.toml:2" in project.build(status=2).stderr


@pytest.mark.parametrize("name", ["@k.cl", "-o k.cl", "a=b/$k #1.cl", 'q"é;.cl'])
def test_any_name_is_only_a_name(project, name):
    project.write("k.cl", "--version")  # What `@k.cl` would stand for, as an option.
    project.write("ptxbuild.toml", 'exclude = ["k.cl"]')
    project.write(name, BARRIER)
    assert places(project) == [(name, 10, "divergent-barrier")]


@pytest.mark.parametrize(
    ("settings", "built"),
    [
        ("", ["a"]),
        ('sources = ["."]', ["a"]),
        ("[hip]", ["a"]),
        ("[opencl]", ["a", "k"]),
        ('sources = ["a.ll", "**/*.cl"]', ["a", "k"]),
    ],
)
def test_beside_other_sources_they_must_be_asked_for(project, settings, built):
    project.write("ptxbuild.toml", settings)
    project.write("a.ll", kernel())
    project.write("k.cl", PLAIN)
    project.build()
    assert project.artifacts() == [f"sm_75/{name}.ptx" for name in built]


def test_a_hook_leaves_out_what_the_project_does(project):
    project.write("a.ll", kernel())
    project.write("lisp.cl", '#include "value.h"\n(defun f ())')
    project.write("value.h", "")
    assert project.check("--force-exclude", "lisp.cl", "value.h") == []


@pytest.mark.parametrize(
    ("suffix", "variables", "advice"),
    [
        ("cl", ["PTXBUILD_CLANG"], "install clang 22"),
        ("cl", ["PTXBUILD_LIBCLC", "HIP_DEVICE_LIB_PATH"], "install libclc"),
        ("hip", ["HIP_PATH"], "libamdhip64-dev"),
        ("hip", ["HIP_DEVICE_LIB_PATH"], "rocm-device-libs"),
    ],
)
def test_one_message_says_what_to_install(project, suffix, variables, advice):
    for name in "ab":
        project.write(f"{name}.{suffix}", PLAIN)
    environment = os.environ | dict.fromkeys(variables, str(project.root / "nothing"))
    said = project.build(status=1, env=environment).stderr
    assert (said.count(advice), said.count("sources left out")) == (1, 1)


@pytest.mark.parametrize(("view", "code"), [("ptx", "bar.sync"), ("ir", "llvm.nvvm.barrier")])
def test_views_have_the_sources_own_lines(project, view, code):
    shutil.copytree(EXAMPLES / "opencl", project.root, dirs_exist_ok=True)
    shown = project.run("show", "transpose.cl", "--view", view).stdout
    assert re.search(rf"10 \| barrier\(CLK_LOCAL_MEM_FENCE\);\n.*{code}", shown)


PRINTING = """__kernel void k(__global int *p) {
  p[1] = printf("%d %s %s\\n", p[0], "or", p[2] ? "yes" : "no");
}
"""


def test_printf_reaches_nvidias_vprintf_with_generic_strings(project, ptxas):
    project.write("k.cl", PRINTING)
    project.build("--cubin")
    ptx = project.artifact().read_text()
    assert (ptx.count(", vprintf, ("), ptx.count("cvta.const")) == (1, 3)
    assert project.check() == []
    project.write("k.cl", PRINTING.replace("%d", "%v2d").replace("p[0]", "(int2)p[0]"))
    assert places(project) == [("k.cl", 2, "ptxas-error")]


def test_printf_is_linked_for_amd(project, device_libraries):
    project.write("k.cl", PRINTING)
    assert project.check("--arch=gfx90a") == []
    assert "\n__printf_alloc:" in project.run("compile", "k.cl", "--arch=gfx90a").stdout


def test_hip_takes_its_compile_commands(project, hip):
    text = "#include <hip/hip_runtime.h>\n#include <value.h>\n__global__ void k(int *p) { *p = VALUE; }\n"
    project.write("inc/value.h", "#define VALUE (SCALE * 3)\nstatic_assert(__cplusplus > 201703L);")
    for name in ("k.hip", "unlisted.hip"):
        project.write(name, text)
    project.write("other.ll", kernel())
    command = "hipcc -I../inc -DSCALE=7 -O1 -std=gnu++20 -fgpu-rdc --offload-arch=gfx90a:xnack-,native -x hip ../k.hip"
    commands = "nvcc -DSCALE=1 ../unlisted.cu", "hipcc -x hip ../host.cpp", command
    project.write("build/compile_commands.json", database(project.root / "build", *commands))
    made = ["gfx90a_xnack-/k.s", "gfx90a_xnack-/unlisted.s", "sm_75/other.ptx"]
    project.build()
    assert project.artifacts() == made
    assert all(", 21\n" in (project.root / "build/ptx" / each).read_text() for each in made[:2])
    told = " ".join(project.run("doctor", "k.hip").stdout.split())
    assert all(e in told for e in ("opt-level 1 (", "left out -fgpu-rdc (", "left out native ("))


def test_a_finding_in_the_ir_has_the_sources_names(project, hip, program):
    program("c++filt")
    body = "__shared__ int t[64]; t[threadIdx.x] = *p; __builtin_amdgcn_s_barrier(); *p = t[1];"
    project.write("k.hip", f"#include <hip/hip_runtime.h>\n__global__ void k(int *p) {{ {body} }}")
    (found,) = project.check("--arch=gfx90a", status=1)
    assert found["message"].startswith("`k(int*)::t` is written before this barrier")
