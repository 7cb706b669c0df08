"""What the user wrote, as far as the examination of an artifact needs it."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from ptxbuild.core.base.inline_assembly import InlineAssembly
from ptxbuild.core.config.directives import Directives
from ptxbuild.core.config.inputs import Source
from ptxbuild.core.config.launch_comments import LaunchComments
from ptxbuild.core.targets.launch import Launch


class Written:
    """A source, and any headers. Paths are those that places have, so the source's is empty."""

    def __init__(self, source: Source, directives: Directives) -> None:
        self.source = source
        self._directives = directives

    @property
    def unit(self) -> str:
        """The path of the file that the compiler was given: for a header, its includer."""
        return self.source.includer.path if self.source.includer else ""

    def launch_comments(self) -> Mapping[str, LaunchComments]:
        """What the comments of each file say, the unit's at least."""
        return {self.unit: self._directives.launches}

    def launches_in_code(self, kernels: Sequence[str]) -> Mapping[str, Sequence[Launch]]:
        """How host code launches the kernels with those symbols."""
        return {}

    def variables(self) -> Collection[str]:
        """The symbols that are known to be no functions."""
        return ()

    def inline_assembly(self) -> Iterable[tuple[str, InlineAssembly]]:
        """Each statement, with the path of its file."""
        return ()
