"""Words for whether something differs between threads."""

from collections.abc import Sequence

from ptxbuild.core.base.variation import Cause
from ptxbuild.core.editing.markdown import code_span

_MOST_STEPS = 5
_UNKNOWN = "is **not known to be the same** for all threads"


def describe_variation(subject: str, cause: Cause | None, steps: Sequence[str] = ()) -> str:
    """A paragraph about, say, "The address". `steps` lead from it to the cause."""
    if cause is None:
        reason = "it depends only on constants, the launch and what all read from one address"
        return f"{subject} is **the same for all threads** of a block: {reason}."
    shown = [code_span(each) for each in steps]
    if len(shown) > _MOST_STEPS:
        shown[_MOST_STEPS - 2 : -1] = ["…"]
    through = f", through {' ← '.join(shown)}" if shown else ""
    verdict = "**can differ between threads**" if cause.is_per_thread else _UNKNOWN
    return f"{subject} {verdict}: it depends on {cause.phrase}{through}."
