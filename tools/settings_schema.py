"""Writes the JSON schema of `ptxbuild.toml`: `make schema`.

The keys and their allowed values come from the code that reads settings. Each key's description
is written here, and a key without one stops the script.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ptxbuild.core.config import settings
from ptxbuild.core.config.budget import BUDGET_KEYS
from ptxbuild.core.config.clang_settings import CLANG_TABLES, PREPROCESSOR_KEYS
from ptxbuild.core.config.cuda_settings import CUDA_KEYS, NUMBERS, STANDARDS, SWITCHES
from ptxbuild.core.rules.catalog import ALL_RULES, rule_names, rule_summary
from ptxbuild.core.targets import amdgpu, nvptx

Schema = dict[str, Any]

SCHEMA_PATH = Path(__file__).resolve().parents[1] / "editors" / "ptxbuild.schema.json"


class UndescribedKeyError(Exception):
    pass


def settings_schema() -> Schema:
    described = _described_keys()
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "$comment": "Written by `make schema`.",
        "title": "ptxbuild.toml",
        **table(settings.PROJECT_KEYS, described),
        "definitions": {
            "arch": {"enum": [*nvptx.ARCHITECTURES, *amdgpu.ARCHITECTURES, *amdgpu.CHIP_NAMES]},
            "level": {"enum": list(settings.RULE_LEVELS)},
            "rules": _rules(),
        },
    }


def schema_text() -> str:
    return json.dumps(settings_schema(), indent=2) + "\n"


def table(keys: Iterable[str], described: dict[str, Schema]) -> Schema:
    properties = {key: described.get(key, {}) for key in keys}
    for key, schema in properties.items():
        if not schema.get("description"):
            raise UndescribedKeyError(f"describe the setting `{key}` in {Path(__file__).name}")
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _described_keys() -> dict[str, Schema]:
    text = {"type": "string", "minLength": 1}
    threads = {"type": "integer", "minimum": 1, "maximum": nvptx.MAX_THREADS}
    keys = {
        "sources": _one_or_many(
            "The files to build, as patterns from the project root. "
            "By default, every source that git does not ignore.",
            text,
        ),
        "exclude": _one_or_many("The files to leave out, as patterns from the project root.", text),
        "files": _one_or_many("The files that this override applies to, as patterns.", text),
        "out-dir": {
            "description": "The folder for artifacts, inside the project. By default, build/ptx.",
            "type": "string",
        },
        "compile-commands": {
            "description": "A compile_commands.json or its folder, from the project root, or false "
            "to read none. By default, the one in the root or in its build folder.",
            "anyOf": [text, {"type": "boolean"}],
        },
        "arch": _one_or_many(
            "The architectures to build for. Each file takes those of its own vendor.",
            {"$ref": "#/definitions/arch"},
        ),
        "triple": {
            "description": "The target triple, in place of each file's own.",
            "type": "string",
            "examples": [nvptx.DEFAULT_TRIPLE, amdgpu.KERNEL_TRIPLE, amdgpu.SHADER_TRIPLE],
        },
        "ptx-version": {
            "description": "The PTX version to write. By default, the lowest that each file needs.",
            "anyOf": [
                {"enum": [nvptx.format_version(version) for version in nvptx.PTX_VERSIONS]},
                {"type": "number"},
            ],
        },
        "opt-level": {
            "description": "How hard code generation optimises, as for llc. By default, 2.",
            "enum": [0, 1, 2, 3],
        },
        "optimize-ir": {
            "description": "Whether LLVM's middle end runs first. By default it does not.",
            "type": "boolean",
        },
        "block": {
            "description": "The block that kernels are launched with, as 256 or [32, 8].",
            "anyOf": [
                threads,
                {"type": "array", "items": threads, "minItems": 1, "maxItems": 3},
                {"type": "string", "pattern": "^ *[0-9]+( *[,x] *[0-9]+){0,2} *$"},
            ],
        },
        "dynamic-shared": {
            "description": "The dynamic shared memory that kernels are launched with, in bytes "
            'or as "48K".',
            "anyOf": [{"type": "integer", "minimum": 0}, text],
        },
        "link": _one_or_many(
            "Libraries, as paths from the project root. Only what is used is linked.",
            {"type": "string", "pattern": r"\.(ll|bc)$"},
        ),
        "rules": {
            "description": "Changes the severity of rules, or turns them off.",
            "allOf": [{"$ref": "#/definitions/rules"}],
        },
    }
    keys["cuda"] = {"description": "How nvcc compiles .cu sources.", **_cuda(text)}
    keys["hip"] = _clang("hip", "HIP", keys["cuda"]["properties"])
    keys["opencl"] = _clang("opencl", "OpenCL C", keys["cuda"]["properties"])
    keys["budget"] = {"description": "The most that `check` lets one kernel use.", **_budget()}
    keys["override"] = {
        "description": "Settings for some of the files. A later override wins over an earlier one.",
        "type": "array",
        "items": {**table(settings.OVERRIDE_KEYS, keys), "required": ["files"]},
    }
    return keys


def _cuda(text: Schema) -> Schema:
    keys = {
        "include": _one_or_many("Folders to search for headers, from the project root.", text),
        "system-include": _one_or_many("Folders to search last, as -isystem names them.", text),
        "pre-include": _one_or_many(
            "Headers to read before each source: paths from the project root, or <name>.", text
        ),
        "undefine": _one_or_many("Macros to undefine.", text),
        "suppress-warnings": _one_or_many(
            "nvcc's warnings to silence, by number or name.", {"type": ["integer", "string"]}
        ),
        "ptxas-options": _one_or_many("Options of ptxas that shape the code, such as -O1.", text),
        "define": {
            "description": "Macros, each with its value.",
            "type": "object",
            "additionalProperties": {"type": ["string", "number", "boolean"]},
        },
        "std": {
            "description": "The C++ standard. By default, nvcc's.",
            "enum": [*STANDARDS, *(int(name.removeprefix("c++")) for name in STANDARDS)],
        },
    }
    for key, (_, flag) in SWITCHES.items():
        keys[key] = {"description": f"nvcc's {flag.removesuffix('=true')}.", "type": "boolean"}
    for key, (flag, least, most) in NUMBERS.items():
        limits = {"minimum": least, "maximum": most}
        keys[key] = {"description": f"nvcc's {flag}.", "type": "integer", **limits}
    return table(CUDA_KEYS, keys)


def _clang(name: str, language: str, of_cuda: dict[str, Schema]) -> Schema:
    own = CLANG_TABLES[name]
    years = [int(each[3:]) for each in own.standards if each.startswith("c++")]
    keys = {key: of_cuda[key] for key in PREPROCESSOR_KEYS}
    keys["std"] = {
        "description": "The standard. By default, clang's.",
        "enum": [*own.standards, *years],
    }
    for key, (if_false, if_true) in own.switches.items():
        meaning = f"clang's {if_true}." if if_true else f"If false, clang's {if_false}."
        keys[key] = {"description": meaning, "type": "boolean"}
    description = f"How clang compiles {language}. With this table, such files count as sources."
    return {"description": description, **table(own.keys, keys)}


def _budget() -> Schema:
    meanings = {
        "registers": "Registers for each thread. On AMD, vector registers.",
        "spill-bytes": "Bytes of spill stores, in the kernel and in what it calls.",
        "stack-bytes": "Bytes of stack for each thread.",
        "shared-bytes": "Bytes of static shared memory for each block.",
    }
    limit = {"type": "integer", "minimum": 0}
    return table(
        BUDGET_KEYS, {key: {"description": text, **limit} for key, text in meanings.items()}
    )


def _rules() -> Schema:
    summaries = {ALL_RULES: "Each rule that is not named."}
    summaries |= {name: rule_summary(name) for name in rule_names()}
    level = {"allOf": [{"$ref": "#/definitions/level"}]}
    return table(
        summaries, {name: {"description": text, **level} for name, text in summaries.items()}
    )


def _one_or_many(description: str, item: Schema) -> Schema:
    return {"description": description, "anyOf": [{"type": "array", "items": item}, item]}


if __name__ == "__main__":
    SCHEMA_PATH.write_text(schema_text(), encoding="utf-8", newline="\n")
