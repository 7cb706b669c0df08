"""Puts users' text into Markdown so that it stays text."""

import re

_LONGEST_LINE = 400
_MOST_LINES = 40


def code_block(text: str, language: str) -> str:
    lines = [shortened(line, _LONGEST_LINE) for line in text.split("\n", _MOST_LINES)]
    shown = "\n".join([*lines[:_MOST_LINES], "…"] if len(lines) > _MOST_LINES else lines)
    return fenced(shown, language)


def fenced(text: str, language: str) -> str:
    fence = _backticks(text, 3)
    return f"{fence}{language}\n{text}\n{fence}"


def code_span(text: str) -> str:
    shown = shortened(" ".join(text.split()), _LONGEST_LINE)
    fence = _backticks(shown, 1)
    return f"{fence} {shown} {fence}" if "`" in shown else f"`{shown}`"


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def sections(*parts: str | None) -> str:
    return "\n\n---\n\n".join(part.strip("\n") for part in parts if part)


def paragraphs(*parts: str | None) -> str:
    return "\n\n".join(filter(None, parts))


def _backticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])
