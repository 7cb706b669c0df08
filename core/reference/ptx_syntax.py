"""Writes the forms of a PTX instruction as a page shows them.

Parentheses hold a choice, braces hold what may be left out, and `.<name>` stands for a long list.
"""

from collections import Counter
from collections.abc import Iterable

from ptxbuild.core.reference.ptx_forms import Variant
from ptxbuild.core.reference.ptx_needs import least
from ptxbuild.core.reference.ptx_slots import Slot

# A list gets a name if it has this many choices, and they would take this much room on the page.
_FEWEST_NAMED_CHOICES = 3
_MOST_REPEATED_CHOICES = 16


def syntax(candidates: Iterable[Variant]) -> str:
    """The forms, a line for each list of operands. One that needs more than the others says so."""
    pieces = [piece for each in candidates for piece in each.by_operands()]
    named = _named_lists(pieces)
    needs = [least(each.needs() for each in piece.by_needs()) for piece in pieces]
    lowest = least(needs)
    lines = [
        f"{piece.name}{''.join(_slot(slot, named) for slot in piece.form)}{operand_syntax(piece)};"
        + (f"  // at least {own.describe()}" if own != lowest else "")
        for piece, own in zip(pieces, needs, strict=True)
    ]
    legend = [f"// .<{name}> is {_alternatives(choices)}" for name, choices in named.items()]
    return "\n".join([*dict.fromkeys(lines), *legend])


def operand_syntax(variant: Variant) -> str:
    operands = variant.operands()
    first = next((at for at, each in enumerate(operands) if not each.optional), 0)
    before = (f"{{{each.text}, }}" for each in operands[:first])
    rest = (
        f"{{, {each.text}}}" if each.optional else f", {each.text}" for each in operands[first:]
    )
    return " " + "".join(before) + "".join(rest).removeprefix(", ") if operands else ""


def _named_lists(pieces: list[Variant]) -> dict[str, tuple[str, ...]]:
    uses = Counter((s.set_name, s.choices) for piece in pieces for s in piece.form if s.set_name)
    return {
        name: choices
        for (name, choices), count in uses.items()
        if len(choices) >= _FEWEST_NAMED_CHOICES and len(choices) * count > _MOST_REPEATED_CHOICES
    }


def _slot(slot: Slot, named: dict[str, tuple[str, ...]]) -> str:
    is_named = slot.set_name in named
    choices = f".<{slot.set_name}>" if is_named else _alternatives(slot.choices)
    if slot.optional:
        return choices and f"{{{choices}}}"
    return f"({choices})" if len(slot.choices) > 1 and not is_named else choices


def _alternatives(choices: tuple[str, ...]) -> str:
    return "|".join(f".{choice}" for choice in choices)
