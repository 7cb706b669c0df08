import json
import os
import shutil

import pytest

from ptxbuild.core.artifacts.views.differences import compare
from ptxbuild.core.artifacts.views.view import ViewKind
from ptxbuild.core.config.options import Options
from ptxbuild.core.registry import CUDA
from ptxbuild.core.revisions.earlier import source_at
from support.projects import Project, kernel

USER = '#include "{}"\nextern "C" __global__ void k(int *p) {{ *p = VALUE; }}\n'
LOOP = """
define ptx_kernel void @loop(ptr %p, i32 %n) {
entry:
  br label %again
again:
  %i = phi i32 [0, %entry], [%next, %again]
  store volatile i32 %i, ptr %p
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %again, label %done
done:
  ret void
}
"""


def commit(project, files):
    for name, text in files.items():
        project.write(name, text)
    project.git("init", "-q")
    project.git("add", "-A")
    project.git("commit", "-qm", "A version")


def records(project, *arguments, **options):
    return json.loads(project.run("diff", "--output-format=json", *arguments, **options).stdout)


def changes(project, *arguments, **options):
    found = records(project, *arguments, **options)
    return [(each["path"], each["kernel"], each["change"]) for each in found]


def test_added_removed_and_changed_with_their_figures(project, ptxas):
    commit(project, {"a.ll": kernel(1, "a"), "gone.ll": kernel(1, "gone"), "same.ll": kernel()})
    assert project.run("diff").stdout == "No kernel differs from HEAD\n"
    project.write("a.ll", kernel(1, "a").replace("  ret", "  store volatile i32 2, ptr %p\n  ret"))
    project.write("new.ll", kernel(1, "new"))
    (project.root / "gone.ll").unlink()
    changed, removed, added = records(project)
    assert [changed[key] for key in ("path", "arch", "kernel", "change")] == [
        *("a.ll", "sm_75", "a", "changed")
    ]
    assert changed["after"]["instructions"] == changed["before"]["instructions"] + 1
    assert changed["before"]["registers"] > 0
    assert changed["after"]["occupancy"] == 1
    assert (removed["change"], removed["after"]) == ("removed", None)
    assert (added["change"], added["before"]) == ("added", None)
    assert changes(project, "gone.ll") == [("gone.ll", "gone", "removed")]
    text = project.run("diff", "HEAD", ".").stdout
    assert "4 -> 5" in text
    assert text.endswith("3 kernels differ from HEAD: 1 added, 1 removed, 1 changed\n")


@pytest.mark.parametrize("arch", ["sm_80", "gfx90a"])
def test_renumbering_and_moves_are_no_change(project, arch):
    def for_arch(text):
        amd = text.replace("ptx_kernel", "amdgpu_kernel").replace("target triple", ";")
        return amd if arch.startswith("gfx") else text

    commit(project, {"k.ll": for_arch(kernel() + LOOP), "ptxbuild.toml": f'arch = ["{arch}"]'})
    (project.root / "k.ll").unlink()
    project.write("sub/renamed.ll", for_arch(f"\n\n; Moved.\n{LOOP}{kernel(2)}"))
    (found,) = records(project)
    assert (found["kernel"], found["change"], found["before"]["path"]) == ("k", "changed", "k.ll")


def test_a_kernel_changes_with_its_callees_and_data(project):
    text = (
        "@table = addrspace(4) constant [2 x i32] [i32 1, i32 7]\n"
        "define i32 @f(i32 %i) {\n%p = getelementptr i32, ptr addrspace(4) @table, i32 %i\n"
        "%v = load i32, ptr addrspace(4) %p\nret i32 %v\n}\n"
        "define ptx_kernel void @user(i32 %i) {\ncall i32 @f(i32 %i)\nret void\n}\n"
    )
    commit(project, {"k.ll": kernel() + text})
    project.write("k.ll", kernel() + text.replace("i32 7", "i32 8"))
    assert changes(project) == [("k.ll", "user", "changed")]


def test_one_kernels_code_and_markdown(project):
    commit(project, {"a|b`.ll": kernel(1) + LOOP})
    project.write("a|b`.ll", LOOP + kernel(2))
    text = project.run("diff", "--kernel=k").stdout
    edits = [" ".join(line.split()) for line in text.splitlines() if line.startswith(("- ", "+ "))]
    assert edits == ["- st.global.b32 [%rd2], 1;", "+ st.global.b32 [%rd2], 2;"]
    assert "@@ k at 16 | store i32 2, ptr %p" in text
    markdown = project.run("diff", "--kernel=k", "--view=ir", "--output-format=markdown").stdout
    assert "| `` a\\|b`.ll `` | `k` | sm_75 | changed |" in markdown
    assert "```diff\n--- HEAD:a|b`.ll sm_75\n" in markdown
    assert "\n+  store i32 2, ptr %p, align 4\n" in markdown
    assert project.run("diff", "--kernel=loop").stdout == "No kernel differs from HEAD\n"
    assert "named `absent`" in project.run("diff", "--kernel=absent", status=2).stderr


