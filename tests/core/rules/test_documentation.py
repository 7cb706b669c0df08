"""Each rule's page is current, and its examples do what it says."""

import re
from pathlib import Path

import pytest

from ptxbuild.core.rules.catalog import explain_rule, load_rule, rule_names, rule_page
from support.compiling import check_text
from tools.rule_pages import FOLDER, pages

WITHOUT_EXAMPLES = ("link-error", "limit-exceeded", "not-checked", "unreadable-file")
WITHOUT_EXAMPLES += ("invalid-settings", "internal-error")
WITH_CUDA_EXAMPLES = ("nvcc-error", "nvcc-warning", "over-budget")  # Tested with the commands.
WITH_EXAMPLES = [name for name in rule_names() if name not in WITHOUT_EXAMPLES + WITH_CUDA_EXAMPLES]


def test_pages_are_generated_from_the_rules():
    written = {page.name: page.read_text(encoding="utf-8") for page in FOLDER.glob("*.md")}
    assert written == pages(), "run `python -m tools.rule_pages`"
    assert Path(rule_page("generic-global")).read_text() == explain_rule("generic-global")


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_examples(workspace, ptxas, name):
    wrong, right = re.findall(r"(?s)```llvm\n(.*?)```", explain_rule(name))
    found = check_text(workspace, wrong, ptxas)
    reported = {(level, rule) for _, level, rule in found if level != "hint" or rule == name}
    assert reported == {(load_rule(name).severity, name)}
    assert check_text(workspace, right, ptxas) == []
