"""Shortens demangled C++ names, giving up the least telling parts first."""

import re
from collections.abc import Iterator

_NOISE = re.compile(
    r"\(anonymous namespace\)::"
    r"|\((?:unsigned |signed )?(?:char|short|int|long|long long)\)(?=-?\d)"  # `(short)3`
    r"|(?<=\d)(?:ull|ul|u|ll|l)\b"
    r"|(?<=>) (?=>)"
)
_QUALIFIER = re.compile(r"\b(?:\w++::)+")
_MARK = re.compile(r"[<()]|(?<!-)>")
_MARK_OR_COMMA = re.compile(f"{_MARK.pattern}|, ")
_DEEPEST_SHOWN = 8


def shortened(name: str, width: int) -> str:
    """The fullest form of a name that has at most `width` characters."""
    for form in _forms(_NOISE.sub("", name), width):
        if len(form) <= width:
            return form
    return form[: width - 1] + "…"


def _forms(name: str, width: int) -> Iterator[str]:
    yield name
    yield (bare := _QUALIFIER.sub("", name))
    shallow = (_to_depth(bare, depth) for depth in range(_DEEPEST_SHOWN, 0, -1))
    outline = next((each for each in shallow if len(each) <= width), "")
    # One level more may be far too long, where a class has a dozen arguments.
    yield outline if len(outline) > width // 2 else _start_of(bare, width) or bare


def _start_of(name: str, width: int) -> str:
    """As many of the first arguments as fit, at any depth, with their brackets closed."""
    closers, best = "", ""
    for mark in _MARK_OR_COMMA.finditer(name, 0, width):
        if mark[0] in "<(":
            closers = (">" if mark[0] == "<" else ")") + closers
        elif mark[0] in ">)":
            closers = closers[1:]
            continue
        if len(form := f"{name[: mark.end()]}…{closers}") <= width:
            best = form
    return best


def _to_depth(name: str, deepest: int) -> str:
    """The name with an ellipsis for what is in more than `deepest` pairs of brackets."""
    parts, depth, copied = [], 0, 0
    for mark in _MARK.finditer(name):
        if mark[0] in "<(":
            depth += 1
            if depth == deepest + 1:
                parts.append(name[copied : mark.end()] + "…")
        elif mark[0] in ">)":
            depth -= 1
            if depth == deepest:
                copied = mark.start()
    return "".join(parts) + (name[copied:] if depth <= deepest else "")
