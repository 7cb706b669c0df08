"""Runs of comment lines, which fold the same way in every language."""

import re

from ptxbuild.core.base.edits import Span
from ptxbuild.core.editing.answers import Fold


def comment_folds(text: str, marker: str) -> list[Fold]:
    line = rf"\n[ \t]*+{re.escape(marker)}[^\n]*+"
    runs = re.finditer(f"{line}(?:{line})+", "\n" + text)
    return [Fold(Span(run.start(), run.end() - 1), is_comment=True) for run in runs]
