"""Decides which GPUs a source in HIP or OpenCL C is built for."""

from ptxbuild.core.base.diagnostics import WHOLE_FILE, Diagnostic, SourceError
from ptxbuild.core.config.directives import Directives, chosen_archs
from ptxbuild.core.config.options import InvalidOptionError, require_ptx_version
from ptxbuild.core.config.project import FileSettings
from ptxbuild.core.targets import nvptx
from ptxbuild.core.targets.target import Target, Vendor, vendor_of_arch
from ptxbuild.core.tools.clang.dialects import Dialect

_NO_ARCH = (
    "HIP has no default architecture; pass --arch, set `arch` in the settings,"
    " or add a comment such as `// ptxbuild: arch=gfx90a`"
)


def resolve_targets(
    dialect: Dialect, directives: Directives, settings: FileSettings
) -> list[Target]:
    """The targets, with a PTX version only if the user set one. Raises SourceError."""
    chosen = settings.command_line.over(directives.options).over(settings.options)
    if dialect is Dialect.OPENCL:  # It serves both vendors, and so takes a whole list.
        archs = list(chosen.arch or [nvptx.DEFAULT_ARCH])[: 1 if settings.first_arch_only else None]
    elif not (archs := chosen_archs(Vendor.AMD, settings, directives)):
        raise SourceError(Diagnostic("invalid-target", _NO_ARCH))
    level = dialect.opt_level if chosen.opt_level is None else chosen.opt_level

    def target(arch: str) -> Target:
        vendor = vendor_of_arch(arch)
        if version := chosen.ptx_version if vendor is Vendor.NVIDIA else None:
            require_ptx_version(arch, version)
        return Target(dialect.triple(vendor), arch, version or 0, level)

    try:
        return list(map(target, archs))
    except InvalidOptionError as error:
        span = directives.options_span or WHOLE_FILE
        raise SourceError(Diagnostic("invalid-target", str(error), span)) from None
