"""What `[hip]` and `[opencl]` may say. Only the flags written here reach clang's command line."""

from collections.abc import Mapping
from typing import NamedTuple

from ptxbuild.core.config.cuda_settings import PATH_KEYS, CudaSettings
from ptxbuild.core.config.options import InvalidOptionError, require_known_keys

PREPROCESSOR_KEYS = (*PATH_KEYS, "define", "undefine")


class ClangTable(NamedTuple):
    """The table of settings for one of clang's languages."""

    standards: tuple[str, ...]
    switches: Mapping[str, tuple[str, str]]  # Each key's flag when it is false, and when true.

    @property
    def keys(self) -> list[str]:
        return [*PREPROCESSOR_KEYS, "std", *self.switches]

    def parse(self, table: Mapping[str, object]) -> CudaSettings:
        """The settings in the form that CUDA's have, since headers are sought in the same way."""
        require_known_keys(table, self.keys)
        common = CudaSettings.parse({k: v for k, v in table.items() if k in PREPROCESSOR_KEYS})
        flags = ((k, self._flag(k, v)) for k, v in table.items() if k not in PREPROCESSOR_KEYS)
        return common._replace(chosen_flags=tuple(flags))

    def _flag(self, key: str, value: object) -> str:
        if key == "std":
            standard = f"c++{value}" if isinstance(value, int) else value
            if standard not in self.standards:
                raise InvalidOptionError(f"`std` must be one of {', '.join(self.standards)}", key)
            return f"-std={standard}"
        if not isinstance(value, bool):
            raise InvalidOptionError(f"`{key}` must be true or false", key)
        return self.switches[key][value]


CLANG_TABLES = {
    "hip": ClangTable(
        ("c++11", "c++14", "c++17", "c++20", "c++23"),
        {
            "fast-math": ("", "-ffast-math"),
            "ftz": ("", "-fgpu-flush-denormals-to-zero"),
            "fmad": ("-ffp-contract=off", ""),
            "unsafe-atomics": ("", "-munsafe-fp-atomics"),
            "no-warnings": ("", "-w"),
        },
    ),
    "opencl": ClangTable(
        ("CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0"),
        {
            "fast-math": ("", "-cl-fast-relaxed-math"),
            "ftz": ("", "-cl-denorms-are-zero"),
            "fmad": ("-ffp-contract=off", ""),
            "single-precision-constants": ("", "-cl-single-precision-constant"),
            "no-warnings": ("", "-w"),
        },
    ),
}
