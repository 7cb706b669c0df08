"""Tells the user how a build goes: a line for each rebuild, and on a terminal, progress."""

import sys
import time
from typing import TYPE_CHECKING

from ptxbuild.buildtool.terminal import (
    complain,
    complain_of,
    counted,
    is_interactive,
    printable,
    shown_path,
    styled,
    write,
)

if TYPE_CHECKING:
    from ptxbuild.buildtool.batch import Result
    from ptxbuild.core.artifacts.results import Build

_ERASE_LINE = "\r\x1b[K"
_NAMES_SHOWN = 3
_BAR_WIDTH = 24


class Status:
    """The tally of one build, which it reports as it goes."""

    def __init__(self) -> None:
        self.built = self.current = self.failed = self.skipped = self.removals = 0
        self.archs: dict[str, list[str]] = {}  # What each source for a GPU got, if it built.
        self._started = time.monotonic()
        self._has_folder_errors = False
        self._expected = self._done = 0
        self._shows_progress = is_interactive(sys.stdout)

    @property
    def has_errors(self) -> bool:
        return self.failed > 0 or self._has_folder_errors

    def expect(self, count: int) -> None:
        self._expected += count
        self._say("")

    def waiting(self) -> None:
        write("Waiting for another build of the same output folder\n", sys.stderr)

    def source_built(self, result: "Result[Build]", is_news: bool) -> None:
        path, outcome = result.task.path, result.outcome
        self._done += 1
        self.archs[path] = list(outcome.artifacts)
        if not is_news and outcome.work.is_empty:
            self.current += 1
            self._say("")
            return
        self.built += 1
        names = [name[:60] for name in outcome.work.functions]
        more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
        work = f"compiled {', '.join(names[:_NAMES_SHOWN])}{more}" if names else "from the cache"
        if outcome.work.compiler:
            work = f"compiled with {outcome.work.compiler}"
        details = f"[{', '.join(outcome.artifacts)}] {work} in {_time_since(result.started)}"
        self._line("built", "green", path, details)
        if outcome.diagnostics:
            from ptxbuild.buildtool.report import print_diagnostics

            print_diagnostics(result.source, outcome.diagnostics)

    def source_confirmed(self, result: "Result[Build]") -> None:
        """Reports that the whole compile gave just what its draft has."""
        details = f"[{', '.join(result.outcome.artifacts)}] in {_time_since(result.started)}"
        self._line("confirmed", "green", result.task.path, details)

    def source_failed(self, result: "Result[Build]", kept: list[str]) -> None:
        from ptxbuild.buildtool.report import print_diagnostics

        self._done += 1
        self.failed += 1
        self.erase_progress()
        print_diagnostics(result.source, result.outcome.diagnostics)
        keeping = f"keeping the last good {', '.join(map(shown_path, kept))}" if kept else ""
        self._line("failed", "red", result.task.path, keeping and f"({keeping})")

    def source_skipped(self, path: str) -> None:
        self._done += 1
        self.skipped += 1
        del self.archs[path]

    def source_error(self, path: str, error: OSError) -> None:
        self._done += 1
        self.failed += 1
        self.erase_progress()
        complain_of(error, path)

    def folder_error(self, error: OSError) -> None:
        """Reports an error that fails the build, but no one source."""
        self._has_folder_errors = True
        self.erase_progress()
        complain_of(error)

    def sources_left_out(self, count: int, language: str, reason: str) -> None:
        self.failed += count
        complain(f"{counted(count, f'{language} source')} left out: {reason}")

    def removed(self, paths: list[str]) -> None:
        self.removals += len(paths)
        for path in paths:
            self._line("removed", "yellow", path)

    def summarize(self) -> None:
        counts = {
            "built": self.built,
            "up to date": self.current,
            "failed": self.failed,
            "skipped (not for a GPU)": self.skipped,
        }
        parts = [f"{count:,} {what}" for what, count in counts.items() if count]
        total, elapsed = counted(sum(counts.values()), "source"), _time_since(self._started)
        summary = f"{total}: {', '.join(parts)} in {elapsed}" if parts else "No sources found"
        self.erase_progress()
        write(f"{summary}\n", sys.stdout)

    def erase_progress(self) -> None:
        if self._shows_progress:
            write(_ERASE_LINE, sys.stdout)

    def _line(self, verb: str, style: str, path: str, details: str = "") -> None:
        ending = details and f" {styled(details, 'dim', sys.stdout)}"
        self._say(f"{styled(verb, style, sys.stdout)} {printable(shown_path(path))}{ending}\n")

    def _say(self, text: str) -> None:
        if self._shows_progress:
            filled = _BAR_WIDTH * self._done // max(self._expected, 1)
            bar = f"[{'#' * filled:.<{_BAR_WIDTH}}] {self._done}/{self._expected}"
            text = _ERASE_LINE + text + (bar if self._done < self._expected else "")
        if text:
            write(text, sys.stdout)


def _time_since(start: float) -> str:
    seconds = time.monotonic() - start
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"
