-- The running servers: their settings, and the requests that they add to the protocol.
local cpp_headers = require("ptxbuild.cpp_headers")

local M = {}

local NAME = "ptxbuild"
local TIMEOUT_MS = 5000

---@return vim.lsp.Client?
function M.client_of(buffer)
  return vim.lsp.get_clients({ name = NAME, bufnr = buffer })[1]
end

function M.settings()
  return vim.lsp.config[NAME].settings.ptxbuild
end

--- Tells the side views that the server's earlier answers may no longer hold.
function M.announce_change()
  vim.api.nvim_exec_autocmds("User", { pattern = "PtxbuildChanged", modeline = false })
end

--- Applies to the running servers and to later ones. `vim.NIL` unsets a key.
function M.change_settings(changes)
  vim.lsp.config(NAME, { settings = { ptxbuild = changes } })
  for _, client in ipairs(vim.lsp.get_clients({ name = NAME })) do
    client.settings = vim.tbl_deep_extend("force", client.settings, { ptxbuild = changes })
    client:notify("workspace/didChangeConfiguration", { settings = client.settings })
  end
  M.announce_change()
end

--- The servers look for themselves at what has changed.
function M.note_disk_change()
  for _, client in ipairs(vim.lsp.get_clients({ name = NAME })) do
    client:notify("workspace/didChangeWatchedFiles", { changes = {} })
  end
end

--- Tells the servers whose projects hold the file. They know whether it matters.
function M.note_write(path)
  local change = { uri = vim.uri_from_fname(path), type = vim.lsp.protocol.FileChangeType.Changed }
  for _, client in ipairs(vim.lsp.get_clients({ name = NAME })) do
    if client.root_dir and vim.fs.relpath(client.root_dir, path) then
      client:notify("workspace/didChangeWatchedFiles", { changes = { change } })
    end
  end
end

---@class ptxbuild.Preview
---@field text string
---@field arch string
---@field lines (integer|vim.NIL)[] For each line of the text, the source line behind it, from 0.
---@field functions { symbol: string, start: integer, end: integer }[]
---@field stale boolean
---@field reason string|vim.NIL Why it is stale.
---@field partial boolean? Only the kernels at the cursor are new.

---@class ptxbuild.Subject
---@field view string
---@field arch string? Without one, it follows the architecture in use.
---@field before { arch: string?, revision: string? }? Makes it the later side of a comparison.
---@field side "before"? Makes it the earlier side instead.

---@param subject ptxbuild.Subject
---@param line integer? With it, only the kernels at that line may be new.
---@param on_answer fun(error: lsp.ResponseError?, preview: ptxbuild.Preview?)
function M.request_preview(client, buffer, subject, line, on_answer)
  local params = vim.tbl_extend("force", subject, {
    textDocument = { uri = vim.uri_from_bufnr(buffer) },
    view = subject.view == "cfg" and "blocks" or subject.view,
    line = line,
    keepOthers = true,
  })
  client:request("ptxbuild/preview", params, on_answer, buffer)
end

local function command(name, buffer, ...)
  return { command = "ptxbuild." .. name, arguments = { vim.uri_from_bufnr(buffer), ... } }
end

--- Runs one of the server's commands on a buffer. The answer is nil after a failure.
local function execute(buffer, params, on_answer)
  local client = M.client_of(buffer)
  if client then
    client:request("workspace/executeCommand", params, function(_, answer)
      on_answer(answer)
    end, buffer)
  end
end

local function execute_and_wait(buffer, params)
  local client = M.client_of(buffer)
  local reply = client
    and client:request_sync("workspace/executeCommand", params, TIMEOUT_MS, buffer)
  return reply and reply.result or {}
end

--- Calls back with whether the server compiles the buffer. Only a C++ header has to wait for it.
function M.request_is_compiled(buffer, on_answer)
  if not cpp_headers.is_header(buffer) then
    return on_answer(true)
  end
  execute(buffer, command("architectures", buffer), function(answer)
    on_answer(type(answer and answer.current) == "string")
  end)
end

---@class ptxbuild.Instantiation
---@field symbol string
---@field name string
---@field line integer That of the template or macro that it comes from, from 0.
---@field shown boolean Whether it is the one whose code the hints show.

--- Asks for those of each function that has several.
---@param on_answer fun(instantiations: ptxbuild.Instantiation[])
function M.request_instantiations(buffer, on_answer)
  execute(buffer, command("instantiations", buffer), function(answer)
    on_answer(answer or {})
  end)
end

---@return ptxbuild.Instantiation[]
function M.instantiations(buffer)
  return execute_and_wait(buffer, command("instantiations", buffer))
end

function M.show_instantiation(buffer, symbol)
  execute(buffer, command("showInstantiation", buffer, symbol), M.announce_change)
end

---@return string[] names The one in use, then those of the settings, then the rest.
---@return table<string, string> gpus Well-known GPUs, by architecture.
function M.architectures(buffer)
  local answer = execute_and_wait(buffer, command("architectures", buffer))
  local names = {}
  for _, group in ipairs({ { answer.current }, answer.configured, answer.available }) do
    for _, name in ipairs(group) do
      if name ~= vim.NIL and not vim.list_contains(names, name) then
        table.insert(names, name)
      end
    end
  end
  return names, answer.gpus or {}
end

function M.restart()
  for _, client in ipairs(vim.lsp.get_clients({ name = NAME })) do
    -- A request that a buffer made during the shutdown would show as an error.
    for _, buffer in ipairs(vim.tbl_keys(client.attached_buffers)) do
      vim.lsp.buf_detach_client(buffer, client.id)
    end
    client:stop()
    local has_ended = vim.wait(TIMEOUT_MS, function()
      return not vim.lsp.get_client_by_id(client.id)
    end)
    if not has_ended then
      client:stop(true)
    end
  end
  require("ptxbuild.programs").forget_trust()
  cpp_headers.forget_searches()
  vim.lsp.enable(NAME)
end

return M
