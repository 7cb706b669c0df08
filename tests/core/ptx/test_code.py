from ptxbuild.core.artifacts.formats import PTX
from ptxbuild.core.artifacts.symbols import SymbolTable
from ptxbuild.core.ptx.code import only_code, opcodes

FUNCTION = """.visible .entry
lower_case(.param .u64 p)
{
  .reg .b32 a,
     b;
  .local .b8 bytes[2] = {1, 2};
  .loc 1 2 3
again: @!%p1 ld.shared::cta.v2.b32 {a, b}, [p]; /* add; */ mov.b32 a, 1; // sub;
  { // callseq 0
  call.uni (retval0),
  callee,
  (
  param0
  );
  }
  ret;
}"""


def test_each_instruction_is_found_once_in_any_layout():
    found = list(opcodes(only_code(FUNCTION)).values())
    assert found == ["ld.shared::cta.v2.b32", "mov.b32", "call.uni", "ret"]


def test_the_body_of_an_opencl_kernel_counts_as_its_own():
    table = SymbolTable(
        ".func helper() { ret; }\n"
        ".func __clang_ocl_kern_imp_k() { call helper; ret; }\n"
        ".entry k() { call __clang_ocl_kern_imp_k; ret; }\n",
        PTX,
    )
    assert table.instruction_count("k") == 4
