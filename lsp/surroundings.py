"""What the editor adds to the text of a document that has headers, or is one."""

from enum import Enum, auto
from typing import NamedTuple

from ptxbuild.core.config.inputs import TextFile
from ptxbuild.core.editing.routes import Folders, Route


class Inclusion(Enum):
    """Whether a document is compiled through a source that includes it."""

    NEVER = auto()
    POSSIBLE = auto()
    REQUIRED = auto()  # By its name it may be another language's header.


class Surroundings(NamedTuple):
    """The other open files as they stood at one moment, and where to look for an includer."""

    open_files: tuple[TextFile, ...] = ()
    folders: Folders = Folders()
    inclusion: Inclusion = Inclusion.NEVER
    route: Route | None = None  # None until an includer has been looked for.
