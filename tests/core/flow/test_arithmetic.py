"""Running PTX gives each thread the numbers that LLVM's own folding gives."""

import random
import re

import pytest

from support.compiling import artifact
from support.flow import study_of

THREADS = 40  # The last warp is not full.
TERMS = 14


def random_steps(generator, bits):
    """Lines of IR that compute `%v{TERMS}` from `%v0`, with no undefined results."""
    type_ = f"i{bits}"
    for number in range(1, TERMS + 1):
        a, b = f"%v{number - 1}", f"%v{generator.randrange(number)}"
        result, spare = f"%v{number}", f"%s{number}"
        constant = generator.randrange(-(1 << bits - 1), 1 << bits - 1) >> generator.randrange(bits)
        match generator.randrange(8):
            case 0:
                name = generator.choice(["add", "sub", "mul", "and", "or", "xor"])
                yield f"{spare} = {name} {type_} {a}, {constant}"
            case 1:
                yield f"{spare} = mul {type_} {a}, {b}"
            case 2:
                name = generator.choice(["udiv", "sdiv", "urem", "srem"])
                yield f"{spare}.low = and {type_} {b}, 62"
                yield f"{spare}.odd = or {type_} {spare}.low, 1"
                divisor = generator.choice([f"{spare}.odd", generator.choice([3, 7, 10, 16, -5])])
                yield f"{spare} = {name} {type_} {a}, {divisor}"
            case 3:
                name = generator.choice(["shl", "lshr", "ashr"])
                yield f"{spare}.n = and {type_} {b}, {bits - 1}"
                count = generator.choice([f"{spare}.n", generator.randrange(bits)])
                yield f"{spare}.all = {name} {type_} {a}, {count}"
                yield f"{spare} = and {type_} {spare}.all, {generator.choice([-1, 31, 255])}"
            case 4:
                test = generator.choice(["ult", "slt", "uge", "sgt", "eq"])
                yield f"{spare}.c = icmp {test} {type_} {a}, {generator.choice([b, constant])}"
                yield f"{spare} = select i1 {spare}.c, {type_} {b}, {type_} {constant}"
            case 5:
                name = generator.choice(["umin", "smin", "umax", "smax", "fshl", "fshr"])
                third = f", {type_} %v0" * name.startswith("f")
                yield f"{spare} = call {type_} @llvm.{name}({type_} {a}, {type_} {b}{third})"
            case 6:
                name = generator.choice(["ctpop", "bitreverse", "bswap", "ctlz", "cttz", "abs"])
                flag = ", i1 0" * (name in ("ctlz", "cttz", "abs"))
                yield f"{spare} = call {type_} @llvm.{name}({type_} {a}{flag})"
            case 7:
                yield f"{spare}.cut = trunc {type_} {a} to i{bits // 2}"
                name = generator.choice(["sext", "zext"])
                yield f"{spare} = {name} i{bits // 2} {spare}.cut to {type_}"
        yield f"{result} = {generator.choice(['add', 'sub'])} {type_} {spare}, {a}"


def module(steps, bits, thread):
    """A kernel that stores at the address which the steps give."""
    return f"""
        define ptx_kernel void @k() {{
          %thread = {thread}
          %wide = zext i32 %thread to i128
          %spread = mul i128 %wide, 11400714819323198485
          %v0 = trunc i128 %spread to i{bits}
          {chr(10).join(steps)}
          %address = inttoptr i{bits} %v{TERMS} to ptr addrspace(1)
          store volatile i8 0, ptr addrspace(1) %address
          ret void
        }}
    """


@pytest.mark.parametrize("seed", range(60))
def test_random_expressions(workspace, seed):
    generator = random.Random(seed)
    bits = generator.choice([16, 32, 64])
    steps = list(random_steps(generator, bits))
    ptx = artifact(workspace, module(steps, bits, "call i32 @llvm.nvvm.read.ptx.sreg.tid.x()"))
    (access,) = study_of(ptx, (THREADS, 1, 1)).trace.accesses
    assert access.doubt == 0
    for thread in (1, generator.randrange(THREADS)):
        folded = artifact(workspace, module(steps, bits, f"add i32 {thread}, 0"), optimize_ir=True)
        expected = int(re.search(r"(?:mov\.\w+\s+%rd\d+, |\[)(-?\d+)", folded)[1])
        assert access.offsets[thread] == expected, ptx
