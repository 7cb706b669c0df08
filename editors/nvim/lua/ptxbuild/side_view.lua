-- A preview beside its source. The cursor on either side highlights the matching lines on both.
-- Lines count from 0 here, as in the server's map.
local Preview = require("ptxbuild.preview")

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
  return vim.iter(lines):find(function(line)
    return not hidden[preview:symbol_at(line)]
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

--- Scrolls to the code of a source line, or of the next line that has any.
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
  local found = vim.iter(preview.answer.functions):find(function(each)
    return each.symbol == symbol
  end)
  if found and window ~= -1 then
    vim.api.nvim_win_call(window, function()
      vim.cmd(("normal! %dzt"):format(found.start + 1))
    end)
    return true
  end
end

--- Moves to the source line behind the cursor, in the source's window if it has one.
local function go_to_source(preview)
  local line = preview:line_map()[cursor_line() + 1]
  if type(line) ~= "number" then
    return vim.notify("ptxbuild: no line of the source is known for this one")
  end
  if vim.fn.win_gotoid(vim.fn.bufwinid(preview.source)) == 0 then
    vim.api.nvim_open_win(preview.source, true, { split = "left" })
  end
  vim.cmd(("normal! %dG^"):format(line + 1))
end

local function lead_to_source(preview)
  for _, key in ipairs({ "<CR>", "gd" }) do
    vim.keymap.set("n", key, function()
      go_to_source(preview)
    end, { buffer = preview.buffer, desc = "Go to the source line" })
  end
end

--- `scroll` runs until a whole answer has come, since the first may be one kernel alone.
local function follow_cursor(preview, scroll)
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
    if scroll then
      scroll()
      scroll = preview.answer.partial and scroll or nil
    end
  end
  lead_to_source(preview)
end

--- The source's side view in this tab page.
---@return ptxbuild.PreviewBuffer?
local function beside(source)
  for buffer, preview in pairs(Preview.by_buffer) do
    if
      preview.source == source
      and not preview.subject.before
      and vim.fn.bufwinid(buffer) ~= -1
    then
      return preview
    end
  end
end

local function show_in(window, preview)
  vim.api.nvim_win_set_buf(window, preview.buffer)
  vim.wo[window][0].wrap = false
end

--- The kind of view that the cursor is in, or that is beside the source.
function M.view_of(source)
  local preview = Preview.by_buffer[vim.api.nvim_get_current_buf()] or beside(source)
  return preview and preview.subject.view or "ptx"
end

---@param view string It takes the window of any other view of the source.
---@param line integer? The source line whose code to show; by default the cursor's.
---@param symbol string? The function to show instead, where the code has it.
function M.open(source, view, line, symbol)
  line = line or vim.fn.line(".", vim.fn.bufwinid(source)) - 1
  local other = beside(source)
  local preview = Preview.of(source, { view = view })
  local window = other and vim.fn.bufwinid(other.buffer)
  show_in(window or vim.api.nvim_open_win(preview.buffer, false, { split = "right" }), preview)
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

--- Shows both sides of a subject that has a `before`, as a diff in a new tab page.
function M.compare(source, subject)
  local before = Preview.of(source, vim.tbl_extend("error", subject, { side = "before" }))
  local after = Preview.of(source, subject)
  vim.cmd("tab sbuffer " .. before.buffer)
  vim.cmd.diffthis()
  vim.api.nvim_open_win(after.buffer, true, { split = "right" })
  vim.cmd.diffthis()
  for _, preview in ipairs({ before, after }) do
    lead_to_source(preview)
    preview.on_update = function()
      vim.cmd.diffupdate()
      -- Two sides that give the same reason for having no code would be folded away.
      for _, window in ipairs(vim.fn.win_findbuf(preview.buffer)) do
        vim.wo[window][0].foldenable = preview.answer.text ~= ""
      end
    end
  end
end

--- Fills the side views of a session, which saves only their names.
function M.restore()
  for _, window in ipairs(vim.api.nvim_list_wins()) do
    local buffer = vim.api.nvim_win_get_buf(window)
    local path, view = vim.api.nvim_buf_get_name(buffer):match("^ptxbuild%-preview:(.*)%.(%l+)$")
    local source = path and vim.uri_to_bufnr("file:" .. path)
    local is_view = path and vim.list_contains(Preview.VIEWS, view)
    if is_view and vim.api.nvim_buf_is_loaded(source) and not Preview.by_buffer[buffer] then
      vim.api.nvim_win_set_buf(window, source)
      vim.api.nvim_buf_delete(buffer, { force = true })
      local preview = Preview.of(source, { view = view })
      show_in(window, preview)
      follow_cursor(preview)
    end
  end
end

--- Scrolls the source's side view to a function, if that view is open.
function M.scroll_to(source, symbol)
  local preview = beside(source)
  if preview then
    reveal_function(preview, symbol)
  end
end

return M
