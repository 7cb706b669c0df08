"""The `amdgpu-*` attributes of functions and parameters."""

_UNNEEDED = (
    "completion-action default-queue dispatch-id dispatch-ptr flat-scratch-init heap-ptr"
    " hostcall-ptr implicitarg-ptr lds-kernel-id multigrid-sync-arg queue-ptr"
)
_OTHERS = (
    "32bit-address-high-bits agpr-alloc cluster-dims color-export depth-export dx10-clamp"
    " dynamic-vgpr-block-size expand-waitcnt-profiling expert-scheduling-mode flat-work-group-size"
    " gds-size git-ptr-high hard-clause-length-limit hidden-argument ieee implicitarg-num-bytes"
    " lds-size max-memory-clause max-memory-cluster-dwords max-num-workgroups memory-bound"
    " nsa-threshold num-sgpr num-vgpr post-ra-direction prealloc-sgpr-spill-vgprs"
    " promote-alloca-to-vector-max-regs promote-alloca-to-vector-vgpr-ratio ps-wqm-outputs"
    " sched-strategy sgpr-hazard-boundary-cull sgpr-hazard-mem-wait-cull"
    " sgpr-hazard-mem-wait-cull-threshold sgpr-hazard-wait unroll-threshold unsafe-fp-atomics"
    " wave-limiter wave-priority-threshold waves-per-eu"
)
_IDS = [f"{kind}-id-{axis}" for kind in ("workitem", "workgroup", "cluster") for axis in "xyz"]

# Those that LLVM 22 reads.
ATTRIBUTES = frozenset(
    [f"amdgpu-no-{each}" for each in (*_UNNEEDED.split(), *_IDS)]
    + [f"amdgpu-{each}" for each in _OTHERS.split()]
)
# Front ends on other versions of LLVM write these, so they are no mistakes.
OF_OTHER_VERSIONS = frozenset(
    f"amdgpu-{each}"
    for each in (
        *("no-agpr", "no-wwm", "calls", "stack-objects", "elide-module-lds", "kernarg-segment-ptr"),
        *("work-item-id-x", "work-item-id-y", "work-item-id-z", "dispatch-ptr", "dispatch-id"),
        *("work-group-id-x", "work-group-id-y", "work-group-id-z", "queue-ptr", "implicitarg-ptr"),
    )
)
