"""Every code that a diagnostic can have: the rules, and the table of what tools report.

A rule may have a file for each subject that it reads. The last of them has its page.
"""

import os
from functools import cache
from importlib import import_module
from typing import Literal, NamedTuple

from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.rules.rule import Rule
from ptxbuild.core.targets.target import Vendor

ALL_RULES = "all"  # In settings, it stands for each rule that they do not name.

Levels = tuple[tuple[str, str], ...]  # Names of rules, each with a severity or "off".
# What a rule reads, and its file's folder.
Subject = Literal["ir", "assembly", "artifact", "kernel"]

_SUBJECTS: tuple[Subject, ...] = ("ir", "assembly", "artifact", "kernel")
_FOLDER = os.path.dirname(__file__)


class ActiveRule(NamedTuple):
    name: str
    severity: Severity
    rule: Rule


@cache
def rule_names() -> tuple[str, ...]:
    """All names, in order. Listing them imports no rule."""
    return tuple(sorted({*(n for each in _SUBJECTS for n in _names_for(each)), *_reported()}))


def load_rule(name: str) -> Rule:
    """The rule in its first file. Those on kernels load NumPy, which a build must not wait for."""
    subject = next((each for each in _SUBJECTS if name in _names_for(each)), None)
    return (_file(subject, name) if subject else _reported()[name])[0]


def severity_of(name: str, levels: Levels) -> Severity | None:
    """The severity that the settings give a rule. None if it is off."""
    return _severity(name, load_rule(name), levels)


@cache
def active_rules(
    subject: Subject, levels: Levels, vendor: Vendor, performance_hints: bool = True
) -> list[ActiveRule]:
    rules = ((name, _file(subject, name)[0]) for name in _names_for(subject))
    return [
        ActiveRule(name, severity, rule)
        for name, rule in rules
        if rule.vendor in (None, vendor) and (severity := _severity(name, rule, levels))
        if performance_hints or not rule.is_performance or severity is not Severity.HINT
    ]


def rule_summary(name: str) -> str:
    return _entry(name)[1].partition("\n")[0]


def explain_rule(name: str) -> str | None:
    """A rule's documentation, as Markdown."""
    if name not in rule_names():
        return None
    rule, page = _entry(name)
    is_for_one = rule.vendor and all(each.vendor is rule.vendor for each, _ in _files(name))
    scope = f"{rule.vendor} only" if is_for_one else "NVIDIA and AMD"
    summary, _, details = page.partition("\n\n")
    defaults = f"Default severity: {rule.severity}. Targets: {scope}."
    if rule.is_performance:
        defaults += " As a hint, it shows in the editor and with `check --performance`."
    return f"# {name}\n\n{summary}\n\n{defaults}\n\n{details}"


def rule_page(name: str) -> str:
    """The path of the same documentation, in the pages that are installed with us."""
    folder, *_ = import_module("ptxbuild.rule_pages").__path__
    return os.path.join(folder, f"{name}.md")


def _severity(name: str, rule: Rule, levels: Levels) -> Severity | None:
    given = dict(levels)
    level = (rule.can_ignore and (given.get(name) or given.get(ALL_RULES))) or rule.severity
    return None if level == "off" else Severity(level)


@cache
def _entry(name: str) -> tuple[Rule, str]:
    """A rule and its documentation."""
    subject = next((each for each in reversed(_SUBJECTS) if name in _names_for(each)), None)
    return _file(subject, name) if subject else _reported()[name]


def _files(name: str) -> list[tuple[Rule, str]]:
    return [_file(subject, name) for subject in _SUBJECTS if name in _names_for(subject)]


def _file(subject: Subject, name: str) -> tuple[Rule, str]:
    module = import_module(f"{__package__}.{subject}.{name.replace('-', '_')}")
    return module.RULE, module.__doc__ or ""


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
