"""Whether a value differs between the threads of a block, judged by all that it depends on."""

from collections.abc import Callable, Hashable, Iterable
from typing import Generic, NamedTuple, TypeVar

Node = TypeVar("Node", bound=Hashable)


class Cause(NamedTuple):
    """Something that need not be the same for all threads."""

    phrase: str  # It completes "it depends on", in Markdown.
    is_per_thread: bool  # If not, nothing is known about it.


class Variation(NamedTuple, Generic[Node]):
    cause: Cause
    path: list[Node]  # From the value to the one that has the cause.


def find_variation(
    value: Node, cause_of: Callable[[Node], Cause | None], sources: Callable[[Node], Iterable[Node]]
) -> Variation[Node] | None:
    """The nearest cause that is per thread, or else any. None if all threads have the same."""
    users, waiting, found = {value: value}, [value], None
    for node in waiting:  # It grows as we go.
        if (cause := cause_of(node)) and (found is None or cause.is_per_thread):
            found = cause, node
            if cause.is_per_thread:
                break
        new = [each for each in dict.fromkeys(sources(node)) if each not in users]
        users.update(dict.fromkeys(new, node))
        waiting += new
    if found is None:
        return None
    path = [found[1]]
    while path[-1] != value:
        path.append(users[path[-1]])
    return Variation(found[0], path[::-1])
