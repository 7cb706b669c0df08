"""Helpers for tests that compile snippets."""

import re
import subprocess
from textwrap import dedent

from ptxbuild.core.config.inputs import Source, gather_inputs
from ptxbuild.core.config.options import Options
from ptxbuild.core.config.project import FileSettings
from ptxbuild.core.languages.ir.codegen import generate_whole
from ptxbuild.core.languages.ir.libraries import link_libraries
from ptxbuild.core.languages.ir.steps import Steps
from ptxbuild.core.tools.ptxas import find_ptxas

TRIPLE = 'target triple = "nvptx64-nvidia-cuda"\n'


def inputs(link=(), rules=None, performance=False, **options):
    values = {key.replace("_", "-"): value for key, value in options.items()}
    levels = tuple(sorted((rules or {}).items()))
    settings = FileSettings(Options.parse(values), tuple(map(str, link)), levels)
    return gather_inputs(settings._replace(performance_hints=performance))


def ir_source(text, **settings):
    return Source("test.ll", text if isinstance(text, bytes) else text.encode(), inputs(**settings))


def compile_text(workspace, text, **settings):
    return workspace.build(ir_source(dedent(text), **settings))


def artifact(workspace, text, **settings):
    outcome = compile_text(workspace, text, **settings)
    assert not outcome.failed, outcome.diagnostics
    (result,) = outcome.artifacts.values()
    return result


def whole_artifact(runner, text, like, **settings):
    """What LLVM writes for the module in one piece, at the PTX version that `like` has."""
    given = inputs(**settings)
    steps = Steps(dedent(text), given, runner)
    target = steps.targets[0]._replace(ptx_version=ptx_version(like))
    linked = link_libraries(steps.module, target, given, runner)
    return generate_whole(steps.module, target, linked, runner).text


def ptx_version(ptx):
    stated = re.search(r"\.version (\d+)\.(\d)", ptx)
    return int("".join(stated.groups())) if stated else 0


def code_lines(assembly, comment="//"):
    lines = (line.partition(comment)[0].rstrip() for line in assembly.splitlines())
    return [line for line in lines if line]


def llc_output(llc, path, like, *options):
    arch = re.search(r"\.target (\w+)", like)[1]
    command = [llc, f"-mcpu={arch}", f"-mattr=+ptx{ptx_version(like)}", *options, path, "-o", "-"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def assemble(ptxas, ptx, folder):
    arch = re.search(r"\.target (\w+)", ptx)[1]
    (folder / "assembled.ptx").write_text(ptx)
    command = [ptxas, "-c", "-O0", f"-arch={arch}", "assembled.ptx", "-o", "assembled.o"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def line_of(text, offset):
    return text.count("\n", 0, offset) + 1


def marked_lines(text):
    return [number for number, line in enumerate(text.split("\n"), 1) if "<-- here" in line]


def check_text(workspace, text, ptxas=None, **settings):
    """Each diagnostic as its line, severity and rule."""
    return [
        (line_of(text, each.span.start), each.severity, each.rule)
        for each in diagnostics(workspace, text, ptxas, **settings)
    ]


def diagnostics(workspace, text, ptxas=None, **settings):
    return workspace.check(ir_source(text, **settings), ptxas and find_ptxas()).diagnostics


def repaired(workspace, data, **settings):
    return workspace.repair(ir_source(data, **settings))


def fixed(workspace, text, **settings):
    return (repaired(workspace, text, **settings) or text.encode()).decode()
