-- The subcommands of :Ptxbuild.
local Preview = require("ptxbuild.preview")
local problems = require("ptxbuild.problems")
local server = require("ptxbuild.server")
local side_view = require("ptxbuild.side_view")

local M = {}

local AUTOMATIC = "auto"
local GENERATED = { "ptx", "amdgcn" }

local function complain(message)
  vim.notify("ptxbuild: " .. message, vim.log.levels.ERROR)
end

--- The current buffer, or the source behind it if it is a preview.
local function current_source()
  local buffer = vim.api.nvim_get_current_buf()
  return Preview.by_buffer[buffer] and Preview.by_buffer[buffer].source or buffer
end

local function needing_source(run)
  return function(...)
    local source = current_source()
    if not server.client_of(source) or vim.list_contains(GENERATED, vim.bo[source].filetype) then
      return complain("this is not an IR, CUDA, HIP or OpenCL buffer with a running server")
    end
    local words = { ... }
    server.request_is_compiled(source, function(is_compiled)
      if not is_compiled then
        return complain("no CUDA source is known to include this header")
      end
      run(source, unpack(words))
    end)
  end
end

--- Takes the name that the user typed, or else asks for one.
local function choose(source, typed, choices, prompt, on_choice)
  if not typed then
    local _, gpus = server.architectures(source)
    local function describe(arch)
      return gpus[arch] and ("%s  (%s)"):format(arch, gpus[arch]) or arch
    end
    vim.ui.select(choices, { prompt = prompt, format_item = describe }, function(choice)
      if choice then
        on_choice(choice)
      end
    end)
  elseif vim.list_contains(choices, typed) then
    on_choice(typed)
  else
    complain(("`%s` is not an architecture for this file"):format(typed))
  end
end

local function arch_choices(source)
  return { AUTOMATIC, unpack((server.architectures(source))) }
end

--- A name as one word of a command line.
local function as_word(name)
  return (name:gsub("%s", ""))
end

local function instantiation_words(source)
  return vim.tbl_map(function(instantiation)
    return as_word(instantiation.name)
  end, server.instantiations(source))
end

--- Puts those of the function at the cursor first.
local function starting_at_the_cursor(instantiations, source)
  local cursor, nearest = vim.fn.line(".", vim.fn.bufwinid(source)) - 1, -1
  for _, each in ipairs(instantiations) do
    nearest = each.line <= cursor and math.max(nearest, each.line) or nearest
  end
  local here, others = {}, {}
  for _, each in ipairs(instantiations) do
    table.insert(each.line == nearest and here or others, each)
  end
  return vim.list_extend(here, others)
end

local function choose_instantiation(typed, instantiations, on_choice)
  if #instantiations == 0 then
    return complain("no function here has several instantiations")
  end
  if typed == "" then
    local function describe(each)
      return ("%s  (line %d%s)"):format(each.name, each.line + 1, each.shown and ", shown" or "")
    end
    local options = { prompt = "Instantiation to show inline", format_item = describe }
    return vim.ui.select(instantiations, options, function(choice)
      if choice then
        on_choice(choice)
      end
    end)
  end
  for _, each in ipairs(instantiations) do
    if as_word(each.name) == as_word(typed) then
      return on_choice(each)
    end
  end
  complain(("`%s` is not an instantiation in this file"):format(typed))
end

local subcommands = {}

subcommands.show = {
  choices = function()
    return Preview.VIEWS
  end,
  run = needing_source(function(source, view)
    if view and not vim.list_contains(Preview.VIEWS, view) then
      return complain(("`%s` is not one of %s"):format(view, table.concat(Preview.VIEWS, ", ")))
    end
    side_view.open(source, view or side_view.view_of(source))
  end),
}

subcommands.diff = {
  run = needing_source(function(source, revision)
    local before = { revision = revision or "HEAD" }
    side_view.compare(source, { view = side_view.view_of(source), before = before })
  end),
}

subcommands.instantiation = {
  choices = instantiation_words,
  run = needing_source(function(source, ...)
    local typed = table.concat({ ... }, " ")
    server.request_instantiations(source, function(all)
      choose_instantiation(typed, starting_at_the_cursor(all, source), function(choice)
        server.show_instantiation(source, choice.symbol)
        side_view.scroll_to(source, choice.symbol)
      end)
    end)
  end),
}

subcommands.arch = {
  choices = arch_choices,
  run = needing_source(function(source, typed)
    choose(source, typed, arch_choices(source), "Architecture", function(arch)
      server.change_settings({ arch = arch == AUTOMATIC and vim.NIL or arch })
    end)
  end),
}

subcommands.compare = {
  choices = server.architectures,
  run = needing_source(function(source, first, second)
    local archs, view = server.architectures(source), side_view.view_of(source)
    if not second then
      first, second = archs[1], first
    end
    choose(source, first, archs, "Architecture", function(left)
      choose(source, second, archs, ("Compare %s with"):format(left), function(right)
        side_view.compare(source, { view = view, arch = right, before = { arch = left } })
      end)
    end)
  end),
}

subcommands.hints = {
  -- The server's switch, since Neovim's own would take clangd's hints with it.
  run = function()
    server.change_settings({ inlayHints = not server.settings().inlayHints })
  end,
}

subcommands.check = {
  run = function()
    if #vim.lsp.get_clients({ name = "ptxbuild" }) == 0 then
      return complain("open one of the project's GPU sources first")
    end
    problems.open()
  end,
}

subcommands.restart = { run = server.restart }

local function names()
  return vim.fn.sort(vim.tbl_keys(subcommands))
end

function M.run(words)
  local subcommand = subcommands[words[1] or "show"]
  if not subcommand then
    return complain(("`%s` is not one of %s"):format(words[1], table.concat(names(), ", ")))
  end
  subcommand.run(unpack(words, 2))
end

function M.complete(lead, line)
  local name = line:match("Ptx%a*%s+(%S+)%s")
  local choices = name and vim.tbl_get(subcommands, name, "choices")
  local words = choices and choices(current_source()) or name and {} or names()
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, words)
end

return M
