"""One page of the reference, and its Markdown."""

from typing import NamedTuple

PTX_MANUAL = "https://docs.nvidia.com/cuda/parallel-thread-execution/index.html"


def manual_link(section: str) -> str:
    """The address of `section`, which is an anchor in the PTX manual or an address already."""
    return section if "://" in section else f"{PTX_MANUAL}#{section}"


class Entry(NamedTuple):
    """A page. Its prose is Markdown that we wrote, and `signature` is shown as code."""

    title: str
    summary: str
    signature: str = ""
    language: str = "llvm"
    parts: tuple[tuple[str, str], ...] = ()  # A piece of the name or an operand, and its meaning.
    facts: tuple[tuple[str, str], ...] = ()  # A label such as "Needs", and its value.
    link: str = ""

    def markdown(self) -> str:
        blocks = [
            f"### `{self.title}`",
            f"```{self.language}\n{self.signature}\n```" if self.signature else "",
            self.summary,
            "\n".join(f"- `{part}`: {meaning}" for part, meaning in self.parts),
            *(f"**{label}:** {value}" for label, value in self.facts),
            f"[Manual]({self.link})" if self.link else "",
        ]
        return "\n\n".join(filter(None, blocks)) + "\n"
