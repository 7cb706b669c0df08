import random

import pytest

from ptxbuild.core.config.errors import SettingsError
from ptxbuild.core.config.globs import Globs
from ptxbuild.core.config.options import Options
from ptxbuild.core.config.settings import Projects
from support.mangling import mangled

SETTINGS = """\
sources = ["kernels"]
exclude = ["kernels/old/**"]
arch = ["sm_80", "sm_90a"]
ptx-version = "8.0"

[rules]
generic-global = "error"

[[override]]
files = ["kernels/hopper/**"]
arch = "sm_90a"
opt-level = 3
rules = { old-syntax = "off" }
"""


def load(folder, text, name="ptxbuild.toml"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Projects("/elsewhere").of_folder(str(folder / "below"))


@pytest.mark.parametrize("data", [SETTINGS, SETTINGS.replace("\n", "\r\n").encode("utf-8-sig")])
def test_overrides(tmp_path, data):
    project = load(tmp_path, data)
    plain, hopper = (
        project.settings_for(str(tmp_path / "kernels" / name), Options())
        for name in ("a.ll", "hopper/b.ll")
    )
    assert plain.options == Options(("sm_80", "sm_90a"), ptx_version=80)
    assert hopper.options == Options(("sm_90a",), ptx_version=80, opt_level=3)
    assert dict(hopper.rules) == {"generic-global": "error", "old-syntax": "off"}


def test_another_tools_pyproject_is_passed_over(tmp_path):
    assert (
        load(tmp_path, '[project]\ndependencies = ["ptxbuild"]', "pyproject.toml").root
        == "/elsewhere"
    )
    assert load(tmp_path, "not [ toml", "pyproject.toml").root == "/elsewhere"


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ('"sm_90a"]', '"sm90a"]', 3, "did you mean `sm_90a`?"),
        ("generic-global", "generic-globals", 7, "did you mean `generic-global`?"),
        ('"error"', '"fatal"', 7, "must be one of"),
        ("opt-level", "opt_level", 12, "did you mean `opt-level`?"),
        ('"8.0"', '"7.0"', 4, "sm_90a needs PTX 8.0"),
        ('["kernels"]', "3", 1, "must be a list of strings"),
        ("[rules]", "[rules", 6, "not valid TOML"),
    ],
)
def test_mistakes(tmp_path, old, new, line, message):
    with pytest.raises(SettingsError) as raised:
        load(tmp_path, SETTINGS.replace(old, new))
    assert (raised.value.line, message in raised.value.message) == (line, True)


def test_any_text_is_read_or_refused_with_a_line(tmp_path):
    rng = random.Random(0)
    refusals = []
    for _ in range(1500):
        text = mangled(mangled(SETTINGS, rng), rng)
        try:
            load(tmp_path, text).settings_for(str(tmp_path / "kernels/a.ll"), Options())
        except SettingsError as error:
            refusals.append(1 <= error.line <= text.count("\n") + 1)
    assert 0 < sum(refusals) == len(refusals) < 1500


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("kernels", "kernels/a/b.ll", "kernels2/a.ll"),
        ("./kernels/", "kernels/a.ll", "more/kernels/a.ll"),
        ("*.ll", "a.ll", "kernels/a.ll"),
        ("**/old/*.ll", "old/a.ll", "old/deep/a.ll"),
        ("a/**/b.ll", "a/x/y/b.ll", "a/x/c.ll"),
        ("k[1].ll", "k[1].ll", "k2.ll"),
    ],
)
def test_globs(pattern, inside, outside):
    assert Globs([pattern]).match(inside)
    assert not Globs([pattern]).match(outside)
