import random
import sys

from ptxbuild.core.ir.control_flow import ControlFlow
from ptxbuild.core.ir.outline import Outline
from support.compiling import check_text


def random_flow(seed):
    chance = random.Random(seed)
    count = chance.randint(1, 14)
    blocks = "".join(
        f"b{n}:\nbr i1 %c, label %b{chance.randrange(count)}, label %b{chance.randrange(count)}\n"
        for n in range(count)
    )
    (function,) = Outline(f"define void @f(i1 %c) {{\n{blocks}}}").definitions
    return ControlFlow(function)


def test_dominators_and_loops_agree_with_their_definitions():
    for flow in map(random_flow, range(400)):
        reached = flow.reachable(["%b0"], stop="")
        above = {
            name: {each for each in reached if name not in flow.reachable(["%b0"], stop=each)}
            for name in reached
        }
        assert flow.dominators == {
            name: max(found, key=lambda each: len(above[each]))
            for name, found in above.items()
            if found
        }
        assert flow.in_loops(without="%b1") == {
            name
            for name, following in flow.successors.items()
            if name != "%b1" and name in flow.reachable(following, stop="%b1")
        }


def exits(count):
    steps = "".join(
        f"b{n}:\ncall void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)\n"
        f"%c{n} = icmp eq i32 %t, {n}\nbr i1 %c{n}, label %b{count}, label %b{n + 1}\n"
        for n in range(count)
    )
    return (
        "define ptx_kernel void @k(ptr %p) {\n%t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n"
        f"br label %b0\n{steps}b{count}:\nstore i32 1, ptr %p\nret void\n}}"
    )


def test_the_work_on_early_exits_is_linear(workspace):
    def lines_run(count):
        run = 0

        def trace(frame, _event, _value):
            nonlocal run
            run += 1
            return trace if frame.f_code.co_filename.endswith("control_flow.py") else None

        earlier = sys.gettrace()
        sys.settrace(trace)
        try:
            assert len(check_text(workspace, exits(count))) == count - 1
        finally:
            sys.settrace(earlier)
        return run

    assert lines_run(400) < 5 * lines_run(100)
