-- python.module, and what Python needs at the end of a case and of a worker.
local find_sources = require "bindings.python.sources"
local keys = require "gpubench.keys"
local launch = require "bindings.python.launch"
local native = require "gpubench.python"
local strings = require("bindings.sources.options").strings

local python = {}

local KNOWN = { "source", "file", "arrays", "needs" }
local ARRAYS = { dlpack = true, torch = true, cupy = true, jax = true, numpy = true }

---How starting the interpreter went. It is tried once in a process.
---@type { problem: string?, is_lack: boolean? }?
local launched

---The resolver of the running case, once that has used Python.
---@type Resolver?
local user

---@param format string
local function refuse(format, ...)
  error(format:format(...), 0)
end

---@param options any
local function validate(options)
  if type(options) ~= "table" then refuse("python.module takes a table, not %s", type(options)) end
  local unknown, message = keys.unknown(options, KNOWN, "python.module")
  if unknown then refuse("%s", message) end
  for _, key in ipairs { "source", "file" } do
    if options[key] ~= nil and type(options[key]) ~= "string" then
      refuse("%s must be a string", key)
    end
  end
  if (options.source == nil) == (options.file == nil) then
    refuse "python.module takes either source or file"
  end
  if options.arrays ~= nil and not ARRAYS[options.arrays] then
    refuse("arrays must be dlpack, torch, cupy, jax or numpy, not '%s'", options.arrays)
  end
end

---@param options gpubench.PythonOptions
---@return string[]
local function packages_of(options)
  local list = strings(options.needs, "needs")
  if options.arrays and options.arrays ~= "dlpack" then table.insert(list, 1, options.arrays) end
  return list
end

---@param what string
---@param fn function
---@return any ...
local function preparing(what, fn, ...)
  native.preparing(what)
  local _ <close> = setmetatable({}, {
    __close = function()
      native.preparing(nil)
    end,
  })
  return fn(...)
end

---@param interpreter string?
local function start(interpreter)
  if not launched then
    local problem, is_lack = preparing("starting Python", launch, interpreter)
    launched = { problem = problem, is_lack = is_lack }
  end
  if launched.is_lack then native.skip(launched.problem) end
  if launched.problem then refuse("%s", launched.problem) end
end

---The global `python` of one script.
---@param resolver Resolver
---@param interpreter string? from --python
---@return table
function python.global(resolver, interpreter)
  local function module(options)
    resolver:need_trust("python.module", native.skip)
    validate(options)
    local packages = packages_of(options)
    local device, dry = native.use_device()
    start(interpreter)
    user = resolver
    native.request("begin_case", device, dry)
    local sources = find_sources(resolver, options)
    if not native.request("is_loaded", sources.key, packages) then
      local what = "importing " .. (options.file or "a Python module")
      preparing(what, native.request, "load", sources, packages)
    end
    return native.open_module(sources.key, options.arrays or "dlpack")
  end
  return { module = module }
end

---Call this once the case's scope has ended. It never raises.
function python.end_case()
  if not user then return end
  local resolver = user
  user = nil
  local ended, reads = pcall(native.request, "end_case")
  if not ended then return resolver:note_unknown "Python's imports" end
  for _, path in ipairs(reads.paths) do
    resolver:note(path)
  end
  if reads.lacks_module then resolver:note_unknown "a Python package" end
end

python.stop = native.stop

return python
