-- Calls a script's `check`, and decides what it has shown: that the result is wrong, that it is
-- right, or nothing at all.
local protect = require "worker.protect"
local verify = require "gpubench.verify"

local check = {}

local has_native_code = false

---From now on any C function may be a native module's comparison.
function check.allow_native_code()
  has_native_code = true
end

---@return boolean
function check.has_native_code()
  return has_native_code
end

---Whether a function holds, itself or through the functions that it holds, a value that it could
---compare with no call to show for it.
---@param fn function
---@param seen table<function, true>
---@return boolean
local function holds_values(fn, seen)
  seen[fn] = true
  for i = 1, debug.getinfo(fn, "u").nups do
    local name, value = debug.getupvalue(fn, i)
    if type(value) == "function" then
      if not seen[value] and holds_values(value, seen) then return true end
    elseif name ~= "_ENV" and type(value) ~= "userdata" then
      return true
    end
  end
  return false
end

---@param verdict any what a check returned, or a part of that
---@param depth integer
---@return string? refusal
local function refusal_in(verdict, depth)
  if verdict == false then return depth == 0 and "false" or "a table that holds false" end
  if (verify.describe(verdict) or {}).bytes and verdict:type() == "bool" then
    local passed, problem = pcall(verify.expect, verdict, 1)
    local where = not passed and tostring(problem):match "element (.-) is"
    return not passed and ("an array that is false at %s"):format(where) or nil
  end
  for _, item in next, type(verdict) == "table" and depth < 8 and verdict or {} do
    local refusal = refusal_in(item, depth + 1)
    if refusal then return refusal end
  end
end

---Someone who writes `return got == wanted`, `return nil, "wrong"` or `return "wrong"` must not be
---told that the case was checked. `return assert(name)` passes on a string that is no complaint.
---@param fn function
---@param verdict any
---@param reason any
local function raise_if_refused(fn, verdict, reason)
  local refusal = refusal_in(verdict, 0)
  if verdict == nil and reason ~= nil then refusal = "nil" end
  if type(verdict) == "string" and verdict ~= "" and verdict ~= verify.asserted() then
    refusal = ('"%s"'):format(verdict)
  end
  if not refusal then return end
  -- As a Python function returns `False, "why"`.
  if type(verdict) == "table" and type(verdict[2]) == "string" then reason = verdict[2] end
  local detail = reason ~= nil and ": " .. tostring(reason) or ""
  error(("%s: check returned %s%s"):format(protect.place(fn), refusal, detail), 0)
end

---Raises an error if the check fails.
---@param fn function
---@return string? warning if it was seen to look at nothing
function check.call(fn)
  local before = verify.looks()
  verify.asserted()
  local verdict, reason = fn()
  local has_looked = verify.looks() ~= before
  raise_if_refused(fn, verdict, reason)
  if has_looked or has_native_code or holds_values(fn, {}) then return nil end
  local advice = "check compares nothing, so any result passes; call expect or assert in it"
  return ("%s: %s"):format(protect.place(fn), advice)
end

---Where nothing is computed, only a check that can reach nothing, not even a global, is called.
---@param fn function
---@return string? warning
function check.call_if_closed(fn)
  local info = debug.getinfo(fn, "Su")
  return info.what ~= "C" and info.nups == 0 and check.call(fn) or nil
end

return check