def test_a_file_that_does_not_compile_is_not_called_unchanged(project):
    commit(project, {"was.ll": kernel().replace("store", "stor"), "k.ll": kernel(1, "other")})
    project.write("was.ll", kernel())
    project.write("k.ll", kernel(2, "other"))
    result = project.run("diff", status=1)
    assert result.stderr.startswith("HEAD:was.ll:3:")
    assert result.stdout.endswith("1 changed; 1 source could not be compared\n")


def test_the_revision_has_its_own_headers_and_settings(project, nvcc, workspace):
    files = {"include/v.h": "#define VALUE 1", "sub/k.cu": USER.format("v.h")}
    commit(project, files | {"sub/ptxbuild.toml": 'cuda.include = ["../include"]'})
    project.write("include/v.h", "#define VALUE 2")
    assert changes(project, cwd="sub") == [("k.cu", "k", "changed")]
    project.write("sub/v.h", "#define VALUE 1")  # It hides the other, but only from now on.
    assert changes(project) == []
    (project.root / "sub/v.h").unlink()

    path = str(project.root / "sub/k.cu")
    project.git("commit", "-qam", "Another")
    views = []
    for revision in ("HEAD~", "HEAD"):
        with source_at(revision, path, Options(), [str(project.root)]) as source:
            compilation = workspace.read(source, CUDA, None)
            views.append(compilation.view(compilation.targets[0], ViewKind.PTX))
    (hunk,) = compare(*views)
    assert [line.text[-2:] for sign, line in hunk.rows if sign != " "] == ["1;", "2;"]

    project.write("sub/ptxbuild.toml", 'cuda.include = ["../include"]\narch = ["sm_80"]')
    assert {(each["arch"], each["change"]) for each in records(project)} == {
        ("sm_75", "removed"),
        ("sm_80", "added"),
    }


def test_generated_files_are_shared_and_commands_lead_to_the_revision(project, nvcc):
    root = project.root
    source = '#include "generated.h"\n' + USER.format("v.h")
    commit(project, {".gitignore": "build/", "include/v.h": "#define VALUE BASE", "k.cu": source})
    project.write("build/generated.h", "#define BASE 5")
    words = ["nvcc", f"-I{root}/include", f"-I{root}/build", "-arch=sm_86", "-c", f"{root}/k.cu"]
    entry = {"directory": f"{root}/build", "file": f"{root}/k.cu", "arguments": words}
    project.write("build/compile_commands.json", json.dumps([entry]))
    assert records(project) == []
    project.write("include/v.h", "#define VALUE (BASE + 1)")
    assert [(each["arch"], each["change"]) for each in records(project)] == [("sm_86", "changed")]


def test_a_renamed_file_keeps_its_file_local_kernels(project, nvcc):
    text = "namespace { __global__ void k(int *p) { *p = 1; } }\nvoid run() { k<<<1, 1>>>(0); }"
    commit(project, {"a.cu": text})
    project.git("mv", "a.cu", "longer.cu")
    assert records(project) == []


def test_submodules_are_at_their_own_commits(project):
    library = Project(project.root / "library")
    commit(library, {"k.ll": kernel(1)})
    commit(project, {"own.ll": kernel(1, "own")})
    assert changes(project) == []
    commit(library, {"k.ll": kernel(2)})
    assert changes(project) == [("library/k.ll", "k", "changed")]
    shutil.rmtree(library.root / ".git")
    commit(library, {"k.ll": kernel(3)})
    assert "submodule `library` lacks its commit" in project.run("diff", status=2).stderr


def test_it_writes_nothing_and_runs_no_filter_or_hook(project, tmp_path):
    commit(project, {"k.ll": kernel(1), "same.ll": kernel(1, "s"), ".gitattributes": "* filter=f"})
    mark = tmp_path / "ran"
    for key in ("filter.f.clean", "filter.f.smudge", "core.fsmonitor"):
        project.git("config", key, f"touch '{mark}'; cat")
    project.write(".git/hooks/post-checkout", f"#!/bin/sh\ntouch '{mark}'").chmod(0o755)
    project.write("k.ll", kernel(2))
    scratch = tmp_path / "scratch"
    scratch.mkdir()

    def state():
        return {path: path.lstat().st_ctime_ns for path in project.root.rglob("*")}

    before = state()
    environment = os.environ | {"TMPDIR": str(scratch)}
    assert changes(project, env=environment) == [("k.ll", "k", "changed")]
    assert state() == before
    assert not mark.exists()
    assert not list(scratch.iterdir())


def test_ignored_and_sparse_files_are_no_change(project):
    files = {"a/k.ll": kernel(1), "b/k.ll": kernel(1, "b"), ".gitignore": "made/"}
    commit(project, files | {"ptxbuild.toml": 'sources = ["a", "b", "made"]'})
    project.write("made/k.ll", kernel(1, "made"))
    project.git("sparse-checkout", "set", "a")
    assert not (project.root / "b").exists()
    project.write("a/k.ll", kernel(2))
    assert changes(project) == [("a/k.ll", "k", "changed")]
    (found,) = changes(project, "HEAD", "-j1", "../a", cwd="made")
    assert found == (str(project.root / "a/k.ll"), "k", "changed")


