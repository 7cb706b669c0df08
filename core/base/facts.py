"""Remembers what has been worked out about an object, for as long as the object lives."""

from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class Remembering:
    """An object that `fact` functions can keep their results on."""

    __slots__ = ("_facts",)

    def __init__(self) -> None:
        self._facts: dict[object, object] = {}


Subject = TypeVar("Subject", bound=Remembering)


class fact(Generic[Subject, T]):  # noqa: N801 (a decorator)
    """A function of one subject, which runs once for each."""

    def __init__(self, compute: Callable[[Subject], T]) -> None:
        self._compute = compute

    def __call__(self, subject: Subject) -> T:
        if self not in subject._facts:
            subject._facts[self] = self._compute(subject)
        return subject._facts[self]  # type: ignore[return-value]  # `cast` would cost a call.
