"""The choices that shape an artifact, as the command line, settings or a comment give them."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, NamedTuple

from ptxbuild.core.base.suggestions import did_you_mean
from ptxbuild.core.targets import amdgpu, nvptx
from ptxbuild.core.targets.target import Vendor, vendor_of_arch, vendor_of_triple


class InvalidOptionError(ValueError):
    """A setting that cannot be used. `culprit` is the key or value to point at."""

    def __init__(self, message: str, culprit: str) -> None:
        super().__init__(message)
        self.culprit = culprit


class Options(NamedTuple):
    """The choices that one place makes. None leaves the choice to the next place."""

    arch: tuple[str, ...] | None = None
    triple: str | None = None
    ptx_version: int | None = None
    opt_level: int | None = None
    optimize_ir: bool | None = None

    @classmethod
    def parse(cls, values: Mapping[str, object]) -> "Options":
        require_known_keys(values, OPTION_PARSERS)
        options = cls(**{k.replace("-", "_"): OPTION_PARSERS[k](v) for k, v in values.items()})
        for arch in options.arch or ():
            if options.ptx_version and vendor_of_arch(arch) is Vendor.NVIDIA:
                require_ptx_version(arch, options.ptx_version)
        return options

    def over(self, weaker: "Options") -> "Options":
        pairs = zip(self, weaker, strict=True)
        return Options._make(theirs if ours is None else ours for ours, theirs in pairs)


def require_known_keys(table: Iterable[str], known: Collection[str]) -> None:
    for key in table:
        if key not in known:
            advice = did_you_mean(key, known) or f"; the keys are {', '.join(known)}"
            raise InvalidOptionError(f"unknown key `{key}`{advice}", key)


def require_ptx_version(arch: str, ptx_version: int) -> None:
    if ptx_version < (oldest := nvptx.ARCHITECTURES[arch]):
        asked = nvptx.format_version(ptx_version)
        message = f"{arch} needs PTX {nvptx.format_version(oldest)} or newer, not {asked}"
        raise InvalidOptionError(message, asked)


def parse_strings(key: str, value: object) -> tuple[str, ...]:
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) and item and "\0" not in item for item in items):
        raise InvalidOptionError(f"`{key}` must be a list of strings, none of them empty", key)
    return tuple(dict.fromkeys(map(str, items)))


def parse_size(text: str) -> int:
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?(?:([KMG])i?)?B?", text.strip(), re.IGNORECASE)
    if not match:
        raise InvalidOptionError(f"`{text}` is not a size such as 500M or 2G", text)
    return int(float(match[1]) * 1024 ** " KMG".index((match[2] or " ").upper()))


def parse_arch(name: str) -> str:
    if ":" in name:
        return _parse_target_id(name)
    arch = amdgpu.CHIP_NAMES.get(name, name)
    if arch not in nvptx.ARCHITECTURES and arch not in amdgpu.ARCHITECTURES:
        known = [*nvptx.ARCHITECTURES, *amdgpu.ARCHITECTURES]
        likely = "sm_" + name.lower().removeprefix("compute").lstrip("sm_-").replace(".", "")
        advice = did_you_mean(likely if likely in known else name.lower(), known)
        advice = advice or "; names look like sm_80 or gfx90a"
        raise InvalidOptionError(f"unknown architecture `{name}`{advice}", name)
    return arch


def _parse_target_id(name: str) -> str:
    first, *modes = name.split(":")
    processor = parse_arch(first)
    known = amdgpu.target_ids(processor)
    if (target_id := ":".join([processor, *sorted(modes)])) in known:
        return target_id
    settings = [each.partition(":")[2] for each in known if each.count(":") == 1]
    advice = f"{processor} takes {', '.join(sorted(settings)) or 'nothing after its name'}"
    raise InvalidOptionError(f"unknown target ID `{name}`; {advice}", name)


def _parse_archs(value: object) -> tuple[str, ...] | None:
    names = (name.strip() for item in parse_strings("arch", value) for name in item.split(","))
    return tuple(dict.fromkeys(map(parse_arch, names))) or None


def _parse_triple(value: object) -> str:
    if isinstance(value, str) and vendor_of_triple(value):
        return value
    usual = [nvptx.DEFAULT_TRIPLE, "nvptx-nvidia-cuda", amdgpu.KERNEL_TRIPLE, amdgpu.SHADER_TRIPLE]
    advice = did_you_mean(str(value), usual) or f"; use one such as {', '.join(usual)}"
    raise InvalidOptionError(f"`{value}` is not the triple of a GPU{advice}", "triple")


def _parse_ptx_version(value: object) -> int:
    known = {nvptx.format_version(version): version for version in nvptx.PTX_VERSIONS}
    spellings = known | {str(version): version for version in nvptx.PTX_VERSIONS}
    if (version := spellings.get(str(value))) is None:
        message = f"unknown PTX version `{value}`; the versions are {', '.join(known)}"
        raise InvalidOptionError(message, "ptx-version")
    return version


def _parse_opt_level(value: object) -> int:
    if str(value) not in ("0", "1", "2", "3"):
        raise InvalidOptionError("`opt-level` must be 0, 1, 2 or 3", "opt-level")
    return int(str(value))


def _parse_optimize_ir(value: object) -> bool:
    if str(value).lower() not in ("true", "false"):
        raise InvalidOptionError("`optimize-ir` must be true or false", "optimize-ir")
    return str(value).lower() == "true"


OPTION_PARSERS: dict[str, Callable[[object], Any]] = {
    "arch": _parse_archs,
    "triple": _parse_triple,
    "ptx-version": _parse_ptx_version,
    "opt-level": _parse_opt_level,
    "optimize-ir": _parse_optimize_ir,
}
