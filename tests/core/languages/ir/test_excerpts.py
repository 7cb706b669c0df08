"""An excerpt gives its functions the code, and the lines, that they have in the whole."""

import os
import random
import re

import pytest

from ptxbuild.core.artifacts.formats import format_of
from ptxbuild.core.artifacts.views.view import ViewKind
from ptxbuild.core.base.diagnostics import SourceError
from ptxbuild.core.base.source import Lines
from ptxbuild.core.registry import IR
from support.compiling import TRIPLE, ir_source
from support.random_amd_modules import RandomAmdModule
from support.random_modules import RandomModule

SEEDS = range(int(os.environ.get("RANDOM_EXCERPT_SEEDS", "2")))
KINDS = {
    "plain": {},
    "full debug": {"debug": "FullDebug"},
    "libdevice": {"libdevice": True, "unnamed": True},
    "library": {"hostile": True},
}


def with_ballast(text):
    """The module with a function that is long enough to be worth leaving out."""
    return f"{text}\ndefine void @ballast() {{\n  ; {'x' * 40_000}\n  ret void\n}}\n"


def code_by_function(compilation, lines):
    """Each function's lines of code, each with its source's line, less what a module counts."""
    (target,) = compilation.targets
    (text, _, _), origins = compilation.preview(target, lines)
    form, found = format_of(target), {}
    for name, (start, end) in form.bodies(text):
        code = form.numbering.renumbered(text[start:end], lambda _: "")
        code = re.sub(r"(?<=__unnamed_)\d+", "", code).split("\n")
        pairs = zip(code, origins[text.count("\n", 0, start) :], strict=False)
        found[re.sub(r"(?<=__unnamed_)\d+", "", name)] = [p for p in pairs if form.is_code(p[0])]
    return found


def compare_excerpts(workspace, text, **settings):
    """Compares the excerpt at each function with the whole, and returns their sizes."""
    lines = Lines(with_ballast(text))
    whole = workspace.read(ir_source(lines.text, **settings), IR, None)
    expected, sizes = code_by_function(whole, lines), []
    for header in re.finditer(r"(?m)^define", lines.text):
        if excerpt := whole.excerpt(*whole.targets, lines, lines.position(header.start())[0]):
            found = code_by_function(excerpt, lines)
            assert found == {name: expected.get(name) for name in found}
            sizes.append(len(found))
    return sizes


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("optimize_ir", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_random_modules(workspace, libdevice, tmp_path, kind, optimize_ir, seed):
    rng, sizes = random.Random(f"{kind} {seed}"), []
    for module in (RandomModule(rng, **KINDS[kind]) for _ in range(3)):
        for _ in range(20):
            module.edit()
        (library := tmp_path / "library.ll").write_text(module.library)
        settings = {"arch": "sm_80", "optimize_ir": optimize_ir, "link": [library]}
        sizes += compare_excerpts(workspace, module.text(), **settings)
    assert sizes or seed > 1


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("optimize_ir", [False, True])
def test_random_amd_modules(workspace, optimize_ir, seed):
    module = RandomAmdModule(random.Random(seed))
    for function in module.functions:  # With LDS in a callee there is no excerpt, but for one seed.
        if not function.is_kernel and seed != 2:
            function.statements = [each for each in function.statements if "lds" not in each[0]]
    sizes = compare_excerpts(workspace, module.text(), arch="gfx90a", optimize_ir=optimize_ir)
    assert sizes or seed > 1


CALLERS = f"""{TRIPLE}
define {{}} i32 @scaled(i32 %x, i32 %by) noinline {{{{
  %y = mul i32 %x, %by
  ret i32 %y
}}}}
""" + "".join(
    f"define ptx_kernel void @by{n}(ptr %p, i32 %x) {{{{\n  %y = call i32 @scaled(i32 %x, i32 {n})\n"
    f"  %c = icmp eq i32 %y, 0\n  br i1 %c, label %a, label %b\n"
    "a:\n  store volatile i32 %y, ptr %p\n  br label %b\nb:\n  ret void\n}}\n"
    for n in (3, 5)
)


def excerpt_at(workspace, text, marker, **settings):
    lines = Lines(with_ballast(text))
    whole = workspace.read(ir_source(lines.text, arch="sm_80", **settings), IR, None)
    return whole.excerpt(*whole.targets, lines, lines.position(text.index(marker))[0])


def functions_in(excerpt, kind=ViewKind.PTX):
    return [
        each.function for each in excerpt.view(*excerpt.targets, kind).sections if each.function
    ]


@pytest.mark.parametrize(
    ("linkage", "marker", "expected"),
    [
        ("", "@by5", ["scaled", "by5"]),
        ("", "mul", ["scaled", "by3"]),
        ("internal", "@by5", ["scaled", "by3", "by5"]),  # Alone, it would be fitted to the 5.
    ],
)
def test_it_has_what_decides_the_code(workspace, linkage, marker, expected):
    excerpt = excerpt_at(workspace, CALLERS.format(linkage), marker, optimize_ir=True)
    assert functions_in(excerpt) == functions_in(excerpt, ViewKind.IR) == expected


def test_what_is_always_inlined_brings_its_callers_only_if_it_branches(workspace):
    straight = CALLERS.format("internal").replace("noinline", "alwaysinline")
    branching = straight.replace("  ret i32 %y", "  br label %end\nend:\n  ret i32 %y")
    excerpts = (excerpt_at(workspace, e, "@by5", optimize_ir=True) for e in (straight, branching))
    assert list(map(functions_in, excerpts)) == [["by5"], ["by3", "by5"]]


def test_labels_are_those_of_the_whole(workspace):
    excerpt = excerpt_at(workspace, CALLERS.format(""), "@by5")
    assert set(re.findall(r"\$L__BB\d+", excerpt.generate(*excerpt.targets).text)) == {"$L__BB2"}


def test_a_keep_list_still_keeps(workspace):
    listed = "ptr @by3, ptr @scaled, ptr addrspacecast (ptr addrspace(1) @unused to ptr)"
    text = CALLERS.format("internal").replace("i32 5)", "i32 3)")
    text += "@unused = internal addrspace(1) global i32 0\n"
    text += f'@llvm.used = appending global [3 x ptr] [{listed}], section "llvm.metadata"\n'
    assert compare_excerpts(workspace, text, arch="sm_80", optimize_ir=True) == [3, 3, 3]


def test_there_is_none_outside_functions_or_for_what_no_kernel_calls(workspace):
    text = CALLERS.format("") + "define void @spare() {\n  ret void\n}\n"
    assert [excerpt_at(workspace, text, marker) for marker in ("triple", "@spare")] == [None, None]


@pytest.mark.parametrize("wrong", ["ptx_kernel i32 @k() {\n  ret i32 0", "void @f() {\n  oops"])
def test_an_error_elsewhere_holds_it_back(workspace, wrong):
    text = CALLERS.format("") + f"define {wrong}\n}}\n"
    excerpt = excerpt_at(workspace, text, "@by5")
    with pytest.raises(SourceError):
        excerpt.generate(*excerpt.targets)
