"""The output formats of `check`."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TextIO
from urllib.parse import quote

from ptxbuild.buildtool.report import Located, annotated, headline
from ptxbuild.buildtool.terminal import printable
from ptxbuild.core.base.diagnostics import Severity
from ptxbuild.core.rules.catalog import explain_rule, rule_summary

FOR_PEOPLE = ("full", "concise")


def _full(found: Sequence[Located], stream: TextIO) -> str:
    return "".join(annotated(each, stream) + "\n" for each in found)


def _concise(found: Sequence[Located], stream: TextIO) -> str:
    return "".join(headline(each, stream) for each in found)


def _json(found: Sequence[Located], stream: TextIO) -> str:
    records = [
        {
            "path": each.path,
            "line": each.line,
            "column": each.column,
            "end_line": each.end_line,
            "end_column": each.end_column,
            "severity": each.diagnostic.severity,
            "rule": each.diagnostic.rule,
            "message": each.diagnostic.message,
            "fixes": [
                {"title": fix.title, "keeps_meaning": fix.keeps_meaning}
                for fix in each.diagnostic.fixes
            ],
            "related": [
                {
                    "path": o.path,
                    "line": o.line,
                    "column": o.column,
                    "message": o.diagnostic.message,
                }
                for o in each.related
            ],
        }
        for each in found
    ]
    return json.dumps(records, indent=2) + "\n"


def _github(found: Sequence[Located], stream: TextIO) -> str:
    def data(text: str) -> str:
        return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))

    def annotation(located: Located) -> str:
        diagnostic = located.diagnostic
        level = "notice" if diagnostic.severity is Severity.HINT else diagnostic.severity
        path = data(located.path.replace(os.sep, "/")).replace(":", "%3A").replace(",", "%2C")
        place = f"file={path},line={located.line},endLine={located.end_line}"
        if located.line == located.end_line:  # GitHub takes columns only within one line.
            place += f",col={located.column},endColumn={located.end_column}"
        notes = (f"{each.path}:{each.line}: {each.diagnostic.message}" for each in located.related)
        message = "%0A".join(map(data, [diagnostic.message, *notes]))
        return f"::{level} {place},title={diagnostic.rule}::{message}\n"

    return "".join(map(annotation, found))


def _sarif(found: Sequence[Located], stream: TextIO) -> str:
    from importlib.metadata import version

    rules = list(map(_sarif_rule, sorted({each.diagnostic.rule for each in found})))
    run = {
        "tool": {"driver": {"name": "ptxbuild", "version": version("ptxbuild"), "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": list(map(_sarif_result, found)),
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _sarif_rule(name: str) -> dict[str, object]:
    summary, page = map(_sarif_text, (rule_summary(name), explain_rule(name) or ""))
    return {
        "id": name,
        "shortDescription": {"text": summary},
        "help": {"text": summary, "markdown": page},
    }


def _sarif_result(located: Located) -> dict[str, object]:
    diagnostic = located.diagnostic
    related = [
        {"id": number, **_sarif_location(each), "message": _sarif_message(each)}
        for number, each in enumerate(located.related)
    ]
    return {
        "ruleId": diagnostic.rule,
        "level": "note" if diagnostic.severity is Severity.HINT else diagnostic.severity,
        "message": _sarif_message(located),
        "locations": [_sarif_location(located)],
        **({"relatedLocations": related} if related else {}),
    }


def _sarif_location(located: Located) -> dict[str, object]:
    path = Path(located.path)
    uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
    region = {
        "startLine": located.line,
        "startColumn": located.column,
        "endLine": located.end_line,
        "endColumn": located.end_column,
    }
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def _sarif_message(located: Located) -> dict[str, str]:
    return {"text": _sarif_text(located.diagnostic.message)}


def _sarif_text(text: str) -> str:
    """The text with its braces doubled. A single one would start a placeholder (SARIF 3.11.5)."""
    return text.replace("{", "{{").replace("}", "}}")


FORMATS: dict[str, Callable[[Sequence[Located], TextIO], str]] = {
    "full": _full,
    "concise": _concise,
    "json": _json,
    "github": _github,
    "sarif": _sarif,
}
