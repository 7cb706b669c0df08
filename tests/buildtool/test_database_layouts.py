"""Databases that were written elsewhere, or that lie below the folder where work starts."""

import subprocess
from pathlib import Path

import pytest

from support.databases import STORES_VALUE, database
from support.projects import wait_until

pytestmark = pytest.mark.usefixtures("nvcc")

NAME = "compile_commands.json"


@pytest.mark.parametrize("is_still_there", [False, True])
def test_a_copied_project_uses_its_own_files(project, tmp_path, is_still_there):
    old = tmp_path / "old"
    if is_still_there:
        (old / "inc").mkdir(parents=True)
        (old / "inc/value.h").write_text("#error the other checkout")
    project.write("inc/value.h", "#define VALUE (10 * N)")
    project.write("build/includes.rsp", f"-I{old}/inc")
    for name in ("k", "b/k"):
        project.write(f"{name}.cu", f"#include <value.h>\n{STORES_VALUE}")
    commands = [f"nvcc -optf includes.rsp -DN=1 {old}/k.cu", "nvcc -I../inc -DN=2 ../b/k.cu"]
    project.write(f"build/{NAME}", database(old / "build", *commands))
    project.build()
    assert project.stores(10)
    assert project.stores(20, "b/k")
    assert f"written for {old} " in project.run("doctor", "k.cu").stdout


def test_a_link_to_another_checkouts_database_keeps_its_generated_headers(project, tmp_path):
    old = tmp_path / "old"
    (old / "build").mkdir(parents=True)
    (old / "build/made.h").write_text("#define N 3")
    (old / "build" / NAME).write_text(database(old / "build", f"nvcc -I. -I{old}/inc ../k.cu"))
    project.write("inc/value.h", "#include <made.h>\n#define VALUE (10 * N)")
    project.write("k.cu", f"#include <value.h>\n{STORES_VALUE}")
    (project.root / NAME).symlink_to(old / "build" / NAME)
    project.build()
    assert project.stores(30)


def test_links_to_the_root_and_to_a_source(project, tmp_path):
    (link := tmp_path / "link").symlink_to(project.root)
    project.write("real/k.cu", "")
    (project.root / "l.cu").symlink_to("real/k.cu")
    project.write(NAME, database(link, "nvcc -Iother m.cu", f"nvcc -I{link}/inc real/k.cu"))
    rows = [row.split()[:2] for row in project.run("doctor", "l.cu").stdout.splitlines()]
    assert ["include", "inc"] in rows


def test_a_database_below_the_start_folder_tells_its_sources(project):
    project.write("gpu/k.cu", '#include "part.cu"')
    project.write("gpu/part.cu", STORES_VALUE)
    project.write("gpu/forced.cpp", STORES_VALUE)
    for name in ("host.cpp", "gpu/host.cpp", "gpu/out/CMakeCache.txt", "gpu/out/_deps/x.cu"):
        project.write(name, "#error not a source")
    commands = ["nvcc -DVALUE=1 k.cu", "nvcc -DVALUE=2 -x cu forced.cpp"]
    project.write(f"gpu/{NAME}", database(project.root / "gpu", *commands))
    project.build()
    assert project.artifacts("gpu/build/ptx") == ["sm_75/forced.ptx", "sm_75/k.ptx"]


@pytest.mark.parametrize(
    ("staged", "checked"),
    [
        ("a/shared.h", "user"),
        ("b/part.cu", "part unity"),
        ("b/forced.cpp", "forced"),
        ("b/body.cpp", "user"),
        ("b/host.cpp", ""),
    ],
)
def test_what_a_hook_checks(project, staged, checked):
    for name in ("a/ptxbuild.toml", "a/shared.h", "b/body.cpp"):
        project.write(name, "")
    includes = {
        "user.cu": '#include "../a/shared.h"\n#include "body.cpp"',
        "unity.cu": '#include "part.cu"',
        "part.cu": "",
        "forced.cpp": "",
    }
    for name, text in (includes | {"host.cpp": ""}).items():
        project.write(f"b/{name}", f"#error checked\n#if 0\n{text}\n#endif")
    commands = (f"nvcc -x cu {name}" for name in includes)
    project.write(f"b/{NAME}", database(project.root / "b", *commands))
    found = project.check("--force-exclude", staged, status=int(bool(checked)))
    assert sorted(Path(each["path"]).stem for each in found) == checked.split()


def test_watch_notices_a_listed_file_of_another_suffix(project):
    project.write(NAME, database(project.root, "nvcc -DVALUE=1 -x cu k.cpp"))
    with project.watching():
        project.write("k.cpp", STORES_VALUE)
        wait_until(lambda: project.stores(1))


def test_a_file_of_options_is_split_as_nvcc_splits_it(project, nvcc):
    project.write("it's/k.h", "")
    project.write("o.rsp", r"""-Iit's -DA='a' -DB=\"2\" -DC="\\\"a b\\\"" -DD=1\\,3""" + "\r\n")
    checks = "static_assert(A == 97 && B == 2 && sizeof(C) == 4 && (D) == 3);"
    project.write("k.cu", checks)
    subprocess.run(
        [nvcc, "-optf", "o.rsp", "-ptx", "-o", "k.out", "k.cu"], cwd=project.root, check=True
    )
    project.write("k.cu", f"#include <k.h>\n{checks}")
    project.write(NAME, database(project.root, "nvcc -optf o.rsp k.cu"))
    project.build()
    assert project.artifacts() == ["sm_75/k.ptx"]


def test_a_database_of_plain_cpp_does_not_hide_the_one_in_build(project):
    project.write("k.cu", STORES_VALUE)
    project.write(NAME, database(project.root, "g++ -DVALUE=1 host.cpp"))
    project.write(f"build/{NAME}", database(project.root, "nvcc -DVALUE=2 k.cu"))
    project.run("compile", "k.cu", "-o", "k.out", "--depfile", "k.d")
    assert (project.root / "k.d").read_text().count(f"{NAME}:") == 2
    with project.watching():
        assert project.stores(2)
        project.write(NAME, database(project.root, "nvcc -DVALUE=3 k.cu"))
        wait_until(lambda: project.stores(3))


def test_a_cmake_project_without_a_database_is_told_how_to_get_one(project):
    project.write("CMakeLists.txt", "")
    project.write("k.cu", "#include <value.h>\n")
    assert "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON" in project.build(status=1).stderr
    project.write(f"build/{NAME}", database(project.root, "nvcc k.cu"))
    assert "CMAKE_EXPORT" not in project.build(status=1).stderr
