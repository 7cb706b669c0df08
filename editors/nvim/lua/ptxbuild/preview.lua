-- A read-only buffer that holds a source buffer's PTX and keeps it current.
local server = require("ptxbuild.server")

local TYPING_PAUSE_MS = 40
local EDITS = { ["textDocument/didChange"] = true, ["textDocument/didClose"] = true }

vim.api.nvim_set_hl(0, "PtxbuildStale", { link = "DiagnosticWarn", default = true })

---@class ptxbuild.PreviewBuffer
---@field buffer integer
---@field source integer
---@field arch string? Without one, it follows the architecture in use.
---@field group integer Its autocommands, which end with the buffer.
---@field answer ptxbuild.Preview
---@field instantiations ptxbuild.Instantiation[]
---@field on_update fun()?
local Preview = {}
Preview.__index = Preview

---@type table<integer, ptxbuild.PreviewBuffer>
Preview.by_buffer = {}

--- Replaces only the lines that differ, so that cursors and scroll positions stay.
local function set_text(buffer, text)
  local old = table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), "\n") .. "\n"
  local new = text:gsub("\n$", "") .. "\n"
  local lines = vim.split(new, "\n")
  local hunks = (vim.text.diff or vim.diff)(old, new, { result_type = "indices" })
  vim.bo[buffer].modifiable = true
  for index = #hunks, 1, -1 do
    local old_start, old_count, new_start, new_count = unpack(hunks[index])
    local first = old_count == 0 and old_start or old_start - 1
    local replacement = vim.list_slice(lines, new_start, new_start + new_count - 1)
    vim.api.nvim_buf_set_lines(buffer, first, first + old_count, true, replacement)
  end
  vim.bo[buffer].modifiable = false
end

---@return ptxbuild.PreviewBuffer?
function Preview.find(source, arch)
  for _, preview in pairs(Preview.by_buffer) do
    if preview.source == source and preview.arch == arch then
      return preview
    end
  end
end

function Preview.of(source, arch)
  return Preview.find(source, arch) or Preview.new(source, arch)
end

--- The buffer is wiped when its last window closes, or its source is deleted.
function Preview.new(source, arch)
  local buffer = vim.api.nvim_create_buf(false, true)
  local self = setmetatable({
    buffer = buffer,
    source = source,
    arch = arch,
    group = vim.api.nvim_create_augroup("ptxbuild.preview." .. buffer, {}),
    answer = { text = "", arch = "", lines = {}, stale = false },
    instantiations = {},
  }, Preview)
  local name = vim.uri_from_bufnr(source):gsub("^file:", "ptxbuild-preview:")
  vim.api.nvim_buf_set_name(buffer, name .. (arch and "." .. arch or "") .. ".ptx")
  vim.bo[buffer].bufhidden = "wipe"
  vim.bo[buffer].modifiable = false
  vim.bo[buffer].undolevels = -1
  Preview.by_buffer[buffer] = self
  self:watch()
  self:request()
  return self
end

function Preview:on(events, options, callback)
  options = vim.tbl_extend("error", options, { group = self.group, callback = callback })
  vim.api.nvim_create_autocmd(events, options)
end

function Preview:watch()
  local timer = assert(vim.uv.new_timer())
  local request = vim.schedule_wrap(function()
    self:request()
  end)
  local function request_soon()
    timer:start(TYPING_PAUSE_MS, 0, request)
  end
  -- New diagnostics are the only sign that settings or a linked library have changed.
  local events = { "TextChanged", "TextChangedI", "TextChangedP", "DiagnosticChanged", "LspAttach" }
  self:on(events, { buffer = self.source }, request_soon)
  self:on("User", { pattern = "PtxbuildChanged" }, request_soon)
  -- The source may include another buffer, or be compiled through it.
  self:on("LspNotify", {}, function(event)
    local client = server.client_of(self.source)
    local is_ours = client and client.id == event.data.client_id
    local edited = is_ours and EDITS[event.data.method] and event.data.params.textDocument.uri
    if edited and vim.startswith(edited, "file:") then
      request_soon()
    end
  end)
  self:on("BufDelete", { buffer = self.source }, function()
    vim.schedule(function()
      if Preview.by_buffer[self.buffer] then
        vim.api.nvim_buf_delete(self.buffer, { force = true })
      end
    end)
  end)
  self:on("BufWipeout", { buffer = self.buffer }, function()
    timer:close()
    Preview.by_buffer[self.buffer] = nil
    vim.api.nvim_del_augroup_by_id(self.group)
  end)
end

function Preview:request()
  local client = vim.api.nvim_buf_is_loaded(self.source) and server.client_of(self.source)
  if not client then
    return
  end
  local turn = {}
  self.newest_turn = turn
  server.request_preview(client, self.source, self.arch, function(error, answer)
    if self.newest_turn ~= turn or not Preview.by_buffer[self.buffer] then
      return
    end
    self.problem = error and error.message
    self:show(client, answer or vim.tbl_extend("force", self.answer, { stale = true }))
  end)
  server.request_instantiations(self.source, function(instantiations)
    if self.newest_turn == turn then
      self.instantiations = instantiations
    end
  end)
end

function Preview:show(client, answer)
  set_text(self.buffer, answer.text)
  self.answer = answer
  local filetype = vim.startswith(answer.arch or "", "gfx") and "asm" or "ptx"
  if vim.bo[self.buffer].filetype ~= filetype then
    vim.bo[self.buffer].filetype = filetype
  end
  if filetype == "ptx" and not vim.lsp.buf_is_attached(self.buffer, client.id) then
    vim.lsp.buf_attach_client(self.buffer, client.id)
  end
  for _, window in ipairs(vim.fn.win_findbuf(self.buffer)) do
    vim.wo[window][0].winbar = self:title()
  end
  if self.on_update then
    self.on_update()
  end
end

--- In the form of 'winbar', where a percent sign in the user's text would be a command.
function Preview:title()
  local function escaped(text)
    return (vim.fn.strtrans(text):gsub("%%", "%%%%"))
  end
  local title = " " .. escaped(self.answer.arch or "")
  if self.answer.stale then
    title = title .. "  %#PtxbuildStale#Stale: " .. escaped(self.problem or "the source has errors")
  end
  return title
end

--- For each line, the source line behind it. A stale map speaks of text that has since changed.
function Preview:line_map()
  return self.answer.stale and {} or self.answer.lines
end

return Preview
