"""Writes docs/rules/ from the rules' docstrings: `python -m tools.rule_pages`."""

from pathlib import Path

from ptxbuild.core.rules.catalog import explain_rule, load_rule, rule_names, rule_summary

FOLDER = Path(__file__).parents[1] / "docs" / "rules"
INTRODUCTION = """\
# Rules

Each page is generated from its rule in `core/rules/`, and `ptxbuild explain RULE` shows the
same text. [Checking](../checking.md) tells how to change a severity or silence a line.

| rule | default | finds |
| --- | --- | --- |
"""


def pages() -> dict[str, str]:
    rows = (
        f"| [{name}]({name}.md) | {load_rule(name).severity} | {rule_summary(name)} |\n"
        for name in rule_names()
    )
    explained = {f"{name}.md": explain_rule(name) or "" for name in rule_names()}
    return {"README.md": INTRODUCTION + "".join(rows), **explained}


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    for page in FOLDER.glob("*.md"):
        page.unlink()
    for name, text in pages().items():
        (FOLDER / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
