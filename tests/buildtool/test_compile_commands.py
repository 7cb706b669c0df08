"""Projects that have a compile_commands.json."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from ptxbuild.core.base.fingerprints import settled_stamp
from ptxbuild.core.config.cuda_settings import NUMBERS, SWITCHES
from ptxbuild.core.registry import CUDA
from support.cuda import configure_samples
from support.databases import STORES_VALUE, database
from support.projects import kernel, wait_until

pytestmark = pytest.mark.usefixtures("nvcc")

NAME = "compile_commands.json"


def list_commands(project, *commands, name=NAME):
    return project.write(name, database(project.root, *commands))


def doctor(project, *arguments, **options):
    rows = project.run("doctor", *arguments, **options).stdout.partition("\n\n")[2]
    return [" ".join(row.split()) for row in rows.splitlines()]


def test_the_database_gives_the_root_and_the_options_and_is_never_stale(project):
    project.write("src/k.cu", f"#include <value.h>\n{STORES_VALUE}")
    project.write("k.ll", kernel())
    for value in (1, 2):
        project.write(f"v{value}/value.h", f"#define VALUE ({value} * SCALE)")
    for folder, scale, expected in [("v1", 10, 10), ("v2", 10, 20), ("v2", 20, 40)]:
        project.write("build/includes.rsp", f"-isystem=../{folder}")
        arguments = ["nvcc", "-optf", "includes.rsp", f"-DSCALE={scale}", "-arch=sm_80"]
        entry = {"directory": ".", "file": "../src/k.cu", "arguments": arguments}
        project.write(f"build/{NAME}", json.dumps([entry]))
        project.build(cwd="build" if scale == 20 else "src")
        assert project.stores(expected, "src/k", "sm_80")
    assert project.artifacts() == ["sm_75/k.ptx", "sm_80/src/k.ptx"]
    project.run("compile", "src/k.cu", "-o", "k.out", "--depfile", "k.d")
    assert {NAME, "includes.rsp"} <= set(re.findall(r"[\w.]+", (project.root / "k.d").read_text()))


def test_doctor_tells_where_each_value_came_from(project):
    project.write("k.cu", "")
    list_commands(
        project,
        "nvcc -DA=1 -DB=1 -DC=1 -arch=sm_80 -gencode arch=compute_52,code=sm_52 -O3 k.cu",
        "nvcc -DA=1 -DB=1 -DC=1 -arch=sm_90 k.cu",
        "nvcc -DOTHER -arch=sm_86 k.cu",
        name=f"out/{NAME}",
    )
    project.write("ptxbuild.toml", "compile-commands = 'out'\narch = 'gfx90a'\ncuda.define.B = 2")
    assert doctor(project, "k.cu", "-DC=3") == [
        "file k.cu (CUDA)",
        f"command out/{NAME}:2",
        f"arch sm_80 sm_90 (out/{NAME}:2)",
        f"define A=1 (out/{NAME}:2)",
        "define B=2 (ptxbuild.toml)",
        "define C=3 (the command line)",
        "left out nvcc (only the environment chooses the compiler)",
        "left out -O3 (there is no setting for it)",
        "left out sm_52 (the toolkit, or ptxbuild, does not have this architecture)",
        "left out the entry on line 4 (the file's first entry wins)",
    ]
    list_commands(project, "nvcc -arch=sm_89 k.cu", name="other.json")
    assert "arch sm_89 (other.json:2)" in doctor(project, "k.cu", "--compile-commands=other.json")
    project.write("ptxbuild.toml", "compile-commands = false")
    list_commands(project, "nvcc -arch=sm_89 k.cu")
    assert doctor(project, "k.cu") == ["file k.cu (CUDA)", "arch sm_75 (the default)"]


@pytest.mark.parametrize(
    ("arch", "expected"),
    [
        ("all-major", "sm_75 sm_80 sm_90 sm_100 sm_110 sm_120"),
        ("native", "sm_75"),
        ("sm_50", "sm_75"),
    ],
)
def test_architectures_are_those_of_the_toolkit(project, arch, expected):
    project.write("k.cu", "")
    list_commands(project, f"nvcc -arch={arch} k.cu")
    assert doctor(project, "k.cu")[2].startswith(f"arch {expected} (")


def test_which_files_are_sources(project):
    project.write("a/main.cu", f'#include "all.h"\n// #include "new.cu"\n{STORES_VALUE}')
    project.write("a/all.h", '#include "part.cu"')
    project.write("a/part.cu", "static_assert(VALUE == 1);")
    for name in ("a/new.cu", "b/forced.cpp", "b/deep/new.cu"):
        project.write(name, STORES_VALUE)
    for name in ("b/host.cpp", "out/CMakeCache.txt", "out/_deps/x.cu", "CMakeFiles/id.cu"):
        project.write(name, "#error not a source")
    commands = ["nvcc -DVALUE=1 a/main.cu", "nvcc -DVALUE=2 -x cu b/forced.cpp", "g++ b/host.cpp"]
    list_commands(project, *commands)
    project.build()
    values = {"a/main": 1, "a/new": 1, "b/deep/new": 2, "b/forced": 2}
    assert project.artifacts() == [f"sm_75/{name}.ptx" for name in values]
    assert all(project.stores(value, name) for name, value in values.items())
    assert "Checked 1 file:" in project.run("check", "a/part.cu").stdout


def test_forced_includes_follow_the_runtime_and_the_defines(project):
    project.write("k.cu", STORES_VALUE)
    list_commands(project, "nvcc -include first.h -include cstdint -Iinc -DN=3 -U__linux__ k.cu")
    for factor in (2, 3):
        header = f"#ifndef __linux__\nconstexpr int VALUE = sizeof(float4) * N * {factor};\n#endif"
        project.write("inc/first.h", header)
        project.build()
        assert project.stores(48 * factor)


def test_a_debug_build_is_the_same_each_time(project, monkeypatch, tmp_path):
    project.write("k.cu", STORES_VALUE)
    list_commands(project, "nvcc -G -lineinfo -DVALUE=1 k.cu")
    first = project.run("compile", "k.cu")
    monkeypatch.setenv("PTXBUILD_CACHE_DIR", str(tmp_path / "other"))
    assert (project.run("compile", "k.cu").stdout, first.stderr) == (first.stdout, "")
    assert ".debug_info" in first.stdout


def test_the_projects_silenced_warnings_stay_silent(project):
    project.write("k.cu", "__global__ void k() { int unused; int set; set = 1; }")
    list_commands(project, "nvcc k.cu")
    assert len(project.check(status=1)) == 2
    list_commands(project, "nvcc -diag-suppress=177 -Xcudafe --diag_suppress=set_but_not_used k.cu")
    assert project.check() == []


def test_nvcc_takes_every_setting(project):
    project.write("k.cu", STORES_VALUE)
    keys = [f"{key} = true" for key in SWITCHES.keys() - {"extensible-whole-program"}]
    keys += [f"{key} = 100" for key in NUMBERS]
    project.write("ptxbuild.toml", "\n".join(["[cuda]", "define.VALUE = 1", *keys]))
    assert "warning" not in project.build("--cubin").stderr


def test_a_database_runs_nothing(project, tmp_path):
    proof = tmp_path / "ran"
    for name in ("nvcc", "gcc", "cc1plus", "ccache"):
        (tmp_path / name).write_text(f"#!/bin/sh\ntouch {proof}\n")
        (tmp_path / name).chmod(0o755)
    program = tmp_path / "gcc"
    project.write("k.cu", STORES_VALUE)
    project.write("more.rsp", f"-ccbin {program}")
    arguments = [
        *(f"{tmp_path}/ccache", f"{tmp_path}/nvcc", "-ccbin", str(program), "-optf=more.rsp"),
        *(f"-Xcompiler=-wrapper\\,{program}", f"-Xcompiler=-B{tmp_path}", f"-Xcompiler=;{program}"),
        *(f"-Xcompiler=-DH=$({program})", f"-Xptxas=-O1;{program}", f"-Xptxas=-o={proof}"),
        *(f"-DA=$({program})", f"-DB=`{program}`", f"-U$({program})", f"-I$({program})"),
        *(f"-isystem=`{program}`", f"-std=$({program})", f"-arch=$({program})", "-DVALUE=7"),
        *(f"-Xcudafe=--diag_suppress=$({program})", "--run", "k.cu", "&&", str(program)),
    ]
    entry = {"directory": str(project.root), "file": "k.cu", "arguments": arguments}
    project.write(NAME, json.dumps([entry]))
    project.build("--cubin")
    assert project.check() == []
    assert f"left out -ccbin {program} (there is no setting for it)" in doctor(project, "k.cu")
    assert project.stores(7)
    assert not proof.exists()


ENTRY = '{"directory": ".", "file": "k.cu", "command": "nvcc k.cu"}'


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("", "1: error: is not valid JSON"),
        (f"[\n{ENTRY}\n{ENTRY}]", "2: error: is not valid JSON"),
        (f"[\n{ENTRY},\n{ENTRY[:20]}", "3: error: is not valid JSON"),
        (f"[\n{ENTRY.replace('.', 'C:/p', 1)}]", "2: error: this entry was written on Windows"),
        (ENTRY, "1: error: must be an array"),
        (f"[\n{ENTRY},\n3]", "3: error: this entry must be an object"),
        ('[\n{"file": "k.cu"}]', "2: error: this entry needs a path as its `directory`"),
        (f"[\n{ENTRY.replace('command', 'arguments')}]", "2: error: this entry needs a string"),
        (f"[\n\n{ENTRY.replace('nvcc', 'nvcc @gone')}]", "3: error: in the command for `k.cu`"),
    ],
)
def test_a_bad_database(project, text, error):
    project.write("k.cu", "")
    project.write(NAME, text)
    assert project.build(status=2).stderr.startswith(f"{NAME}:{error}")


def test_a_database_without_cuda_changes_nothing_for_ir(project):
    project.write("ir/k.ll", kernel())
    whole = database(project.root, "g++ -I/usr/local/cuda/include -c a.cpp")
    for text in (whole, whole[:-4], "[{"):
        project.write(NAME, text)
        project.build(cwd="ir")
        assert project.artifacts("ir/build/ptx") == ["sm_75/k.ptx"]


def test_a_large_database_is_recalled_until_it_changes(project):
    project.write("k.cu", STORES_VALUE)
    host = [f"g++ {'-Wall ' * 200}{number}.cpp" for number in range(600)]
    for value in (1, 2):
        path = list_commands(project, *host, f"nvcc -DVALUE={value} k.cu")
        wait_until(lambda path=path: settled_stamp(str(path)))
        project.build()
        project.build()
        assert project.stores(value)


def test_watch_follows_the_database(project, tmp_path):
    project.write("k.cu", STORES_VALUE)
    options = tmp_path / "options.rsp"
    options.write_text("-DVALUE=1")
    with project.watching() as watcher:
        list_commands(project, f"nvcc @{options} k.cu", name=f"build/{NAME}")
        wait_until(lambda: project.stores(1))
        options.write_text("-DVALUE=2")
        wait_until(lambda: project.stores(2))
        options.unlink()
        watcher.expect("cannot be read")
        options.write_text("-DVALUE=3")
        wait_until(lambda: project.stores(3))
        list_commands(project, "nvcc -DVALUE=4 k.cu", name=f"build/{NAME}")
        project.write("part.cu", "")
        wait_until(lambda: project.stores(4) and project.artifact("part").exists())
        project.write("k.cu", f'// #include "part.cu"\n{STORES_VALUE.replace("VALUE", "6")}')
        wait_until(lambda: project.stores(6))
        project.write("k.cu", f'#include "part.cu"\n{STORES_VALUE}')
        project.write("part.cu", "#undef VALUE\n#define VALUE 5")
        wait_until(lambda: project.stores(5))


def test_a_header_stands_for_the_sources_that_reach_it(project):
    project.write("ptxbuild.toml", "cuda.include = ['inc']")
    project.write("inc/outer.hh", '#include "../inc/outer.hh"\n#include "deep/inner.inl"')
    project.write("inc/deep/inner.inl", "")
    project.write("inner.inl", "")
    sources = {"user": "#include <outer.hh>", "computed": "#include NAME", "other": ""}
    for name, text in sources.items():
        project.write(f"{name}.cu", f"#error {name}\n#if 0\n{text}\n#endif")
    for header, users in [("inc/deep/inner.inl", "computed user"), ("inner.inl", "computed")]:
        found = project.check("--force-exclude", header, status=1)
        assert sorted(Path(each["path"]).stem for each in found) == users.split()


def test_the_hooks_take_every_header():
    hooks = (Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text()
    check, build, _ = re.findall(r"files: (.*)", hooks)
    assert all(re.search(p, suffix) for p in (check, build) for suffix in CUDA.header_suffixes)


IS_WHOLE = bool(os.environ.get("PTXBUILD_TEST_WHOLE_CORPUS"))
FEW = {"Ninja": "simpleVoteIntrinsics.cu", "Unix Makefiles": "histogram64.cu"}


def comparable(ptx):
    """PTX without the documented differences: hashes in names, and the folder in `__FILE__`."""

    def spelled(numbers):
        return "".join(chr(int(byte)) for byte in re.findall(r"\b\d+", numbers))

    def file_name(array):
        text = spelled(array[2])
        return array[1] + os.path.basename(text) if re.search(r"/.*\.(h|cuh?)$", text) else array[0]

    ptx = re.sub(r"(?m)(?:^\.b8 [\d,]+\n)+", lambda lines: spelled(lines[0]), ptx)
    ptx = re.sub(r"(\$str\S*)\[\d+\] = \{(.*)\}", file_name, ptx)
    return re.sub(r"_[0-9a-f]{8}(_\d+_\w+?_cu_)[0-9a-f]{8}", r"\1", ptx)


@pytest.mark.parametrize("generator", FEW)
def test_nvidias_samples_equal_nvccs_ptx(project, nvcc, shared, program, generator):
    program("ninja" if generator == "Ninja" else "make")
    configure_samples(shared, project.root, program("cmake"), nvcc, generator)
    entries = json.loads((project.root / "build" / NAME).read_text())
    ending = ".cu" if IS_WHOLE else FEW[generator]
    entries = [each for each in entries if each["file"].endswith(ending)]
    assert entries
    for entry in entries:
        archs = re.findall(r"arch=compute_(\w+)", entry["command"]) if IS_WHOLE else ["80"]
        chosen = [entry["file"], *([] if IS_WHOLE else ["--arch=sm_80"])]
        project.build(*chosen)
        # Two of its kernels start five copies into four buffers.
        has_fault = entry["file"].endswith("globalToShmemAsyncCopy.cu")
        rules = {each["rule"] for each in project.check(*chosen, status=int(has_fault))}
        assert rules - {"nvcc-warning"} == ({"unawaited-copy"} if has_fault else set())
        name = os.path.relpath(entry["file"], project.root).removesuffix(".cu")
        for arch in archs:
            command = re.sub(r'"?--generate-code=\S+| -o \S+| -d?c(?= )', "", entry["command"])
            command += " -rdc=true" * (" -dc " in entry["command"])
            command += f" -ptx -arch=sm_{arch} --frandom-seed=1 -o -"
            theirs = subprocess.check_output(command, shell=True, cwd=entry["directory"], text=True)
            ours = project.artifact(name, f"sm_{arch}").read_text()
            assert comparable(ours) == comparable(theirs)
