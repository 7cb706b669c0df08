import json
import tomllib

import pytest
from jsonschema import Draft7Validator

from ptxbuild.core.config import settings
from tools import settings_schema

SCHEMA = json.loads(settings_schema.SCHEMA_PATH.read_text())

EVERY_KEY = """
sources = ["kernels"]
exclude = "kernels/old/**"
out-dir = "out"
arch = ["sm_80", "gfx90a"]
triple = "nvptx64-nvidia-cuda"
ptx-version = "8.0"
opt-level = 3
optimize-ir = true
link = ["helpers.ll"]
rules = { generic-global = "error" }

[[override]]
files = ["kernels/hopper/**"]
arch = "sm_90a"
"""


def test_the_committed_schema_is_current():
    written = settings_schema.SCHEMA_PATH.read_text()
    assert written == settings_schema.schema_text(), "run `make schema`"


def test_it_is_a_valid_schema_of_every_key():
    Draft7Validator.check_schema(SCHEMA)
    override = SCHEMA["properties"]["override"]["items"]
    assert list(SCHEMA["properties"]) == list(settings.PROJECT_KEYS)
    assert list(override["properties"]) == list(settings.OVERRIDE_KEYS)


def test_a_key_without_a_description_stops_the_generator(monkeypatch):
    monkeypatch.setattr(settings, "PROJECT_KEYS", [*settings.PROJECT_KEYS, "colour"])
    with pytest.raises(settings_schema.UndescribedKeyError, match="`colour`"):
        settings_schema.settings_schema()


@pytest.mark.parametrize(
    ("text", "is_valid"),
    [
        ("", True),
        (EVERY_KEY, True),
        ("ptx-version = 7.8", True),
        ('arch = ["sm_81"]', False),
        ('archs = ["sm_80"]', False),
        ("opt-level = 4", False),
        ('ptx-version = "1.0"', False),
        ('link = ["helpers.o"]', False),
        ('rules = { all = "off" }', True),
        ('rules = { generic-global = "loud" }', False),
        ('rules = { generic-globals = "off" }', False),
        ('[[override]]\narch = ["sm_80"]', False),
        ('[[override]]\nfiles = ["a"]\nout-dir = "b"', False),
    ],
)
def test_the_schema_and_the_reader_agree(tmp_path, text, is_valid):
    (tmp_path / "helpers.ll").touch()
    (tmp_path / "ptxbuild.toml").write_text(text)
    try:
        is_read = bool(settings.Projects(str(tmp_path)).of_folder(str(tmp_path)))
    except settings.SettingsError:
        is_read = False
    assert (is_read, Draft7Validator(SCHEMA).is_valid(tomllib.loads(text))) == (is_valid, is_valid)
