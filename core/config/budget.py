"""The most that one kernel may use, as `[budget]` sets it."""

from collections.abc import Mapping
from typing import NamedTuple

from ptxbuild.core.config.options import InvalidOptionError, require_known_keys


class Budget(NamedTuple):
    """Limits for a kernel. Each field limits the one of the same name in a kernel's usage."""

    registers: int | None = None
    spill_bytes: int | None = None
    stack_bytes: int | None = None
    shared_bytes: int | None = None

    @classmethod
    def parse(cls, table: Mapping[str, object]) -> "Budget":
        require_known_keys(table, BUDGET_KEYS)
        for key, value in table.items():
            if type(value) is not int or value < 0:
                raise InvalidOptionError(f"`{key}` must be a whole number, 0 or more", key)
        return cls._make(map(table.get, BUDGET_KEYS))

    def over(self, weaker: "Budget") -> "Budget":
        return weaker._replace(**{k: v for k, v in self._asdict().items() if v is not None})


BUDGET_KEYS = [field.replace("_", "-") for field in Budget._fields]
