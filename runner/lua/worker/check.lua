-- Calls a script's `check`, and decides what it has shown: that the result is wrong, that it is
-- right, or nothing at all.
local protect = require "worker.protect"

local check = {}

---Lua 5.4's instructions from OP_EQ to OP_TESTSET: every comparison and every branch on a value.
local FIRST_TEST, LAST_TEST, OPCODE_MASK = 57, 67, 0x7F
---A dump's header, and the main function's count of upvalues.
local HEADER_BYTES = 32

---A check that makes more calls than this is not followed further, as that would slow it down.
local MOST_CALLS = 10000

---Functions that judge a value, or that run code which a hook on this thread does not see.
---@type table<function, true>
local judges = {
  [assert] = true,
  [error] = true,
  [coroutine.resume] = true,
  [coroutine.wrap] = true,
}

local has_native_code = false

---@param fn function a binding that raises an error about a wrong result
function check.add_judge(fn)
  judges[fn] = true
end

---From now on any C function may be a native module's comparison.
function check.allow_native_code()
  has_native_code = true
end

---@return boolean
function check.has_native_code()
  return has_native_code
end

---@param dump string
---@param position integer
---@return integer value
---@return integer next
local function read_size(dump, position)
  local value = 0
  repeat
    local byte = dump:byte(position)
    value = value << 7 | byte & 0x7F
    position = position + 1
  until byte >= 0x80
  return value, position
end

---Whether a Lua function's own instructions compare or test anything.
---@param fn function
---@return boolean
local function has_test(fn)
  local dump, position = string.dump(fn, true), HEADER_BYTES + 1
  -- The length of the stripped source name, the first and the last line, then three single bytes.
  for _ = 1, 3 do
    position = select(2, read_size(dump, position))
  end
  local count, first = read_size(dump, position + 3)
  for i = 0, count - 1 do
    local opcode = string.unpack("I4", dump, first + 4 * i) & OPCODE_MASK
    if opcode >= FIRST_TEST and opcode <= LAST_TEST then return true end
  end
  return false
end

---@param fn function
---@return boolean
local function may_judge(fn)
  if judges[fn] then return true end
  local info = debug.getinfo(fn, "S")
  if info.what == "C" then return has_native_code end
  local is_ours = info.source:find "^=runner/" or info.source:find "^=bindings/"
  return not is_ours and has_test(fn)
end

---Whether a function can reach nothing outside itself, not even a global.
---@param fn function
---@return boolean
local function is_constant(fn)
  local info = debug.getinfo(fn, "Su")
  return info.what ~= "C" and info.nups == 0
end

---Follows calls until one may judge something. Closing the result ends that.
---@return { judged: boolean }
local function follow_calls()
  -- A hook that is there already is a debugger's, and stays.
  if debug.gethook() then return setmetatable({ judged = true }, { __close = function() end }) end
  local seen, calls, cleared = { judged = false }, 0, {}
  local function on_call()
    local fn = debug.getinfo(2, "f").func
    calls = calls + 1
    cleared[fn] = cleared[fn] or fn == debug.sethook or not may_judge(fn)
    if cleared[fn] and calls <= MOST_CALLS then return end
    seen.judged = true
    debug.sethook()
  end
  setmetatable(seen, {
    __close = function()
      if not seen.judged then debug.sethook() end
    end,
  })
  debug.sethook(on_call, "c")
  return seen
end

---@param fn function
---@return string
local function idle_warning(fn)
  local advice = "check compares nothing, so any result passes; call expect or assert in it"
  return ("%s: %s"):format(protect.place(fn), advice)
end

---Someone who writes `return got == wanted`, or `return nil, "wrong"`, must not be told that the
---case was checked.
---@param fn function
---@param verdict any
---@param reason any
local function raise_if_refused(fn, verdict, reason)
  local refused = verdict == false or verdict == nil and reason ~= nil
  if not refused then return end
  local detail = reason ~= nil and ": " .. tostring(reason) or ""
  error(("%s: check returned %s%s"):format(protect.place(fn), verdict, detail), 0)
end

---Raises an error if the check fails.
---@param fn function
---@return string? warning
function check.call(fn)
  local verdict, reason, judged
  do
    local seen <close> = follow_calls()
    verdict, reason = fn()
    judged = seen.judged
  end
  raise_if_refused(fn, verdict, reason)
  -- `return ok` may pass on what was compared elsewhere, which `return true` cannot.
  local passes_on = verdict ~= nil and not is_constant(fn)
  if not judged and not passes_on then return idle_warning(fn) end
end

---What can be said of a check without calling it.
---@param fn function
---@return string? warning
function check.inspect(fn)
  if is_constant(fn) and not has_test(fn) then return idle_warning(fn) end
end

return check
