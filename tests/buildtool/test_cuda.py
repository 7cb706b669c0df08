import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from ptxbuild.core.rules.catalog import explain_rule
from support.cuda import compiled, copy_examples, cuda_kernel
from support.projects import PTXBUILD, Project, children, is_running, kernel, wait_until

pytestmark = pytest.mark.usefixtures("nvcc")


def by_nvcc(nvcc, project, *arguments):
    output = project.root.with_name("by-nvcc.ptx")
    subprocess.run([nvcc, "-ptx", "-o", output, *arguments], cwd=project.root, check=True)
    return output.read_text()


def places(project, *arguments):
    found = project.check(*arguments, status=1)
    return [(each["path"], each["line"], each["column"], each["rule"]) for each in found]


def test_the_examples_equal_nvccs_output(project, nvcc):
    copy_examples(project)
    project.build("cuda", "--arch=sm_90")
    for name in ("cuda/rms_norm", "cuda/dot"):
        options = ["-arch=sm_90", "-Icuda/include", "-DBLOCK_SIZE=256", f"{name}.cu"]
        assert project.artifact(name, "sm_90").read_text() == by_nvcc(nvcc, project, *options)
    assert project.check("cuda", "--arch=sm_90") == []


def test_options_and_file_names_are_as_for_nvcc(project, nvcc):
    project.write(
        "ptxbuild.toml",
        '[cuda]\ninclude = ["inc"]\nstd = 20\nfast-math = true\n'
        '[[override]]\nfiles = ["src"]\ncuda = { fmad = false, define = { SCALE = 2.5 } }',
    )
    guard = "__device__ inline void {}(float x) {{ assert(x > 0); }}"
    project.write("inc/far.h", guard.format("far"))
    project.write("src/near.h", guard.format("near"))
    project.write(
        "src/k.cu",
        '#include <cassert>\n#include "far.h"\n#include "near.h"\nconsteval int one() { return 1; }\n'
        "__global__ void k(float *p) { far(*p); near(p[1]); assert(p); *p = sinf(*p) * SCALE; }",
    )
    flags = ["-Iinc", "-std=c++20", "--use_fast_math", "--fmad=false", "-DSCALE=2.5"]
    assert project.run("compile", "src/k.cu").stdout == by_nvcc(nvcc, project, *flags, "src/k.cu")


def test_code_sees_the_file_names_that_nvcc_would_give_it(project, nvcc):
    project.write("ptxbuild.toml", '[cuda]\ninclude = ["inc", "."]\nline-info = true')
    place = "__device__ inline const char *{}() {{ return __builtin_FILE(); }}"
    for path, name in (
        ("inc/far.h", "far"),
        ("src/near.h", "near"),
        ("up.h", "up"),
        ("top.h", "top"),
    ):
        project.write(path, place.format(name))
    project.write(
        "src/k.cu",
        '#include "far.h"\n#include "near.h"\n#include "../up.h"\n#include <top.h>\n'
        "__global__ void k(const char **p) { p[0] = far(); p[1] = near(); p[2] = up(); p[3] = top(); }",
    )
    wanted = by_nvcc(nvcc, project, "-Iinc", "-I.", "-lineinfo", "src/k.cu")
    assert project.run("compile", "src/k.cu").stdout == wanted


def test_a_header_edit_rebuilds_exactly_its_users(project):
    project.write("ptxbuild.toml", 'cuda.include = ["inc"]')
    project.write("inc/outer.h", '#include "inner.h"')
    project.write("inc/inner.h", "#define VALUE 41")
    project.write("k.cu", cuda_kernel("VALUE", ["<outer.h>"]))
    project.write("other.cu", cuda_kernel())
    assert compiled(project.build()) == ["k.cu", "other.cu"]
    project.write("inc/inner.h", "#define VALUE 42")
    assert compiled(project.build()) == ["k.cu"]
    assert project.stores(42)

    project.write("inc/inner.h", "#define VALUE 41")
    project.write("other.cu", cuda_kernel().replace("{", "{ /* why */") + "// More.\n")
    project.write("inc/unrelated.h", "")
    assert compiled(project.build()) == []
    assert project.stores(41)


