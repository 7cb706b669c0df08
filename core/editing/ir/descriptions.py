"""What only this file can tell about a name, as Markdown."""

import re
from collections.abc import Iterator

from ptxbuild.core.artifacts.artifact import size_of
from ptxbuild.core.artifacts.formats import format_of, without_tabs
from ptxbuild.core.base.edits import Span
from ptxbuild.core.editing.answers import Products, Role
from ptxbuild.core.editing.buffer import line_end, line_start
from ptxbuild.core.editing.ir.behaviour import Behaviour, space_name
from ptxbuild.core.editing.ir.scope import Local
from ptxbuild.core.editing.ir.value_types import result_type
from ptxbuild.core.editing.markdown import code_block, code_span, paragraphs, sections
from ptxbuild.core.ir.attributes import string_attributes
from ptxbuild.core.ir.control_flow import ControlFlow
from ptxbuild.core.ir.entity import Entity, Kind
from ptxbuild.core.ir.instructions import Instruction
from ptxbuild.core.ir.kernels import find_kernels
from ptxbuild.core.ir.layout import DataLayout
from ptxbuild.core.ir.metadata import annotations
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.symbols import Parameter, variable
from ptxbuild.core.ir.tokens import span_of
from ptxbuild.core.ir.types import Form, Type
from ptxbuild.core.languages.ir.naming import ptx_name
from ptxbuild.core.reference.availability import unavailability
from ptxbuild.core.reference.intrinsics import Intrinsic, find_intrinsic
from ptxbuild.core.reference.lookup import lookup
from ptxbuild.core.targets.nvvm_annotations import BOUND_ATTRIBUTES, BOUNDS
from ptxbuild.core.targets.target import Target, Vendor

_AMD_BOUNDS = ("amdgpu-flat-work-group-size", "amdgpu-waves-per-eu", "amdgpu-max-num-workgroups")


def describe_local(outline: Outline, function: Entity, local: Local, products: Products) -> str:
    origin, name = local.origin, code_span(local.name)
    if isinstance(origin, Instruction):
        computed = result_type(origin, outline)
        return paragraphs(
            f"{name}: {_type_phrase(computed, products.target)}" if computed else "",
            code_block(origin.text, "llvm"),
            describe_instruction(outline, function, origin, products),
        )
    if isinstance(origin, Parameter):
        return paragraphs(
            f"{name}: {_type_phrase(origin.type, products.target)}",
            code_block(function.text[slice(*span_of(origin.tokens))], "llvm"),
            f"A parameter of {code_span(function.name)}.",
            Behaviour(outline, function, products).of_parameter(local.name, origin),
        )
    assert local.role is Role.LABEL
    successors = ControlFlow(function).successors
    sources = [source for source, targets in successors.items() if local.name in targets]
    listed = ", ".join(code_span(source) if source else "the entry" for source in sources)
    reached = listed and f", reached from {listed}"
    return f"{name}: a block of {code_span(function.name)}{reached}"


def describe_global(outline: Outline, name: str, products: Products, call: str = "") -> str:
    """`call` describes the call at the cursor. It precedes a reference page, which is long."""
    entity = outline.by_name.get(name)
    is_own_function = entity is not None and entity.kind is Kind.DEFINITION
    if not is_own_function and (known := _explain(name, products, call)):
        return known
    if entity is None:
        return call
    facts: Iterator[str] = iter(())
    if entity.kind is Kind.VARIABLE:
        facts = _variable_facts(outline, entity, products)
    elif entity.kind is Kind.DEFINITION:
        facts = _function_facts(outline, entity, products)
    elif entity.kind is Kind.TYPE:
        facts = _size_facts(outline, Type(Form.NAMED, name), products.target)
    return sections(paragraphs(code_block(entity.head.rstrip(), "llvm"), *facts), call)


def describe_instruction(
    outline: Outline, function: Entity, instruction: Instruction, products: Products
) -> str:
    return paragraphs(
        Behaviour(outline, function, products).of_instruction(instruction),
        _describe_code(function, instruction.span.shifted(outline.start(function)), products),
    )


