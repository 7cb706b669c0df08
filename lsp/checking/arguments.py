"""What a folder's check takes over from the arguments of a `build` or `watch`."""

from collections.abc import Sequence
from getopt import gnu_getopt
from typing import NamedTuple

# All the options of those commands. Any other, such as `--fix`, could make a check do harm.
_SHORT = "O:I:D:j:"
_LONG = (
    *("arch=", "triple=", "ptx-version=", "optimize-ir", "no-optimize-ir", "compile-commands="),
    *("force-exclude", "jobs=", "out-dir=", "exec=", "cubin", "fatbin"),
)
_PASSED_OVER = ("-j", "--jobs", "--out-dir", "--exec", "--cubin", "--fatbin")


class Selection(NamedTuple):
    """The sources and targets to check."""

    options: Sequence[tuple[str, str]] = ()  # Each by its full name, with its value if it has one.
    paths: Sequence[str] = ()

    @classmethod
    def parse(cls, arguments: Sequence[str]) -> "Selection":
        """Raises GetoptError. Like the commands, it takes an option by the start of its name."""
        options, paths = gnu_getopt(list(arguments), _SHORT, list(_LONG))
        return cls([each for each in options if each[0] not in _PASSED_OVER], paths)

    @classmethod
    def whole_folder(cls, archs: Sequence[str]) -> "Selection":
        # With that option, the other vendor's architecture is passed over, as for an open file.
        return cls([*(("--arch", each) for each in archs), ("--force-exclude", "")], ["."])

    @property
    def database(self) -> str | None:
        return dict(self.options).get("--compile-commands")

    @property
    def arguments(self) -> list[str]:
        """For `ptxbuild check`, written so that no value or path can pass for an option."""
        options = (
            f"{name}={value}" if value and name.startswith("--") else name + value
            for name, value in self.options
        )
        return [*options, "--", *self.paths] if self.paths else list(options)
