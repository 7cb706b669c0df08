-- A preview beside its source. The cursor on either side highlights the matching lines on both.
-- Lines count from 0 here, as in the server's map.
local Preview = require("ptxbuild.preview")
local ptx_functions = require("ptxbuild.ptx_functions")

local M = {}

local namespace = vim.api.nvim_create_namespace("ptxbuild.matching_lines")
vim.api.nvim_set_hl(0, "PtxbuildMatchingLine", { link = "CursorLine", default = true })

local function cursor_line()
  return vim.fn.line(".") - 1
end

local function lines_from(preview, source_line)
  local lines = {}
  for index, origin in ipairs(preview:line_map()) do
    if origin == source_line then
      table.insert(lines, index - 1)
    end
  end
  return lines
end

--- The first of some lines that lies in an instantiation that the hints show, or else the first.
local function first_shown(preview, lines)
  local hidden = {}
  for _, instantiation in ipairs(preview.instantiations) do
    hidden[instantiation.symbol] = not instantiation.shown
  end
  local owners = next(hidden) and ptx_functions.owners(preview.buffer) or {}
  return vim.iter(lines):find(function(line)
    return not hidden[owners[line]]
  end) or lines[1]
end

local function paint(buffer, lines)
  if not vim.api.nvim_buf_is_loaded(buffer) then
    return
  end
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for _, line in ipairs(lines) do
    local style = { line_hl_group = "PtxbuildMatchingLine", strict = false }
    vim.api.nvim_buf_set_extmark(buffer, namespace, line, 0, style)
  end
end

local function reveal(buffer, line)
  local window = vim.fn.bufwinid(buffer)
  if line and window ~= -1 and line < vim.api.nvim_buf_line_count(buffer) then
    vim.api.nvim_win_call(window, function()
      local is_in_view = vim.fn.line("w0") <= line + 1 and line + 1 <= vim.fn.line("w$")
      vim.api.nvim_win_set_cursor(0, { line + 1, 0 })
      if not is_in_view then
        vim.cmd("normal! zz")
      end
    end)
  end
end

local function highlight(preview, scrolls)
  local here = vim.api.nvim_get_current_buf()
  local source_line = here == preview.source and cursor_line()
    or here == preview.buffer and preview:line_map()[cursor_line() + 1]
  if type(source_line) ~= "number" then
    source_line = nil
  end
  local lines = source_line and lines_from(preview, source_line) or {}
  paint(preview.source, { source_line })
  paint(preview.buffer, lines)
  if scrolls and here == preview.source then
    reveal(preview.buffer, first_shown(preview, lines))
  elseif scrolls then
    reveal(preview.source, source_line)
  end
end

--- Scrolls to the PTX of a source line, or of the next line that has any.
local function reveal_from(preview, source_line)
  local nearest = math.huge
  for _, origin in ipairs(preview:line_map()) do
    if origin ~= vim.NIL and origin >= source_line then
      nearest = math.min(nearest, origin)
    end
  end
  reveal(preview.buffer, first_shown(preview, lines_from(preview, nearest)))
end

--- Scrolls to a function's header, and says whether it could.
local function reveal_function(preview, symbol)
  local window = vim.fn.bufwinid(preview.buffer)
  local line = ptx_functions.definition_line(preview.buffer, symbol)
  if line and window ~= -1 then
    vim.api.nvim_win_call(window, function()
      vim.cmd(("normal! %dzt"):format(line + 1))
    end)
    return true
  end
end

local function follow_cursor(preview, on_first_answer)
  -- Only a move to another line scrolls, so typing leaves the other side where the user put it.
  local last_lines = { [preview.source] = cursor_line() }
  for _, buffer in ipairs({ preview.source, preview.buffer }) do
    preview:on({ "CursorMoved", "CursorMovedI" }, { buffer = buffer }, function()
      highlight(preview, last_lines[buffer] ~= cursor_line())
      last_lines[buffer] = cursor_line()
    end)
  end
  preview:on("BufWinLeave", { buffer = preview.buffer }, function()
    paint(preview.source, {})
  end)
  preview.on_update = function()
    highlight(preview, false)
    if on_first_answer then
      on_first_answer()
      on_first_answer = nil
    end
  end
end

---@param line integer? The source line whose PTX to show; by default the cursor's.
---@param symbol string? The function to show instead, where the PTX has it.
function M.open(source, line, symbol)
  line = line or vim.fn.line(".", vim.fn.bufwinid(source)) - 1
  local preview = Preview.of(source)
  if vim.fn.bufwinid(preview.buffer) == -1 then
    local window = vim.api.nvim_open_win(preview.buffer, false, { split = "right" })
    vim.wo[window][0].wrap = false
  end
  local function scroll()
    if not (symbol and reveal_function(preview, symbol)) then
      reveal_from(preview, line)
    end
  end
  if preview.on_update then
    scroll()
  else
    follow_cursor(preview, scroll)
  end
end

--- Scrolls the source's side view to a function, if that view is open.
function M.scroll_to(source, symbol)
  local preview = Preview.find(source)
  if preview then
    reveal_function(preview, symbol)
  end
end

return M
