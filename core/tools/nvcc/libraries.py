"""The headers of NVIDIA's libraries that are installed as wheels, outside the toolkit."""

import os
import re
from collections.abc import Iterable, Iterator
from glob import glob

from ptxbuild.core.config import toolkit

# Below a folder of packages. Of two that hold one header, the first counts.
_LAYOUTS = (
    "nvidia/cu{release}/include",  # From CUDA 13 on, most wheels share this.
    "nvidia/cu{release}/include/cccl",
    "nvidia/*/include",  # cuDNN, NCCL, and each library of CUDA 12.
    "cuda/cccl/headers/include",
    "cutlass_library/source/include",
    "cutlass_library/source/tools/util/include",
    "cutensor/include",
    "cuquantum/include",
)
# These hold a compiler's own headers, which suit no other release.
_COMPILER_PARTS = re.compile(r"nvidia/(?:cu\d+|cuda_nvcc|cuda_runtime)/")
_CCCL_HEADER = "cuda/std/version"
# The wheel for CUDA 13 that has a header, by a pattern for the header's name less its suffix.
_WHEELS = {
    "cublas(?:_v2|_api|Lt|Xt)?": "nvidia-cublas",
    "cudnn": "nvidia-cudnn-cu13",
    "cufft(?:Xt|w)?": "nvidia-cufft",
    "cupti": "nvidia-cuda-cupti",
    "curand(?:_kernel|_(?:philox4x32_x|mtgp32|normal|uniform))?": "nvidia-curand",
    "cusolver(?:Dn|Mg|Rf|Sp|_common)": "nvidia-cusolver",
    "cusparse(?:_v2)?": "nvidia-cusparse",
    "(?:cute|cutlass)/.+": "nvidia-cutlass",
    "nccl": "nvidia-nccl-cu13",
    "nvrtc": "nvidia-cuda-nvrtc",
    "nvtx3/.+": "nvidia-nvtx",
}


def library_folders(root: str, release: int) -> dict[str, str]:
    """The folders to search after those of the toolkit in `root`, by their layouts.

    `release` is the toolkit's major version.
    """
    own = [os.path.join(root, "include"), *glob("targets/*/include", root_dir=root)]
    own = [os.path.realpath(os.path.join(root, each, sub)) for each in own for sub in ("", "cccl")]
    folders: dict[str, str] = {}
    for layout, folder in _installed(release):
        taken = [*own, *folders.values()]
        # Parts of two copies of CCCL do not work together.
        is_second_cccl = _has_cccl(folder) and any(map(_has_cccl, taken))
        if folder not in taken and not is_second_cccl:
            folders.setdefault(layout, folder)
    return folders


def wheel_with(header: str, searched: Iterable[str]) -> str | None:
    """The wheel to install for a missing header. None if its library is in `searched` already."""
    library = header.partition("/")[0]
    if any(os.path.isdir(os.path.join(folder, library)) for folder in searched):
        return None
    name = os.path.splitext(header)[0]
    return next((wheel for names, wheel in _WHEELS.items() if re.fullmatch(names, name)), None)


def _installed(release: int) -> Iterator[tuple[str, str]]:
    for packages in toolkit.package_folders():
        for pattern in _LAYOUTS:
            for layout in sorted(glob(pattern.format(release=release), root_dir=packages)):
                if "{release}" in pattern or not _COMPILER_PARTS.match(layout):
                    yield layout, os.path.realpath(os.path.join(packages, layout))


def _has_cccl(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, _CCCL_HEADER))
