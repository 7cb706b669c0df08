"""Finds what a module needs of the user's libraries, and of libdevice or ROCm's."""

from collections.abc import Iterator, Mapping

from ptxbuild.core.base.diagnostics import Diagnostic, SourceError, interrupted
from ptxbuild.core.base.edits import Rewrite
from ptxbuild.core.base.fingerprints import digest
from ptxbuild.core.base.keys import Keys
from ptxbuild.core.config import toolkit
from ptxbuild.core.config.inputs import Inputs, Library
from ptxbuild.core.ir.entity import Kind
from ptxbuild.core.ir.linked import Linked, library_outline
from ptxbuild.core.ir.module import Module
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.symbols import all_symbols, is_defined
from ptxbuild.core.ir.tokens import bare
from ptxbuild.core.languages.ir.bitcode import read_ir
from ptxbuild.core.languages.ir.clashes import Meanings
from ptxbuild.core.languages.ir.device_libraries import (
    DEVICE_FUNCTION,
    control_constants,
    device_code,
)
from ptxbuild.core.languages.ir.naming import (
    are_one_symbol,
    displaces_symbol,
    is_shared,
    library_renames,
    renaming,
)
from ptxbuild.core.languages.ir.resolution import Resolution, clash_error, with_yielding_aliases
from ptxbuild.core.languages.ir.validity import find_invalid_ir
from ptxbuild.core.targets import amdgpu
from ptxbuild.core.targets.target import Target, Vendor, vendor_of_triple
from ptxbuild.core.tools.llvm.jobs import Extract, FailureKind, JobError
from ptxbuild.core.tools.runner import Runner

_LIBDEVICE_PREFIX = "@__nv_"


def link_libraries(module: Module, target: Target, inputs: Inputs, runner: Runner) -> Linked:
    """The code that the module needs of the libraries, or why it cannot have it."""
    try:
        return _link(module, target, inputs, runner)
    except SourceError as error:
        return Linked(errors=error.diagnostics)


def _link(module: Module, target: Target, inputs: Inputs, runner: Runner) -> Linked:
    needed = module.imports
    wants_libdevice = any(name.startswith(_LIBDEVICE_PREFIX) for name in needed)
    of_rocm = inputs.device_libraries if target.vendor is Vendor.AMD else ()
    wants_rocm = of_rocm and any(map(DEVICE_FUNCTION.match, needed))
    if not (wants_libdevice or wants_rocm or (needed and inputs.libraries)):
        return Linked()
    controls = control_constants(module.outline, target) if of_rocm else ""
    # Most options leave the libraries' IR alone.
    target = Target(target.triple, target.arch, short_pointers=target.short_pointers)
    libdevice = inputs.libdevice if target.vendor is Vendor.NVIDIA else None
    all_libraries = (*inputs.libraries, libdevice, *of_rocm)
    libraries_digest = digest([each and each.digest for each in all_libraries], controls)

    def extraction() -> Extract:
        resolution = Resolution(_modules(inputs, target, runner), target)
        contents: list[str | bytes] = list(resolution.texts(needed))
        uses = wants_libdevice or any(_LIBDEVICE_PREFIX[1:] in text for text in map(str, contents))
        contents += [libdevice.data] if libdevice and uses else []
        unsupplied = needed - resolution.suppliers.keys()
        if of_rocm:
            users = [*unsupplied, *map(_declarations, resolution.texts(needed))]
            contents += filter(None, [device_code(users, of_rocm, controls, target, runner)])
        return Extract(tuple(contents), frozenset(map(bare, unsupplied)), target)

    key = Keys.LLVM.of("libraries", target, libraries_digest, sorted(needed))
    try:
        text = runner.cached(key, extraction)
    except JobError as error:
        raise _blame(error, inputs, target, runner) from None
    if target.vendor is Vendor.AMD:
        libraries_digest = key  # A caller is fitted to its callee, whose other users shape it.
    if renames := library_renames(library_outline(text), module.outline):
        text = Rewrite(text, renaming(library_outline(text), renames)).text
        key, libraries_digest = digest(key, renames), digest(libraries_digest, renames)
    text = with_yielding_aliases(library_outline(text), module.outline)
    outline = library_outline(text)
    if clashes := list(_clashes(module, outline, target)):
        modules = _modules(inputs, target, runner)
        raise SourceError(*(clash_error(module, n, c, _owner(n, modules)) for n, c in clashes))
    missing = {each.name for each in all_symbols(outline) if not is_defined(each)}
    defined = needed & outline.by_name.keys() - missing
    if libdevice is None and target.vendor is Vendor.NVIDIA:
        missing |= {
            name for name in needed - defined if not is_defined(module.outline.by_name[name])
        }
        _require_no_libdevice(module, missing)
    if not defined:
        return Linked()
    return Linked(text, defined, key, libraries_digest, displaces_symbol(outline, module.outline))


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


def _declarations(library: str) -> str:
    return " ".join(each.name for each in library_outline(library).all(Kind.DECLARATION))


def _clashes(
    module: Module, library: Outline, target: Target
) -> Iterator[tuple[str, tuple[str, str]]]:
    """The names that mean one thing to the module and another to the code that it links."""
    ours, theirs = Meanings(module.outline, target), Meanings(library, target)
    for symbol in all_symbols(library):
        name = symbol.name
        own = module.outline.by_name.get(name)
        if not (own and name in module.used_symbols and are_one_symbol(own, symbol)):
            continue
        # Front ends declare libdevice loosely. A rule warns of each call that does not fit.
        is_loose = own.kind is Kind.DECLARATION and name.startswith(_LIBDEVICE_PREFIX)
        if not is_loose and (clash := ours.clash(name, theirs)):
            yield name, clash


def _owner(name: str, modules: Mapping[Library, Module]) -> str:
    """The library that defines a name, or else the first to declare it."""
    symbols = ((each.path, modules[each].outline.by_name.get(name)) for each in modules)
    defines = {path: is_defined(symbol) for path, symbol in symbols if symbol and is_shared(symbol)}
    return max(defines, key=defines.__getitem__, default="libdevice")


def _blame(error: JobError, inputs: Inputs, target: Target, runner: Runner) -> SourceError:
    if error.kind is FailureKind.LIMIT:
        return SourceError(interrupted(error.reason))
    for library, module in _modules(inputs, target, runner).items():
        if found := find_invalid_ir(module, target, module.outline.definitions, runner):
            return _in_library(tuple(found), library)
    return SourceError(Diagnostic("link-error", f"cannot link the libraries: {error.reason}"))


def _in_library(diagnostics: tuple[Diagnostic, ...], library: Library) -> SourceError:
    return SourceError(*(each._replace(path=library.path, fixes=()) for each in diagnostics))


def _require_no_libdevice(module: Module, missing: set[str]) -> None:
    diagnostics = [
        Diagnostic(
            "link-error",
            f"`{bare(name)}` is in NVIDIA's libdevice, which was not found;"
            f" {toolkit.INSTALL_ADVICE}",
            module.first_use(name),
        )
        for name in sorted(missing)
        if name.startswith(_LIBDEVICE_PREFIX)
    ]
    if diagnostics:
        raise SourceError(*diagnostics)
