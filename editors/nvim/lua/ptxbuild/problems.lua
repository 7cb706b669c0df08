-- The diagnostics of whole projects, closed files included, and a quickfix list that follows them.
local server = require("ptxbuild.server")
local unnamed = require("ptxbuild.unnamed")

local M = {}

local NAME = "ptxbuild"
local PAUSE_MS = 50

--- Whether the file is that of a project inside the client's, which has a server of its own.
local function is_anothers(client, path)
  local function is_below(folder, inner)
    return folder and inner and (vim.fs.relpath(folder, inner) or ".") ~= "."
  end
  return vim.iter(vim.lsp.get_clients({ name = NAME })):any(function(other)
    return is_below(client.root_dir, other.root_dir) and is_below(other.root_dir, path)
  end)
end

---@type lsp.Handler
function M.on_diagnostics(error, report, context)
  local client = vim.lsp.get_client_by_id(context.client_id)
  if client and report.uri == unnamed.URI then
    unnamed.show_diagnostics(client, report.diagnostics)
  elseif client and not is_anothers(client, vim.uri_to_fname(report.uri)) then
    vim.lsp.handlers[context.method](error, report, context)
  end
end

local function buffers_in(namespace)
  local buffers = {}
  for _, each in ipairs(vim.diagnostic.get(nil, { namespace = namespace })) do
    buffers[each.bufnr] = true
  end
  return buffers
end

--- Takes back what servers said of the files that have since got a server of their own.
function M.hand_over()
  local clients = vim.lsp.get_clients({ name = NAME })
  for _, client in ipairs(#clients > 1 and clients or {}) do
    local namespace = vim.lsp.diagnostic.get_namespace(client.id)
    for buffer in pairs(buffers_in(namespace)) do
      if is_anothers(client, vim.api.nvim_buf_get_name(buffer)) then
        vim.diagnostic.reset(namespace, buffer)
      end
    end
  end
end

local function items()
  local shown = vim.diagnostic.get(nil, { severity = { min = vim.diagnostic.severity.INFO } })
  return vim.diagnostic.toqflist(vim.tbl_filter(function(each)
    return each.source == NAME
  end, shown))
end

local function follow(list)
  local is_due = false
  local function renew()
    is_due = false
    local place = vim.fn.getqflist({ id = list, idx = 0 })
    if place.id ~= 0 then
      vim.fn.setqflist({}, "r", { id = list, items = items(), idx = math.max(place.idx, 1) })
    end
  end
  vim.api.nvim_create_autocmd("DiagnosticChanged", {
    group = vim.api.nvim_create_augroup("ptxbuild.problems", {}),
    callback = function()
      if not is_due then
        is_due = true
        vim.defer_fn(renew, PAUSE_MS)
      end
    end,
  })
end

--- Has all files checked from now on, and lists their problems.
function M.open()
  server.change_settings({ closedFiles = "always" })
  server.note_disk_change()
  vim.fn.setqflist({}, " ", { title = NAME, items = items() })
  follow(vim.fn.getqflist({ id = 0 }).id)
  vim.cmd("botright copen")
end

return M
