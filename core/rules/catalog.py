"""Every code that a diagnostic can have: the rules, and the table of what tools report."""

import os
from functools import cache
from importlib import import_module
from typing import Literal, NamedTuple

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor

ALL_RULES = "all"  # In settings, it stands for each rule that they do not name.

Levels = tuple[tuple[str, str], ...]  # Names of rules, each with a severity or "off".
Subject = Literal["ir", "artifact"]  # What a rule reads, and the folder that has its file.

_SUBJECTS: tuple[Subject, ...] = ("ir", "artifact")
_FOLDER = os.path.dirname(__file__)


class ActiveRule(NamedTuple):
    name: str
    severity: Severity
    rule: Rule


@cache
def rule_names() -> tuple[str, ...]:
    """All names, in order. Listing them imports no rule."""
    return tuple(sorted([*(n for each in _SUBJECTS for n in _names_for(each)), *_reported()]))


def load_rule(name: str) -> Rule:
    return _entry(name)[0]


def severity_of(name: str, levels: Levels) -> Severity | None:
    """The severity that the settings give a rule. None if it is off."""
    rule, given = load_rule(name), dict(levels)
    level = (rule.can_ignore and (given.get(name) or given.get(ALL_RULES))) or rule.severity
    return None if level == "off" else Severity(level)


@cache
def active_rules(subject: Subject, levels: Levels, vendor: Vendor) -> list[ActiveRule]:
    return [
        ActiveRule(name, severity, load_rule(name))
        for name in _names_for(subject)
        if (severity := severity_of(name, levels)) and load_rule(name).vendor in (None, vendor)
    ]


def rule_summary(name: str) -> str:
    return _entry(name)[1].partition("\n")[0]


def explain_rule(name: str) -> str | None:
    """A rule's documentation, as Markdown."""
    if name not in rule_names():
        return None
    rule, page = _entry(name)
    scope = f"{rule.vendor} only" if rule.vendor else "NVIDIA and AMD"
    summary, _, details = page.partition("\n\n")
    defaults = f"Default severity: {rule.severity}. Targets: {scope}."
    return f"# {name}\n\n{summary}\n\n{defaults}\n\n{details}"


def rule_page(name: str) -> str:
    """The path of the same documentation, in the pages that are installed with us."""
    folder, *_ = import_module("ptxbuild.rule_pages").__path__
    return os.path.join(folder, f"{name}.md")


@cache
def _entry(name: str) -> tuple[Rule, str]:
    """A rule and its documentation."""
    for subject in _SUBJECTS:
        if name in _names_for(subject):
            module = import_module(f"{__package__}.{subject}.{name.replace('-', '_')}")
            return module.RULE, module.__doc__ or ""
    return _reported()[name]


@cache
def _names_for(subject: Subject) -> list[str]:
    files = os.listdir(os.path.join(_FOLDER, subject))
    return sorted(f[:-3].replace("_", "-") for f in files if f.endswith(".py") and f[0] != "_")


@cache
def _reported() -> dict[str, tuple[Rule, str]]:
    import tomli  # A build that succeeds never pays for this import.

    with open(os.path.join(_FOLDER, "reported.toml"), "rb") as file:
        table = tomli.load(file)
    return {
        name: (
            Rule(
                Severity(row["severity"]),
                vendor=Vendor(row["vendor"]) if "vendor" in row else None,
                can_ignore=row.get("can_ignore", False),
            ),
            row["page"],
        )
        for name, row in table.items()
    }
