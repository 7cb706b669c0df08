"""Adds to an assembler's figures what follows from the code and its launches."""

from collections.abc import Sequence

from ptxbuild.core.artifacts.artifact import Artifact
from ptxbuild.core.artifacts.launching import Launches
from ptxbuild.core.artifacts.signatures import block_sizes
from ptxbuild.core.targets.target import Vendor
from ptxbuild.core.targets.usage import Usage


def completed(kernels: Sequence[Usage], artifact: Artifact, launches: Launches) -> list[Usage]:
    if artifact.target.vendor is Vendor.AMD:
        return list(kernels)
    sizes = block_sizes(artifact.text)
    return [each.with_occupancy(sizes.get(each.kernel)) for each in kernels]
