-- C and C++ headers, which are GPU code only if a GPU source includes them.
local M = {}

local SUFFIXES = { "h", "clh", "hpp", "hh", "hxx", "inl", "inc", "tpp", "ipp" }
local SOURCE_SUFFIXES = { "cu", "hip", "cl" }
local NOT_THE_PROJECTS_OWN = { "node_modules", "site-packages" }
local FOLDERS_AT_A_TIME = 50

--- Those that Neovim gives such headers. It takes most .inc files for POV-Ray scenes.
M.FILETYPES = { "c", "cpp", "tpp", "pov" }
--- The filetypes of the sources that have headers.
M.INCLUDERS = { "cuda", "hip", "opencl" }

function M.is_header(buffer)
  return vim.list_contains(SUFFIXES, vim.fn.fnamemodify(vim.api.nvim_buf_get_name(buffer), ":e"))
end

--- Neovim tells of each server's empty answer to these, also after another's good one.
local FOR_OTHERS = { "textDocument/documentSymbol", "textDocument/rename" }

--- Leaves to clangd what the server does only for IR and PTX.
---@param client vim.lsp.Client
function M.leave_editing_to_others(client)
  local supports = client.supports_method
  function client:supports_method(method, buffer)
    local filetype = type(buffer) == "number"
      and vim.list_contains(FOR_OTHERS, method)
      and vim.bo[buffer].filetype
    local is_cpp = vim.list_contains(M.FILETYPES, filetype)
      or vim.list_contains(M.INCLUDERS, filetype)
    return not is_cpp and supports(self, method, buffer)
  end
end

--- Looks into a few folders at a time, so that a large tree does not hold up typing.
local function search(folders, descends, on_answer)
  for _ = 1, FOLDERS_AT_A_TIME do
    local folder = table.remove(folders)
    if not folder then
      return on_answer(false)
    end
    for name, kind in vim.fs.dir(folder) do
      if vim.list_contains(SOURCE_SUFFIXES, name:match("%.(%w+)$")) then
        return on_answer(true)
      end
      local is_foreign = vim.startswith(name, ".") or vim.list_contains(NOT_THE_PROJECTS_OWN, name)
      if descends and kind == "directory" and not is_foreign then
        table.insert(folders, vim.fs.joinpath(folder, name))
      end
    end
  end
  vim.defer_fn(function()
    search(folders, descends, on_answer)
  end, 1)
end

---@type table<string, boolean>
local has_source = {}

--- Overrules an earlier search, since the project's first GPU source may be new.
function M.note_source_in(root)
  has_source[root] = true
end

function M.forget_searches()
  has_source = {}
end

--- Calls `run` if there is a GPU source in the header's project or, outside any, beside it.
function M.if_near_source(buffer, root, run)
  local folder = root or vim.fs.dirname(vim.api.nvim_buf_get_name(buffer))
  local function on_answer(is_found)
    has_source[folder] = has_source[folder] or is_found
    if has_source[folder] and vim.api.nvim_buf_is_loaded(buffer) then
      run()
    end
  end
  if has_source[folder] == nil then
    search({ folder }, root ~= nil, on_answer)
  else
    on_answer(has_source[folder])
  end
end

return M
