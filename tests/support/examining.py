"""Runs a source through the stages that give rules on artifacts their context."""

from textwrap import dedent

from ptxbuild.core.artifacts.launching import find_launches
from ptxbuild.core.config.inputs import Source, gather_inputs
from ptxbuild.core.config.options import Options
from ptxbuild.core.config.settings import Projects
from ptxbuild.core.registry import source_language


def file_source(path, text=None, **changes):
    """A file on disk, with its project's settings."""
    if text is not None:
        path.write_text(dedent(text))
    settings = Projects(str(path.parent)).of_file(str(path)).settings_for(str(path), Options())
    return Source(str(path), path.read_bytes(), gather_inputs(settings._replace(**changes)))


def read_file(workspace, path, text=None):
    source = file_source(path, text)
    return workspace.read(source, source_language(source.path), None)


def launches_of(workspace, path, text=None):
    compilation = read_file(workspace, path, text)
    artifact = compilation.generate(compilation.targets[0])
    return dict(find_launches(artifact, compilation.written()))
