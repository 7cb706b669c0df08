"""What gcc's and clang's preprocessors tell of the headers that they sought and read."""

import re

_SEARCH_LIST = re.compile(r"(?s)search starts here:\n(.*?)\nEnd of search list")


def files_read(make_rule: str) -> list[str]:
    """The files that a rule from `-MD` depends on, in its order."""
    words = re.findall(r"(?:\\.|[^\s\\])+", make_rule.partition(": ")[2], re.ASCII)
    return [re.sub(r"\\([ \t#])|\$(\$)", r"\1\2", word) for word in words]


def folders_searched(log: str) -> list[str]:
    """The absolute include folders in a log of `-v`, also those that are missing or repeated."""
    listed = [line[1:] for found in _SEARCH_LIST.findall(log) for line in found.split("\n")]
    ignored = re.findall(r'(?m)^ignoring (?:nonexistent|duplicate) directory "(.*)"$', log)
    ignored += re.findall(r"(?m)warning: (.*): not a directory$", log)
    return [each for each in listed + ignored if each.startswith("/")]
