"""Drives real VS Code, as code-server in Chromium, with the extension installed."""

import json
import os
import re
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

EXTENSION = Path(__file__).resolve().parents[2] / "editors" / "vscode"

_PATIENCE_MS = 45_000
_RETRY_MS = 3000
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_QUIET_SETTINGS = {
    "chat.disableAIFeatures": True,
    "editor.autoClosingBrackets": "never",
    "editor.minimap.enabled": False,
    "editor.quickSuggestions": {"other": "off"},
    "editor.suggestOnTriggerCharacters": False,
    "files.autoSave": "off",
    "security.workspace.trust.startupPrompt": "never",
    "telemetry.telemetryLevel": "off",
    "terminal.integrated.gpuAcceleration": "off",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
}
# VS Code's defaults, but without indenting, so that what is typed can be compared.
SUGGESTING = {
    "editor.autoIndent": "none",
    "editor.quickSuggestions": {"other": "on"},
    "editor.suggestOnTriggerCharacters": True,
}

expect.set_options(timeout=_PATIENCE_MS)


def install_extension(folder: Path) -> None:
    """Packages the extension, and installs the package as a user would."""
    package = folder / "ptxbuild.vsix"
    subprocess.run(["npm", "run", "package", "--", "--out", package], cwd=EXTENSION, check=True)
    subprocess.run(
        [*_code_server(folder, folder), "--install-extension", package],
        env=_offline(os.environ),
        check=True,
    )


@contextmanager
def chromium(path: str) -> Iterator[Browser]:
    with sync_playwright() as playwright:
        # Chromium refuses to start its sandbox as root.
        yield playwright.chromium.launch(
            executable_path=path, args=_OFFLINE, chromium_sandbox=os.geteuid() != 0
        )


