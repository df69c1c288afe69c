-- The script for a .cu file. It times the file's kernels or, if there are none, its host functions.
local compiler = require "cli.starter.compiler"
local console = require "common.console"
local describe = require "bindings.lua.kernel.code"
local files = require "gpubench.files"
local host = require "cli.starter.host"
local kernels = require "cli.starter.kernels"
local resolver = require "bindings.sources.resolver"
local script = require "cli.starter.script"

local OPENING = "local function load()\n  return cuda.%s {\n    %s,\n  }\nend\n"

---The architecture that `gpubench check` assumes too.
local DEFAULT_ARCH = "sm_90"

---@param folders string[] relative to the working folder
---@param path string of the file, which the script lies beside
---@return string[] folders relative to the script's folder
local function from_script(folders, path)
  local list = {}
  for i, folder in ipairs(folders) do
    if files.kind(folder) ~= "folder" then console.refuse("%s is no folder", folder) end
    list[i] = script.path_from(path, folder)
  end
  return list
end

---@param spec table
---@param path string
---@return Compilation
local function read(spec, path)
  local finder = resolver.new { path = path }
  local ok, compilation = pcall(describe, "module", spec, "cuda", nil, finder, "")
  if not ok then console.refuse("%s", compilation) end
  compilation.arch = (spec.arch or DEFAULT_ARCH):gsub("^sm_", "compute_")
  return compilation
end

---@param call "module"|"library"
---@param spec table
---@param functions StarterFunction[]
---@return string
local function opening(call, spec, functions)
  local keys, names = { "file = " .. script.quote(spec.file) }, {}
  for i, func in ipairs(functions) do
    names[i] = func.name
  end
  keys[#keys + 1] = call == "module" and 'compiler = "nvcc"' or nil
  keys[#keys + 1] = spec.arch and "arch = " .. script.quote(spec.arch)
  keys[#keys + 1] = spec.include[1] and "include = " .. script.list(spec.include)
  keys[#keys + 1] = (call == "module" and "kernels = " or "functions = ") .. script.list(names)
  return OPENING:format(call, table.concat(keys, ",\n    "))
end

---@param path string
---@param args { include: string[], arch: string? }
---@return Starter
return function(path, args)
  local spec = { file = path:match "[^/]*$", compiler = "nvcc", arch = args.arch }
  spec.include = from_script(args.include, path)
  local compilation, notes = read(spec, path), {}
  local listing = compiler.list(compilation)
  local functions = kernels(compilation, listing, notes)
  if #functions > 0 then
    return {
      functions = functions,
      notes = notes,
      opening = opening("module", spec, functions),
      lookup = "load():kernel %s",
      shape = "threads = p.n, block = timed:best_block(), ",
    }
  end
  functions = host(compilation, listing, notes)
  return {
    functions = functions,
    notes = notes,
    opening = opening("library", spec, functions),
    lookup = "load():func %s",
    needs_trust = true,
  }
end
