"""Findings in an artifact, on their way to the source and into each format."""

import io
import json

from ptxbuild.buildtool.formats import FORMATS
from ptxbuild.buildtool.report import locate
from ptxbuild.core.artifacts.placing import placed_findings
from ptxbuild.core.base.diagnostics import Diagnostic, Severity, Spot, in_order
from ptxbuild.core.rules.artifact_context import ArtifactFinding, Objection
from support.examining import read_file

RULE = "divergent-barrier", Severity.WARNING
KERNEL = """\
define ptx_kernel void @k(ptr %p) {
  %v = load volatile i32, ptr %p
  store volatile i32 %v, ptr %p
  ret void
}
"""


def placed(workspace, tmp_path, messages, known=()):
    compilation = read_file(workspace, tmp_path / "k.ll", KERNEL)
    artifact = compilation.generate(compilation.targets[0])
    load, store = (
        Spot(artifact.text.count("\n", 0, artifact.text.index(f"{word}.volatile")))
        for word in ("ld", "st")
    )
    found = [Objection(*RULE, ArtifactFinding(store, e, [(load, "read {here}")])) for e in messages]
    return compilation.source, placed_findings(found, artifact, known)


def test_a_place_gets_one_finding_of_a_rule(workspace, tmp_path):
    _, (first,) = placed(workspace, tmp_path, ["b", "a"])
    _, on_other_arch = placed(workspace, tmp_path, ["c"])
    assert [each.message for each in in_order([first, *on_other_arch])] == ["b"]
    assert Diagnostic.from_json(json.loads(json.dumps(first))) == first
    assert placed(workspace, tmp_path, ["a"], [first])[1] == []
    assert placed(workspace, tmp_path, ["a"], [first._replace(rule="other")])[1] != []


def test_related_places_in_each_format(workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = list(locate(*placed(workspace, tmp_path, ["written"])))
    output = {name: write(found, io.StringIO()) for name, write in FORMATS.items()}
    assert json.loads(output["json"])[0]["related"] == [
        {"path": "k.ll", "line": 2, "column": 3, "message": "read {here}"}
    ]
    assert "k.ll:2:3: note: read {here}\n    2 |   %v = load" in output["full"]
    assert output["github"].endswith("::written%0Ak.ll:2: read {here}\n")
    (related,) = json.loads(output["sarif"])["runs"][0]["results"][0]["relatedLocations"]
    assert related["physicalLocation"]["region"]["startLine"] == 2
    assert related["message"] == {"text": "read {{here}}"}
