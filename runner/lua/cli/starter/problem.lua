-- The script for a problem of KernelBench or GPU MODE and its candidates. Eager PyTorch is the
-- reference, and torch.compile a rival. The script carries the Python that joins the two.
local console = require "common.console"
local embedded = require "gpubench.embedded"
local python = require "cli.starter.python"
local script = require "cli.starter.script"
local task = require "cli.starter.task"

local problem, quote = {}, script.quote

local OPENING = [[
-- A %s problem. Eager PyTorch gives the right answer for the others.
local PROBLEM = %s
local CANDIDATES = {%s}
]]

local KERNELBENCH = [[
local DEVICE = "cuda" -- or "cpu"

-- The problem's own data is timed. The new data that results are also verified on has normal
-- numbers where that has uniform ones; make this false if the problem needs them from 0 to 1.
local VERIFY_ON_NORMAL = true

local GLUE = %s

benchmark %s {
  axes = { by = { %s } },
  reference = { by = "eager" },
  baseline = { by = "eager" },
  setup = function(p)
    if DEVICE == "cuda" then cuda.sync() end -- skips the case where there is no card
    local glue = python.module { source = GLUE, arrays = "torch" }
    local problem = python.module { file = PROBLEM }
    local candidate = CANDIDATES[p.by] and python.module { file = CANDIDATES[p.by] }
    local case = glue:func "Case":call {
      args = {
        p.by,
        DEVICE,
        candidate and candidate:func "ModelNew" or problem:func "Model",
        init = problem:func "get_init_inputs",
        inputs = problem:func "get_inputs",
      },
    }
    local run = glue:func "Case.run":bind { args = { case } }
    return {
      run = run,
      inputs = glue:func "Case.inputs":call { args = { case } },
      outputs = { run },
      refill = function() glue:func "Case.refill":call { args = { case, VERIFY_ON_NORMAL } } end,
      clock = DEVICE == "cpu" and "host" or "gpu",
    }
  end,
}
]]

local GPU_MODE = [[
local INCLUDE = { %s } -- further folders of Python modules

-- The arguments of generate_input%s.
local SIZES = {
%s}

local GLUE = %s

benchmark %s {
  axes = { by = { %s }, sizes = SIZES },
  reference = { by = "eager" },
  baseline = { by = "eager" },
  setup = function(p)
    local glue = python.module { source = GLUE, arrays = "torch" }
    local problem = python.module { file = PROBLEM, include = INCLUDE }
    local file, sizes = CANDIDATES[p.by], {}
    local candidate = file and python.module { file = file, include = INCLUDE }
    for name, value in pairs(p) do
      sizes[name] = value
    end
    sizes.by = nil
    local case = glue:func "Case":call {
      args = {
        p.by,
        sizes,
        candidate and candidate:func "custom_kernel" or problem:func "ref_kernel",
        generate = problem:func "generate_input",
      },
    }
    local run = glue:func "Case.run":bind { args = { case } }
    return {
      reset = glue:func "Case.reset":bind { args = { case } },
      run = run,
      inputs = glue:func "Case.inputs":call { args = { case } },
      outputs = { run },
      refill = function(seed) glue:func "Case.refill":call { args = { case, seed } } end,
    }
  end,
}
]]

---@class Layout
---@field name string
---@field defines string[] in a problem
---@field candidate string the name that a candidate defines
---@field body fun(path: string, module: PythonOutline, title: string, rivals: string): string

---@param name string
---@return string literal
local function glue(name)
  return ("[==[\n%s]==]"):format(embedded.read("runner/lua/cli/starter/problems/" .. name))
end

---@type Layout[]
local LAYOUTS = {
  {
    name = "KernelBench",
    defines = { "Model", "get_inputs", "get_init_inputs" },
    candidate = "ModelNew",
    body = function(_, _, title, rivals)
      return KERNELBENCH:format(glue "kernelbench.py", title, rivals)
    end,
  },
  {
    name = "GPU MODE",
    defines = { "generate_input", "ref_kernel" },
    candidate = "custom_kernel",
    body = function(path, module, title, rivals)
      local found = task.read(path, python.parameters_of(module, "generate_input"))
      local source = found.is_guess and ". These are guesses" or ", from task.yml"
      return GPU_MODE:format(found.include, source, found.sizes, glue "gpumode.py", title, rivals)
    end,
  },
}

---@param module PythonOutline
---@return Layout?
local function layout_of(module)
  for _, layout in ipairs(LAYOUTS) do
    local is_whole = true
    for _, name in ipairs(layout.defines) do
      is_whole = is_whole and module.defines[name]
    end
    if is_whole then return layout end
  end
end

---Names each candidate after its file, and adds a number if the name is taken.
---@param layout Layout
---@param path string of the problem
---@param files string[] of the candidates
---@param modules table<string, PythonOutline> by path
---@return string entries of a table from name to file
---@return string rivals all the names, as a list's items
local function name_candidates(layout, path, files, modules)
  local entries, names, taken = "", { '"eager"', '"compile"' }, { eager = true, compile = true }
  for _, file in ipairs(files) do
    if not modules[file].defines[layout.candidate] then
      local form = "%s defines no %s, as a %s candidate must"
      console.refuse(form, file, layout.candidate, layout.name)
    end
    local stem = file == path and layout.candidate or file:match "[^/]*$":gsub("%.py$", "")
    local name, count = stem, 1
    while taken[name] do
      count = count + 1
      name = stem .. "-" .. count
    end
    taken[name], names[#names + 1] = true, quote(name)
    entries = entries .. ("\n  [%s] = %s,"):format(quote(name), quote(script.path_from(path, file)))
  end
  return entries .. (files[1] and "\n" or ""), table.concat(names, ", ")
end

---Returns nil unless the file is a KernelBench or GPU MODE problem.
---@param path string
---@param candidates string[]
---@param modules table<string, PythonOutline> of the problem and the candidates, by path
---@return string? script to stand beside the file
function problem.script(path, candidates, modules)
  local module = modules[path]
  local layout = layout_of(module)
  if not layout then return nil end
  local files = table.move(candidates, 1, #candidates, 1, {})
  if module.defines[layout.candidate] then table.insert(files, 1, path) end
  local entries, rivals = name_candidates(layout, path, files, modules)
  local name = path:match "[^/]*$"
  local title = quote((name:gsub("%.py$", "")))
  local opening = OPENING:format(layout.name, quote(name), entries)
  return opening .. layout.body(path, module, title, rivals)
end

return problem
