"""Runs the analysis of threads on PTX."""

from ptxbuild.core.flow.code.kernels import kernels_of
from ptxbuild.core.flow.judging.study import Study
from ptxbuild.core.rules.catalog import active_rules
from ptxbuild.core.targets.launch import Launch
from ptxbuild.core.targets.target import Vendor
from support.cuda import PTX_HEADER


def kernel_text(*lines):
    """A kernel with `tile` in shared memory, and the thread's index in `%t`."""
    head = (
        ".visible .entry k(.param .u64 out, .param .u32 n)\n{\n.reg .pred %p<4>;\n"
        ".reg .b32 %t, %r<8>;\n.reg .b64 %rd<4>;\n.shared .align 16 .b8 tile[4096];\n"
        "mov.u32 %t, %tid.x;\n"
    )
    return PTX_HEADER + head + "".join(f"{line}\n" for line in lines) + "ret;\n}\n"


def study_of(ptx, block=None, arch="sm_80"):
    (kernel,) = kernels_of(ptx)
    return Study(kernel, Launch(block), arch)


def findings(study):
    """Each finding of the rules that are not about performance, with its rule's name."""
    rules = active_rules("kernel", (), Vendor.NVIDIA, performance_hints=False)
    return [(name, finding) for name, _, rule in rules for finding in rule.in_kernel(study)]