@contextmanager
def serve(
    installed: Path, data: Path, environment: dict[str, str], settings: dict, *, trusts_all: bool
) -> Iterator[str]:
    """Runs code-server, and gives its address."""
    # A remote window reads the paths of programs only from the machine's settings.
    for scope in ("User", "Machine"):
        (data / scope).mkdir(parents=True)
        (data / scope / "settings.json").write_text(json.dumps(_QUIET_SETTINGS | settings))
    flags = "--bind-addr 127.0.0.1:0 --auth none --disable-telemetry --disable-update-check"
    flags += " --disable-proxy" + (" --disable-workspace-trust" if trusts_all else "")
    with subprocess.Popen(
        [*_code_server(installed, data), *flags.split()],
        # VSCODE_CLI keeps a login shell from replacing PATH.
        env=_offline(environment | {"VSCODE_CLI": "1"}),
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            addresses = (re.search(r"listening on (http\S+)", line) for line in process.stdout)
            yield next(filter(None, addresses))[1]
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def _code_server(installed: Path, data: Path) -> list[str]:
    paths = {
        "--extensions-dir": installed / "extensions",
        "--user-data-dir": data,
        "--config": data / "config.yaml",
    }
    return ["code-server", *(f"{flag}={path}" for flag, path in paths.items())]


def _offline(environment) -> dict[str, str]:
    return {**environment, "EXTENSIONS_GALLERY": "{}"}


class Pane:
    """One editor on the screen. Only the lines in view exist in the page."""

    def __init__(self, root: Locator) -> None:
        self.root = root
        self.text = root.locator(".view-lines:not(.line-delete)")
        self.tabs = root.locator(".tab .label-name")
        self.lenses = root.locator(".codelens-decoration a")

    def line(self, text: str) -> Locator:
        return self.text.locator(".view-line", has_text=text).first

    def point_at(self, word: str) -> None:
        self.text.get_by_text(word).first.hover()

    def expect_hover(self, word: str, text: str | re.Pattern) -> None:
        """The editor asks once for each move of the mouse, and may not be ready at the first."""
        hover = self.root.page.locator(".monaco-hover:visible").filter(has_text=text)
        for _ in range(_PATIENCE_MS // _RETRY_MS):
            self.root.page.mouse.move(0, 0)
            self.point_at(word)
            with suppress(AssertionError):
                return expect(hover).to_be_visible(timeout=_RETRY_MS)
        raise AssertionError(f"no hover on `{word}` has {text!r}")

    def click_line(self, text: str) -> None:
        self.line(text).click(position={"x": 2, "y": 5})

    def expect_highlighted(self, text: str) -> None:
        """Waits for the extension's highlight to lie behind a line."""
        self.root.page.wait_for_function(
            """([pane, text]) => [...pane.querySelectorAll(".view-line")].some((line) =>
                line.textContent.replaceAll("\\u00a0", " ").includes(text) &&
                [...pane.querySelectorAll(".view-overlays [class*=TextEditorDecorationType]")].some(
                    (mark) => mark.parentElement.style.top === line.style.top &&
                        getComputedStyle(mark).backgroundColor !== "rgba(0, 0, 0, 0)"))""",
            arg=[self.root.element_handle(), text],
        )


class Window:
    def __init__(self, page: Page, address: str, opened: Path) -> None:
        self.page = page
        groups = page.locator(".editor-group-container")
        self.source, self.preview = Pane(groups.nth(0)), Pane(groups.nth(1))
        self.graph = page.frame_locator("iframe.webview").frame_locator("#active-frame")
        self.status_bar = page.locator(".statusbar")
        self.problems = page.locator("#status\\.problems")
        self.hover = page.locator(".monaco-hover:visible")
        self.notifications = page.locator(".notifications-toasts")
        page.set_default_timeout(_PATIENCE_MS)
        page.goto(f"{address}?{'folder' if opened.is_dir() else 'workspace'}={opened}")
        expect(page.locator(".explorer-item").first).to_be_visible()

    def expect_errors(self, count: int) -> None:
        expect(self.problems).to_have_text(re.compile(rf"^\s*{count}\s"))

    def open(self, name: str) -> None:
        self.page.locator(".explorer-item", has_text=name).dblclick()
        expect(self.page.locator(".tab.active", has_text=name)).to_be_visible()

    def go_to(self, path: Path, text: str) -> None:
        """Opens a file at the first line that holds some text."""
        lines = enumerate(path.read_text().splitlines(), start=1)
        number = next(number for number, line in lines if text in line)
        self.page.keyboard.press("F1")
        self.page.locator(".quick-input-box input").fill(f"{path}:{number}")
        self._choice(path.name).click()
        expect(self.page.locator(".tab.active", has_text=path.name)).to_be_visible()
        expect(self.source.root.locator(".monaco-editor.focused", has_text=text)).to_be_visible()

    def run(self, command: str) -> None:
        """The palette lists what it knew when it opened, and the extension may come later."""
        for _ in range(_PATIENCE_MS // _RETRY_MS):
            self.page.keyboard.press("F1")
            self.page.locator(".quick-input-box input").fill(f">{command}")
            with suppress(AssertionError):
                expect(self._choice(command)).to_be_visible(timeout=_RETRY_MS)
                return self._choice(command).click()
            self.page.keyboard.press("Escape")
        raise AssertionError(f"there is no command `{command}`")

    def auto_fix(self, word: str) -> None:
        """VS Code drops the command if diagnostics arrive meanwhile, so this waits for the offer."""
        self.source.text.get_by_text(word).first.click()
        expect(self.source.root.locator("[class*=lightbulb][class*=auto]")).to_be_visible()
        self.run("Auto Fix")

    def pick(self, choice: str, prompt: str) -> None:
        self.page.get_by_placeholder(prompt).fill(choice)
        self._choice(choice).click()

    def _choice(self, text: str) -> Locator:
        return self.page.locator(".quick-input-list .monaco-list-row", has_text=text).first
