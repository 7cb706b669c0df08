import os
import re
import shutil
from collections import Counter

import pytest

from ptxbuild.core.config.cuda_settings import CudaSettings
from ptxbuild.core.languages.cuda.runs import Runs
from ptxbuild.core.languages.cuda.translations import Translator
from ptxbuild.core.tools.nvcc import nvcc as running
from ptxbuild.core.tools.nvcc.nvcc import Job, inspect_nvcc
from ptxbuild.core.tools.nvcc.paths import Roots
from support.cuda import cuda_kernel
from support.projects import wait_until

SOURCE = """\
#if __has_include(<extra/extra.h>)
#define VALUE 42
#else
#include <value.h>
#endif
""" + cuda_kernel("VALUE")


class Tree:
    """A project in which VALUE is 41, and whose runs of nvcc are counted and can be disturbed."""

    def __init__(self, root, runner, monkeypatch):
        self.root, self.runner, self.runs, self.around = root, runner, Counter(), {}
        for name, value in (("lib/inc", 41), ("lib/other", 42), ("other/inc", 42)):
            (root / name).mkdir(parents=True)
            (root / name / "value.h").write_text(f"#define VALUE {value}")
        (root / "lib/other/extra.h").touch()
        (root / "link").symlink_to("lib/inc")
        (root / "other-link").symlink_to("lib/other")
        run_program = running.run_program

        def run(command, *rest):
            step = "compile" if "--ptx" in command else "preprocess"
            self.runs[step] += 1
            before, after = self.around.pop(step, (lambda: None, lambda: None))
            before()
            answer = run_program(command, *rest)
            after()
            return answer

        monkeypatch.setattr(running, "run_program", run)

    def value(self, text=SOURCE, **settings):
        self.let_the_clock_tick()
        job = Job("k.cu", text, "sm_75", CudaSettings.parse({"include": ["link"], **settings}))
        ptx = Runs(Translator(inspect_nvcc(), str(self.root), self.runner)).result(job).ptx
        return int(re.search(r"mov\.\w+\s+%r1, (\d+);", ptx)[1])

    def let_the_clock_tick(self):
        clock = self.root.with_name("clock")
        clock.touch()
        first = clock.stat().st_ctime_ns
        wait_until(lambda: clock.touch() or clock.stat().st_ctime_ns > first + 10_000_000)

    def swap(self, one, other):
        for old, new in ((one, "spare"), (other, one), ("spare", other)):
            if os.path.lexists(self.root / old):
                os.rename(self.root / old, self.root / new)

    def rewrite(self, name):
        path = self.root / name
        status, text = path.stat(), path.read_text()
        path.write_text(text.translate(str.maketrans("12", "21")))
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


# Each turns 41 into 42, and back when it is done again.
CHANGES = {
    "header": lambda tree: tree.rewrite("lib/inc/value.h"),
    "folder": lambda tree: tree.swap("lib/inc", "lib/other"),
    "folder above": lambda tree: tree.swap("lib", "other"),
    "link": lambda tree: tree.swap("link", "other-link"),
    "asked for": lambda tree: tree.swap("lib/inc/extra", "lib/other"),
}


@pytest.fixture
def tree(nvcc, tmp_path, monkeypatch, runner):
    return Tree(tmp_path / "tree", runner, monkeypatch)


@pytest.mark.parametrize("name", CHANGES)
@pytest.mark.parametrize("is_undone", [False, True])
def test_a_change_while_the_headers_are_read_leaves_no_stale_entry(tree, name, is_undone):
    def change():
        CHANGES[name](tree)

    tree.around["preprocess"] = (change if is_undone else lambda: None, change)
    assert [tree.value(), tree.value()] == ([42, 41] if is_undone else [41, 42])


def test_a_change_during_the_compilation_costs_neither_result(tree):
    tree.runs.clear()
    text = SOURCE + "struct Unique;"
    tree.around["compile"] = (lambda: CHANGES["folder"](tree), lambda: None)
    assert [tree.value(text), tree.value(text)] == [41, 42]
    CHANGES["folder"](tree)
    assert [tree.value(text), tree.value(text + " // Why.")] == [41, 41]
    assert tree.runs == {"preprocess": 2, "compile": 2}


