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
    binaries = {each.path: each for each in artifacts if not is_code(each.path)}
    for artifact in (each for each in artifacts if each.path not in binaries):
        path = artifact.path.partition(os.sep)[2].replace(os.sep, "/")
        source_path = path.rpartition(".")[0] + os.path.splitext(artifact.source)[1]
        cubin = cubin_path(path) if binaries and cubin_path(artifact.path) in binaries else None
        # A rebuild makes this for every artifact, and `dumps` takes twice as long on a dict.
        start = f'{{"path": {_json(path)}, "source": {_json(source_path)}'
        start += f', "cubin": {_json(cubin)}, "digest": {_json(artifact.digest)}'
        # The last build with --fatbin may have been for other GPUs.
        fatbin = binaries and binaries.get(fatbin_path(artifact.path))
        if fatbin and arch in archs_in(read(fatbin) or b""):
            start += f', "fatbin": {_json("../" + fatbin.path.replace(os.sep, "/"))}'
        if artifact.digest and start in known:
            yield known[start]
        elif (data := read(artifact)) is not None:
            kernels = list(map(_kernel, signatures(source.decode(data), arch)))
            yield f"{start}{_BEFORE_KERNELS}{json.dumps(kernels)}}}"


def _json(text: str | None) -> str:
    return "null" if text is None else json.dumps(text)


def _kernel(signature: Signature) -> dict[str, object]:
    return signature._asdict() | {"parameters": [each._asdict() for each in signature.parameters]}
