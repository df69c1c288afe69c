-- Checks what a script passes to `benchmark`, and points a mistake at the line of its key.
local axes = require "worker.script.axes"
local console = require "common.console"
local ids = require "worker.script.ids"
local key_line = require "worker.key_line"
local keys = require "gpubench.keys"

local declare = {}

---@class Benchmark
---@field name string
---@field place string "file:line"
---@field axes Product
---@field parameters table<string, table<Scalar, true>>
---@field setup fun(params: Params): table
---@field where? fun(params: Params): any
---@field baseline? Params
---@field reference? Params
---@field tolerance? { rtol: number?, atol: number? }
---@field tune? string[] the parameters that are choices, as they were given
---@field tuned? table<string, true> the same, as a set
---@field description? string
---@field timeout? number

-- stylua: ignore
local KEYS = {
  "axes", "baseline", "description", "reference", "setup", "timeout", "tolerance", "tune", "where",
}
local TYPES = {
  axes = "table",
  baseline = "table",
  description = "string",
  reference = "table",
  setup = "function",
  timeout = "number",
  tolerance = "table",
  tune = "table",
  where = "function",
}

local refuse = axes.refuse

---@param key "baseline"|"reference"
---@param given table
---@param parameters table<string, table<Scalar, true>>
---@return Params
local function check_values(key, given, parameters)
  local values = {}
  for name, value in next, given do
    if not parameters[name] then
      local hint = console.suggest(tostring(name), parameters)
      refuse(key, "unknown key '%s' in %s: no axis sets it%s", name, key, hint)
    end
    values[name] = axes.scalar(key, value)
    if not parameters[name][values[name]] then
      refuse(key, "no case has the %s's %s=%s", key, name, ids.text(values[name]))
    end
  end
  if not next(values) then refuse(key, "the %s names no parameter", key) end
  return values
end

---@param given table
---@param has_reference boolean
---@return table
local function check_tolerance(given, has_reference)
  if not has_reference then
    refuse("tolerance", "'tolerance' is for a reference; a check gives its own to expect")
  end
  local unknown, message = keys.unknown(given, { "atol", "rtol" }, "tolerance")
  if unknown ~= nil then refuse("tolerance", "%s", message) end
  for name, value in next, given do
    local is_fit = type(value) == "number" and value >= 0 and value < math.huge
    if not is_fit then refuse("tolerance", "%s must be a number of at least 0", name) end
  end
  return { rtol = rawget(given, "rtol"), atol = rawget(given, "atol") }
end

---@param given table
---@param parameters table<string, table<Scalar, true>>
---@return string[]
---@return table<string, true>
local function check_tune(given, parameters)
  local names, set = {}, {}
  for _ in next, given do
    local name = rawget(given, #names + 1)
    if type(name) ~= "string" then
      refuse("tune", "'tune' must be a list of parameters' names, as in tune = { \"block\" }")
    elseif not parameters[name] then
      local hint = console.suggest(name, parameters)
      refuse("tune", "'%s' in tune is no parameter: no axis sets it%s", name, hint)
    elseif set[name] then
      refuse("tune", "'%s' is in tune twice", name)
    end
    names[#names + 1], set[name] = name, true
  end
  if not names[1] then refuse("tune", "'tune' names no parameter") end
  return names, set
end

---@param name any
---@param given any
---@return Benchmark
local function check(name, given)
  if type(name) ~= "string" or type(given) ~= "table" then
    refuse(nil, 'write benchmark "name" { setup = function(p) ... end }')
  elseif not utf8.len(name) then
    refuse(nil, "a benchmark's name is not UTF-8 text; save the script as UTF-8")
  elseif name == "" or name:find "%c" then
    refuse(nil, "a benchmark's name cannot be empty, or hold control characters")
  end
  local unknown, message = keys.unknown(given, KEYS, ("benchmark '%s'"):format(name))
  if unknown ~= nil then refuse(unknown, "%s", message) end
  local benchmark = { name = name }
  for _, key in ipairs(KEYS) do
    benchmark[key] = given[key]
    if benchmark[key] ~= nil and type(benchmark[key]) ~= TYPES[key] then
      refuse(key, "'%s' must be a %s, not a %s", key, TYPES[key], type(benchmark[key]))
    end
  end
  if not benchmark.setup then refuse(nil, "benchmark '%s' has no setup function", name) end
  local timeout = benchmark.timeout or 1
  if timeout <= 0 or timeout ~= timeout then refuse("timeout", "'timeout' must be above 0") end
  benchmark.axes = axes.parse(benchmark.axes or {})
  benchmark.parameters = axes.parameters(benchmark.axes)
  for _, key in ipairs { "baseline", "reference" } do
    benchmark[key] = benchmark[key] and check_values(key, benchmark[key], benchmark.parameters)
  end
  benchmark.tolerance = benchmark.tolerance
    and check_tolerance(benchmark.tolerance, benchmark.reference ~= nil)
  if benchmark.tune then
    benchmark.tune, benchmark.tuned = check_tune(benchmark.tune, benchmark.parameters)
  end
  return benchmark
end

---@param name any
---@param given any
---@param at { file: string, line: integer, source: string? } where `benchmark` was called
---@return Benchmark?
---@return string? problem
function declare.benchmark(name, given, at)
  local ok, result = pcall(check, name, given)
  if ok then
    result.place = at.file .. ":" .. at.line
    return result
  end
  if type(result) ~= "table" then error(result, 0) end
  local problem = result --[[@as KeyProblem]]
  local line = key_line(at.source, problem.key, at.line)
  return nil, ("%s:%d: %s"):format(at.file, line, problem.message)
end

return declare
