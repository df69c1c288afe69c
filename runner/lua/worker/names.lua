-- Warns when a script reads a global or a parameter that does not exist. Lua gives nil, which
-- silently drops a value from an axis or a key from a table. A script may also read one on purpose,
-- as in `if DEBUG then`, so there is a warning in two situations only: the name is a near miss of
-- one that exists, or it is read in a benchmark's table or `where`, which decide what cases exist.
-- The watch is an __index metamethod, and is removed while `run` is called.
local console = require "common.console"
local copy = require "common.copy"
local keys = require "gpubench.keys"

local names = {}

---The watch over one loaded script.
---@class NameWatch
---@field env table
---@field locals table<string, true> those that were in scope where a benchmark was declared
---@field is_declaring boolean Lua is evaluating the table after `benchmark "name"`, or a `where`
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

---A shorter name is one edit from many others, as m is from n, so only its case may differ.
local SHORTEST_MISSPELT = 4

---Leaves the table alone if the script has given it a metatable.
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

---@param warning string
function Watch:warn(warning)
  for _, known in ipairs(self.warnings) do
    if known == warning then return end
  end
  table.insert(self.warnings, warning)
end

---Adds the locals and upvalues of the script's functions that are on the stack to a set.
---@param set table<string, true>
local function add_visible_locals(set)
  for level = 2, math.maxinteger do
    local frame = debug.getinfo(level, "Sfu")
    if not frame then return end
    if frame.source:find "^@" then
      for i = 1, math.maxinteger do
        local name = debug.getlocal(level, i)
        if not name then break end
        set[name] = not name:find "^%(" or nil -- Lua's own slots have names like "(temporary)"
      end
      for i = 1, frame.nups do
        set[debug.getupvalue(frame.func, i)] = true
      end
    end
  end
end

---@param name string
---@param known table<string, any>
---@return boolean
local function is_near_miss(name, known)
  local edits = #name >= SHORTEST_MISSPELT and 1 or 0
  for other in pairs(known) do
    if keys.distance(name, other) <= edits then return true end
  end
  return false
end

---@param name string
---@return string|false warning
function Watch:judge_global(_, name)
  local known = copy(self.locals)
  add_visible_locals(known)
  -- Lua's own globals are left out: DEBUG is no misspelling of `debug`.
  for key in next, self.env do
    if type(key) == "string" and rawget(_G, key) == nil then known[key] = true end
  end
  if not self.is_declaring and not is_near_miss(name, known) then return false end
  local hint = known[name] and "; the local of that name is not in scope here"
    or console.suggest(name, known)
  return ("'%s' is not defined, so it is nil%s"):format(name, hint)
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
  local is_suspect = self.is_declaring or is_near_miss(name, benchmark.parameters)
  if not is_suspect or self:serves_another(reader, name, benchmark) then return false end
  local hint = console.suggest(name, benchmark.parameters)
  return ("no axis sets the parameter '%s', so it is nil%s"):format(name, hint)
end

---Returns an __index metamethod, which decides once for each line and name whether to warn.
---@param judge function
---@param benchmark? Benchmark whose parameters are read
---@return fun(object: table, name: any)
function Watch:on_miss(judge, benchmark)
  return function(_, name)
    -- On a linked axis, some cases lack a parameter that others have.
    if type(name) ~= "string" or benchmark and benchmark.parameters[name] then return end
    local reader = debug.getinfo(2, "Sl")
    local path = reader and reader.source:match "^@(.*)"
    if not path then return end
    local owner = benchmark and benchmark.name or ""
    local key = table.concat({ reader.source, reader.currentline, owner, name }, "\0")
    if self.verdicts[key] == nil then self.verdicts[key] = judge(self, reader, name, benchmark) end
    local verdict = self.verdicts[key]
    if verdict then self:warn(("%s:%d: %s"):format(path, reader.currentline, verdict)) end
  end
end

---Starts to watch the parameters of a benchmark that has just been declared.
---@param benchmark Benchmark
function Watch:add(benchmark)
  local where = benchmark.where
  watch_of[benchmark.setup] = { watch = self, benchmark = benchmark }
  self.functions[benchmark] = { benchmark.setup, where }
  add_visible_locals(self.locals)
  if not where then return end
  local on_parameter = self:on_miss(self.judge_parameter, benchmark)
  function benchmark.where(params)
    attach(params, on_parameter)
    self.is_declaring = true
    local is_kept = where(params)
    self.is_declaring = false
    return is_kept
  end
end

---Starts to watch a script's globals. Warnings go to the script's own list until a case begins.
---@param loaded LoadedScript
---@return NameWatch
function names.watch(loaded)
  local watch = setmetatable({
    env = loaded.env,
    locals = {},
    is_declaring = false,
    verdicts = {},
    functions = {},
    benchmarks = loaded.benchmarks,
    warnings = loaded.warnings,
  }, Watch)
  watch.on_global = watch:on_miss(watch.judge_global)
  attach(watch.env, watch.on_global)
  return watch
end

---Watches one case, and returns a function that turns the watch off and on.
---@param setup function
---@param params Params
---@param warnings string[] to add to
---@return fun(on: boolean)
function names.watch_case(setup, params, warnings)
  local owner = watch_of[setup]
  if not owner then return function() end end
  local watch = owner.watch
  watch.warnings, watch.is_declaring = warnings, false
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