def test_a_kernel_that_ptxas_refuses_has_no_figures(project, ptxas):
    commit(project, {"k.ll": kernel()})
    project.write(
        "k.ll", kernel().replace("  ret", '  call void asm sideeffect "nop2;", ""()\n  ret')
    )
    result = project.run("diff", "--output-format=json", status=1)
    assert result.stderr.startswith("k.ll:4:")
    assert json.loads(result.stdout)[0]["after"]["registers"] is None


def test_bad_usage(project):
    assert "no git repository" in project.run("diff", status=2).stderr
    commit(project, {"k.ll": kernel(), "ptxbuild.toml": "\narc = 1"})
    project.write("ptxbuild.toml", "")
    assert "neither a revision nor a path" in project.run("diff", "mian", status=2).stderr
    assert "--view needs --kernel" in project.run("diff", "--view=sass", status=2).stderr
    assert project.run("diff", status=2).stderr.startswith("HEAD:ptxbuild.toml:2:")


AMD = """; ptxbuild: arch=gfx90a
target triple = "amdgcn-amd-amdhsa"
@text = private addrspace(4) constant [6 x i8] c"a  #1\\00"
@tile = internal addrspace(3) global [64 x i8] poison
define amdgpu_kernel void @k(i32 %n) #0 {
  %at = getelementptr i8, ptr addrspace(4) @text, i32 %n
  %letter = load i8, ptr addrspace(4) %at
  store volatile i8 %letter, ptr addrspace(3) @tile
  ret void
}
attributes #0 = { nounwind }
"""
BY_HAND = """.version 8.0
.target sm_80
.address_size 64
.visible .entry k() { .reg .b32 x; .reg .pred q;
Start: mov.u32 x,1;
Again: add.u32 x,x,1; setp.lt.u32 q,x,9; @q bra Again;
  ret; }
"""


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("[64 x i8]", "[128 x i8]", ".amdhsa_group_segment_fixed_size 128"),
        ("#1", "#2", '"a  #2"'),
        ("a  #1", "a #1 ", '"a #1 "'),
    ],
)
def test_a_change_of_data_alone_is_found_and_shown(project, old, new, shown):
    commit(project, {"k.ll": AMD})
    project.write("k.ll", AMD.replace(old, new))
    assert changes(project) == [("k.ll", "k", "changed")]
    lines = project.run("diff", "--kernel=k").stdout.splitlines()
    assert any(each.startswith("+ ") and each.endswith(shown) for each in lines)


def test_labels_and_layout_of_ptx_by_hand_are_no_change(project):
    commit(project, {"k.ptx": BY_HAND})
    project.write("k.ptx", BY_HAND.replace("Again", "Top").replace(",", ", ").replace("; ", ";\n"))
    assert changes(project, "k.ptx") == []
    project.write("k.ptx", BY_HAND.replace("bra Again", "bra Start"))
    assert changes(project, "k.ptx") == [("k.ptx", "k", "changed")]


def test_before_the_first_commit_every_kernel_is_new(project):
    project.write("a.ll", kernel(1, "a"))
    project.git("init", "-q")
    assert changes(project) == changes(project, "HEAD") == [("a.ll", "a", "added")]


def test_three_dots_compare_with_where_the_branch_began(project):
    commit(project, {"a.ll": kernel(1, "a"), "b.ll": kernel(1, "b")})
    project.git("branch", "feature")
    project.git("checkout", "-qb", "trunk")
    commit(project, {"a.ll": kernel(2, "a")})
    project.git("checkout", "-q", "feature")
    project.write("b.ll", kernel(2, "b"))
    assert len(changes(project, "trunk")) == 2
    assert changes(project, "trunk...") == [("b.ll", "b", "changed")]


def test_markdown_has_paths_from_the_top(project):
    commit(project, {"ptxbuild.toml": "", "a.ll": kernel(1, "a"), "sub/b.ll": kernel(1, "b")})
    project.write("a.ll", kernel(2, "a"))
    options = "--output-format=markdown", "--kernel=a"
    text = project.run("diff", *options, cwd=project.root / "sub").stdout
    assert "| `a.ll` | `a` |" in text
    assert "--- HEAD:a.ll sm_75\n+++ a.ll sm_75\n" in text


def test_figures_are_those_of_stats(project, nvcc):
    commit(project, {"a.ll": kernel()})
    project.write(
        "k.cu",
        "__device__ __noinline__ int twice(int x) { return x * x; }\n"
        "__global__ void k(int *p) { extern __shared__ int s[]; *p = twice(s[*p]); }\n",
    )
    (added,) = records(project, "k.cu")
    (figures,) = json.loads(project.run("stats", "--output-format=json", "k.cu").stdout)
    assert added["after"].items() <= figures.items()
    assert "0+" in project.run("diff", "k.cu").stdout.split()
