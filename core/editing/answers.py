"""The questions about one version of a text, and the data that answers them."""

from collections.abc import Mapping, Sequence
from enum import Enum, Flag, auto
from types import MappingProxyType
from typing import NamedTuple

from ptxbuild.core.artifacts.artifact import FunctionCode
from ptxbuild.core.base.edits import Edit, Span
from ptxbuild.core.targets.target import Target


class Products(NamedTuple):
    """What the compiler has found out so far about one version of a text."""

    target: Target | None = None  # With a PTX version only if the user set one.
    code: Mapping[str, FunctionCode] = MappingProxyType({})  # By the function's name.
    artifact: str = ""


class Need(Flag):
    """Which of the products an answer draws on, besides the target."""

    NOTHING = 0
    CODE = auto()
    ARTIFACT = auto()


class Role(Enum):
    """What a name stands for, which decides its icon and its colour."""

    KERNEL = auto()
    FUNCTION = auto()
    INTRINSIC = auto()
    GLOBAL = auto()
    CONSTANT = auto()
    TYPE = auto()
    PARAMETER = auto()
    VALUE = auto()
    LABEL = auto()
    ATTRIBUTES = auto()
    METADATA = auto()
    COMDAT = auto()
    KEYWORD = auto()
    ANNOTATION = auto()


class Mention(NamedTuple):
    name: str
    span: Span  # Empty for a definition that has no name written, such as an entry block's.
    is_definition: bool = False


class Symbol(NamedTuple):
    name: str
    role: Role
    span: Span
    name_span: Span
    detail: str = ""
    children: Sequence["Symbol"] = ()


class Fold(NamedTuple):
    span: Span
    is_comment: bool = False


class Hover(NamedTuple):
    markdown: str
    span: Span


class Completion(NamedTuple):
    text: str
    role: Role
    detail: str = ""
    declaration: Edit | None = None  # What must be added elsewhere for the name to work.


class Completions(NamedTuple):
    replaced: Span
    items: Sequence[Completion]  # The likeliest first.
    is_ranked: bool = False  # The editor must neither filter nor sort them by their spelling.


class CallHelp(NamedTuple):
    """The signature of the call under the cursor, and the parameter that the cursor is in."""

    label: str
    parameters: Sequence[tuple[Span, str]]  # Its place in the label, and its meaning.
    active: int
    summary: str = ""

    @classmethod
    def of(cls, opening: str, parameters: Sequence[tuple[str, str]], active: int) -> "CallHelp":
        """The help for a list in parentheses, from each parameter's text and meaning."""
        label, places = opening, []
        for number, (text, meaning) in enumerate(parameters):
            label += ", " * bool(number)
            places.append((Span(len(label), len(label) + len(text)), meaning))
            label += text
        return cls(label + ")", places, active)


class Coloured(NamedTuple):
    span: Span
    role: Role
    is_definition: bool


class Passage(NamedTuple):
    """A stretch of text that is coloured as one. Equal ones look alike, so an edit changes few."""

    text: str
    context: object  # All else that the colours depend on.


class RenameError(Exception):
    """Says why the name cannot be changed."""


class Reading:
    """One version of a text, and the answers about it. Each language overrides what it knows."""

    def __init__(self, text: str, previous: "Reading | None" = None) -> None:
        self.text = text

    def definition(self, offset: int) -> Span | None:
        return None

    def mentions(self, offset: int) -> list[Mention]:
        """Every mention in this text of what is named at `offset`."""
        return []

    def linker_name(self, offset: int) -> str | None:
        """The name at `offset`, if other files can refer to the same thing."""
        return None

    def linker_symbol(self, name: str) -> Mention | None:
        """Where this text defines or declares a name that it shares with other files."""
        return None

    def renameable_at(self, offset: int) -> Span | None:
        return None

    def rename(self, offset: int, new_name: str) -> list[Edit]:
        raise RenameError("There is nothing here that can be renamed.")

    def symbols(self, with_children: bool) -> list[Symbol]:
        return []

    def folds(self) -> list[Fold]:
        return []

    def passages(self, span: Span) -> list[tuple[int, Passage]]:
        """The passages that reach into `span`, each with its start."""
        return []

    def colours(self, start: int, passage: Passage) -> list[Coloured]:
        return []

    def hover(self, offset: int, products: Products) -> Hover | None:
        return None

    def hover_needs(self, offset: int) -> Need:
        return Need.NOTHING

    def access_at(self, offset: int) -> Span | None:
        """What may be an access to memory at `offset`, if only its line's PTX can explain that."""
        return None

    def completions(self, offset: int, products: Products) -> Completions | None:
        return None

    def call_help(self, offset: int) -> CallHelp | None:
        return None

    def formatting(self) -> list[Edit]:
        """The edits that lay the text out. Raises SourceError if it cannot be read."""
        return []

    def renumbering(self, offset: int) -> list[Edit]:
        """The edits that put the numbered values of the function at `offset` in order."""
        return []
