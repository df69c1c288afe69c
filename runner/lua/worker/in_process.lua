-- Measures one case for a program that has loaded gpubench as a library. There is no supervisor,
-- and the process is the caller's: runner/library/gpubench.h says what must not change in it.
local bindings = require "gpubench.bindings"
local case = require "worker.case"
local json = require "gpubench.json"
local sandbox = require "worker.script.sandbox"
local script = require "worker.script"

---A GpubenchCase, without the context and the stream.
---@class LibraryRequest
---@field script string
---@field benchmark string
---@field params? string
---@field device integer
---@field seed integer
---@field precision number
---@field min_time number
---@field max_time number

---@param path string
---@return ScriptFile
local function read_script(path)
  local file <close>, problem = io.open(path, "rb")
  if not file then error(problem, 0) end
  local source = file:read "a" or error(path .. " cannot be read", 0)
  return { name = path:match "[^/]*$", path = path, source = source }
end

---@param text string?
---@return Params
local function read_params(text)
  local params = json.decode(text or "{}")
  if type(params) ~= "table" then error("params must be a JSON object", 0) end
  return params
end

---@param request LibraryRequest
---@return table record
local function measure(request)
  if not (request.script and request.benchmark) then
    error("a request must name a script and a benchmark", 0)
  end
  bindings.on_taken(function()
    error("another process has sole use of the card", 0)
  end)
  case.configure { device = request.device }
  local loading = { seed = request.seed, on_lookup = function() end }
  local loaded, failure = script.load(read_script(request.script), loading)
  if not loaded then return assert(failure) end
  local benchmark = loaded.named[request.benchmark]
  if not benchmark then
    error(("%s declares no valid benchmark '%s'"):format(request.script, request.benchmark), 0)
  end
  sandbox.enter(loaded.env)
  return (case.run(benchmark, read_params(request.params), {
    id = request.benchmark,
    axis = {},
    seed = request.seed,
    precision = request.precision,
    min_time = request.min_time,
    max_time = request.max_time,
    pause_compilers = function()
      return false
    end,
  }))
end

---@param request LibraryRequest
---@return string record as JSON
return function(request)
  local ok, result = pcall(measure, request)
  case.close()
  return json.encode(ok and result or { status = "failed", message = tostring(result) })
end
