-- Finds ptxbuild-lsp. A project's own copy runs only once the user trusts it.
local M = {}

M.NOT_FOUND = 'ptxbuild-lsp was not found. In a clone of ptxbuild, run: pip install ".[cuda]"'

local ROOT_MARKERS = { "ptxbuild.toml", "pyproject.toml", ".venv", ".git" }
local DATABASE = "compile_commands.json"

local function server_in(environment)
  local scripts = vim.fn.has("win32") == 1 and "Scripts" or "bin"
  local path = vim.fs.joinpath(environment, scripts, "ptxbuild-lsp")
  return vim.fn.executable(path) == 1 and path or nil
end

-- Neovim forgets "ignore", and would ask again for each buffer.
local trusted = {}

local function project_server(root)
  local owner = root and vim.fs.root(root, ".venv")
  local environment = owner and vim.fs.joinpath(owner, ".venv")
  local server = environment and server_in(environment)
  if server and trusted[environment] == nil then
    trusted[environment] = vim.secure.read(environment) ~= nil
  end
  return server and trusted[environment] and server or nil
end

function M.forget_trust()
  trusted = {}
end

---@return string? folder The nearest that holds any marker.
function M.root_of(buffer)
  return vim.fs.root(buffer, function(name, folder)
    if name == "build" then
      return vim.uv.fs_stat(vim.fs.joinpath(folder, name, DATABASE)) ~= nil
    end
    -- A database in build/ marks the folder above.
    return name == DATABASE and vim.fs.basename(folder) ~= "build"
      or vim.list_contains(ROOT_MARKERS, name)
  end)
end

---@return string? path
function M.search(root)
  local on_path = vim.fn.exepath("ptxbuild-lsp")
  return vim.env.VIRTUAL_ENV and server_in(vim.env.VIRTUAL_ENV)
    or project_server(root)
    or on_path ~= "" and on_path
    or nil
end

--- The user's own `cmd`, or else the result of a search.
---@return string? path
function M.find_server(root)
  local cmd = vim.lsp.config.ptxbuild.cmd
  if type(cmd) == "table" then
    return vim.fn.executable(cmd[1]) == 1 and cmd[1] or nil
  end
  return M.search(root)
end

return M
