"""Leads from a line of PTX on disk to the source that it was built from."""

import os
from pathlib import PurePath

from ptxbuild.core.artifacts.artifact import Preview
from ptxbuild.core.editing.ptx.reading import PtxReading
from ptxbuild.core.registry import LANGUAGES, source_language
from ptxbuild.core.targets import nvptx
from ptxbuild.lsp import convert
from ptxbuild.lsp.documents import Document
from ptxbuild.lsp.files import Files
from ptxbuild.lsp.server import Server
from ptxbuild.lsp.surroundings import Surroundings


async def source_of(server: Server, document: Document, offset: int) -> tuple[str, int] | None:
    """The path and line behind PTX: by our source map if `build` wrote it, or else by `.loc`."""
    uri, _, reading = document.snapshot
    if not isinstance(reading, PtxReading) or not convert.path_of(uri):
        return None
    files = Files(server)
    for path, arch in _likely_sources(files, document.path):
        if file := files.read(path):
            environment = server.environment_of(path, with_editors_arch=False)
            analysis = document.analyse_other_text(
                file.text, source_language(path), environment, Surroundings()
            )
            preview = await analysis.preview(arch)
            line = _source_line(preview, reading, offset) if preview else None
            if line is not None:
                return path, line
    stated = reading.stated_origin(offset, os.path.dirname(document.path))
    return stated if stated and os.path.isfile(stated[0]) else None


def _likely_sources(files: Files, artifact: str) -> list[tuple[str, str]]:
    """Each source and architecture that fits the path, which is `<outputs>/<arch>/<source>`."""
    root, parts = files.project_of(artifact).root, PurePath(artifact).with_suffix("").parts
    archs = ((index, part) for index, part in enumerate(parts) if part in nvptx.ARCHITECTURES)
    suffixes = [suffix for each in LANGUAGES if each.is_built for suffix in each.found_suffixes]
    stems = [(os.path.join(root, *parts[index + 1 :]), arch) for index, arch in archs]
    return [(stem + suffix, arch) for stem, arch in stems for suffix in suffixes]


def _source_line(preview: Preview, built: PtxReading, offset: int) -> int | None:
    """The line behind `offset`, or the function's header if that has changed since the build."""
    current = PtxReading(preview.artifact.text)
    if current.text != built.text:
        function = built.outline.function_at(offset)
        same = function and current.outline.globals.get(function.declaration.name)
        if not function or not same:
            return None
        start, end = function.declaration.span
        is_unchanged = built.text[start:end] == current.text[slice(*same.span)]
        offset = same.span.start + (offset - start) * is_unchanged
    return preview.lines[current.text.count("\n", 0, offset)]
