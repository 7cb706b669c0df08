"""Evaluates the constant expressions of C++ that launches are made of."""

import operator
import re
from collections.abc import Callable, Sequence

from ptxbuild.core.cpp.tokenizing import closing_index, split, word_at
from ptxbuild.core.targets.launch import Shape

Value = int | Shape
Lookup = Callable[[str], Value | None]

INTEGER_TYPE = re.compile(
    r"(?:(?:unsigned|signed|long|u?int|(?:std :: )?(?:size|u?int32|u?int64)_t) ?)+"
)

_MAX_WORDS = 200
_LARGEST = 2**31 - 1  # From 0 up to here, all of those types agree.
_LITERAL = re.compile(r"(0[xX][0-9a-fA-F]{1,16}|[1-9][0-9]{0,18}|0)[uUlL]{0,3}")
_SIZES = {
    1: "char|unsigned char|bool|int8_t|uint8_t",
    2: "short|unsigned short|int16_t|uint16_t|half|__half|__nv_bfloat16",
    4: "int|unsigned|unsigned int|uint|float|int32_t|uint32_t|half2|__half2",
    8: "double|long long|unsigned long long|int64_t|uint64_t|size_t|float2|int2|uint2",
    16: "float4|int4|uint4|double2",
}
_OPERATORS: tuple[dict[str, Callable[[int, int], int]], ...] = (  # The loosest first.
    {"||": lambda a, b: bool(a or b)},
    {"&&": lambda a, b: bool(a and b)},
    {"|": operator.or_},
    {"^": operator.xor},
    {"&": operator.and_},
    {"==": operator.eq, "!=": operator.ne},
    {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    {"<<": lambda a, b: a << min(b, 32), ">>": operator.rshift},
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": operator.floordiv, "%": operator.mod},
)


class _NotConstantError(Exception):
    pass


def evaluate(words: Sequence[str], lookup: Lookup) -> Value | None:
    """An expression's value. None in any doubt, as where signs or widths could matter."""
    try:
        return _value(words, lookup) if len(words) <= _MAX_WORDS else None
    except (_NotConstantError, ZeroDivisionError):
        return None


def as_shape(value: Value) -> Shape:
    return (value, 1, 1) if isinstance(value, int) else value


def _value(words: Sequence[str], lookup: Lookup) -> Value:
    if word_at(words, 0) == "static_cast" and ">" in words:  # Its brackets would pass for signs.
        end = words.index(">")
        words = ["(", *words[2:end], ")", *words[end + 1 :]]
    whole = range(len(words))
    if len(parts := split(words, whole, ["?", ":"])) == 3:
        condition, yes, no = (words[each.start : each.stop] for each in parts)
        return _value(yes if _number(condition, lookup) else no, lookup)
    for operators in _OPERATORS:
        if (at := split(words, whole, list(operators))[-1].start) > 0:
            left, right = _number(words[: at - 1], lookup), _number(words[at:], lookup)
            return _in_range(int(operators[words[at - 1]](left, right)))
    return _primary(words, lookup)


def _primary(words: Sequence[str], lookup: Lookup) -> Value:
    match list(words):
        case ["true" | "false" as word]:
            return int(word == "true")
        case [word] if literal := _LITERAL.fullmatch(word.replace("'", "")):
            return _in_range(int(literal[1], 0))
        case [name] if (value := lookup(name)) is not None:
            return value
        case [name, ".", "x" | "y" | "z" as axis] if isinstance(shape := lookup(name), tuple):
            return shape["xyz".index(axis)]
        case ["!", *rest]:
            return int(not _number(rest, lookup))
        case ["sizeof", "(", *spelled, ")"]:
            for size, names in _SIZES.items():
                if " ".join(spelled) in names.split("|"):
                    return size
        case ["(", *_]:
            end = closing_index(words, 0)
            if end == len(words) - 1:
                return _value(words[1:end], lookup)
            if INTEGER_TYPE.fullmatch(" ".join(words[1:end])):
                return _number(words[end + 1 :], lookup)
        case ["std", "::", "min" | "max", *_]:
            return _primary(words[2:], lookup)
        case [name, "(" | "{", *_] if closing_index(words, 1) == len(words) - 1:
            parts = split(words, range(2, len(words) - 1))
            return _called(name, [_value(words[e.start : e.stop], lookup) for e in parts])
    raise _NotConstantError


def _called(name: str, arguments: list[Value]) -> Value:
    numbers = [each for each in arguments if isinstance(each, int)]
    if name == "dim3" and len(arguments) == 1:
        return as_shape(arguments[0])
    if numbers == arguments:
        if name == "dim3" and len(numbers) <= 3:
            x, y, z, *_ = *numbers, 1
            return x, y, z
        if name in ("min", "max"):
            return min(numbers) if name == "min" else max(numbers)
        if INTEGER_TYPE.fullmatch(name) and len(numbers) == 1:
            return numbers[0]
    raise _NotConstantError


def _number(words: Sequence[str], lookup: Lookup) -> int:
    if not isinstance(value := _value(words, lookup), int):
        raise _NotConstantError
    return value


def _in_range(number: int) -> int:
    if not 0 <= number <= _LARGEST:
        raise _NotConstantError
    return number
