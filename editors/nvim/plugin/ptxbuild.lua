if vim.g.loaded_ptxbuild then
  return
end
vim.g.loaded_ptxbuild = true

if vim.fn.has("nvim-0.11") == 0 then
  vim.notify("ptxbuild needs Neovim 0.11 or newer", vim.log.levels.ERROR)
  return
end

local function head_of(buffer)
  return buffer and vim.api.nvim_buf_get_lines(buffer, 0, 200, false) or {}
end

vim.filetype.add({
  extension = {
    amdgcn = "amdgcn",
    clh = "opencl",
    hip = "hip",
    llir = "llvm",
    -- Lisp has this suffix too, and keeps every file that does not start as C does.
    cl = function(_, buffer)
      local head = table.concat(head_of(buffer), "\n")
      return (head:find("^%s*/") or head:find("^%s*#?%s*[%a_]")) and "opencl" or "lisp"
    end,
    -- Neovim takes a .ll file for lex or lifelines unless its first line looks like IR.
    ll = function(_, buffer)
      local is_lex = vim.iter(head_of(buffer)):any(function(line)
        return line:find("^%%[%%{]") ~= nil
      end)
      return is_lex and "lex" or "llvm"
    end,
  },
})

vim.api.nvim_create_user_command("Ptxbuild", function(command)
  require("ptxbuild.commands").run(command.fargs)
end, {
  desc = "Show the generated code, or control the ptxbuild server",
  nargs = "*",
  bar = true,
  complete = function(lead, line)
    return require("ptxbuild.commands").complete(lead, line)
  end,
})

-- Not `on_attach`, which a user's own would replace.
vim.api.nvim_create_autocmd("LspAttach", {
  group = vim.api.nvim_create_augroup("ptxbuild", {}),
  callback = function(event)
    local client = vim.lsp.get_client_by_id(event.data.client_id)
    if client and client.name == "ptxbuild" then
      require("ptxbuild.attach")(client, event.buf)
    end
  end,
})

vim.api.nvim_create_autocmd("SessionLoadPost", {
  group = "ptxbuild",
  pattern = "ptxbuild-preview://*",
  callback = vim.schedule_wrap(function()
    require("ptxbuild.side_view").restore()
  end),
})

vim.lsp.enable("ptxbuild")
