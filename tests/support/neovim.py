"""Drives a real Neovim, and reads its screen."""

import time
from collections.abc import Callable
from contextlib import suppress

import pynvim

_PATIENCE_SECONDS = 45

_SCREEN = """
vim.cmd.redraw()
local window = ...
local top, left = unpack(vim.fn.win_screenpos(window))
local rows = {}
for row = top, top + vim.api.nvim_win_get_height(window) - 1 do
  local cells = {}
  for column = left, left + vim.api.nvim_win_get_width(window) - 1 do
    table.insert(cells, vim.fn.screenstring(row, column))
  end
  table.insert(rows, vim.trim(table.concat(cells)))
end
return table.concat(rows, "\\n")
"""

_HIGHLIGHTED = """
local buffer, lines = ..., {}
for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(buffer, -1, 0, -1, { details = true })) do
  if mark[4].line_hl_group == "PtxbuildMatchingLine" then
    table.insert(lines, vim.fn.getbufoneline(buffer, mark[2] + 1))
  end
end
return table.concat(lines, "\\n")
"""

_SELECT = """
local text = ...
vim.ui.select = function(items, options, on_choice)
  on_choice(vim.iter(items):find(function(item)
    return options.format_item(item):find(text, 1, true)
  end))
end
"""


class Neovim:
    def __init__(self, program: str, environment: dict[str, str], *arguments: str) -> None:
        assignments = [f"{key}={value}" for key, value in environment.items()]
        size = ["--cmd", "set columns=220 lines=28 noswapfile"]
        command = ["env", "-i", *assignments, program, "--embed", "--headless", *size, *arguments]
        self.api = pynvim.attach("child", argv=command)
        self.run, self.lua = self.api.command, self.api.exec_lua

    def close(self) -> None:
        with suppress(EOFError):
            self.api.quit()
        self.api.close()

    def open(self, path: object) -> None:
        self.run(f"edit {self.api.funcs.fnameescape(str(path))}")

    def go_to(self, text: str) -> None:
        """Puts the cursor on the text as a user does, so that autocommands run."""
        self.api.input(f"gg0/\\V{text}<CR>")
        self.shows(lambda: self.api.current.line, text)

    def type(self, text: str) -> None:
        """Key by key. The request after each lets Neovim act on what the server has sent."""
        for key in text:
            self.api.input({"<": "<LT>", "\n": "<CR>"}.get(key, key))
            self.run("redraw")

    def screen(self, index: int = 0) -> str:
        windows = self.api.current.tabpage.windows
        return self.lua(_SCREEN, windows[index].handle) if index < len(windows) else ""

    def row(self, text: str) -> str:
        """The row of the screen that holds some text, with its hints."""
        return next((row for row in self.screen().splitlines() if text in row), "")

    def floating_text(self) -> str:
        floats = (each for each in self.api.windows if each.api.get_config()["relative"])
        return "\n".join(line for window in floats for line in window.buffer)

    def side_view_text(self) -> str:
        """All of it, also what is out of view."""
        return "\n".join(self.api.windows[1].buffer[:])

    def will_select(self, text: str) -> None:
        """Answers each list of choices with the first that holds some text."""
        self.lua(_SELECT, text)

    def highlighted(self, index: int) -> str:
        return self.lua(_HIGHLIGHTED, self.api.windows[index].buffer.number)

    def diagnostics(self) -> list[str]:
        return [each["code"] for each in self.lua("return vim.diagnostic.get(0)")]

    def quickfix_files(self) -> list[str]:
        return sorted(
            self.api.eval("getqflist()->map({_, e -> bufname(e.bufnr)->fnamemodify(':t')})")
        )

    def messages(self) -> str:
        return self.api.funcs.execute("messages")

    def clients(self) -> list[int]:
        return self.lua(
            "return vim.tbl_map(function(client) return client.id end,"
            " vim.lsp.get_clients({ name = 'ptxbuild', bufnr = 0 }))"
        )

    def pending_requests(self) -> list[str]:
        requests = "vim.tbl_values(vim.lsp.get_clients({ bufnr = 0 })[1].requests)"
        return [each["method"] for each in self.lua(f"return {requests}")]

    def shows(self, read: Callable[[], object], wanted: object) -> None:
        self.wait(read, lambda seen: wanted in seen)

    def lacks(self, read: Callable[[], object], unwanted: object) -> None:
        self.wait(read, lambda seen: unwanted not in seen)

    def wait(self, read: Callable[[], object], holds: Callable[[object], object] = bool) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not holds(seen := read()):
            assert time.monotonic() < deadline, f"saw:\n{seen}\nmessages:\n{self.messages()}"
            time.sleep(0.02)
