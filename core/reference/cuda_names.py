"""CUDA's built-in variables and functions, by the PTX that each becomes."""

from collections.abc import Iterable

from ptxbuild.core.reference import ptx
from ptxbuild.core.reference.entry import Entry

_VECTORS = {"threadIdx": "%tid", "blockIdx": "%ctaid", "blockDim": "%ntid", "gridDim": "%nctaid"}
IN_PTX = {
    **{
        name + axis: register + axis
        for name, register in _VECTORS.items()
        for axis in ("", ".x", ".y", ".z")
    },
    "clock64": "%clock64",
    "__syncthreads": "bar.sync",
    "__syncthreads_count": "bar.red.popc",
    "__syncthreads_and": "bar.red.and",
    "__syncthreads_or": "bar.red.or",
    "__syncwarp": "bar.warp.sync",
    "__threadfence_block": "membar.cta",
    "__threadfence": "membar.gl",
    "__threadfence_system": "membar.sys",
    "__activemask": "activemask",
    "__shfl_sync": "shfl.sync.idx",
    "__shfl_up_sync": "shfl.sync.up",
    "__shfl_down_sync": "shfl.sync.down",
    "__shfl_xor_sync": "shfl.sync.bfly",
    "__all_sync": "vote.sync.all",
    "__any_sync": "vote.sync.any",
    "__ballot_sync": "vote.sync.ballot",
    "__match_any_sync": "match.any.sync",
    "__match_all_sync": "match.all.sync",
    **{
        f"__reduce_{operation}_sync": f"redux.sync.{operation}"
        for operation in ("add", "min", "max", "and", "or", "xor")
    },
    **{
        f"atomic{operation}": f"atom.{operation.lower()}"
        for operation in ("Add", "Exch", "Min", "Max", "Inc", "Dec", "CAS", "And", "Or", "Xor")
    },
    "__ldg": "ld.global.nc",
    "__popc": "popc",
    "__clz": "clz",
    "__brev": "brev",
    "__byte_perm": "prmt",
    "__dp4a": "dp4a",
    "__nanosleep": "nanosleep",
}


def lookup(name: str) -> Entry | None:
    entry = ptx.lookup(IN_PTX[name]) if name in IN_PTX else None
    return entry and entry._replace(facts=(("In CUDA", f"`{name}`"), *entry.facts))


def names() -> Iterable[str]:
    return IN_PTX