def _describe_code(function: Entity, span: Span, products: Products) -> str:
    """What the instruction at `span` became."""
    code, target = products.code.get(function.name), products.target
    if code is None or target is None:
        return ""
    lines = [line for _, lines in code.within(span) for line in lines]
    if not lines:
        return f"**On {target.arch}:** no code of its own; it is merged into others, or not needed."
    block = code_block(without_tabs(lines), format_of(target).markdown_language)
    return f"**On {target.arch}:**\n{block}"


def why_unavailable(target: Target, intrinsic: Intrinsic) -> str | None:
    """Why the target cannot have the intrinsic. A version that nobody set rises as needed."""
    if intrinsic.works_nowhere:
        return "it works on no architecture"
    if target.vendor is Vendor.NVIDIA and not target.ptx_version:
        target = target._replace(ptx_version=intrinsic.ptx_version(target.arch) or 0)
    return unavailability(intrinsic, target)


def _explain(name: str, products: Products, call: str) -> str:
    is_explained = name.startswith(("@llvm.", "@__nv_", "!nvvm"))
    if not is_explained or (entry := lookup(name)) is None:
        return ""
    intrinsic, target = find_intrinsic(name[1:]), products.target
    verdict = ""
    if intrinsic and target:
        if reason := why_unavailable(target, intrinsic):
            verdict = f"**Not available:** {reason}."
        elif name.startswith("@llvm.nvvm.") or intrinsic.amd_architectures:  # They were measured.
            verdict = f"**Available** on {target.arch}, which this file is built for."
    return sections(paragraphs(verdict, call), entry.markdown())


def _type_phrase(described: Type, target: Target | None) -> str:
    phrase = code_span(str(described))
    if target and described.space:
        return f"{phrase}, which points into {space_name(described.space, target)} memory"
    return phrase


def _variable_facts(outline: Outline, entity: Entity, products: Products) -> Iterator[str]:
    declared, target = variable(entity), products.target
    if declared and target:
        yield f"**Space:** {space_name(declared.space, target)} (`addrspace({declared.space})`)"
        yield from _size_facts(outline, declared.type, target, declared.alignment)
        if target.vendor is Vendor.NVIDIA:
            yield _ptx_declaration(ptx_name(entity), products.artifact)


def _size_facts(
    outline: Outline, measured: Type, target: Target | None, alignment: int | None = None
) -> Iterator[str]:
    if target and (shape := DataLayout(target.data_layout, outline).shape(measured)):
        yield f"**Size:** {shape.size:,} bytes, aligned to {alignment or shape.alignment}"
        if measured.form is Form.NAMED and shape.offsets and alignment is None:
            yield f"**Offsets:** {', '.join(map(str, shape.offsets[:32]))}"


def _ptx_declaration(name: str, artifact: str) -> str:
    for match in re.finditer(rf" {re.escape(name)}(?=[\[;]| =)", artifact):
        line = artifact[line_start(artifact, match.start()) : line_end(artifact, match.end())]
        if line.lstrip().startswith("."):
            return f"**PTX:**\n{code_block(line.strip(), 'ptx')}"
    return ""


def _function_facts(outline: Outline, function: Entity, products: Products) -> Iterator[str]:
    if function.name in find_kernels(outline):
        bounds = [
            f"{each.key}={each.value}"
            for each in string_attributes(function, outline)
            if each.key in BOUND_ATTRIBUTES or each.key in _AMD_BOUNDS
        ]
        bounds += [
            f"{each.name}={each.number}"
            for each in annotations(outline)
            if each.target == function.name and each.name in BOUNDS
        ]
        listed = ", ".join(map(code_span, bounds))
        yield f"A kernel. **Launch bounds:** {listed or 'none'}"
    if products.target and (code := products.code.get(function.name)):
        yield f"**On {products.target.arch}:** {size_of(code)}"
