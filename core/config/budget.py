"""The most that one kernel may use, as `[budget]` sets it."""

from collections.abc import Mapping
from typing import NamedTuple

from ptxbuild.core.config.options import InvalidOptionError, unknown_key

BUDGET_KEYS = ["registers", "spill-bytes", "stack-bytes", "shared-bytes"]


class Budget(NamedTuple):
    """Each field limits the one of the same name in a kernel's usage."""

    registers: int | None = None
    spill_bytes: int | None = None
    stack_bytes: int | None = None
    shared_bytes: int | None = None

    @classmethod
    def parse(cls, table: Mapping[str, object]) -> "Budget":
        limits = {}
        for key, value in table.items():
            if key not in BUDGET_KEYS:
                raise unknown_key(key, dict.fromkeys(BUDGET_KEYS))
            if type(value) is not int or value < 0:
                raise InvalidOptionError(f"`{key}` must be a whole number, 0 or more", key)
            limits[key.replace("-", "_")] = value
        return cls(**limits)

    def over(self, weaker: "Budget") -> "Budget":
        return weaker._replace(**{k: v for k, v in self._asdict().items() if v is not None})
