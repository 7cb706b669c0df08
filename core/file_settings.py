"""All that is said about a file: by the settings, its compile command, or Triton's notes."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from ptxbuild.core.config.database import Listing
from ptxbuild.core.config.options import InvalidOptionError, Options, parse_arch
from ptxbuild.core.config.project import FileSettings, Project
from ptxbuild.core.config.triton import TritonKernel, triton_kernel
from ptxbuild.core.registry import TRITON_SUFFIXES, includers_of, source_language
from ptxbuild.core.targets import nvptx
from ptxbuild.core.targets.target import Vendor, vendor_of_arch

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
    options = settings.options.over(Options(opt_level=listing.command.opt_level))
    if _vendor(listing) not in map(vendor_of_arch, options.arch or ()):
        options = Options(arch=listed_archs(listing).usable or None).over(options)
    return settings._replace(options=options, cuda=settings.cuda.over(listing.command.cuda))


def has_own_settings(path: str, project: Project) -> bool:
    """Whether the file's settings may differ from those of the others in its language."""
    has_command = project.database and source_language(path).takes_compile_commands
    return bool(project.has_overrides or has_command or triton_notes(path))


def triton_notes(path: str) -> TritonKernel | None:
    """What Triton says of the file, if that is one of those in its cache."""
    return triton_kernel(path) if path.endswith(TRITON_SUFFIXES) else None


def listing_of(path: str, project: Project) -> Listing | None:
    """The command for a source or header, if there is any. Raises SettingsError."""
    includers = includers_of(path)
    language = includers[0] if includers else source_language(path)
    if project.database and language.takes_compile_commands:
        return project.database.listing(path, language.table)
    return None


def is_unlisted(path: str, project: Project) -> bool:
    """Whether the project has compile commands for files of its kind, and none for it."""
    language = source_language(path)
    if project.database is None or not language.takes_compile_commands:
        return False
    return language.table in project.database.tables and not project.database.lists(path)


def listed_archs(listing: Listing) -> Archs:
    """The architectures of a command that can be built for."""
    names = listing.command.archs
    return _amd_archs(names) if _vendor(listing) is Vendor.AMD else usable_archs(names)


def usable_archs(names: Iterable[str]) -> Archs:
    """The named architectures that the toolkit has. If it has none, the nearest that it does."""
    available = _toolkit_archs()
    plain = [each for each in available if each[-1].isdigit()]
    major = [each for each in plain if each == plain[0] or each.endswith("0")]
    groups = {"all": plain, "all-major": major}
    wanted = dict.fromkeys(each for name in names for each in groups.get(name, [name]))
    usable = tuple(each for each in wanted if each in available)
    missing = [each for each in wanted if each not in available]
    if not usable and (known := [each for each in missing if each in nvptx.ARCHITECTURES]):
        usable = (_nearest(known[0], plain),)
    return Archs(usable, list(map(_left_out, missing)))


def _vendor(listing: Listing) -> Vendor:
    return source_language(listing.entry.file).vendors[0]


def _amd_archs(names: Sequence[str]) -> Archs:
    known = {}
    for name in names:
        with suppress(InvalidOptionError):
            if vendor_of_arch(arch := parse_arch(name)) is Vendor.AMD:
                known[name] = arch
    usable = tuple(dict.fromkeys(known.values()))
    return Archs(usable, [_left_out(each) for each in names if each not in known])


def _left_out(arch: str) -> "LeftOut":
    from ptxbuild.core.config.command_reader import LeftOut  # Not for a project of IR.

    if arch == "native":
        return LeftOut(arch, "an artifact must not depend on this machine's GPU; set `arch`")
    return LeftOut(arch, "the toolkit, or ptxbuild, does not have this architecture")


def _toolkit_archs() -> list[str]:
    """The architectures that both ptxas and we know, oldest first. Without ptxas, all of ours."""
    from ptxbuild.core.tools.ptxas import find_ptxas  # Not for a project of IR.

    ptxas = find_ptxas()
    listed = [each for each in nvptx.ARCHITECTURES if ptxas and each in ptxas.archs]
    return listed or list(nvptx.ARCHITECTURES)


def _nearest(arch: str, others: Collection[str]) -> str:
    return min(others, key=lambda other: abs(nvptx.generation(other) - nvptx.generation(arch)))
