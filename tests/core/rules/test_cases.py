"""The mistakes in tests/cases. Their expected results are model-labelled."""

import csv
from pathlib import Path

import pytest

from support.compiling import check_text, compile_text, marked_lines

CASES = Path(__file__).parents[2] / "cases"
with (CASES / "expected.tsv").open() as table:
    EXPECTED = {row["name"]: row["expect"] for row in csv.DictReader(table, delimiter="\t")}
CORRECT = sorted([*CASES.glob("*.ok.ll"), *CASES.glob("fine/*.ll")])
# With no rule in the way, LLVM itself fails on these.
STOP_LLVM = """alloca-in-shared-space amdgpu-alloca-space-zero amdgpu-lds-over-limit
annotation-missing-value asm-foreign-constraint bitcast-changes-space exp-without-libdevice
intrinsic-name-unknown intrinsic-needs-other-sm intrinsic-wrong-signature sin-without-libdevice
surface-handle-vector-load triple-of-host"""
STOP_PTXAS = """kernel-called-from-device name-illegal-in-ptx store-to-constant-space"""


def case(name):
    return (CASES / f"{name}.ll").read_text()


def places(found):
    return [(line, severity) for line, severity, _ in found]


@pytest.mark.parametrize("name", EXPECTED)
def test_expected_result_on_the_marked_line(workspace, libdevice, name):
    text, expected = case(name), EXPECTED[name]
    wanted = [] if expected == "builds" else [(*marked_lines(text), expected)]
    assert places(check_text(workspace, text)) == wanted
    assert compile_text(workspace, text).failed == (expected == "error")


@pytest.mark.parametrize("path", CORRECT, ids=lambda path: path.name)
def test_correct_files_are_left_alone(workspace, ptxas, path):
    assert check_text(workspace, path.read_text(), ptxas) == []


@pytest.mark.parametrize("name", STOP_LLVM.split())
def test_llvms_failures_are_located_without_rules(workspace, name):
    text = case(name)
    found = check_text(workspace, text, rules={"all": "off"})
    assert places(found) == [(*marked_lines(text), "error")]


@pytest.mark.parametrize("name", STOP_PTXAS.split())
def test_ptxas_errors_are_located_without_rules(workspace, ptxas, name):
    text = case(name)
    found = check_text(workspace, text, ptxas, rules={"all": "off", "ptxas-error": "error"})
    assert found == [(*marked_lines(text), "error", "ptxas-error")]


@pytest.mark.parametrize("rules", [{}, {"all": "off"}])
@pytest.mark.parametrize(
    ("name", "version"), [("dynamic-alloca", "7.0"), ("intrinsic-needs-newer-ptx", "6.3")]
)
def test_a_ptx_version_set_too_low(workspace, name, version, rules):
    text = case(name)
    found = check_text(workspace, text, ptx_version=version, rules=rules)
    assert places(found) == [(*marked_lines(text), "error")]


def test_without_libdevice(workspace, monkeypatch):
    monkeypatch.setenv("PTXBUILD_CUDA_HOME", "")
    text = case("libdevice-not-linked")
    assert check_text(workspace, text) == [(*marked_lines(text), "error", "link-error")]
    assert "`cuda` extra" in compile_text(workspace, text).diagnostics[0].message
