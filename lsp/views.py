"""The views of one version of a document: whole, in part, and beside another for a diff."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ptxbuild.core.artifacts.artifact import Preview
from ptxbuild.core.artifacts.views.block_text import as_block_text
from ptxbuild.core.artifacts.views.differences import side_by_side
from ptxbuild.core.artifacts.views.parts import functions_at
from ptxbuild.core.artifacts.views.view import View, ViewError, ViewKind
from ptxbuild.core.base.diagnostics import WHOLE_FILE, Severity, SourceError
from ptxbuild.core.config.errors import SettingsError
from ptxbuild.core.editing.routes import Includer
from ptxbuild.core.revisions.earlier import source_at
from ptxbuild.core.revisions.git import GitError, Repository
from ptxbuild.core.targets.target import Target
from ptxbuild.core.workspace import Compilation
from ptxbuild.lsp.analysis import Analysis
from ptxbuild.lsp.documents import Document
from ptxbuild.lsp.jobs import Lane
from ptxbuild.lsp.server import Server
from ptxbuild.lsp.text import Text

_BLOCKS = "blocks"  # The graph as text for people.
FORMS = {**{kind.value: kind for kind in ViewKind}, _BLOCKS: ViewKind.CFG}

Code = View | Preview


class Baseline(NamedTuple):
    """The earlier side of a comparison. What it leaves out is as on the later side."""

    arch: str | None
    revision: str | None


class Subject(NamedTuple):
    """What a side view shows."""

    form: str | None  # One of FORMS. Without it, the artifact as a build writes it.
    arch: str | None
    baseline: Baseline | None = None
    shows_baseline: bool = False


# A document's view at a commit, with all that decides it. Making one takes a snapshot of the tree.
_at_commit: WeakKeyDictionary[Document, tuple[object, View]] = WeakKeyDictionary()


class Views(NamedTuple):
    """Its methods raise SourceError or ViewError where there is no code."""

    server: Server
    document: Document
    analysis: Analysis

    async def whole(self, subject: Subject) -> Code:
        if subject.baseline:
            before, after = await self._compared(subject, subject.baseline)
            return before if subject.shows_baseline else after
        if subject.form is None:
            return await self.analysis.artifact_for(subject.arch)
        return await self._view(subject.form, subject.arch)

    async def part(self, subject: Subject, line: int) -> Code | None:
        """Only kernels that a line is part of. None if the whole comes as soon."""
        analysis, (form, arch, baseline, _) = self.analysis, subject
        lane, whole = (Lane.VIEW, form) if form else (Lane.PREVIEW, Preview)
        if baseline or analysis.has_derived(lane, whole, arch):
            return None
        # The whole has the last word on errors, and on a function that no kernel calls.
        with suppress(SourceError, ViewError):
            code = await self._excerpt(form, arch, line)
            return await self._functions_at(form, arch, line) if form and not code else code
        return None

    async def _excerpt(self, form: str | None, arch: str | None, line: int) -> Code | None:
        analysis, lines = self.analysis, self.analysis.text.lines
        kind = FORMS[form] if form else None
        excerpt = await analysis.derive(
            Lane.PART, (line, kind), arch, lambda c, t: c.excerpt(t, lines, line, kind)
        )
        if excerpt is None:
            return None
        if form is None:
            preview = partial(excerpt.preview, excerpt.targets[0], lines)
            return await analysis.jobs.once(Lane.PART, (Preview, arch, line), preview)
        view = partial(self._view_of, form, excerpt, excerpt.targets[0])
        return await analysis.jobs.once(Lane.PART_VIEW, (form, arch, line), view)

    async def _functions_at(self, form: str, arch: str | None, line: int) -> View | None:
        preview = await self.analysis.artifact_for(arch)

        def make(compilation: Compilation, target: Target) -> View | None:
            names = functions_at(preview, line)
            return self._view_of(form, compilation, target, names) if names else None

        return await self.analysis.derive(Lane.PART_VIEW, (form, line), arch, make)

    async def _view(self, form: str, arch: str | None) -> View:
        return await self.analysis.derive(Lane.VIEW, form, arch, partial(self._view_of, form))

    def _view_of(
        self, form: str, compilation: Compilation, target: Target, names: Sequence[str] = ()
    ) -> View:
        view = compilation.view(target, FORMS[form], names, self.analysis.text.lines)
        return _in_form(view, form)

    async def _compared(self, subject: Subject, baseline: Baseline) -> tuple[View, View]:
        form = _BLOCKS if subject.form == ViewKind.CFG else subject.form or ViewKind.PTX
        after, arch = await self._view(form, subject.arch), baseline.arch or subject.arch
        commit = None
        if revision := baseline.revision:
            # A commit moves the revision while the text stays, so this is looked up each time.
            commit = await self.server.engine.in_thread(partial(self._commit, revision))
            at_revision = partial(self._at_revision, revision, commit, form)
            before = await self.analysis.derive(
                Lane.VIEW, (form, revision, commit), arch, at_revision
            )
        else:
            try:
                before = await self._view(form, arch)
            except SourceError as error:
                raise ViewError(explanation(error, self.analysis.text, arch)) from None
        key = side_by_side, form, subject.arch, baseline, commit
        return await self.analysis.jobs.once(Lane.VIEW, key, partial(side_by_side, before, after))

    def _commit(self, revision: str) -> str | None:
        way = (route := self.analysis.surroundings.route) and route.way
        folder = os.path.dirname(way.path if isinstance(way, Includer) else self.document.path)
        if not os.path.isdir(folder):
            raise ViewError(f"cannot compare with {revision}: this file's folder does not exist")
        try:
            return Repository(folder).commit(revision)
        except GitError as error:
            raise ViewError(f"cannot compare with {revision}: {error}") from None

    def _at_revision(
        self, revision: str, commit: str | None, form: str, now: Compilation, target: Target
    ) -> View:
        """For a header, the view of its includer. Its lines lead nowhere, having since moved."""
        path, server = (now.source.includer or now.source).path, self.server
        try:
            key = commit, path, form, target.arch, self.analysis.environment.identity
            if (known := _at_commit.get(self.document)) and known[0] == key:
                return known[1]
            options = server.preferences.command_line._replace(arch=(target.arch,))
            with source_at(revision, path, options, server.start_folders) as source:
                if not now.source.includer:
                    source = source._replace(as_header=now.source.as_header)
                earlier = server.engine.workspace.read(source, self.analysis.language, None)
                view = _in_form(earlier.view(earlier.targets[0], FORMS[form]), form)
        except (GitError, SettingsError, OSError) as error:
            raise ViewError(f"cannot compare with {revision}: {error}") from None
        except SourceError as error:
            raise ViewError(f"at {revision}, {explanation(error, None, None)}") from None
        _at_commit[self.document] = key, (view := view.without_sources())
        return view


def explanation(error: SourceError, text: Text | None, arch: str | None) -> str:
    """The first error, with its place and the architecture that was asked for."""
    first = min(error.diagnostics, key=lambda each: each.severity is not Severity.ERROR)
    places = [f"for {arch}"] if arch else []
    if first.path:
        places.append(f"in {os.path.basename(first.path)}")
    elif text and first.span != WHOLE_FILE:
        places.append(f"line {text.lines.position(first.span.start)[0] + 1}")
    return ": ".join(filter(None, [", ".join(places), first.message.partition("\n")[0]]))


def _in_form(view: View, form: str) -> View:
    return as_block_text(view) if form == _BLOCKS else view