def test_a_doubt_costs_one_more_run_of_the_preprocessor(tree):
    text = SOURCE + "struct Doubted;"
    tree.around["preprocess"] = (lambda: None, (tree.root / "lib/inc/unrelated").touch)
    assert [tree.value(text) for _ in range(3)] == [41] * 3
    assert tree.runs == {"preprocess": 2, "compile": 1}


@pytest.mark.parametrize("start", ["    ", "/* why */"])
def test_code_that_sees_its_column_follows_it(tree, start):
    def column(start):
        line = f"{start}constexpr int c = std::source_location::current().column();"
        return tree.value(f"#include <source_location>\n{line}\n{cuda_kernel('c')}", std=20)

    assert column(" " + start) - column(" ") == len(start)


@pytest.mark.parametrize(
    ("question", "flags"),
    [
        ("__has_include(TEXT(extra/extra.h))", ""),
        ("__has_include /* why */ (TEXT(extra/extra.h))", ""),
        ("HAS(TEXT(lib/inc/extra/extra.h))", "-DHAS=__has_include"),  # Beside the source.
    ],
)
def test_a_name_that_we_cannot_read_is_asked_for_again(tree, monkeypatch, question, flags):
    monkeypatch.setenv("NVCC_APPEND_FLAGS", flags)
    text = "#define TEXT(x) #x\n" + SOURCE.replace("__has_include(<extra/extra.h>)", question)
    assert tree.value(text) == 41
    CHANGES["asked for"](tree)
    assert tree.value(text) == 42


def test_a_header_passed_over_as_a_second_name_of_another_counts(tree):
    folder = tree.root / "lib/inc"
    (folder / "once.h").write_text("#pragma once\n#define VALUE 41")
    (folder / "twin.h").symlink_to("once.h")
    text = cuda_kernel("VALUE", ["<once.h>", "<twin.h>"])
    assert tree.value(text) == 41
    (folder / "twin.h").unlink()
    (folder / "twin.h").write_text("#undef VALUE\n#define VALUE 42")
    assert tree.value(text) == 42


def test_a_folder_passed_over_as_a_second_name_of_another_counts(tree):
    (tree.root / "lib/other/extra").symlink_to(".")
    assert tree.value(include=["lib/inc", "link"]) == 41
    CHANGES["link"](tree)
    assert tree.value(include=["lib/inc", "link"]) == 42


def test_a_copy_of_a_header_is_passed_over_only_while_it_is_as_old(tree):
    counting = "#pragma once\n#ifdef VALUE\n#undef VALUE\n#define VALUE 42\n#else\n#define VALUE 41\n#endif"
    for name in ("a.h", "b.h"):
        (tree.root / name).write_text(counting)
    os.utime(tree.root / "a.h", (1000, 1000))
    for second, value in ((1000, 41), (2000, 42), (1000, 41)):
        os.utime(tree.root / "b.h", (second, second))
        assert tree.value(cuda_kernel("VALUE", ['"a.h"', '"b.h"'])) == value


def test_a_nested_file_of_options_joins_the_key(tree, monkeypatch):
    outer, inner = tree.root / "outer", tree.root / "inner"
    outer.write_text(f"-optf={inner}")
    monkeypatch.setenv("NVCC_APPEND_FLAGS", f"--options-file {outer}")
    for value in (41, 42):
        inner.write_text(f"-DVALUE={value}")
        assert tree.value(cuda_kernel("VALUE")) == value
    inner.write_text(f"-optf={outer}")
    assert inspect_nvcc().options_files == (str(outer), str(inner))


def test_the_contents_of_libdevice_join_the_key(nvcc, tmp_path, monkeypatch):
    for folder in ("bin", "nvvm/bin", "nvvm/libdevice"):
        (tmp_path / folder).mkdir(parents=True)
    shutil.copy(nvcc, tmp_path / "bin")
    (tmp_path / "nvvm/bin/cicc").touch()
    monkeypatch.setenv("PTXBUILD_CUDA_HOME", str(tmp_path))

    def identity(contents):
        (tmp_path / "nvvm/libdevice/libdevice.10.bc").write_text(contents)
        return inspect_nvcc().identity

    assert identity("one") == identity("one") != identity("two")


def test_the_inner_of_the_project_and_the_toolkit_claims_a_path():
    assert Roots("/usr/src/app", "/usr").portable("/usr/src/app/a.h") == "a.h"
    assert Roots("/app", "/app/.venv/cu13").portable("/app/.venv/cu13/a.h") == "<cuda>/a.h"
