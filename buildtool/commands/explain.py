"""`ptxbuild explain`: shows a rule's documentation, or the reference's entry for a name."""

import sys
from argparse import Namespace

from ptxbuild.buildtool.exits import Exit
from ptxbuild.buildtool.terminal import complain
from ptxbuild.core.base.suggestions import closest
from ptxbuild.core.reference.lookup import entries, near_matches
from ptxbuild.core.rules.catalog import explain_rule, rule_names


def run(arguments: Namespace) -> int:
    rule = explain_rule(arguments.name)
    pages = [rule] if rule else [entry.markdown() for entry in entries(arguments.name)]
    if not pages:
        _report_unknown(arguments.name)
        return Exit.FAILURE
    _show("\n---\n\n".join(pages))
    return Exit.SUCCESS


def _show(markdown: str) -> None:
    if not sys.stdout.isatty():
        sys.stdout.write(markdown)
        return
    from rich.console import Console
    from rich.markdown import Markdown

    # Not every terminal can follow a hidden link, so the address is printed.
    Console().print(Markdown(markdown, code_theme="ansi_dark", hyperlinks=False))


def _report_unknown(name: str) -> None:
    complain(f"there is no rule or entry named `{name}`")
    rules = [rule for rule in rule_names() if name in rule or closest(name, [rule]) == rule]
    if matches := [*rules, *near_matches(name)]:
        print("Near matches:", *matches, sep="\n  ")
