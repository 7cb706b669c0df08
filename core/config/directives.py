"""The `ptxbuild:` comments of a source."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ptxbuild.core.base.diagnostics import WHOLE_FILE, Diagnostic, SourceError
from ptxbuild.core.base.edits import Span
from ptxbuild.core.base.source import Lines
from ptxbuild.core.config.launch_comments import LaunchComments
from ptxbuild.core.config.launch_settings import LAUNCH_KEYS, parse_launch
from ptxbuild.core.config.options import (
    OPTION_PARSERS,
    InvalidOptionError,
    Options,
    require_known_keys,
)
from ptxbuild.core.config.project import FileSettings
from ptxbuild.core.rules.catalog import load_rule
from ptxbuild.core.targets.launch import Launch
from ptxbuild.core.targets.target import Vendor, vendor_of_arch

_IR_CODE = re.compile(r'(?>(?:[^";]++|"[^"]*+")*)(?=;)')
_DIRECTIVE = re.compile(r"(?<=;)[ \t]*+ptxbuild:([^\n;]*)")
_C_DIRECTIVE = re.compile(
    r'(?m)^(?>(?:[^"/\n]|/(?!/)|"(?>(?:[^"\\\n]|\\.)*)")*)//(?:.*?//)??[ \t]*+ptxbuild:([^\n;]*)'
)
_WORD = re.compile(
    r"ignore\[(?P<rules>[^\]]*)\]|(?P<key>[^\s=,]+)\s*=\s*(?P<value>(?:,\s*+(?![\w-]+\s*=)|[^\s,])*)|[^\s,]+"
)


class Directives(NamedTuple):
    """The options and launches that a source's comments set, and the rules that they silence."""

    options: Options
    options_span: Span | None
    ignored: list[tuple[Span, frozenset[str]]]  # A line, and the rules silenced on it.
    launches: LaunchComments = LaunchComments()

    def ignores(self, diagnostic: Diagnostic) -> bool:
        if diagnostic.path:
            return False
        start, end = diagnostic.span
        first = bisect_left(self.ignored, start, key=lambda entry: entry[0].end)
        last = bisect_right(self.ignored, end, key=lambda entry: entry[0].start)
        is_named = any(diagnostic.rule in rules for _, rules in self.ignored[first:last])
        return is_named and load_rule(diagnostic.rule).can_ignore

    def unignored(self, diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
        return [each for each in diagnostics if not self.ignores(each)]


def chosen_archs(vendor: Vendor, settings: FileSettings, directives: Directives) -> list[str]:
    """The vendor's GPUs in the first place that names any. Raises SourceError for the other's."""
    for place in (settings.command_line, directives.options, settings.options):
        if archs := [arch for arch in place.arch or () if vendor_of_arch(arch) is vendor]:
            return archs[:1] if settings.first_arch_only else archs
        if place.arch and place is directives.options:
            message = f"this source is for {vendor} GPUs, so it cannot be built for {place.arch[0]}"
            span = directives.options_span or WHOLE_FILE
            raise SourceError(Diagnostic("invalid-target", message, span))
    return []


def read_directives(text: str, comment: str) -> Directives:
    """What a text's comments say. `comment` is what starts one. Raises SourceError."""
    options, options_span, ignored = Options(), None, []
    launches, lines = LaunchComments(), Lines(text)
    for line, directive in _READERS[comment](text):
        values = {}
        span = Span(directive.start(1) - len("ptxbuild:"), directive.end())
        try:
            for word in _WORD.finditer(directive[1]):
                if word["rules"] is not None:
                    ignored.append((line, frozenset(re.findall(r"[^\s,]+", word["rules"]))))
                    break  # What follows is the reason.
                if word["key"] is None:
                    message = f"expected `key=value` or `ignore[rule]`, not `{word[0]}`"
                    raise InvalidOptionError(message, word[0])
                values[word["key"]] = word["value"]
            require_known_keys(values, [*OPTION_PARSERS, *LAUNCH_KEYS])
            launch = parse_launch(values)
            values = {key: value for key, value in values.items() if key in OPTION_PARSERS}
            options = options.over(Options.parse(values))
        except InvalidOptionError as error:
            raise SourceError(Diagnostic("invalid-target", str(error), span)) from None
        options_span = options_span or (span if values else None)
        if launch != Launch():
            launches = launches.with_stated(launch, line, lines, comment)
    return Directives(options, options_span, ignored, launches)


def _in_ir_comments(text: str) -> Iterator[tuple[Span, re.Match[str]]]:
    position = 0
    while (found := text.find("ptxbuild:", position)) >= 0:
        start, end = text.rfind("\n", 0, found) + 1, text.find("\n", found)
        position = end if end >= 0 else len(text)
        if code := _IR_CODE.match(text, start, position):
            for directive in _DIRECTIVE.finditer(text, code.end(), position):
                yield Span(start, position), directive


def _in_c_comments(text: str) -> Iterator[tuple[Span, re.Match[str]]]:
    for directive in _C_DIRECTIVE.finditer(text) if "ptxbuild:" in text else ():
        yield Span(*directive.span()), directive


_READERS = {";": _in_ir_comments, "//": _in_c_comments}
