-- Turns on what Neovim hides by default, inlay hints and code lenses, and keeps them current.
local problems = require("ptxbuild.problems")
local server = require("ptxbuild.server")
local shared_hints = require("ptxbuild.shared_hints")
local unnamed = require("ptxbuild.unnamed")

local LENSES_RENEW_THEMSELVES = vim.fn.has("nvim-0.12") == 1

vim.api.nvim_set_hl(0, "PtxbuildInlinePtx", { link = "Comment", default = true })

-- Neovim watches no files for its servers. These are the moments at which some may have changed.
local disk = vim.api.nvim_create_augroup("ptxbuild.disk", {})
vim.api.nvim_create_autocmd({ "FocusGained", "ShellCmdPost", "TermLeave" }, {
  group = disk,
  callback = server.note_disk_change,
})
vim.api.nvim_create_autocmd("BufWritePost", {
  group = disk,
  callback = function(event)
    server.note_write(event.match)
  end,
})

--- Inline PTX is there to be read, and the default colours make inlay hints very faint.
local function brighten(buffer)
  local function in_this_window()
    local group = "PtxbuildInlinePtx"
    vim.opt_local.winhighlight:append({ LspInlayHint = group, LspCodeLens = group })
  end
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    vim.api.nvim_win_call(window, in_this_window)
  end
  vim.api.nvim_create_autocmd("BufWinEnter", {
    group = vim.api.nvim_create_augroup("ptxbuild.colours." .. buffer, {}),
    buffer = buffer,
    callback = in_this_window,
  })
end

--- For Neovim 0.11, whose own refresh does nothing while an earlier one waits for its answer.
local function request_lenses(buffer)
  local client = server.client_of(buffer)
  if client then
    local params = { textDocument = { uri = vim.uri_from_bufnr(buffer) } }
    client:request("textDocument/codeLens", params, vim.lsp.codelens.on_codelens, buffer)
  end
end

local function show_lenses(buffer)
  if LENSES_RENEW_THEMSELVES then
    return vim.lsp.codelens.enable(true, { bufnr = buffer })
  end
  local function refresh()
    request_lenses(buffer)
  end
  vim.api.nvim_create_autocmd({ "TextChanged", "InsertLeave" }, {
    group = vim.api.nvim_create_augroup("ptxbuild.lenses." .. buffer, {}),
    buffer = buffer,
    callback = refresh,
  })
  refresh()
end

local function show_code(buffer)
  vim.b[buffer].ptxbuild_is_compiled = true
  vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
  show_lenses(buffer)
  brighten(buffer)
end

--- Neovim's switches would turn on clangd's hints too, so a header of host code is left alone.
local function show_code_if_compiled(buffer)
  server.request_is_compiled(buffer, function(is_compiled)
    if is_compiled and vim.api.nvim_buf_is_loaded(buffer) then
      show_code(buffer)
    end
  end)
end

--- Neovim's own refresh keeps the old hints if the screen is drawn before the new ones arrive.
local function renew(buffer)
  if not vim.b[buffer].ptxbuild_is_compiled then
    return show_code_if_compiled(buffer)
  end
  local filter = { bufnr = buffer }
  shared_hints.forget(buffer)
  if vim.lsp.inlay_hint.is_enabled(filter) then
    vim.lsp.inlay_hint.enable(false, filter)
    vim.lsp.inlay_hint.enable(true, filter)
  end
  if not LENSES_RENEW_THEMSELVES then
    request_lenses(buffer)
  elseif vim.lsp.codelens.is_enabled(filter) then
    -- Neovim 0.12 ignores the server's request for this in a buffer that has been edited.
    vim.lsp.codelens.enable(false, filter)
    vim.lsp.codelens.enable(true, filter)
  end
end

---@param client vim.lsp.Client
return function(client, buffer)
  problems.hand_over()
  if vim.uri_from_bufnr(buffer) == unnamed.URI then
    unnamed.follow(client, buffer)
  end
  show_code_if_compiled(buffer)
  client.handlers["textDocument/inlayHint"] = shared_hints.on_hints
  client.handlers["workspace/inlayHint/refresh"] = function()
    vim.iter(vim.tbl_keys(client.attached_buffers)):each(renew)
    server.announce_change()
    return vim.NIL
  end
end
