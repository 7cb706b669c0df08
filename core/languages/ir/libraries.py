"""Finds what a module needs of the user's libraries and of libdevice."""

from collections.abc import Iterator

from ptxbuild.core.base.diagnostics import Diagnostic, SourceError, interrupted
from ptxbuild.core.base.fingerprints import digest
from ptxbuild.core.base.keys import Keys
from ptxbuild.core.config import toolkit
from ptxbuild.core.config.inputs import Inputs, Library
from ptxbuild.core.ir.entity import Kind
from ptxbuild.core.ir.linked import Linked, library_outline
from ptxbuild.core.ir.module import Module
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.symbols import KEEP_LISTS, is_defined, is_intrinsic
from ptxbuild.core.ir.tokens import bare
from ptxbuild.core.languages.ir.bitcode import read_ir
from ptxbuild.core.languages.ir.naming import displaces_symbol, library_renames, renamed
from ptxbuild.core.languages.ir.validity import find_invalid_ir
from ptxbuild.core.targets import amdgpu
from ptxbuild.core.targets.target import Target, Vendor, vendor_of_triple
from ptxbuild.core.tools.llvm.jobs import Extract, JobError, Stage
from ptxbuild.core.tools.runner import Runner

_LIBDEVICE_PREFIX = "@__nv_"
# A library's flags would override the module's, and its keep-lists would pull in unused code.
_NOT_LINKED = ("!llvm.module.flags", *KEEP_LISTS)


def link_libraries(module: Module, target: Target, inputs: Inputs, runner: Runner) -> Linked:
    try:
        return _link(module, target, inputs, runner)
    except SourceError as error:
        return Linked(errors=error.diagnostics)


def _link(module: Module, target: Target, inputs: Inputs, runner: Runner) -> Linked:
    needed = frozenset(name for name in _undefined(module.outline) if name in module.used_symbols)
    wants_libdevice = any(name.startswith(_LIBDEVICE_PREFIX) for name in needed)
    if not (wants_libdevice or (needed and inputs.libraries)):
        return Linked()
    # Most options leave the libraries' IR alone.
    target = Target(target.triple, target.arch, short_pointers=target.short_pointers)
    libdevice = inputs.libdevice if target.vendor is Vendor.NVIDIA else None
    libraries_digest = digest([each and each.digest for each in (*inputs.libraries, libdevice)])

    def extraction() -> Extract:
        modules = _modules(inputs, target, runner)
        contents: list[str | bytes] = [_linkable(each, target) for each in modules.values()]
        uses = wants_libdevice or any(_LIBDEVICE_PREFIX[1:] in text for text in map(str, contents))
        contents += [libdevice.data] if libdevice and uses else []
        return Extract(tuple(contents), frozenset(map(bare, needed)), target)

    key = Keys.LLVM.of("libraries", target, libraries_digest, sorted(needed))
    try:
        text = runner.cached(key, extraction)
    except JobError as error:
        raise _blame(error, inputs, target, runner) from None
    if renames := library_renames(library_outline(text), module.outline):
        text = renamed(library_outline(text), renames)
        key, libraries_digest = digest(key, renames), digest(libraries_digest, renames)
    outline = library_outline(text)
    defined = needed & outline.by_name.keys() - set(_undefined(outline))
    if libdevice is None and target.vendor is Vendor.NVIDIA:
        _require_no_libdevice(module, needed - defined, outline)
    if not defined:
        return Linked()
    return Linked(text, defined, key, libraries_digest, displaces_symbol(outline, module.outline))


def _undefined(outline: Outline) -> Iterator[str]:
    for symbol in outline.all(Kind.DECLARATION, Kind.VARIABLE):
        if not is_defined(symbol) and not is_intrinsic(symbol.name):
            yield symbol.name


def _modules(inputs: Inputs, target: Target, runner: Runner) -> dict[Library, Module]:
    """The user's libraries, but for those of the other vendor."""
    modules = {}
    for library in inputs.libraries:
        try:
            module = Module(read_ir(library.data, runner))
        except SourceError as error:
            raise _in_library(error.diagnostics, library) from None
        triple, _ = amdgpu.split_triple(module.written.target_string(Kind.TRIPLE) or "")
        if vendor_of_triple(triple) in (None, target.vendor):
            modules[library] = module
    return modules


def _linkable(library: Module, target: Target) -> str:
    left_out = filter(None, map(library.outline.by_name.get, _NOT_LINKED))
    return library.for_llvm(target, dict.fromkeys(left_out, "")).text


def _blame(error: JobError, inputs: Inputs, target: Target, runner: Runner) -> SourceError:
    if error.stage is Stage.LIMIT:
        return SourceError(interrupted(error.reason))
    for library, module in _modules(inputs, target, runner).items():
        if found := find_invalid_ir(module, target, module.outline.definitions, runner):
            return _in_library(tuple(found), library)
    return SourceError(Diagnostic("link-error", f"cannot link the libraries: {error.reason}"))


def _in_library(diagnostics: tuple[Diagnostic, ...], library: Library) -> SourceError:
    return SourceError(*(each._replace(path=library.path, fixes=()) for each in diagnostics))


def _require_no_libdevice(module: Module, missing: frozenset[str], library: Outline) -> None:
    diagnostics = [
        Diagnostic(
            "link-error",
            f"`{bare(name)}` is in NVIDIA's libdevice, which was not found;"
            f" {toolkit.INSTALL_ADVICE}",
            module.first_use(name),
        )
        for name in sorted({*missing, *_undefined(library)})
        if name.startswith(_LIBDEVICE_PREFIX)
    ]
    if diagnostics:
        raise SourceError(*diagnostics)
