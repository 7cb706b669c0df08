"""Makes functions follow an AMD target. Its back end would obey their attributes over it."""

import re

from ptxbuild.core.targets.target import Target, Vendor

_PROCESSOR = re.compile(r'"target-cpu"\s*=\s*"([^"]*)"')
_FEATURES = re.compile(r'("target-features"\s*=\s*"[^"]*)"')


def retargeted(text: str, target: Target) -> str:
    """An entity without the attributes for another GPU, and with the modes of the target's ID."""
    if target.vendor is not Vendor.AMD or '"target-' not in text:
        return text

    def blank(match: re.Match[str]) -> str:
        return '"retargeted"'.ljust(len(match[0]))  # A group must not be empty.

    if (named := _PROCESSOR.search(text)) and named[1] != target.processor:
        return _FEATURES.sub(blank, _PROCESSOR.sub(blank, text))
    return _FEATURES.sub(rf'\1,{target.modes}"', text) if target.modes else text
