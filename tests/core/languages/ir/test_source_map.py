"""The source map, where it takes more than the plain path."""

import lzma
from pathlib import Path
from textwrap import dedent

import pytest

from ptxbuild.core.artifacts.formats import PTX
from ptxbuild.core.base.source import Lines
from ptxbuild.core.languages.ir.listings import Lister
from ptxbuild.core.languages.ir.source_map import IrSourceMap
from ptxbuild.core.languages.ir.steps import Steps
from support.compiling import code_lines, inputs
from support.kernels import SCALE

WORKLOADS = Path(__file__).parents[4] / "benchmarks" / "workloads"


def generate(runner, text, **settings):
    steps = Steps(dedent(text), inputs(**settings), runner)
    return steps, steps.code(steps.targets[0])


def origins(runner, text, **settings):
    """The source's line behind each opcode."""
    steps, generated = generate(runner, text, **settings)
    lines = Lines(dedent(text))
    numbers = IrSourceMap(steps, generated.text, generated.target).lines(lines)
    offsets = IrSourceMap(steps, generated.text, generated.target).offsets()
    assert numbers == [offset and lines.position(offset)[0] for offset in offsets]
    pairs = zip(generated.text.split("\n"), numbers, strict=True)
    return {code.split()[0]: lines[n].strip() for code, n in pairs if code and n is not None}


def test_old_syntax_maps_into_the_text_as_written(runner):
    found = origins(runner, """
        define float @first(float* %p) {
          %q = getelementptr float* %p, i32 1
          %v = load float* %q
          ret float %v
        }
        define float @second(float %x) {
          %y = fmul float %x, 3.0
          ret float %y
        }
    """)  # fmt: skip
    assert found["ld.b32"] == "%v = load float* %q"
    assert found["mul.rn.f32"] == "%y = fmul float %x, 3.0"


def test_inlined_code_maps_to_the_function_that_it_came_from(runner):
    found = origins(runner, """
        define internal float @triple(float %x) {
          %y = fmul float %x, 3.0
          ret float %y
        }
        define ptx_kernel void @k(ptr %out, float %x) {
          %r = call float @triple(float %x)
          store float %r, ptr %out
          ret void
        }
    """, optimize_ir=True)  # fmt: skip
    assert found["mul.rn.f32"] == "%y = fmul float %x, 3.0"
    assert found["st.global.b32"] == "store float %r, ptr %out"


def test_only_the_functions_of_the_wanted_lines_are_traced(runner):
    steps, generated = generate(runner, SCALE)
    lines = generated.text.split("\n")
    add, multiply = (
        next(n for n, line in enumerate(lines) if op in line) for op in ("add.rn", "mul.rn")
    )
    offsets = IrSourceMap(steps, generated.text, generated.target).offsets(only=[multiply])
    assert (offsets[add], offsets[multiply]) == (None, SCALE.index("%scaled ="))


@pytest.mark.parametrize("name", ["ops", "triton-3.5-softmax-sm_80"])
def test_the_marked_copy_has_the_code_of_the_artifact(runner, name):
    text = lzma.decompress((WORKLOADS / f"{name}.ll.xz").read_bytes()).decode()
    steps, generated = generate(runner, text, arch="sm_80")
    functions = steps.module.outline.definitions
    listings = Lister(steps, generated.target).listings(functions)
    for function, (_, (start, end)) in zip(functions, PTX.bodies(generated.text), strict=True):
        code = [line for line in generated.text[start:end].split("\n") if PTX.is_code(line)]
        assert code_lines("\n".join(listings[function].lines)) == code_lines("\n".join(code))
        assert len(set(listings[function].origins)) > 3


def test_code_that_llvm_sinks_keeps_its_line(runner):
    found = origins(runner, (WORKLOADS.parents[1] / "examples/saxpy.ll").read_text())
    assert found["mul.lo.s32"] == "%stride = mul i32 %blocks, %width"
    assert found["mov.u32"] == "%blocks = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()"


@pytest.mark.parametrize("arch", ["sm_80", "gfx90a"])
def test_a_front_ends_debug_information_gives_way_to_the_marks(runner, arch):
    text = """
        define void @spin(ptr %p) !dbg !3 {
          call void @"llvm.dbg.value"(metadata ptr %p, metadata !6, metadata !DIExpression()), !dbg !4
          br label %loop
        loop:
          %v = load volatile i32, ptr %p, !dbg !4
          %done = icmp eq i32 %v, 0
          br i1 %done, label %end, label %loop, !llvm.loop !5
        end:
          ret void
        }
        declare void @"llvm.dbg.value"(metadata, metadata, metadata)
        !llvm.dbg.cu = !{!0}
        !llvm.module.flags = !{!7, !8}
        !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
        !1 = !DIFile(filename: "spin.c", directory: "")
        !2 = !DISubroutineType(types: !{})
        !3 = distinct !DISubprogram(name: "spin", file: !1, type: !2, spFlags: DISPFlagDefinition, unit: !0)
        !4 = !DILocation(line: 2, scope: !3)
        !5 = distinct !{!5, !4, !4}
        !6 = !DILocalVariable(name: "p", scope: !3, type: !DIBasicType(name: "long", size: 64))
        !7 = !{i32 2, !"Debug Info Version", i32 3}
        !8 = !{i32 7, !"Dwarf Version", i32 5}
    """
    found = origins(runner, text, arch=[arch])
    assert "%v = load volatile i32, ptr %p, !dbg !4" in found.values()
