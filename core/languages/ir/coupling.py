"""How one function of a module bears on the code of another. Each back end has its own ways."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from ptxbuild.core.ir.entity import Entity
from ptxbuild.core.ir.linked import Linked

LAST_FUNCTION = "@__ptxbuild_last"  # It ends each batch, and stands for what the batch leaves out.


class Coupling(ABC):
    """What the parts of a module must imitate of the whole. Raises UnstitchableError."""

    linked: Linked
    # The functions whose code, and that of their callers, a use elsewhere in the module changes.
    marked: frozenset[str] = frozenset()
    # The functions that shape the skeleton in ways that no stub can, and so are compiled with it.
    resident: frozenset[Entity] = frozenset()
    is_library_felt_everywhere = False  # Even by functions that do not call it.
    order: Sequence[str]  # The names of the functions, as the artifact has them.

    def compiled_together(self, function: Entity) -> tuple[Entity, ...]:
        """The functions whose bodies decide this one's code, with itself."""
        return (function,)

    def check_code(self, function: Entity, code: str) -> None:
        """Raises UnstitchableError if its code in the skeleton belies what the parts assume."""
        return

    @abstractmethod
    def stub_statements(self, function: Entity) -> list[str]:
        """The body of a stub, which has the same effect on the skeleton as the real one."""

    @abstractmethod
    def is_stub_faithful(self, function: Entity, code: str) -> bool:
        """Whether each use that the stub imitates has survived into the function's code.

        If one was dead, only the real body tells when LLVM dropped it.
        """

    @abstractmethod
    def last_statements(self, names: Sequence[str]) -> list[str]:
        """The body of `LAST_FUNCTION` in a batch with these entities."""
