"""The launches that a source's comments state, and the kernels that they are for."""

import re
from typing import NamedTuple

from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.source import Lines
from ptxbuild.core.targets.launch import Launch

_HEADER_LINES = 40  # The most that a kernel's header is taken to have on each side of a comment.


class KernelComment(NamedTuple):
    """A launch that is stated after code, and so for the kernel whose header that is."""

    line: Span
    header: Span  # The lines around it, if they lead up to a body.
    launch: Launch


class LaunchComments(NamedTuple):
    for_file: Launch = Launch()
    for_kernels: tuple[KernelComment, ...] = ()

    def with_stated(
        self, launch: Launch, line: Span, lines: Lines, comment: str
    ) -> "LaunchComments":
        """These and one more, from that line. `comment` is what starts one."""
        if not lines.text[slice(*line)].partition(comment)[0].strip():
            return self._replace(for_file=self.for_file.over(launch))
        stated = KernelComment(line, _header_around(line, lines, comment), launch)
        return self._replace(for_kernels=(*self.for_kernels, stated))


def _header_around(line: Span, lines: Lines, comment: str) -> Span:
    """The lines of the function's header that this one is part of, or else just this one."""

    def boundary(number: int) -> re.Match[str] | None:
        return re.search(r"^#|[{};]", lines[number].partition(comment)[0].strip())

    first = own = lines.position(line.start)[0]
    top = max(own - _HEADER_LINES, 0)
    while first > top and lines[first - 1].strip() and not boundary(first - 1):
        first -= 1
    for last in range(own, min(own + _HEADER_LINES, len(lines.starts))):
        if mark := boundary(last):
            end = lines.starts[last] + len(lines[last])
            return Span(lines.starts[first], end) if mark[0] == "{" else line
    return line
