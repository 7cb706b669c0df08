-- C and C++ headers, which are GPU code only if a CUDA source includes them.
local M = {}

local SUFFIXES = { "h", "hpp", "hh", "hxx", "inl", "inc", "tpp", "ipp" }
local NOT_THE_PROJECTS_OWN = { "node_modules", "site-packages" }
local FOLDERS_AT_A_TIME = 50

--- Those that Neovim gives such headers. It takes most .inc files for POV-Ray scenes.
M.FILETYPES = { "c", "cpp", "tpp", "pov" }

function M.is_header(buffer)
  return vim.list_contains(SUFFIXES, vim.fn.fnamemodify(vim.api.nvim_buf_get_name(buffer), ":e"))
end

--- Looks into a few folders at a time, so that a large tree does not hold up typing.
local function search(folders, descends, on_answer)
  for _ = 1, FOLDERS_AT_A_TIME do
    local folder = table.remove(folders)
    if not folder then
      return on_answer(false)
    end
    for name, kind in vim.fs.dir(folder) do
      if vim.endswith(name, ".cu") then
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
local has_cuda = {}

--- Overrules an earlier search, since the project's first .cu file may be new.
function M.note_cuda_in(root)
  has_cuda[root] = true
end

function M.forget_searches()
  has_cuda = {}
end

--- Calls `run` if there is a .cu file in the header's project or, outside any, beside it.
function M.if_near_cuda(buffer, root, run)
  local folder = root or vim.fs.dirname(vim.api.nvim_buf_get_name(buffer))
  local function on_answer(is_found)
    has_cuda[folder] = has_cuda[folder] or is_found
    if has_cuda[folder] and vim.api.nvim_buf_is_loaded(buffer) then
      run()
    end
  end
  if has_cuda[folder] == nil then
    search({ folder }, root ~= nil, on_answer)
  else
    on_answer(has_cuda[folder])
  end
end

return M
