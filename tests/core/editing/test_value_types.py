"""The types that hover reads from the text, against those that LLVM gives."""

from ptxbuild.core.editing.ir.value_types import result_type
from ptxbuild.core.ir.instructions import instructions
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.targets.target import Target
from ptxbuild.core.tools.llvm.jobs import ListResultTypes

TEXT = """
%nested = type { i8, [2 x { float, i64 }] }
declare i16 @variadic(i32, ...)
define void @f(ptr addrspace(3) %p, <4 x float> %v, %nested %n, <2 x i64> %indices) {
entry:
  %add = add nuw nsw i32 1, 2
  %compare = icmp samesign ult i32 %add, 2
  %compare_all = fcmp fast oeq <4 x float> %v, %v
  %slot = alloca [4 x i32], align 4, addrspace(5)
  %plain_slot = alloca ptr addrspace(3)
  %loaded = load atomic volatile ptr addrspace(1), ptr %plain_slot syncscope("block") acquire, align 8
  %address = getelementptr inbounds %nested, ptr addrspace(3) %p, i32 0, i32 1
  %addresses = getelementptr float, ptr addrspace(3) %p, <2 x i64> %indices
  %chosen = select nnan i1 %compare, <4 x float> %v, <4 x float> %v
  %old = atomicrmw fadd ptr addrspace(3) %p, float 1.0 monotonic
  %swapped = cmpxchg weak ptr addrspace(3) %p, i64 1, i64 2 seq_cst seq_cst
  %element = extractelement <4 x float> %v, i32 0
  %inserted = insertelement <4 x float> %v, float 1.0, i32 0
  %shuffled = shufflevector <4 x float> %v, <4 x float> %v, <2 x i32> <i32 0, i32 5>
  %member = extractvalue %nested %n, 1, 1, 1
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  %called = tail call zeroext i16 (i32, ...) @variadic(i32 1)
  %negated = fneg float %element
  br label %next
next:
  %joined = phi <4 x float> [ %v, %entry ]
  ret void
}
"""


def test_each_kind_of_instruction(runner):
    job = ListResultTypes(TEXT, Target("nvptx64-nvidia-cuda", "sm_80"), "f")
    expected = dict(line.split("\t") for line in runner.run(job).splitlines())
    outline = Outline(TEXT)
    values = (each for each in instructions(outline.by_name["@f"]) if each.result)
    assert {each.result: str(result_type(each, outline)) for each in values} == expected