@pytest.mark.parametrize(
    ("include", "shadow"),
    [
        ('#include "value.h"', "value.h"),
        ("#include <value.h>", "first/value.h"),
        ('#define NAME "value.h"\n#include NAME', "value.h"),
        ("#include <value.h>\n#include <cstdint>", "first/cstdint"),
        ("#include <value.h>\n#if __has_include(<extra.h>)\n#include <extra.h>\n#endif", "last/extra.h"),
        ('#include <value.h>\n#define NAME "extra.h"\n#if __has_include(NAME)\n#include NAME\n#endif', "extra.h"),
    ],
)  # fmt: skip
def test_a_new_header_that_shadows_another_is_noticed(project, include, shadow):
    project.write("ptxbuild.toml", 'cuda.include = ["first", "last"]')
    project.write("last/value.h", "#define VALUE 41")
    project.write("k.cu", f"{include}\n{cuda_kernel('VALUE')}")
    project.build()
    project.write(shadow, "#undef VALUE\n#define VALUE 42")
    project.build()
    assert project.stores(42)


def test_a_name_from_a_macro_is_sought_beside_the_source_and_no_other_is(project, nvcc):
    project.write("ptxbuild.toml", 'cuda.include = ["inc"]')
    project.write("inc/config.h", "#define VALUE 41")
    project.write("src/config.h", "#define VALUE 13")
    project.write("lib/lib.h", '#include "config.h"\n#define HAS(name) __has_include(name)')
    project.write("src/near.h", "#include <cassert>\n__global__ void near(int n) { assert(n); }")
    start = (
        '#define LIB "../lib/lib.h"\n#include LIB\n#if HAS("near.h")\n#include "near.h"\n#endif\n'
    )
    project.write("src/k.cu", start + cuda_kernel("VALUE"))
    assert project.run("compile", "src/k.cu").stdout == by_nvcc(nvcc, project, "-Iinc", "src/k.cu")


def test_copies_of_headers_and_files_of_options_are_inputs(project, monkeypatch):
    shutil.copy2(project.write("a.h", "#pragma once\n"), project.root / "b.h")
    project.write("k.cu", cuda_kernel("VALUE", ['"a.h"', '"b.h"']))
    options = project.write("options.txt", "-DVALUE=41")
    monkeypatch.setenv("NVCC_APPEND_FLAGS", f'-optf "{options}"')
    for _ in ("cold", "cached"):
        project.run("compile", "k.cu", "-o", "k.ptx", "--depfile", "k.d")
        listed = re.findall(r"([\w.]+):", (project.root / "k.d").read_text())
        assert {"a.h", "b.h", "options.txt"} <= set(listed)
    assert "would destroy" in project.run("compile", "k.cu", "-o", options, status=2).stderr


def test_nvccs_variables_join_the_key(project, monkeypatch):
    project.write("k.cu", cuda_kernel("VALUE"))
    for value in (41, 42):
        monkeypatch.setenv("NVCC_APPEND_FLAGS", f"-x cu -DVALUE={value}")
        project.build()
        assert project.stores(value)


def test_no_text_of_a_project_meets_a_shell(tmp_path):
    odd = "$((6*7)) `é` 'a' \"b\" #,;"
    project = Project(tmp_path / odd)
    project.write(
        "ptxbuild.toml",
        f"[cuda]\ninclude = ['''{odd}''']\nline-info = true\ndefine.TEXT = '\"$((6*7))\"'",
    )
    project.write(f"{odd}/far.h", "#define FAR 100")
    project.write(f"-{odd}/near.h", "#define NEAR 1000")
    source = project.write(
        f"-{odd}/-{odd}.cu", cuda_kernel("sizeof TEXT + FAR + NEAR", ["<far.h>", '"near.h"'])
    )
    project.build("--cubin")
    assert project.stores(1109, f"-{odd}/-{odd}")
    named = re.search(r'\.file\t1 "(.*)"', project.artifact(f"-{odd}/-{odd}").read_text())[1]
    assert named.encode().decode("unicode_escape").encode("latin-1") == bytes(source)
    project.write(f"{odd}/far.h", "#define FAR 200")
    project.build()
    assert project.stores(1209, f"-{odd}/-{odd}")


