"""What the editor adds to the text of a document that has headers, or is one."""

from typing import NamedTuple

from ptxbuild.core.config.inputs import TextFile
from ptxbuild.core.editing.routes import Folders, Route


class Surroundings(NamedTuple):
    """The other open files as they stood at one moment, and where to look for an includer."""

    open_files: tuple[TextFile, ...] = ()
    folders: Folders = Folders()
    may_be_included: bool = False
    needs_includer: bool = False  # By its name it may be another language's header.
    route: Route | None = None  # None until an includer has been looked for.
