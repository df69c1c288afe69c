-- A library that nvcc builds, once for all the cases that ask for the same.
local adapter = require "bindings.cuda.library.adapter"
local code = require "bindings.lua.kernel.code"
local dependencies = require "bindings.cuda.library.dependencies"
local embedded = require "gpubench.embedded"
local files = require "gpubench.files"
local linking = require "bindings.cuda.library.linking"
local loader = require "bindings.cuda.library.loader"
local native = require "gpubench.library"
local nvcc_options = require "bindings.sources.nvcc_options"
local types = require "bindings.cuda.library.types"

---@class Build
---@field reads? CompilerReads
---@field problem? string
---@field file? LibraryFile

local PRELUDES = {
  "bindings/cuda/compile/include/gpubench_probe.h",
  "bindings/cuda/library/gpubench_library.h",
}
local RUNTIME = { "last_error", "error_name", "error_text", "launched" }

---Host functions can run on a machine without a card.
local ARCH_WITHOUT_CARD = "sm_90"

---@type table<string, Build>
local builds = {}

---@param list any[]
---@param more any[]
---@return any[] both
local function joined(list, more)
  return table.move(more, 1, #more, #list + 1, table.move(list, 1, #list, 1, {}))
end

---By itself, -arch=sm_90a would compile everything for sm_90 as well.
---@param compilation Compilation
local function add_target(compilation)
  local arch = compilation.arch or native.architecture() or ARCH_WITHOUT_CARD
  local number = arch:match "^sm_(%w+)$"
  compilation.arch = number and "compute_" .. number or arch
  if number then
    table.insert(compilation.options, ("-code=%s,%s"):format(arch, compilation.arch))
  end
end

---Host code is optimised as device code is, unless the options choose a level.
---@param options string[]
local function add_optimisation(options)
  for _, word in ipairs(options) do
    if word:find "^%-O%d?$" or word:find "^%-%-optimize" then return end
  end
  table.insert(options, "-O3")
end

---The tables in a Compilation are the resolver's, and must stay as they are.
---@param compilation Compilation
---@param names string[]
---@param plan Linking
local function adapt(compilation, names, plan)
  local headers, options = {}, {}
  for i, name in ipairs(PRELUDES) do
    headers[i] =
      { name = name:match "[^/]*$", text = "#pragma GCC system_header\n" .. embedded.read(name) }
    options[i] = "--pre-include=" .. headers[i].name
  end
  local is_harmless = pcall(nvcc_options.refuse_untrusted, compilation.options)
  compilation.is_opaque = not (is_harmless and linking.is_transparent(plan))
  compilation.headers = joined(compilation.headers, headers)
  compilation.options = joined(joined(options, compilation.options), plan.options)
  -- The linker may then find static libraries by itself, and is asked which.
  if compilation.is_opaque then table.insert(compilation.options, "-Xlinker=--trace") end
  local linked = "// " .. table.concat(plan.hashes, " ")
  compilation.text = table.concat({ compilation.text, linked, adapter.text(names) }, "\n\n")
  add_optimisation(compilation.options)
  add_target(compilation)
end

---@param compilation Compilation
---@return string
local function key_of(compilation)
  local parts = { compilation.arch, compilation.text, compilation.beside or "" }
  for _, list in ipairs { compilation.defines, compilation.options, compilation.include } do
    table.insert(parts, table.concat(list, "\1"))
  end
  for _, header in ipairs(joined(compilation.headers, compilation.fallbacks)) do
    table.insert(parts, header.name .. "\1" .. (header.beside or "") .. header.text)
  end
  return files.hash(table.concat(parts, "\0"))
end

---@param compilation Compilation
---@return Build
local function run_nvcc(compilation)
  local build = {}
  compilation.on_compiled = function(reads) build.reads = reads end
  local image, problem = native.build(compilation)
  build.problem = problem
  build.file = image
    and {
      name = "library.so",
      shown = compilation.name,
      path = loader.write("library.so", image),
      hash = files.hash(image),
      is_copy = true,
    }
  return build
end

---The key does not cover files on disk, which may have changed. So a build that read any serves
---only the same `reader`, which reported those files as they were.
---@param compilation Compilation
---@return Build
local function build_once(compilation)
  local report, key = compilation.on_compiled, key_of(compilation)
  local own_key = key .. compilation.reader
  local build = builds[key] or builds[own_key] or run_nvcc(compilation)
  local is_self_contained = build.file and #build.reads == 0 and not build.reads.unknown
  builds[is_self_contained and key or own_key] = build
  if build.reads then report(build.reads) end
  return build
end

---@param file LibraryFile
---@param names string[]
---@return table<string, HostFunction>
local function read_functions(file, names)
  local exported, functions = loader.describe(file).exported, {}
  local image <close> = assert(io.open(file.path, "rb"))
  for i, name in ipairs(names) do
    local codes = exported["__gpubench_signature_" .. i]
    image:seek("set", codes.offset)
    functions[name] = adapter.read_signature(name, image:read(codes.size))
  end
  return functions
end

---@param library Library
---@param names string[]
---@param handle lightuserdata
local function add_addresses(library, names, handle)
  for i, name in ipairs(names) do
    local declared = library.functions[name]
    local result_type = native.text_from(assert(native.symbol(handle, "__gpubench_result_" .. i)))
    declared.thunk = native.symbol(handle, "__gpubench_call_" .. i)
    declared.result.status = types.status_of(result_type)
  end
  for _, key in ipairs(RUNTIME) do
    library.runtime[key] = native.symbol(handle, "__gpubench_" .. key)
  end
end

---@param spec table
---@param names string[]
---@param link string[]
---@param resolver Resolver
---@param origin string
---@return Library
return function(spec, names, link, resolver, origin)
  local module = { language = "cuda" }
  for _, key in ipairs { "source", "file", "defines", "include", "arch", "options" } do
    module[key] = spec[key]
  end
  local compilation = code("module", module, "cuda", nil, resolver, origin)
  local nvcc, absence = native.nvcc()
  if not nvcc then native.skip(assert(absence)) end
  ---@cast nvcc string
  local plan = linking.plan(resolver, link, compilation.options, nvcc)
  adapt(compilation, names, plan)
  local build = build_once(compilation)
  if compilation.is_opaque then resolver:note_variables "LIBRARY_PATH" end
  if not build.file then
    -- The linker does not list a library that it could not find, which may be there next time.
    if compilation.is_opaque then resolver:note_unknown(compilation.name) end
    local lacking = linking.lacking(plan, nvcc)
    if lacking then
      native.skip(("lib%s.so was not found in the toolkit of %s"):format(lacking, nvcc))
    end
    error(adapter.explain(build.problem, compilation.name, names), 0)
  end
  local library = { functions = read_functions(build.file, names), runtime = {} }
  -- After the build, so that other runs on that card need not wait for it.
  local is_dry = native.use_device()
  if is_dry then return library end
  add_addresses(library, names, dependencies.load(resolver, build.file, plan.needs))
  return library
end
