"""The artifacts of a whole file of IR, in this machine's cache and in the shared one."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ptxbuild.core.base.keys import Keys
from ptxbuild.core.config.inputs import Source
from ptxbuild.core.languages.ir.recipes import Recipe, follow_recipe
from ptxbuild.core.runtime.cache import Cache, Texts
from ptxbuild.core.targets import amdgpu, nvptx

if TYPE_CHECKING:
    from ptxbuild.core.languages.ir.codegen import Generated


def store_file(source: Source, generated: Mapping[str, "Generated"], cache: Cache) -> None:
    """Stores recipes here, which are small, and shares finished text, which can be checked."""
    key = _key(source)
    cache.put(key, {arch: each.recipe for arch, each in generated.items()})
    cache.shared.put(key, [part for arch, each in generated.items() for part in (arch, each.text)])


def recall_file(source: Source, cache: Cache) -> dict[str, str]:
    """The artifacts by architecture. Empty unless this machine has them all."""
    stored = cache.get(_key(source)) or []
    if isinstance(stored, list):  # It was downloaded.
        return _by_arch(stored)
    artifacts = {arch: follow_recipe(Recipe(*each), arch, cache) for arch, each in stored.items()}
    return artifacts if all(artifacts.values()) else {}


def download_file(source: Source, cache: Cache) -> dict[str, str]:
    return _by_arch(cache.download(_key(source), _is_valid)) if cache.shared.is_readable else {}


def _is_valid(texts: Texts) -> bool:
    """Whether a download is pairs of a known architecture, which names a folder, and a text."""
    return len(texts) % 2 == 0 and all(map(_is_arch, texts[::2]))


def _is_arch(name: str) -> bool:
    return name in nvptx.ARCHITECTURES or name in amdgpu.target_ids(amdgpu.processor(name))


def _by_arch(texts: Texts) -> dict[str, str]:
    return dict(zip(texts[::2], texts[1::2], strict=True))


def _key(source: Source) -> str:
    return Keys.IR_FILES.of("file", source.inputs.digest, source.content)
