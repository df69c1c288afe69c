-- The one protected entry into a script's code. Whatever goes wrong comes back as a failure whose
-- message begins with the script's file and line. A script's chunk is named "@path"; the runner's
-- own are named "=path", and stay out of messages.
local skips = require "worker.skips"
local verify = require "gpubench.verify"

local protect = {}

---@class Failure
---@field status "failed"|"skipped"
---@field message string
---@field lost_device? boolean it is a binding's report that the device is lost

---@alias Frame { file: string, short: string, line: integer }

local MOST_FRAMES = 8

---The script's frames on the stack, innermost first.
---@return Frame[]
local function script_frames()
  local frames = {}
  for level = 2, 200 do
    local info = debug.getinfo(level, "Sl")
    if not info or #frames == MOST_FRAMES then break end
    if info.source:sub(1, 1) == "@" and info.currentline > 0 then
      frames[#frames + 1] =
        { file = info.source:sub(2), short = info.short_src, line = info.currentline }
    end
  end
  return frames
end

---Makes an error's text begin with a place, in full: Lua shortens a long path in its messages.
---@param text string
---@param frames Frame[]
---@param fallback string where to point when no frame of the script is on the stack
---@return string
local function with_place(text, frames, fallback)
  for _, frame in ipairs(frames) do
    local prefix = ("%s:%d:"):format(frame.short, frame.line)
    if text:sub(1, #prefix) == prefix then
      return ("%s:%d:%s"):format(frame.file, frame.line, text:sub(#prefix + 1))
    end
  end
  if text:find "^[^\n]-%.lua:%d+: " then return text end
  local innermost = frames[1]
  return ("%s: %s"):format(innermost and innermost.file .. ":" .. innermost.line or fallback, text)
end

---@param text string
---@param fallback string
---@return string
local function with_trace(text, fallback)
  local frames, trace = script_frames(), {}
  text = with_place(text, frames, fallback)
  for _, frame in ipairs(frames) do
    local place = frame.file .. ":" .. frame.line
    local is_named = text:find(place .. ":", 1, true)
    if not is_named then trace[#trace + 1] = "\n  called from " .. place end
  end
  return text .. table.concat(trace)
end

---@param problem any
---@param fallback string
---@param is_first_hand boolean it comes straight from `skip` or a binding
---@return Failure
local function describe(problem, fallback, is_first_hand)
  local printable, text = pcall(tostring, problem)
  if not printable then text = "an error that cannot be shown" end
  local message, reason = skips.find(text)
  if message and reason then
    if is_first_hand then skips.settle(reason) end
    return { status = "skipped", message = message }
  end
  local lost_device = text == debug.getregistry()["gpubench.fatal"] or nil
  return { status = "failed", message = with_trace(text, fallback), lost_device = lost_device }
end

---Where a function of the script is defined.
---@param fn function
---@return string
function protect.place(fn)
  local info = debug.getinfo(fn, "S")
  return info.source:sub(2) .. (info.linedefined > 0 and ":" .. info.linedefined or "")
end

---A message handler that turns an error into a Failure, and passes one on unchanged.
---@param fallback string
---@return fun(problem: any): Failure
function protect.handler(fallback)
  return function(problem)
    if rawequal(getmetatable(problem), protect) then return problem end
    local raiser, caller = debug.getinfo(2, "f"), debug.getinfo(3, "f")
    local by_lua = raiser.func == error or raiser.func == assert or raiser.func == verify.assert
    local by_skip = caller ~= nil and caller.func == skips.raise
    return setmetatable(describe(problem, fallback, by_skip or not by_lua), protect)
  end
end

---Calls `fn`, and gives its first result, or nil and the failure.
---@param fallback string "file:line" for an error that has no better place
---@param fn function
---@return any result
---@return Failure? failure
function protect.call(fallback, fn, ...)
  local ok, result = xpcall(fn, protect.handler(fallback), ...)
  if ok then return result end
  -- Lua calls no handler when memory runs out.
  if type(result) == "table" then return nil, result end
  return nil, { status = "failed", message = ("%s: %s"):format(fallback, result) }
end

return protect
