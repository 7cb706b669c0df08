"""A manifest's JSON. Each artifact has one line, which stays until the artifact changes."""

import json
import os
from collections.abc import Callable, Iterator

from ptxbuild.buildtool.outputs import cubin_path, fatbin_path, is_code
from ptxbuild.buildtool.record import OutputFile
from ptxbuild.core.artifacts.fatbins import archs_in
from ptxbuild.core.artifacts.signatures import Signature, signatures
from ptxbuild.core.base import source

_VERSION = 1
_BEFORE_KERNELS = ', "kernels": '


def manifest_text(
    arch: str,
    artifacts: list[OutputFile],
    read: Callable[[OutputFile], bytes | None],
    earlier: bytes,
) -> bytes:
    lines = ",\n".join(_lines(arch, artifacts, read, source.decode(earlier)))
    heading = f'"version": {_VERSION}, "arch": {json.dumps(arch)}'
    return source.encode(f'{{{heading}, "artifacts": [\n{lines}\n]}}\n')


def _lines(
    arch: str, artifacts: list[OutputFile], read: Callable[[OutputFile], bytes | None], earlier: str
) -> Iterator[str]:
    known = {line.partition(_BEFORE_KERNELS)[0]: line.rstrip(",") for line in earlier.split("\n")}
    paths = {artifact.path: artifact for artifact in artifacts}
    for artifact in artifacts:
        if not is_code(artifact.path):
            continue
        path = artifact.path.partition(os.sep)[2].replace(os.sep, "/")
        stem = path.rpartition(".")[0]
        entry = {
            "path": path,
            "source": stem + os.path.splitext(artifact.source)[1],
            "cubin": cubin_path(path) if cubin_path(artifact.path) in paths else None,
            "digest": artifact.digest,
        }
        # The last build with --fatbin may have been for other GPUs.
        fatbin = paths.get(fatbin_path(artifact.path))
        if fatbin and arch in archs_in(read(fatbin) or b""):
            entry["fatbin"] = f"../{fatbin.path.replace(os.sep, '/')}"
        start = json.dumps(entry).removesuffix("}")
        if artifact.digest and start in known:
            yield known[start]
        elif (data := read(artifact)) is not None:
            kernels = list(map(_kernel, signatures(source.decode(data), arch)))
            yield f"{start}{_BEFORE_KERNELS}{json.dumps(kernels)}}}"


def _kernel(signature: Signature) -> dict[str, object]:
    return signature._asdict() | {"parameters": [each._asdict() for each in signature.parameters]}
