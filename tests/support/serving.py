"""Drives the real language server through pytest-lsp's client, one blocking call at a time."""

import asyncio
import os
import sys
import time
from pathlib import Path
from textwrap import dedent

import pytest_lsp
from lsprotocol import converters, types
from pygls.protocol import JsonRPCResponseMessage

from support.editing import CURSOR

SERVER = str(Path(sys.executable).with_name("ptxbuild-lsp"))

_CONVERTER = converters.get_converter()
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_REFRESHES = ("workspace/inlayHint/refresh", "workspace/codeLens/refresh")


def capabilities(profile):
    """Neovim pulls diagnostics. pytest-lsp's VS Code is from before it did, and has them pushed."""
    if profile == "bare":
        return types.ClientCapabilities()
    found = pytest_lsp.client_capabilities(profile.removesuffix("-pulling"))
    if profile.endswith("-pulling"):
        found.text_document.diagnostic = types.DiagnosticClientCapabilities()
        found.workspace.diagnostics = types.DiagnosticWorkspaceClientCapabilities(True)
        found.workspace.inlay_hint = types.InlayHintWorkspaceClientCapabilities(True)
        found.workspace.code_lens = types.CodeLensWorkspaceClientCapabilities(True)
    return found


def served_form(path, diagnostic):
    """A diagnostic of the server's, to compare with `checked_form`."""
    edges = (diagnostic["range"][edge] for edge in ("start", "end"))
    place = [edge[key] + 1 for edge in edges for key in ("line", "character")]
    severity = {1: "error", 2: "warning", 4: "hint"}[diagnostic["severity"]]
    return path, *place, severity, diagnostic["code"], diagnostic["message"]


def checked_form(record):
    """A diagnostic in the JSON of `ptxbuild check`."""
    fields = ("path", "line", "column", "end_line", "end_column", "severity", "rule", "message")
    return tuple(record[field] for field in fields)


class Editor:
    def __init__(
        self, profile, root, cache, options=None, encoding=None, environment=None, cwd=None
    ):
        """With `cwd`, the server starts there and has no workspace folder."""
        self.root = root
        self.buffers = []
        self.refreshes = []
        self.published = []
        self.registrations = []
        self.edits = []
        self.capabilities = capabilities(profile)
        if encoding:
            self.capabilities.general.position_encodings = [encoding]
        self.loop = asyncio.new_event_loop()
        self.client = self.run(
            self._start(os.environ | {"PTXBUILD_CACHE_DIR": str(cache)} | (environment or {}), cwd)
        )
        folders = None if cwd else [types.WorkspaceFolder(root.as_uri(), "root")]
        params = types.InitializeParams(
            self.capabilities, workspace_folders=folders, initialization_options=options
        )
        self.offered = self.run(self.client.initialize_session(params)).capabilities
        self.encoding = types.PositionEncodingKind(self.offered.position_encoding).value

    async def _start(self, environment, cwd):
        client = pytest_lsp.make_test_lsp_client()
        features = client.protocol.fm.features
        for method in (*_REFRESHES, types.WORKSPACE_DIAGNOSTIC_REFRESH):
            features[method] = lambda _params, method=method: self.refreshes.append(method)
        features[types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS] = lambda params: self.published.append(
            _CONVERTER.unstructure(params)
        )
        features[types.CLIENT_REGISTER_CAPABILITY] = lambda params: self.registrations.extend(
            params.registrations
        )
        features[types.WORKSPACE_APPLY_EDIT] = self._note_edit
        # pygls would turn the fields of an answer that it has no type for into attributes.
        client.protocol._converter.register_structure_hook(
            JsonRPCResponseMessage, lambda fields, kind: kind(**fields)
        )
        await client.start_io(SERVER, "--stdio", env=environment, cwd=cwd)
        return client

    def _note_edit(self, params):
        self.edits.append(_CONVERTER.unstructure(params.edit))
        return types.ApplyWorkspaceEditResult(applied=True)

    @property
    def pid(self):
        return self.client._server.pid

    def run(self, work):
        return self.loop.run_until_complete(asyncio.wait_for(work, 60))

    def send(self, method, **params):
        """Starts a request. `run` gives its answer."""
        request = self.client.protocol.send_request_async(method, _typed(method, params))
        task = self.loop.create_task(request)
        self.run(asyncio.sleep(0))
        return task

    def request(self, method, **params):
        return _CONVERTER.unstructure(self.run(self.send(method, **params)))

    def notify(self, method, **params):
        async def send():
            self.client.protocol.notify(method, _typed(method, params))

        self.run(send())

    def move_to(self, root):
        """Swaps the workspace folder, and forgets what the server has sent so far."""
        added, removed = ([{"uri": each.as_uri(), "name": "root"}] for each in (root, self.root))
        event = {"added": added, "removed": removed}
        self.notify("workspace/didChangeWorkspaceFolders", event=event)
        self.root = root
        client = self.client
        for record in (self.published, self.refreshes, client.messages, client.log_messages):
            record.clear()

    def configure(self, **settings):
        self.notify("workspace/didChangeConfiguration", settings={"ptxbuild": settings})

    def until(self, condition):
        deadline = time.monotonic() + 30
        while not (found := condition()):
            assert time.monotonic() < deadline, "it never happened"
            self.run(asyncio.sleep(0.01))
        return found

    def open(self, text, name="kernel.ll", language="llvm"):
        """`name` is a path from the root, or a URI. The text may mark a cursor."""
        uri = name if ":" in name else (self.root / name).as_uri()
        self.buffers.append(buffer := Buffer(self, uri, dedent(text).removeprefix("\n")))
        item = {"uri": uri, "languageId": language, "version": 1, "text": buffer.text}
        self.notify("textDocument/didOpen", textDocument=item)
        return buffer

    def write(self, name, text):
        (path := self.root / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text).removeprefix("\n"))
        return path

    def close_buffers(self):
        for buffer in list(self.buffers):
            buffer.close()
        self.request("workspace/executeCommand", command="")  # All that was sent has now been read.
        assert [each.message for each in self.client.log_messages] == []

    def close(self):
        self.run(self.client.shutdown_session())
        self._disconnect()

    def kill(self):
        self.client._server.kill()
        self._disconnect()

    def _disconnect(self):
        self.run(self.client.stop())
        self.loop.close()


