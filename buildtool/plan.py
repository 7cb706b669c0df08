"""Decides, from stamps alone, which sources may need work."""

import os
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ptxbuild.buildtool.ownership import artifact_stem
from ptxbuild.buildtool.request import Request
from ptxbuild.buildtool.scan import Sources
from ptxbuild.core.base.fingerprints import digest, settled_stamp
from ptxbuild.core.base.keys import Keys
from ptxbuild.core.config import rocm, toolkit
from ptxbuild.core.config.inputs import Inputs, gather_inputs
from ptxbuild.core.config.project import Project
from ptxbuild.core.file_settings import has_own_settings
from ptxbuild.core.registry import Language, source_language
from ptxbuild.core.targets.target import arch_folder, artifact_suffix


class Task(NamedTuple):
    """One source that a command has to deal with."""

    path: str
    language: Language
    project: Project
    inputs: Inputs
    made_from: str | None  # None if no stamp can vouch for the source: it is fresh, or has headers.

    @property
    def stem(self) -> str:
        return artifact_stem(self.project.relative(self.path))

    @property
    def flags_digest(self) -> str | None:
        """What tells apart the cubins of one PTX, for a source whose settings can steer ptxas."""
        flags = self.inputs.settings.cuda.flags
        return digest(sorted(flags)) if self.language.takes_compile_commands else None

    def artifact_path(self, arch: str) -> str:
        return f"{arch_folder(arch)}{os.sep}{self.stem}{artifact_suffix(arch)}"


def plan(sources: Sources, request: Request) -> Iterator[Task]:
    """A task for each source that exists."""
    tools = ""
    gather = cache(gather_inputs)
    for project, paths in sources.items():
        by_table: dict[str, Inputs] = {}
        for path in paths:
            stamp = settled_stamp(path)
            if stamp is None and not os.path.exists(path):
                continue
            language = source_language(path)
            inputs: Inputs | None
            if has_own_settings(path, project):
                inputs = gather(request.settings_for(path, project))
            elif (inputs := by_table.get(language.table)) is None:
                inputs = by_table[language.table] = gather(request.settings_for(path, project))
            made_from = None
            if stamp and not language.has_headers:
                tools = tools or _tools(request)
                # The last part changes when the root does, and with it the artifacts' paths.
                made_from = f"{stamp} {inputs.digest} {tools} {len(path) - len(project.root)}"
            yield Task(path, language, project, inputs, made_from)


def _tools(request: Request) -> str:
    return Keys.IR_FILES.of(request.cubins and _assembler(), request.fatbins and _packer())


def _assembler() -> str:
    """A digest of all that turns code into a cubin or a code object."""
    tools = toolkit.ptxas_path(), rocm.assembler_path(), rocm.linker_path()
    return Keys.ARTIFACTS.of(*(settled_stamp(each or os.devnull) for each in tools))


def _packer() -> tuple[str, str | None]:
    """What tells one way of making a fat binary from another."""
    return _assembler(), settled_stamp(toolkit.fatbinary_path() or os.devnull)
