-- Buffers without a name. Neovim gives each the same URI, and cannot find a buffer by it.
local M = {}

M.URI = "file://"

--- For each client, the one that it was last shown.
local buffer_of = {}

--- Neovim's own handler would put them into a new buffer for the root folder.
---@param client vim.lsp.Client
---@param diagnostics lsp.Diagnostic[]
function M.show_diagnostics(client, diagnostics)
  local buffer = buffer_of[client.id]
  if not (buffer and vim.api.nvim_buf_is_loaded(buffer)) then
    return
  end
  local function column(position)
    local line = vim.fn.getbufoneline(buffer, position.line + 1)
    return vim.str_byteindex(line, client.offset_encoding, position.character, false)
  end
  local function converted(each)
    return {
      lnum = each.range.start.line,
      col = column(each.range.start),
      end_lnum = each.range["end"].line,
      end_col = column(each.range["end"]),
      severity = each.severity,
      message = each.message,
      source = each.source,
      code = each.code,
      user_data = { lsp = each },
    }
  end
  local namespace = vim.lsp.diagnostic.get_namespace(client.id)
  vim.diagnostic.set(namespace, buffer, vim.tbl_map(converted, diagnostics))
end

--- Neovim tells no server of the name that `:write` gives a buffer.
---@param client vim.lsp.Client
function M.follow(client, buffer)
  buffer_of[client.id] = buffer
  -- Not the buffer's own autocommand, which would go when it gets the name.
  vim.api.nvim_create_autocmd("BufWritePost", {
    group = vim.api.nvim_create_augroup("ptxbuild.unnamed." .. buffer, {}),
    callback = function(event)
      if event.buf ~= buffer or vim.uri_from_bufnr(buffer) == M.URI then
        return
      end
      buffer_of[client.id] = nil
      client:notify("textDocument/didClose", { textDocument = { uri = M.URI } })
      vim.lsp.buf_detach_client(buffer, client.id)
      vim.api.nvim_exec_autocmds("FileType", { buffer = buffer, modeline = false })
      return true
    end,
  })
end

return M
