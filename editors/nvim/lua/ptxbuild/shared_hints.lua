-- Lets our inlay hints share a buffer with those of a quicker server, such as clangd.
-- Neovim draws a line once after an edit, when the first server answers. It then draws the
-- others' old hints, fails on those past the line's end, and never draws their new ones.
local M = {}

local METHOD = "textDocument/inlayHint"
local END_OF_LINE = -1

--- For each buffer, the last answer that was drawn.
local drawn = {}

function M.forget(buffer)
  drawn[buffer] = nil
end

---@type lsp.Handler
function M.on_hints(error, hints, context)
  local answer = vim.deepcopy({ context.version, hints })
  vim.lsp.handlers[METHOD](error, hints, context)
  if not hints or #vim.lsp.get_clients({ bufnr = context.bufnr, method = METHOD }) < 2 then
    return
  end
  for _, hint in ipairs(hints) do
    hint.position.character = END_OF_LINE
  end
  -- Only a refresh makes Neovim draw again. It also asks again, so the same answer must end it.
  if not vim.deep_equal(drawn[context.bufnr], answer) then
    drawn[context.bufnr] = answer
    vim.lsp.handlers["workspace/inlayHint/refresh"](nil, nil, context)
  end
end

return M
