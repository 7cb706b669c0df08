"""Each rule's page is current, and its examples do what it says."""

import re
from pathlib import Path

import pytest

from ptxbuild.core.rules.catalog import explain_rule, load_rule, rule_names, rule_page
from ptxbuild.core.tools.ptxas import find_ptxas
from support.examining import file_source
from tools.rule_pages import FOLDER, pages

SUFFIXES = {"llvm": "ll", "cuda": "cu", "ptx": "ptx"}
WITHOUT_EXAMPLES = ("link-error", "limit-exceeded", "not-checked", "unreadable-file")
WITHOUT_EXAMPLES += ("invalid-settings", "internal-error", "invalid-ptx")
WITH_CUDA_EXAMPLES = ("nvcc-error", "nvcc-warning", "over-budget")  # Tested with the commands.
WITH_CLANG_EXAMPLES = ("clang-error", "clang-warning")  # Tested with the language.
TESTED_ELSEWHERE = WITHOUT_EXAMPLES + WITH_CUDA_EXAMPLES + WITH_CLANG_EXAMPLES
WITH_EXAMPLES = [name for name in rule_names() if name not in TESTED_ELSEWHERE]


def test_pages_are_generated_from_the_rules():
    written = {page.name: page.read_text(encoding="utf-8") for page in FOLDER.glob("*.md")}
    assert written == pages(), "run `python -m tools.rule_pages`"
    assert Path(rule_page("generic-global")).read_text() == explain_rule("generic-global")


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_examples(workspace, ptxas, request, tmp_path, name):
    examples = re.findall(r"(?s)```(llvm|cuda|ptx)\n(.*?)```", explain_rule(name))
    if examples[0][0] == "cuda":
        request.getfixturevalue("nvcc")
    hints = load_rule(name).is_performance
    path = tmp_path / f"k.{SUFFIXES[examples[0][0]]}"
    sources = (file_source(path, text, performance_hints=hints) for _, text in examples)
    wrong, right = (workspace.check(each, find_ptxas()).diagnostics for each in sources)
    reported = {(e.severity, e.rule) for e in wrong if e.severity != "hint" or e.rule == name}
    assert reported == {(load_rule(name).severity, name)}
    assert right == []