def test_an_artifact_does_not_depend_on_the_checkout(project, tmp_path, monkeypatch):
    project.write("k.cu", "namespace { __device__ int n; __global__ void k() { n++; } }")
    shutil.copytree(project.root, tmp_path / "other")
    first = project.run("compile", "k.cu").stdout
    monkeypatch.setenv("PTXBUILD_CACHE_DIR", str(tmp_path / "empty"))
    assert Project(tmp_path / "other").run("compile", "k.cu").stdout == first


def test_errors_are_placed_and_keep_the_last_good_artifact(project):
    project.write("k.cu", cuda_kernel(1))
    project.build()
    project.write("k.cu", "\ufeff// é\r\n" + cuda_kernel("1 + missing"))
    assert "keeping the last good" in project.build(status=1).stdout
    assert project.stores(1)
    project.write("a.cu", '\n#include "absent.h"')
    project.write("b.cu", '#include "sub/broken.h"')
    project.write("sub/broken.h", "\n\nint x = y;")
    project.write("c.cu", "// ptxbuild: arch=sm_52\n")
    project.write("d.cu", "// ptxbuild: arch=gfx90a\n")
    assert places(project) == [
        ("a.cu", 2, 1, "nvcc-error"),
        ("sub/broken.h", 3, 9, "nvcc-error"),
        ("c.cu", 1, 1, "nvcc-error"),
        ("d.cu", 1, 4, "invalid-target"),
        ("k.cu", 2, 49, "nvcc-error"),
    ]


def test_ptxas_errors_reach_their_line_of_inline_assembly(project):
    project.write("lane.cuh", '__device__ void wait() {\n  asm volatile("nonsense;");\n}')
    project.write("a.cu", '#include "lane.cuh"\n__global__ void k() { wait(); }')
    project.write(
        "b.cu",
        "__global__ void k(int *p) {\n  asm volatile(\n"
        '    "mov.u32 %0, %%laneid;\\n"\n    "add.u33 %0, %0, 1;" : "=r"(*p));\n}',
    )
    assert places(project) == [("lane.cuh", 2, 17, "ptxas-error"), ("b.cu", 4, 6, "ptxas-error")]


@pytest.mark.parametrize("rule", ["nvcc-error", "nvcc-warning", "over-budget"])
def test_the_examples_of_the_rules(project, rule):
    page = explain_rule(rule)
    project.write("ptxbuild.toml", "".join(re.findall(r"(?s)```toml\n(.*?)```", page)))
    wrong, right = re.findall(r"(?s)```cuda\n(.*?)```", page)
    project.write("wrong.cu", wrong)
    project.write("right.cu", right)
    assert [(path, line, name) for path, line, _, name in places(project)] == [
        ("wrong.cu", 1, rule)
    ]


def test_comments_choose_the_target_and_silence_warnings(project):
    body = "__global__ void k() { int unused; } // ptxbuild: ignore[nvcc-warning]"
    project.write("k.cu", f"// ptxbuild: arch=sm_90a\n{body}")
    assert project.check() == []
    project.build()
    assert project.artifacts() == ["sm_90a/k.ptx"]


def test_an_amd_architecture_is_refused_unless_some_source_can_use_it(project):
    project.write("k.cu", cuda_kernel())
    for command in (["build"], ["check"], ["stats"], ["compile", "k.cu"]):
        assert (
            "cannot be built for gfx90a" in project.run(*command, "--arch=gfx90a", status=2).stderr
        )
    project.build("--arch=gfx90a", "--arch=sm_80")
    project.write("amd.ll", "define amdgpu_kernel void @k() {\nret void\n}")
    project.build("--arch=gfx90a")
    assert project.artifacts() == ["gfx90a/amd.s", "sm_75/k.ptx", "sm_80/k.ptx"]


