"""Finds the preprocessor's conditions around a place in C++."""

import re

_DIRECTIVE = re.compile(r"(?m)^[ \t]*#[ \t]*(if|elif|endif)(?:n?def)?\b((?:.*\\\n)*.*)")


def conditions_at(text: str, offset: int) -> list[str]:
    """The conditions under which the compiler sees that place, with their earlier branches'."""
    groups: list[list[str]] = []
    for directive in _DIRECTIVE.finditer(text, 0, offset):
        keyword, condition = directive.groups()
        if keyword == "if":
            groups.append([condition])
        elif groups and keyword == "elif":
            groups[-1].append(condition)
        elif groups:
            groups.pop()
    return [condition for group in groups for condition in group]
