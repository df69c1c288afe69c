-- Calls a case's `check`, `metrics` and `refill` on a dry device, so that `pack` sees the files
-- that they load. No result is real there. So a failed comparison is ignored, and a function
-- is stopped before it can write a file or start a program.
local copy = require "common.copy"

---A check that loops over a large result in Lua is stopped after this many steps.
local INSTRUCTIONS_A_STEP, MOST_STEPS = 10000, 2000

---The argument of each function: a time for `metrics`, and a seed for `refill`.
local ARGUMENTS = { metrics = 1e-3, refill = 1 }

---Functions that must not run. Starting a coroutine is among them, since it would escape the hook.
---@type table<function, string>
local EFFECTS = {
  [os.execute] = "os.execute",
  [os.remove] = "os.remove",
  [os.rename] = "os.rename",
  [io.popen] = "io.popen",
  [io.output] = "io.output",
  [coroutine.resume] = "coroutine.resume",
  [coroutine.wrap] = "coroutine.wrap",
}

local LENIENT = {
  assert = function(...) return ... end,
  error = function() end,
  print = function() end,
}

---@return fun(event: string) hook
local function new_hook()
  local steps = 0
  return function(event)
    local running = debug.getinfo(2, "fS")
    if event == "count" then
      steps = steps + 1
      -- The runner's own code is never cut short.
      if steps > MOST_STEPS and running.source:find "^@" then error("it takes too long", 0) end
    elseif EFFECTS[running.func] then
      error("it calls " .. EFFECTS[running.func], 0)
    elseif running.func == io.open then
      local _, mode = debug.getlocal(2, 2)
      if type(mode) == "string" and mode:find "[wa+]" then error("it writes a file", 0) end
    end
  end
end

---@param fn function
---@return string? why it did not reach its end
local function try(fn, ...)
  debug.sethook(new_hook(), "c", INSTRUCTIONS_A_STEP)
  local ended, verdict, reason = pcall(fn, ...)
  debug.sethook()
  if not ended then return tostring(verdict) end
  if verdict == false or verdict == nil and reason ~= nil then return "it returned a failure" end
end

---@param result SetupResult
---@param env table the script's globals
---@return string? unfinished which function did not reach its end, and why
return function(result, env)
  local before, unfinished = copy(env), nil
  for name, stand_in in pairs(LENIENT) do
    rawset(env, name, stand_in)
  end
  for _, key in ipairs { "check", "metrics", "refill" } do
    local fn = result[key]
    local why = type(fn) == "function" and try(fn, ARGUMENTS[key])
    unfinished = unfinished or why and ("its %s stopped early: %s"):format(key, why) or nil
  end
  for name in pairs(LENIENT) do
    rawset(env, name, before[name])
  end
  return unfinished
end
