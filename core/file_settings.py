"""All that is said about a file: by the settings, its compile command, or Triton's notes."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, NamedTuple

from ptxbuild.core.config.database import Listing
from ptxbuild.core.config.options import Options
from ptxbuild.core.config.project import FileSettings, Project
from ptxbuild.core.config.triton import TritonKernel, triton_kernel
from ptxbuild.core.registry import TRITON_SUFFIXES, includers_of, source_language
from ptxbuild.core.targets import nvptx

if TYPE_CHECKING:
    from ptxbuild.core.config.command_reader import LeftOut


class Archs(NamedTuple):
    """A command's architectures, as far as the toolkit has them."""

    usable: tuple[str, ...]
    left_out: "list[LeftOut]"


def file_settings(path: str, project: Project, command_line: Options) -> FileSettings:
    """A file's settings, with what they leave open from its command. Raises SettingsError."""
    settings = project.settings_for(path, command_line, source_language(path).table)
    if kernel := triton_notes(path):
        options = Options(arch=(kernel.arch,) if kernel.arch else None).over(settings.options)
        return settings._replace(options=options, launch=kernel.launch)
    if (listing := listing_of(path, project)) is None:
        return settings
    options = settings.options
    if nvptx.ARCHITECTURES.keys().isdisjoint(options.arch or ()):
        options = Options(arch=usable_archs(listing.command.archs).usable or None).over(options)
    return settings._replace(options=options, cuda=settings.cuda.over(listing.command.cuda))


def has_own_settings(path: str, project: Project) -> bool:
    """Whether the file's settings may differ from those of the others in its language."""
    has_command = project.database and source_language(path).takes_compile_commands
    return bool(project.has_overrides or has_command or triton_notes(path))


def triton_notes(path: str) -> TritonKernel | None:
    """What Triton says of the file, if that is one of those in its cache."""
    return triton_kernel(path) if path.endswith(TRITON_SUFFIXES) else None


def listing_of(path: str, project: Project) -> Listing | None:
    """The command for a CUDA source or header, if there is any. Raises SettingsError."""
    if project.database and (source_language(path).takes_compile_commands or includers_of(path)):
        return project.database.listing(path)
    return None


def is_unlisted(path: str, project: Project) -> bool:
    """Whether the project has compile commands for files of its kind, and none for it."""
    if project.database is None or not source_language(path).takes_compile_commands:
        return False
    return project.database.has_cuda and not project.database.lists(path)


def usable_archs(names: Iterable[str]) -> Archs:
    """The named architectures that the toolkit has. If it has none, the nearest that it does."""
    from ptxbuild.core.config.command_reader import LeftOut  # Not for a project of IR.

    available = _toolkit_archs()
    plain = [each for each in available if each[-1].isdigit()]
    major = [each for each in plain if each == plain[0] or each.endswith("0")]
    groups = {"all": plain, "all-major": major}
    wanted = dict.fromkeys(each for name in names for each in groups.get(name, [name]))
    usable = tuple(each for each in wanted if each in available)
    missing = [each for each in wanted if each not in available]
    if not usable and (known := [each for each in missing if each in nvptx.ARCHITECTURES]):
        usable = (_nearest(known[0], plain),)
    reasons = {"native": "an artifact must not depend on this machine's GPU; set `arch`"}
    lacking = "the toolkit, or ptxbuild, does not have this architecture"
    return Archs(usable, [LeftOut(each, reasons.get(each, lacking)) for each in missing])


def _toolkit_archs() -> list[str]:
    """The architectures that both ptxas and we know, oldest first. Without ptxas, all of ours."""
    from ptxbuild.core.tools.ptxas import find_ptxas  # Not for a project of IR.

    ptxas = find_ptxas()
    listed = [each for each in nvptx.ARCHITECTURES if ptxas and each in ptxas.archs]
    return listed or list(nvptx.ARCHITECTURES)


def _nearest(arch: str, others: Collection[str]) -> str:
    return min(others, key=lambda other: abs(nvptx.generation(other) - nvptx.generation(arch)))
