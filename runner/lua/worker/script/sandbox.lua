-- The Lua that a script sees. Recipes get shared, so without --trust it can compute, and nothing
-- more: no files, programs, native code or bytecode, and no way to change the runner's own state
-- or another script's.
local console = require "common.console"
local copy = require "common.copy"
local trusted = require "worker.trusted"

local sandbox = {}

local FUNCTIONS = {
  "assert",
  "collectgarbage",
  "error",
  "ipairs",
  "next",
  "pairs",
  "pcall",
  "rawequal",
  "rawget",
  "rawlen",
  "rawset",
  "select",
  "tonumber",
  "tostring",
  "type",
  "warn",
  "xpcall",
  "_VERSION",
}
local LIBRARIES = { "coroutine", "math", "string", "table", "utf8" }
local CLOCKS = { "clock", "date", "difftime", "time" }

---Settings of the collector that would outlast the script.
local TUNING = { generational = true, incremental = true, setpause = true, setstepmul = true }

---The globals that --trust gives unchanged. The functions that read files come from trusted.lua.
local TRUSTED = { "debug", "getmetatable", "os", "package", "setmetatable" }

local passed_on = trusted.passed_on

---@param name string
local function needs_trust(name)
  error(("%s is not available to a script unless it is run with --trust"):format(name), 0)
end

---@param name string
---@param allowed string[]
---@return table library whose other functions say what they need
local function withheld(name, allowed)
  local library = {}
  for _, key in ipairs(allowed) do
    library[key] = _G[name][key]
  end
  return setmetatable(library, {
    __index = function(_, key)
      if _G[name][key] ~= nil then needs_trust(name .. "." .. key) end
    end,
  })
end

---A script reaches only the metatables that it set. The others are shared with the runner.
---@param env table
local function restrict_metatables(env)
  local own = setmetatable({}, { __mode = "k" })
  function env.getmetatable(value)
    return own[debug.getmetatable(value)] and getmetatable(value) or nil
  end
  function env.setmetatable(object, metatable)
    if type(metatable) == "table" then
      -- A finalizer would run in the middle of some later case, at that case's expense.
      if rawget(metatable, "__gc") ~= nil then needs_trust "__gc" end
      own[metatable] = true
    end
    return passed_on(pcall(setmetatable, object, metatable))
  end
end

local function print_to_stderr(...)
  local words = table.pack(...)
  for i = 1, words.n do
    words[i] = console.printable(tostring(words[i]))
  end
  io.stderr:write(console.erase_line .. table.concat(words, "\t") .. "\n")
end

---@param env table
local function restrict(env)
  env.os = withheld("os", CLOCKS)
  for _, name in ipairs { "io", "debug", "package" } do
    env[name] = withheld(name, {})
  end
  function env.loadfile()
    needs_trust "loadfile"
  end
  function env.dofile()
    needs_trust "dofile"
  end
  function env.collectgarbage(what, ...)
    if TUNING[what] then needs_trust(("collectgarbage '%s'"):format(what)) end
    return passed_on(pcall(collectgarbage, what, ...))
  end
  restrict_metatables(env)
end

---@param trust? boolean
---@param on_read fun(path: string) told of each file that a trusted script reads by itself
---@return table env
function sandbox.new(trust, on_read)
  local env = { print = print_to_stderr } ---@type table<string, any>
  env._G = env
  for _, name in ipairs(FUNCTIONS) do
    env[name] = _G[name]
  end
  for _, name in ipairs(LIBRARIES) do
    env[name] = copy(_G[name])
  end
  function env.load(chunk, name, mode, ...)
    local scope = select("#", ...) == 0 and env or ...
    return passed_on(pcall(load, chunk, name, trust and (mode or "bt") or "t", scope))
  end
  if not trust then
    restrict(env)
    return env
  end
  for _, name in ipairs(TRUSTED) do
    env[name] = _G[name]
  end
  trusted.install(env, on_read)
  return env
end

---Undoes what an earlier script or case did to the process, and lets the methods that this script
---added to its `string` be called on strings.
---@param env table
function sandbox.enter(env)
  setmetatable(string, { __index = rawget(env, "string") })
  if not collectgarbage "isrunning" then collectgarbage "restart" end
  trusted.enter(env)
end

local KEY_ORDER = { number = 1, string = 2, boolean = 3 }

---Like `pairs`, but in the same order in every process, which Lua's own is not.
---@param object table
function sandbox.sorted_pairs(object)
  local iterator, state, first = passed_on(pcall(pairs, object))
  if iterator ~= next or type(state) ~= "table" then return iterator, state, first end
  local order, position = {}, 0
  for key in next, state do
    order[#order + 1] = key
  end
  table.sort(order, function(a, b)
    local left, right = KEY_ORDER[type(a)] or 4, KEY_ORDER[type(b)] or 4
    if left ~= right then return left < right end
    if left == 3 then return b and not a end
    return left < 3 and a < b
  end)
  return function()
    repeat
      position = position + 1
    until order[position] == nil or rawget(state, order[position]) ~= nil
    local key = order[position]
    if key ~= nil then return key, rawget(state, key) end
  end,
    state,
    nil
end

return sandbox
