-- A read-only buffer that holds a view of a source buffer's code, and keeps it current.
local server = require("ptxbuild.server")

local TYPING_PAUSE_MS = 40
local WHOLE_PAUSE_MS = 300
local TITLES = { ptx = "PTX", sass = "SASS", ir = "IR", cfg = "Graph" }
local FILETYPES = { ptx = "ptx", sass = "nvsass", ir = "llvm", cfg = "ptx" }
local EDITS = { ["textDocument/didChange"] = true, ["textDocument/didClose"] = true }

vim.api.nvim_set_hl(0, "PtxbuildStale", { link = "DiagnosticWarn", default = true })

---@class ptxbuild.PreviewBuffer
---@field buffer integer
---@field source integer
---@field subject ptxbuild.Subject
---@field timer uv.uv_timer_t
---@field group integer Its autocommands, which end with the buffer.
---@field answer ptxbuild.Preview
---@field instantiations ptxbuild.Instantiation[]
---@field on_update fun()?
local Preview = {}
Preview.__index = Preview

---@type table<integer, ptxbuild.PreviewBuffer>
Preview.by_buffer = {}
Preview.VIEWS = { "ptx", "sass", "ir", "cfg" }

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

--- Such as `.sm_80.sass`. That of a side view is only its view.
local function suffix_of(subject)
  local before = subject.before and (subject.before.arch or subject.before.revision)
  local words = { before and (subject.side and before or "since-" .. before), subject.arch }
  return "." .. vim.iter({ words[1] or {}, words[2] or {}, subject.view }):flatten():join(".")
end

local function is_amd(arch)
  return vim.startswith(arch, "gfx")
end

---@return ptxbuild.PreviewBuffer
function Preview.of(source, subject)
  for _, preview in pairs(Preview.by_buffer) do
    if preview.source == source and vim.deep_equal(preview.subject, subject) then
      return preview
    end
  end
  return Preview.new(source, subject)
end

--- The buffer is wiped when its last window closes, or its source is deleted.
function Preview.new(source, subject)
  local buffer = vim.api.nvim_create_buf(false, true)
  local self = setmetatable({
    buffer = buffer,
    source = source,
    subject = subject,
    timer = assert(vim.uv.new_timer()),
    group = vim.api.nvim_create_augroup("ptxbuild.preview." .. buffer, {}),
    answer = { text = "", arch = "", lines = {}, functions = {}, stale = false },
    instantiations = {},
  }, Preview)
  local name = vim.uri_from_bufnr(source):gsub("^file:", "ptxbuild-preview:")
  vim.api.nvim_buf_set_name(buffer, name .. suffix_of(subject))
  vim.bo[buffer].bufhidden = "wipe"
  vim.bo[buffer].modifiable = false
  vim.bo[buffer].undolevels = -1
  Preview.by_buffer[buffer] = self
  self:watch()
  self:request(true)
  return self
end

function Preview:on(events, options, callback)
  options = vim.tbl_extend("error", options, { group = self.group, callback = callback })
  vim.api.nvim_create_autocmd(events, options)
end

function Preview:watch()
  local function request_soon()
    self:request_in(TYPING_PAUSE_MS, true)
  end
  -- New diagnostics are the only sign that settings or a linked library have changed.
  local events = { "TextChanged", "TextChangedI", "TextChangedP", "DiagnosticChanged", "LspAttach" }
  self:on(events, { buffer = self.source }, request_soon)
  self:on("User", { pattern = "PtxbuildChanged" }, request_soon)
  -- A commit made elsewhere may have moved a revision.
  self:on({ "FocusGained", "ShellCmdPost" }, {}, request_soon)
  self:on("BufReadCmd", { buffer = self.buffer }, request_soon)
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
    self.timer:close()
    Preview.by_buffer[self.buffer] = nil
    vim.api.nvim_del_augroup_by_id(self.group)
  end)
end

function Preview:request_in(milliseconds, starts_at_cursor)
  self.newest_turn = nil
  local request = vim.schedule_wrap(function()
    self:request(starts_at_cursor)
  end)
  self.timer:start(milliseconds, 0, request)
end

--- If it starts at the cursor, that kernel may come first, and the whole follows after a pause.
function Preview:request(starts_at_cursor)
  local client = vim.api.nvim_buf_is_loaded(self.source) and server.client_of(self.source)
  if not client then
    return
  end
  local turn, window = {}, vim.fn.bufwinid(self.source)
  local line = starts_at_cursor and window ~= -1 and vim.fn.line(".", window) - 1 or nil
  self.newest_turn = turn
  server.request_preview(client, self.source, self.subject, line, function(error, answer)
    if self.newest_turn ~= turn or not Preview.by_buffer[self.buffer] then
      return
    end
    local failure = error and { stale = true, reason = error.message }
    answer = answer or vim.tbl_extend("force", self.answer, failure)
    local is_ahead = answer.partial and not answer.stale
    -- After a restart or for another architecture, the server has no other functions to keep.
    if not (is_ahead and #answer.functions < #self.answer.functions) then
      self:show(client, answer)
    end
    if is_ahead then
      self:request_in(WHOLE_PAUSE_MS, false)
    end
  end)
  server.request_instantiations(self.source, function(instantiations)
    if self.newest_turn == turn then
      self.instantiations = instantiations
    end
  end)
end

function Preview:show(client, answer)
  self.answer = answer
  local filetype, text = FILETYPES[self.subject.view], answer.text
  filetype = filetype == "ptx" and is_amd(answer.arch) and "amdgcn" or filetype
  if text == "" and answer.stale then
    local comment = (filetype == "llvm" or filetype == "amdgcn") and "; " or "// "
    text = vim.fn.substitute(answer.reason, [[\v(.{1,60}|\S+)%(\s+|$)]], comment .. "\\1\n", "g")
  end
  set_text(self.buffer, text)
  if vim.bo[self.buffer].filetype ~= filetype then
    vim.bo[self.buffer].filetype = filetype
  end
  if not vim.lsp.buf_is_attached(self.buffer, client.id) then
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
  local subject, answer = self.subject, self.answer
  local name = subject.view == "ptx" and is_amd(answer.arch) and "Assembly" or TITLES[subject.view]
  local revision = subject.side and subject.before.revision
  local arch = subject.side and subject.before.arch or answer.arch
  local details = (arch == "" and "" or ", " .. arch) .. (revision and " at " .. revision or "")
  local title = escaped(" " .. name .. details)
  if answer.stale then
    local notice = answer.text == "" and "No code" or "Stale: " .. escaped(answer.reason) .. "%<"
    title = title .. "  %#PtxbuildStale#" .. notice
  end
  return title
end

--- The symbol of the function that a line lies in.
function Preview:symbol_at(line)
  local owner = vim.iter(self.answer.functions):find(function(each)
    return each.start <= line and line < each["end"]
  end)
  return owner and owner.symbol
end

--- For each line, the source line behind it. A stale map speaks of text that has since changed.
function Preview:line_map()
  return self.answer.stale and {} or self.answer.lines
end

return Preview