class Buffer:
    def __init__(self, editor, uri, text):
        self.editor, self.uri, self.version = editor, uri, 1
        self.text, self.cursor = text.replace(CURSOR, ""), text.find(CURSOR)

    def position(self, offset):
        before = self.text[:offset]
        codec, size = _CODECS[self.editor.encoding]
        column = len(before.rpartition("\n")[2].encode(codec)) // size
        return {"line": before.count("\n"), "character": column}

    def offset(self, position):
        lines = self.text.split("\n")
        codec, size = _CODECS[self.editor.encoding]
        before = lines[position["line"]].encode(codec)[: position["character"] * size].decode(codec)
        return sum(len(line) + 1 for line in lines[: position["line"]]) + len(before)

    def range(self, start, end):
        return {"start": self.position(start), "end": self.position(end)}

    def range_of(self, word, within=None):
        """`within` is longer text that tells which occurrence is meant."""
        start = self.text.index(within or word) + (within or word).index(word)
        return self.range(start, start + len(word))

    def line_of(self, text):
        return self.range_of(text)["start"]["line"]

    def text_in(self, range_):
        return self.text[self.offset(range_["start"]) : self.offset(range_["end"])]

    def edit(self, start, end, text):
        change = {"range": self.range(start, end), "text": text}
        self.text = self.text[:start] + text + self.text[end:]
        self.version += 1
        self.editor.notify(
            "textDocument/didChange",
            textDocument={"uri": self.uri, "version": self.version},
            contentChanges=[change],
        )

    def replace(self, old, new):
        start = self.text.index(old)
        self.edit(start, start + len(old), new)

    def apply(self, edits):
        spans = [
            (*(self.offset(e["range"][k]) for k in ("start", "end")), e["newText"]) for e in edits
        ]
        for edit in sorted(spans, key=lambda span: span[:2])[::-1]:
            self.edit(*edit)

    def close(self):
        self.editor.buffers.remove(self)
        self.editor.notify("textDocument/didClose", textDocument={"uri": self.uri})

    def ask(self, feature, **params):
        method = feature if feature.startswith("ptxbuild/") else f"textDocument/{feature}"
        return self.editor.request(method, textDocument={"uri": self.uri}, **params)

    def at(self, feature, place=None, **params):
        """At the cursor, or at the one that `place`, a piece of the text, marks."""
        offset = self.cursor
        if place:
            offset = self.text.index(place.replace(CURSOR, "")) + max(place.find(CURSOR), 0)
        return self.ask(feature, position=self.position(offset), **params)

    def hover(self, place=None):
        found = self.at("hover", place)
        return found and found["contents"]["value"]

    def hints(self):
        """By the text of the line."""
        lines = self.text.split("\n")
        found = self.ask("inlayHint", range=self.range(0, len(self.text)))
        return {lines[hint["position"]["line"]].strip(): hint["label"] for hint in found}

    def preview(self, **params):
        return self.ask("ptxbuild/preview", **params)

    def diagnostics(self):
        """What the editor shows now, if that is about the text as it stands."""
        if self.editor.offered.diagnostic_provider:
            return self.ask("diagnostic")["items"]
        self.editor.until(
            lambda: self._published()[-1:] and self._published()[-1].get("version") == self.version
        )
        return self._published()[-1]["diagnostics"]

    def settle_on(self, *rules):
        """Waits for diagnostics of exactly these rules, and returns them."""
        shown = []

        def is_settled():
            shown[:] = self.diagnostics()
            return [each["code"] for each in shown] == list(rules)

        try:
            self.editor.until(is_settled)
        except AssertionError:
            assert [each["code"] for each in shown] == list(rules)
        return shown

    def _published(self):
        return [each for each in self.editor.published if each["uri"] == self.uri]


def _typed(method, params):
    kind = types.METHOD_TO_TYPES.get(method, (None,) * 3)[2]
    return _CONVERTER.structure(params, kind) if kind else params
