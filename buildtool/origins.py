"""Tells how a file is compiled, and where each value comes from."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ptxbuild.buildtool.request import Request
from ptxbuild.buildtool.terminal import shown_path
from ptxbuild.core.base import source
from ptxbuild.core.base.diagnostics import SourceError
from ptxbuild.core.config.cuda_settings import CudaSettings
from ptxbuild.core.config.database import Listing
from ptxbuild.core.config.directives import read_directives
from ptxbuild.core.config.options import Options
from ptxbuild.core.config.project import Project
from ptxbuild.core.file_settings import listed_archs, listing_of, triton_notes
from ptxbuild.core.registry import CUDA, Language, includers_of, source_language
from ptxbuild.core.targets import nvptx
from ptxbuild.core.targets.target import vendor_of_arch


class Row(NamedTuple):
    key: str
    value: str
    remark: str = ""


class _Place(NamedTuple):
    """Where options for a file are given, such as the command line, and what it gives."""

    name: str
    options: Options
    cuda: CudaSettings = CudaSettings()


def describe_file(path: str, project: Project, request: Request) -> Iterator[Row]:
    """The rows that `doctor FILE` shows. Raises SettingsError."""
    language = (*includers_of(path), source_language(path))[0]
    listing = listing_of(path, project)
    places = _places(path, project, request, language, listing)
    yield Row("file", shown_path(path), language.name)
    if listing:
        remark = f"borrowed from {shown_path(listing.entry.file)}" if listing.is_borrowed else ""
        yield Row("command", places[-1].name, remark)
    if listing and project.database:
        relocation = project.database.relocation
        if relocation.written_root != relocation.root:
            yield Row("written for", relocation.written_root, f"read as {relocation.root}")
    yield _archs(places, language)
    if language.uses_llvm:
        yield from _ir_options(places)
        libraries = request.settings_for(path, project).link
        origin = shown_path(project.settings_path or "")
        yield from (Row("link", shown_path(each), origin) for each in libraries)
    if language.has_headers:
        for value in request.settings_for(path, project).cuda.values():
            yield Row(*value, next(each.name for each in places if value in each.cuda.values()))
    if listing:
        left_out = [*listing.command.left_out, *listed_archs(listing).left_out]
        yield from (Row("left out", *each) for each in left_out)
        for entry in listing.passed_over:
            yield Row("left out", f"the entry on line {entry.line}", "the file's first entry wins")


def _places(
    path: str, project: Project, request: Request, language: Language, listing: Listing | None
) -> list[_Place]:
    """The places that may set the file's options, the strongest first."""
    settings = project.settings_for(path, request.options, language.table)
    in_file = Options()
    with suppress(SourceError):  # `check` tells what is wrong with a comment.
        in_file = read_directives(source.decode(source.read_bytes(path)), language.comment).options
    places = [
        _Place("the command line", request.options, request.cuda_in(project)),
        _Place("the file's comment", in_file),
        _Place(shown_path(project.settings_path or ""), settings.options, settings.cuda),
    ]
    if (kernel := triton_notes(path)) and kernel.arch:
        places.insert(-1, _Place(shown_path(kernel.path), Options(arch=(kernel.arch,))))
    if listing and project.database:
        name = f"{shown_path(project.database.path)}:{listing.entry.line}"
        options = Options(arch=listed_archs(listing).usable, opt_level=listing.command.opt_level)
        places.append(_Place(name, options, listing.command.cuda))
    return places


def _archs(places: list[_Place], language: Language) -> Row:
    for place in places:
        named = place.options.arch or ()
        if archs := [each for each in named if vendor_of_arch(each) in language.vendors]:
            return Row("arch", " ".join(archs), place.name)
    if language is CUDA:
        return Row("arch", nvptx.DEFAULT_ARCH, "the default")
    return Row("arch", "the file's own, or the default")


def _ir_options(places: list[_Place]) -> Iterator[Row]:
    for field in Options._fields[1:]:
        said = ((getattr(each.options, field), each.name) for each in places)
        value, origin = next((each for each in said if each[0] is not None), (None, ""))
        if value is not None:
            text = nvptx.format_version(value) if field == "ptx_version" else str(value).lower()
            yield Row(field.replace("_", "-"), text, origin)
