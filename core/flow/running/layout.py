"""Gives each variable an address, so far from the others that any address tells whose it is."""

from collections.abc import Mapping

from ptxbuild.core.flow.code.variables import Variable
from ptxbuild.core.flow.running.values import Doubt, Value

GENERIC_OFFSET = 0x5A << 32  # What `cvta` adds to an address in shared, local or constant memory.

_WINDOW_BITS = 23
_WINDOWS = 255  # So that an address stays positive as a signed 32-bit number.
_PARAMETER_BITS = 16
_GLOBAL_BITS = 40


class Layout:
    """The addresses of a kernel's variables. Of very many, the last have none that is known."""

    def __init__(self, variables: Mapping[str, Variable]) -> None:
        self.addresses: dict[str, Value] = {}
        self._windows: list[Variable] = []
        dynamic = 0
        for index, (name, variable) in enumerate(variables.items()):
            if variable.space == "param":
                self.addresses[name] = Value(index << _PARAMETER_BITS, Doubt.ARGUMENT)
            elif variable.space == "global":
                self.addresses[name] = Value((index + 1) << _GLOBAL_BITS)
            elif len(self._windows) == _WINDOWS:
                self.addresses[name] = Value(0, Doubt.UNKNOWN)
            elif variable.is_dynamic:
                self.addresses[name] = Value(dynamic := dynamic or self._add(variable))
            else:
                self.addresses[name] = Value(self._add(variable))

    def variable_at(self, address: int) -> tuple[Variable, int] | None:
        """The variable nearest to an address that is not generic, and where that starts."""
        window = (address + (1 << (_WINDOW_BITS - 1))) >> _WINDOW_BITS
        if 0 < window <= len(self._windows):
            return self._windows[window - 1], window << _WINDOW_BITS
        return None

    def _add(self, variable: Variable) -> int:
        self._windows.append(variable)
        return len(self._windows) << _WINDOW_BITS


def is_generic_variable(address: int) -> bool:
    """Whether a generic address leads to shared, local or constant memory."""
    return address >> 32 == GENERIC_OFFSET >> 32


def parameter_place(address: int) -> tuple[int, int]:
    """Which parameter an address is in, and how far from its start."""
    return divmod(address, 1 << _PARAMETER_BITS)
