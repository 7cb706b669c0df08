-- Finds the functions in a buffer of PTX. Lines count from 0.
local M = {}

local function symbol_declared(line)
  local rest = line:match("^[%.%w%s]*%.entry%s+(.*)") or line:match("^[%.%w%s]*%.func%s+(.*)")
  return rest and rest:gsub("^%b()%s*", ""):match("^[^%s(]+")
end

---@return integer? line Where a function's definition starts, which follows any declaration.
function M.definition_line(buffer, symbol)
  local lines = vim.api.nvim_buf_get_lines(buffer, 0, -1, true)
  for index = #lines, 1, -1 do
    if symbol_declared(lines[index]) == symbol then
      return index - 1
    end
  end
end

---@return table<integer, string> symbols For each line, the function that it lies in.
function M.owners(buffer)
  local owners = {}
  for index, line in ipairs(vim.api.nvim_buf_get_lines(buffer, 0, -1, true)) do
    owners[index - 1] = symbol_declared(line) or owners[index - 2]
  end
  return owners
end

return M
