local cpp_headers = require("ptxbuild.cpp_headers")

---@type vim.lsp.Config
return {
  filetypes = { "llvm", "ptx", "amdgcn", "cuda", "hip", "opencl", unpack(cpp_headers.FILETYPES) },
  settings = { ptxbuild = { inlayHints = true, ptxas = true, closedFiles = "ifFew" } },

  -- Without a server there is no root, and Neovim starts nothing.
  root_dir = function(buffer, start)
    local programs = require("ptxbuild.programs")
    local root = programs.root_of(buffer)
    local function start_server()
      if programs.find_server(root) then
        start(root)
      else
        vim.notify_once(programs.NOT_FOUND, vim.log.levels.WARN)
      end
    end
    local filetype = vim.bo[buffer].filetype
    if vim.list_contains(cpp_headers.INCLUDERS, filetype) and root then
      cpp_headers.note_source_in(root)
    end
    if not vim.list_contains(cpp_headers.FILETYPES, filetype) then
      start_server()
    elseif cpp_headers.is_header(buffer) then
      cpp_headers.if_near_source(buffer, root, start_server)
    end
  end,

  cmd = function(dispatchers, config)
    -- The first releases of 0.11 pass no config.
    local root = config and config.root_dir
    return vim.lsp.rpc.start({ require("ptxbuild.programs").search(root) }, dispatchers)
  end,

  before_init = function(params, config)
    params.initializationOptions = config.settings
    -- Pushed diagnostics take the place of those that a file had while it was closed.
    params.capabilities.textDocument.diagnostic = nil
  end,

  on_init = cpp_headers.leave_editing_to_others,

  -- Neovim 0.12 clears only the diagnostics of the buffers that the server was attached to.
  on_exit = vim.schedule_wrap(function(_, _, client_id)
    vim.diagnostic.reset(vim.lsp.diagnostic.get_namespace(client_id))
  end),

  handlers = {
    ["textDocument/publishDiagnostics"] = function(...)
      return require("ptxbuild.problems").on_diagnostics(...)
    end,
  },

  commands = {
    ["ptxbuild.dropArchitecture"] = function()
      require("ptxbuild.server").change_settings({ arch = vim.NIL })
    end,
    ["ptxbuild.showPtx"] = function(command)
      local uri, line, symbol = unpack(command.arguments)
      local source = vim.uri_to_bufnr(uri)
      if symbol then
        require("ptxbuild.server").show_instantiation(source, symbol)
      end
      require("ptxbuild.side_view").open(source, "ptx", line, symbol)
    end,
  },
}
