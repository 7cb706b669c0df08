"""A key changes with the code that can change its result, and with no other."""

import shutil
import subprocess
import sys
from pathlib import Path

import grimp
import pytest

from ptxbuild.core.base import keys
from ptxbuild.core.base.keys import Keys

CORE = Path(keys.__file__).parents[1]
MAKERS = {
    Keys.NVCC: ["languages.cuda.translations", "tools.nvcc.ptxas_options"],
    Keys.CLANG: ["languages.clang.translations"],
    Keys.ARTIFACTS: ["artifacts.linking", "artifacts.signatures"],
    Keys.LLVM: ["languages.ir.codegen", "languages.ir.dividing", "tools.llvm.worker"],
    Keys.IR_FILES: ["languages.ir.steps", "rules.ir.intrinsic_unavailable"],
    Keys.STUDIES: ["flow.judging.study", "rules.kernel.shared_memory_race"],
    Keys.CHECKS: ["languages.ir.compilation", "languages.ptx.compilation"],
}


@pytest.mark.parametrize("kind", Keys)
def test_keys_cover_all_that_their_makers_import(kind):
    graph = grimp.build_graph("ptxbuild.core", cache_dir=None, exclude_type_checking_imports=True)
    for module in list(graph.modules):  # These only carry work and results about.
        if module.startswith(("ptxbuild.core.runtime", "ptxbuild.core.tools.runner")):
            graph.remove_module(module)
    used = set().union(*(graph.find_upstream_modules(f"ptxbuild.core.{m}") for m in MAKERS[kind]))
    paths = (each.removeprefix("ptxbuild.core.").replace(".", "/") + ".py" for each in used)
    files = [path for path in paths if (CORE / path).exists()]
    assert files
    assert [path for path in files if not path.startswith(kind.value)] == []


@pytest.mark.parametrize(
    ("changed", "kinds"),
    [
        ("rules/ir/generic_global.py", {"IR_FILES", "CHECKS"}),
        ("reference/data/libdevice/signatures.tsv", {"LLVM", "IR_FILES", "CHECKS"}),
        ("languages/cpp/headers.py", {"NVCC", "CLANG", "CHECKS"}),
        ("artifacts/omissions.py", {"ARTIFACTS", "CHECKS"}),
        ("rules/artifact/over_budget.py", {"CHECKS"}),
        ("flow/running/machine.py", {"STUDIES", "CHECKS"}),
        ("reference/data/ir/intrinsics.toml", set()),
        ("editing/markdown.py", set()),
    ],
)
def test_a_change_reaches_only_the_keys_of_its_room(tmp_path, changed, kinds):
    shutil.copytree(CORE, tmp_path / "core", ignore=shutil.ignore_patterns("__pycache__"))
    script = "import keys; print(*(f'{each.name}:{each.of()}' for each in keys.Keys))"

    def current():
        command = [sys.executable, "-c", script]
        return set(subprocess.check_output(command, cwd=tmp_path / "core/base", text=True).split())

    before = current()
    with open(tmp_path / "core" / changed, "a") as file:
        file.write("# A comment.\n")
    assert {each.partition(":")[0] for each in current() - before} == kinds
