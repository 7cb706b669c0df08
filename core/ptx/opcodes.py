"""Takes an opcode such as `ld.shared.v4.f32` apart."""

import re
from functools import lru_cache

_TYPE = re.compile(r"pred|(?:[bsuf]|bf|tf)(\d{1,3})(x\d)?|u?e\dm\d(x\d)?")
_SPACES = frozenset({"global", "shared", "local", "const", "param"})
_VECTORS = {"v2": 2, "v4": 4, "v8": 8}


def type_bits(type_: str) -> int:
    """The width of a type, given without its dot. 0 if it is none."""
    if not (match := _TYPE.fullmatch(type_)):
        return 0
    packed = int((match[2] or match[3] or "x1")[1:])
    return 1 if type_ == "pred" else int(match[1] or 8) * packed


def is_integer(type_: str) -> bool:
    """Whether a type is one integer of at most 64 bits, or a predicate."""
    return type_ == "pred" or (type_[0] in "bsu" and type_[1:] in ("8", "16", "32", "64"))


class Opcode:
    """An instruction's name with its modifiers. `parse_opcode` gives one for each spelling."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.name, *self.modifiers = (each.partition("::")[0] for each in text.split("."))
        self.types = [each for each in self.modifiers if type_bits(each)]
        self.bits = type_bits(self.types[-1]) if self.types else 0  # Those of the last type.
        self.space = next((each for each in self.modifiers if each in _SPACES), None)
        self.elements = next((_VECTORS[each] for each in self.modifiers if each in _VECTORS), 1)

    @property
    def may_signal(self) -> bool:
        """Whether an access is of a kind by which one thread may learn of another's progress."""
        return self.has("volatile", "relaxed", "acquire")

    def has(self, *modifiers: str) -> bool:
        """Whether it has any of these."""
        return any(each in self.modifiers for each in modifiers)


parse_opcode = lru_cache(maxsize=8192)(Opcode)