def test_a_named_header_stands_for_the_cuda_sources(project):
    project.write("h.cuh", "int x = y;")
    project.write("k.cu", '#include "h.cuh"')
    project.write("broken.ll", "nonsense")
    assert places(project, "--force-exclude", "h.cuh") == [("h.cuh", 1, 9, "nvcc-error")]


def test_without_nvcc_the_ir_still_builds(project, monkeypatch):
    monkeypatch.setenv("PTXBUILD_CUDA_HOME", "")
    for name in ("a.cu", "b.cu"):
        project.write(name, cuda_kernel())
    project.write("k.ll", kernel())
    (message,) = project.build(status=1).stderr.splitlines()
    assert "2 CUDA sources left out: nvcc was not found; install" in message
    assert project.artifacts() == ["sm_75/k.ptx"]
    assert "`cuda` extra" in project.run("compile", "a.cu", status=1).stderr


@pytest.mark.parametrize(("name", "cause"), [("k.CU", "lower case"), ("k.cuh", "is a header")])
def test_cuda_under_another_name_is_not_read_as_ir(project, name, cause):
    project.write(name, cuda_kernel())
    assert cause in project.run("compile", name, status=2).stderr


def test_two_sources_cannot_share_an_output(project):
    project.write("k.cu", cuda_kernel())
    project.write("k.ll", kernel())
    assert "would share an output" in project.build(status=1).stderr
    assert project.artifacts() == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("flags = ['-G']", "unknown key `flags`"),
        ("std = 'c++17; true'", "`std` must be one of"),
        ("fast-math = 'yes'", "must be true or false"),
        ("define = { 'A B' = 1 }", "cannot be the name of a macro"),
        ('define = { A = "1\\n#error" }', "one line of text"),
    ],
)
def test_only_listed_settings_are_taken(project, settings, message):
    project.write("ptxbuild.toml", f"[cuda]\n{settings}")
    error = project.build(status=2).stderr
    assert error.startswith("ptxbuild.toml:2: ")
    assert message in error


def test_watch_follows_headers(project, tmp_path):
    outside = tmp_path / "outside.h"
    outside.write_text("#define BASE 40")
    project.write("ptxbuild.toml", 'cuda.include = ["inc"]')
    project.write("k.cu", cuda_kernel("BASE + STEP", ['"../outside.h"', '"step.h"']))
    with project.watching():
        project.write("inc/step.h", "#define STEP 1")
        wait_until(lambda: project.stores(41))
        outside.write_text("#define BASE 50")
        wait_until(lambda: project.stores(51))
        shadow = project.write("step.h", "#define STEP 2")
        wait_until(lambda: project.stores(52))
        shadow.unlink()
        wait_until(lambda: project.stores(51))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_stopping_leaves_no_compiler_or_scratch_folder(project, tmp_path, monkeypatch, ending):
    monkeypatch.setenv("TMPDIR", str(scratch := tmp_path / "scratch"))
    scratch.mkdir()
    os.mkfifo(project.root / "endless.h")
    project.write("ptxbuild.toml", 'cuda.include = ["."]')
    project.write("k.cu", "#include <endless.h>")
    with subprocess.Popen([PTXBUILD, "build"], cwd=project.root) as build:
        wait_until(lambda: list(scratch.glob("*/.ptxbuild-output")))
        started = children(build.pid)
        for pid in started:
            started += children(pid)
        names = [Path(f"/proc/{pid}/comm").read_text() for pid in started]
        build.send_signal(ending)
    assert "nvcc\n" in names
    wait_until(lambda: not any(map(is_running, started)) and not list(scratch.iterdir()))
    assert project.artifacts() == []
