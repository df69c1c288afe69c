-- A library that is built already, whose C functions a script declares by prototype.
local dependencies = require "bindings.cuda.library.dependencies"
local loader = require "bindings.cuda.library.loader"
local native = require "gpubench.library"
local prototype = require "bindings.cuda.library.prototype"

local built = {}

local RUNTIME = {
  last_error = "cudaGetLastError",
  error_name = "cudaGetErrorName",
  error_text = "cudaGetErrorString",
}

---@param name string
---@return boolean
function built.is_named_so(name)
  return name:find "%.so$" ~= nil or name:find "%.so%.[%d.]+$" ~= nil
end

---@param description Elf
---@param name string
---@return string? why it cannot be called
local function fault_of(description, name)
  local symbol = description.exported[name]
  if symbol then return not symbol.is_function and "it is a variable" or nil end
  for other in pairs(description.exported) do
    if other:find("^_Z" .. #name .. name) then
      return 'it has C++ linkage; declare it extern "C"'
    end
  end
  return "it exports no such symbol"
end

---nvcc links the runtime in, and hides its symbols; otherwise it is a library of its own.
---@param handle lightuserdata
---@param description Elf
---@return HostRuntime
local function runtime_of(handle, description)
  local runtime = {}
  for key, name in pairs(RUNTIME) do
    local own = description.runtime[name]
    runtime[key] = own and native.base(handle) + own.address or native.symbol(handle, name)
  end
  return runtime
end

---@param name string
---@param prototypes string[]
---@param resolver Resolver
---@return Library
function built.open(name, prototypes, resolver)
  local file = loader.find(resolver, name) or error(resolver:not_found(name), 0)
  local description, functions = loader.describe(file), {}
  for _, text in ipairs(prototypes) do
    local declared = prototype.read(text)
    local fault = fault_of(description, declared.name)
    if fault then
      error(("%s has no C function '%s': %s"):format(file.shown, declared.name, fault), 0)
    end
    if functions[declared.name] then error(("'%s' is declared twice"):format(declared.name), 0) end
    functions[declared.name] = declared
  end
  local needs = loader.neighbours(resolver, file)
  local is_dry = native.use_device()
  if is_dry then return { functions = functions, runtime = {} } end
  local handle = dependencies.load(resolver, file, needs)
  for _, declared in pairs(functions) do
    declared.address = native.symbol(handle, declared.name)
      or error(("%s has no default version of '%s'"):format(file.shown, declared.name), 0)
  end
  return { functions = functions, runtime = runtime_of(handle, description) }
end

return built
