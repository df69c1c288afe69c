-- Warns of a global or a parameter that a script reads and that is not there. Lua gives nil for it,
-- which silently drops a value from an axis or a key from a table. Only a miss runs this code, and
-- the watch is lifted while `run` is called.
local console = require "common.console"
local keys = require "gpubench.keys"
local usage = require "worker.names.usage"

local names = {}

---The watch over one loaded script.
---@class NameWatch
---@field env table
---@field texts table<string, string> the source of each chunk, by its path
---@field codes table<string, Code> those that a miss has needed
---@field verdicts table<string, string|false> the warning, if any, by place and name
---@field benchmarks Benchmark[]
---@field functions table<Benchmark, function[]> its setup and its `where`, as the script wrote them
---@field warnings string[] where warnings go at present
---@field on_global function
local Watch = {}
Watch.__index = Watch

---@alias Reader { source: string, currentline: integer }

---@type table<function, { watch: NameWatch, benchmark: Benchmark }> by a benchmark's setup
local watch_of = setmetatable({}, { __mode = "k" })

---Shorter names are one edit from many others, as m is from n.
local SHORTEST_MISSPELT = 4

---A table that has a metatable of the script's own is left to it.
---@param object table
---@param on_miss function
local function attach(object, on_miss)
  if not debug.getmetatable(object) then setmetatable(object, { __index = on_miss }) end
end

---@param object table
---@param on_miss function
local function detach(object, on_miss)
  local metatable = debug.getmetatable(object)
  if not metatable or rawget(metatable, "__index") ~= on_miss then return end
  metatable.__index = nil
  if next(metatable) == nil then setmetatable(object, nil) end
end

---@param warning string|false
function Watch:warn(warning)
  for _, known in ipairs(self.warnings) do
    if known == warning then return end
  end
  if warning then table.insert(self.warnings, warning) end
end

---@param reader Reader
---@param name string
---@return "value"|"test"|nil use
---@return string? place
---@return Code? code
function Watch:usage(reader, name)
  local path = reader.source:match "^@(.*)"
  if not self.texts[path] then return nil end
  self.codes[path] = self.codes[path] or usage.parse(self.texts[path])
  local use, line = usage.of(self.codes[path], name, reader.currentline)
  return use, path .. ":" .. line, self.codes[path]
end

---@param reader Reader
---@param name string
---@return string|false warning
function Watch:judge_global(reader, name)
  local use, place, code = self:usage(reader, name)
  if use ~= "value" or not code then return false end
  local known = {}
  for key in next, self.env do
    if type(key) == "string" then known[key] = true end
  end
  usage.add_locals(code, known)
  local hint = known[name] and "; the local of that name is not in scope here"
    or console.suggest(name, known)
  return ("%s: '%s' is not defined, so it is nil%s"):format(place, name, hint)
end

---@param name string
---@param parameters table<string, any>
---@return boolean
local function looks_misspelt(name, parameters)
  local edits = #name >= SHORTEST_MISSPELT and 1 or 0
  for known in pairs(parameters) do
    if keys.distance(name, known) <= edits then return true end
  end
  return false
end

---Whether the reader's line is within one of the functions.
---@param functions function[]
---@param reader Reader
---@return boolean
local function holds(functions, reader)
  for _, fn in ipairs(functions) do
    local info, line = debug.getinfo(fn, "S"), reader.currentline
    local is_within = info.linedefined <= line and line <= info.lastlinedefined
    if is_within and info.source == reader.source then return true end
  end
  return false
end

---Whether the code that reads a parameter may also serve a benchmark that has it.
---@param reader Reader
---@param name string
---@param own Benchmark
---@return boolean
function Watch:serves_another(reader, name, own)
  local is_helper = not holds(self.functions[own], reader)
  for _, other in ipairs(self.benchmarks) do
    local is_shared = is_helper or holds(self.functions[other], reader)
    if other.parameters[name] and is_shared then return true end
  end
  return false
end

---@param reader Reader
---@param name string
---@param benchmark Benchmark
---@return string|false warning
function Watch:judge_parameter(reader, name, benchmark)
  local use, place = self:usage(reader, name)
  local is_suspect = use == "value" or use == "test" and looks_misspelt(name, benchmark.parameters)
  if not is_suspect or self:serves_another(reader, name, benchmark) then return false end
  local hint = console.suggest(name, benchmark.parameters)
  return ("%s: no axis sets the parameter '%s', so it is nil%s"):format(place, name, hint)
end

---Gives an __index that judges each place once.
---@param judge function
---@param benchmark? Benchmark whose parameters are read
---@return fun(object: table, name: any)
function Watch:on_miss(judge, benchmark)
  return function(_, name)
    -- On a linked axis, some cases lack a parameter that others have.
    if type(name) ~= "string" or benchmark and benchmark.parameters[name] then return end
    local reader = debug.getinfo(2, "Sl")
    if not reader then return end
    local owner = benchmark and benchmark.name or ""
    local key = table.concat({ reader.source, reader.currentline, owner, name }, "\0")
    if self.verdicts[key] == nil then self.verdicts[key] = judge(self, reader, name, benchmark) end
    self:warn(self.verdicts[key])
  end
end

---Takes on a benchmark that has been declared.
---@param benchmark Benchmark
function Watch:add(benchmark)
  local where = benchmark.where
  watch_of[benchmark.setup] = { watch = self, benchmark = benchmark }
  self.functions[benchmark] = { benchmark.setup, where }
  if not where then return end
  local on_parameter = self:on_miss(self.judge_parameter, benchmark)
  function benchmark.where(params)
    attach(params, on_parameter)
    return where(params)
  end
end

---Starts to watch a script's globals. Warnings go to the script's own list until a case begins.
---@param loaded LoadedScript
---@return NameWatch
function names.watch(loaded)
  local watch = setmetatable({
    env = loaded.env,
    texts = loaded.texts,
    codes = {},
    verdicts = {},
    functions = {},
    benchmarks = loaded.benchmarks,
    warnings = loaded.warnings,
  }, Watch)
  watch.on_global = watch:on_miss(watch.judge_global)
  attach(watch.env, watch.on_global)
  return watch
end

---Watches one case, and gives the switch that lifts the watch and puts it back.
---@param setup function
---@param params Params
---@param warnings string[] to add to
---@return fun(on: boolean)
function names.watch_case(setup, params, warnings)
  local owner = watch_of[setup]
  if not owner then return function() end end
  local watch = owner.watch
  watch.warnings = warnings
  local on_parameter = watch:on_miss(watch.judge_parameter, owner.benchmark)
  local function switch(on)
    local change = on and attach or detach
    change(watch.env, watch.on_global)
    change(params, on_parameter)
  end
  switch(true)
  return switch
end

return names
