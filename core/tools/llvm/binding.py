"""The jobs, carried out with llvmlite. Any call here may end the process."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from llvmlite import __version__, binding

from ptxbuild.core.amdgcn.functions import with_kernels_quoted
from ptxbuild.core.targets.target import Target, Vendor
from ptxbuild.core.tools.llvm.jobs import (
    ATOMIC_MARK,
    Extract,
    FailureKind,
    Generate,
    Identify,
    Job,
    JobError,
    ListResultTypes,
    Reprint,
    Verify,
)

_STAYS_AS_IT_IS = (binding.Linkage.internal, binding.Linkage.private, binding.Linkage.appending)


def initialize() -> None:
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    # nvcc's defaults. Without them, libdevice's exact square root becomes an approximate one.
    for name in ("__CUDA_PREC_SQRT", "__CUDA_PREC_DIV"):
        binding.set_option("ptxbuild", f"-nvvm-reflect-add={name}=1")


def perform(job: Job) -> str:
    if isinstance(job, Identify):
        return f"{'.'.join(map(str, binding.llvm_version_info))} (llvmlite {__version__})"
    _expect_marks(isinstance(job, Generate) and job.is_marked)
    # A context that has seen a type name gives it a suffix the next time.
    context = binding.create_context()
    if isinstance(job, Reprint):
        return str(_parse(job.module, "", context))

    # A machine that is used again goes on counting call sites where it stopped.
    machine = _machine(job.target)
    # LLVM does not infer the layout from the triple, and needs it while it parses.
    header = f'target triple = "{job.target.triple}" target datalayout = "{machine.target_data}"\n'
    match job:
        case Verify():
            _verify(_parse(job.text, header, context))
            return ""
        case Generate():
            module = _verify(_parse(_with_marked_atomics(job.text, job.target), header, context))
            if job.library:
                _link_used(module, _parse(job.library, "", context))
            if job.target.optimize_ir:
                _optimize(module, machine, job.target.opt_level)
            if job.stops_at_ir:
                return str(module)
            assembly = _emit(module, machine)
            if job.target.vendor is Vendor.AMD:
                return with_kernels_quoted(assembly)
            return _with_ordered_atomics(assembly, job.target)
        case Extract():
            module = _extract(job, header, context)
            if job.optimizes:
                _optimize(module, machine, 2)
            return str(module)
        case ListResultTypes():
            module = _parse(job.text, header, context)
            return "\n".join(_result_types(module.get_function(job.function)))


def _with_marked_atomics(text: str, target: Target) -> str:
    if target.vendor is not Vendor.NVIDIA or not ("atomicrmw" in text or "cmpxchg" in text):
        return text
    from ptxbuild.core.tools.llvm.atomics import mark_atomics  # Most workers never read IR.

    return mark_atomics(text, target)


def _with_ordered_atomics(assembly: str, target: Target) -> str:
    if ATOMIC_MARK not in assembly:
        return assembly
    from ptxbuild.core.tools.llvm.atomics import order_atomics

    return order_atomics(assembly, target)


def _result_types(function: Any) -> Iterator[str]:
    # Printing the function once numbers its values. Printing each would do so again and again.
    names = re.findall(r'(?m)^  (%(?:"[^"]*"|\S+)) = ', str(function))
    types = (str(each.type) for block in function.blocks for each in block.instructions)
    for name, result in zip(names, (each for each in types if each != "void"), strict=False):
        yield f"{name}\t{result.partition(' = type ')[0]}"


def _machine(target: Target) -> Any:
    _use_short_pointers(target.short_pointers)
    machine = binding.Target.from_triple(target.triple).create_target_machine(
        cpu=target.processor,
        features=target.features,
        opt=target.opt_level,
        reloc="pic" if target.vendor is Vendor.AMD else "default",
        codemodel="default",
    )
    # AMD's comments report registers and occupancy. NVIDIA's only number the blocks.
    machine.set_asm_verbosity(target.vendor is Vendor.AMD)
    return machine


@lru_cache(maxsize=1)  # The option holds for the process until it is set again.
def _use_short_pointers(is_short: bool) -> None:
    binding.set_option("ptxbuild", f"-nvptx-short-ptr={str(is_short).lower()}")


@lru_cache(maxsize=1)
def _expect_marks(is_marked: bool) -> None:
    # Code without a location would otherwise seem to belong to the instruction before it.
    binding.set_option("ptxbuild", f"-use-unknown-locations={'Enable' if is_marked else 'Default'}")
    # The upgrade verifies the module, and ends the process if it is invalid.
    binding.set_option("ptxbuild", f"-disable-auto-upgrade-debug-info={str(is_marked).lower()}")


def _parse(module: str | bytes, header: str, context: Any) -> Any:
    try:
        if isinstance(module, bytes):
            return binding.parse_bitcode(module, context)
        if not module.isascii():  # llvmlite takes only UTF-8, so other bytes go as escapes.
            module = re.sub("[\udc80-\udcff]", lambda m: f"\\{ord(m[0]) & 0xFF:02X}", module)
        return binding.parse_assembly(header + module, context)
    except RuntimeError as error:
        raise JobError(FailureKind.PARSE, str(error).partition("\n")[2]) from None
    except UnicodeDecodeError as error:  # LLVM's message cut a character in two.
        raise JobError(FailureKind.PARSE, error.object.decode(errors="replace")) from None


def _verify(module: Any) -> Any:
    try:
        module.verify()
    except RuntimeError as error:
        raise JobError(FailureKind.VERIFY, str(error)) from None
    return module


def _emit(module: Any, machine: Any) -> str:
    # `emit_assembly` would fail on inline assembly or a file name that is not UTF-8.
    assembly: bytes = machine._emit_to_memory(module)
    return assembly.decode("utf-8", "surrogateescape")


def _exports(module: Any) -> Iterator[Any]:
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.linkage not in _STAYS_AS_IT_IS:
            yield value


def _link(module: Any, library: Any) -> None:
    library.triple, library.data_layout = module.triple, module.data_layout
    try:
        module.link_in(library)
    except RuntimeError as error:
        raise JobError(FailureKind.LINK, str(error)) from None


def _link_used(module: Any, library: Any) -> None:
    borrowed = binding.Linkage.available_externally
    own = {value.name for value in _exports(module) if value.linkage != borrowed}
    variables = {value.name for value in library.global_variables}
    offered = set()
    for value in _exports(library):
        value.linkage = "linkonce_odr"  # The linker takes these only where they are used.
        offered.add(value.name)
    _link(module, library)
    for value in _exports(module):
        if value.name in offered and value.name not in own:
            # The host may look a variable up by name, so only functions are hidden.
            value.linkage = "external" if value.name in variables else "internal"


def _extract(job: Extract, header: str, context: Any) -> Any:
    merged = _parse("", header, context)
    for contents in job.libraries:
        if isinstance(contents, str):
            library = _verify(_parse(_with_marked_atomics(contents, job.target), header, context))
        else:
            library = _verify(_parse(contents, header, context))
            for value in _exports(library):
                value.linkage = "external" if value.name in job.names else "linkonce_odr"
        _link(merged, library)
    return merged


def _optimize(module: Any, machine: Any, level: int) -> None:
    builder = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(level))
    builder.getModulePassManager().run(module, builder)
