"""Keeps each architecture's manifest true to the artifacts beside it."""

import os
from collections.abc import Callable

from ptxbuild.buildtool.outputs import (
    FATBIN_FOLDER,
    MANIFEST_NAME,
    OutputFolder,
    fatbin_path,
    is_code,
)
from ptxbuild.buildtool.record import OutputFile
from ptxbuild.core.base.fingerprints import digest
from ptxbuild.core.base.keys import Keys
from ptxbuild.core.targets.target import arch_of_folder


def update_manifests(outputs: OutputFolder, on_error: Callable[[OSError], None]) -> None:
    """Rewrites those that are stale. Each records what it was made from, to outlast a kill."""
    by_folder: dict[str, list[OutputFile]] = {}
    for _, artifact in sorted(outputs.artifacts.items()):
        listed = by_folder.setdefault(artifact.folder, [])
        if artifact.source:
            listed.append(artifact)
    fatbins = {each.path: each for each in by_folder.get(FATBIN_FOLDER, ())}
    for folder, artifacts in by_folder.items():
        paths = (fatbin_path(each.path) for each in artifacts if fatbins and is_code(each.path))
        try:
            _update(
                folder, artifacts + [fatbins[each] for each in paths if each in fatbins], outputs
            )
        except OSError as error:
            on_error(error)


def _update(folder: str, artifacts: list[OutputFile], outputs: OutputFolder) -> None:
    path = os.path.join(folder, MANIFEST_NAME)
    old = outputs.artifacts.get(path)
    # The stamp tells when an artifact that was missing, and so left out, has come back.
    contents = "\0".join([f"{a.path} {a.source} {a.digest} {a.stamp}" for a in artifacts])
    made_from = f"{Keys.ARTIFACTS.of()} {digest(contents)}"
    if old and old.made_from == made_from and outputs.is_intact(old):
        return
    if not any(is_code(each.path) for each in artifacts):
        outputs.remove([old] if old else [])
        return
    from ptxbuild.buildtool.manifest_text import manifest_text  # Slow to import.

    is_reusable = old and (old.made_from or "").startswith(Keys.ARTIFACTS.of())
    earlier = outputs.read(old) if old and is_reusable else None
    text = manifest_text(arch_of_folder(folder), artifacts, outputs.read, earlier or b"")
    outputs.store("", {path: text}, made_from, by_request=False)
